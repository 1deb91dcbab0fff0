# tailrace_plugin(NAME SOURCES file... LIBRARIES target...): the plugin in the current folder.
function(tailrace_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  set(target tailrace_${name})
  if(TAILRACE_STATIC_PLUGINS)
    add_library(${target} OBJECT ${arg_SOURCES})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
    target_link_libraries(${target} PRIVATE MPI::MPI_C ${arg_LIBRARIES})
    target_link_libraries(tailrace PRIVATE ${target})
    return()
  endif()
  add_library(${target} MODULE ${arg_SOURCES} options.c)
  target_link_libraries(${target} PRIVATE tailrace tailrace_access ${arg_LIBRARIES})
  # A linker may drop libtailrace if only the static libraries after it use it. Python loads it
  # privately, so the plugin would not find it there.
  target_link_options(${target} PRIVATE LINKER:--no-as-needed)
  set_target_properties(${target} PROPERTIES
                        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tailrace")
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/..")
  install(TARGETS ${target} LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/tailrace")
endfunction()

# Ends a plugin's CMakeLists.txt when its library is missing: with an error if it was asked for.
macro(tailrace_plugin_needs condition what)
  if(NOT ${condition})
    if(plugin_choice STREQUAL "AUTO")
      message(STATUS "Leaving out the plugin ${plugin}, which needs ${what}")
      return()
    endif()
    message(FATAL_ERROR "The plugin ${plugin} needs ${what}. Add its prefix to CMAKE_PREFIX_PATH, "
                        "or set ${plugin_option} to OFF.")
  endif()
endmacro()

# Libraries that several backends link.
add_subdirectory(support)
add_subdirectory(raw_common)
add_subdirectory(blocks_common)
add_subdirectory(sion_common)
add_subdirectory(hdf5_common)
add_subdirectory(netcdf_common)
add_subdirectory(netcdf4_common)

# Each folder with an options.c is a plugin, and has an option: TAILRACE_PLUGIN_HDF5, and so on.
file(GLOB option_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */options.c)
foreach(option_file IN LISTS option_files)
  cmake_path(GET option_file PARENT_PATH plugin)
  string(TOUPPER "TAILRACE_PLUGIN_${plugin}" plugin_option)
  set(${plugin_option} AUTO CACHE STRING "Build the plugin ${plugin}: ON, OFF, or AUTO if possible")
  set(plugin_choice ${${plugin_option}})
  if(plugin_choice AND EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${plugin}/CMakeLists.txt")
    add_subdirectory(${plugin})
  endif()
endforeach()
