# The `fti` engine: a module, so that the core links no FTI. The site provides FTI 1.6.
set(TAILRACE_FTI AUTO CACHE STRING "Build the checkpoint engine fti: ON, OFF, or AUTO if possible")
if(NOT TAILRACE_FTI)
  return()
endif()
find_path(FTI_INCLUDE_DIR fti.h HINTS ${FTI_ROOT} ENV FTI_ROOT PATH_SUFFIXES include)
find_library(FTI_LIBRARY fti HINTS ${FTI_ROOT} ENV FTI_ROOT PATH_SUFFIXES lib lib64)
if(NOT FTI_INCLUDE_DIR OR NOT FTI_LIBRARY)
  if(TAILRACE_FTI STREQUAL "AUTO")
    message(STATUS "Leaving out the checkpoint engine fti, which needs FTI 1.6 (FTI_ROOT)")
    return()
  endif()
  message(FATAL_ERROR "The engine fti needs FTI 1.6. Set FTI_ROOT, or set TAILRACE_FTI to OFF.")
endif()

add_library(FTI::fti UNKNOWN IMPORTED GLOBAL)
set_target_properties(FTI::fti PROPERTIES IMPORTED_LOCATION ${FTI_LIBRARY}
                                          INTERFACE_INCLUDE_DIRECTORIES ${FTI_INCLUDE_DIR})

add_library(tailrace_fti MODULE configure.c engine.c links.c previous.c records.c)
target_compile_definitions(tailrace_fti PRIVATE TR_VERSION="${PROJECT_VERSION}")
target_include_directories(tailrace_fti PRIVATE ${PROJECT_SOURCE_DIR}/core)
target_link_libraries(tailrace_fti PRIVATE tailrace tailrace_access FTI::fti)
set_target_properties(tailrace_fti PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tailrace")
set_property(TARGET tailrace_fti APPEND PROPERTY INSTALL_RPATH "$ORIGIN/..")
install(TARGETS tailrace_fti LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/tailrace")
