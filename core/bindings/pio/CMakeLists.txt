# Stand-ins for ParallelIO's libraries. They have the originals' file names, so they are installed
# under a prefix of their own.
option(TAILRACE_PIO "Build pio.h, libpioc and, with Fortran, libpiof" OFF)
if(NOT TAILRACE_PIO)
  return()
endif()
if(NETCDF4_LACKS)
  message(FATAL_ERROR "TAILRACE_PIO needs ${NETCDF4_LACKS}. Add its prefix to CMAKE_PREFIX_PATH.")
endif()

set(pio_prefix "${CMAKE_INSTALL_LIBDIR}/tailrace/pio")
# The original's name is only a link, so that a program which was linked with one of these never
# loads the other from a folder that comes first.
function(tailrace_pio_library target name)
  set(folder "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tailrace/pio/lib")
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "${folder}"
                        INSTALL_RPATH "$ORIGIN;$ORIGIN/../../..")
  file(MAKE_DIRECTORY "${folder}")
  file(CREATE_LINK lib${target}.so "${folder}/lib${name}.so" SYMBOLIC)
  target_include_directories(${target} PUBLIC $<INSTALL_INTERFACE:${pio_prefix}/include>)
  install(TARGETS ${target} EXPORT TailraceTargets LIBRARY DESTINATION "${pio_prefix}/lib")
  install(FILES "${folder}/lib${name}.so" DESTINATION "${pio_prefix}/lib")
endfunction()

add_library(tailrace_pioc SHARED
  attributes.c buffer.c convert.c darrays.c decompositions.c dimensions.c errors.c files.c fill.c
  map_files.c modes.c names.c refusals.c root.c storage.c systems.c tables.c values.c variables.c
  dataset/backend.c dataset/classic.c dataset/dataset.c dataset/netcdf4.c)
add_library(Tailrace::pioc ALIAS tailrace_pioc)
target_link_libraries(tailrace_pioc PRIVATE tailrace_access)
tailrace_pio_library(tailrace_pioc pioc)
target_include_directories(tailrace_pioc PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                         PRIVATE .)
# pio.h includes netcdf.h, so users get the one that this was built with.
target_include_directories(tailrace_pioc SYSTEM PUBLIC "$<BUILD_INTERFACE:${NETCDF_HEADERS}>")
target_link_libraries(tailrace_pioc PUBLIC MPI::MPI_C
                      PRIVATE $<BUILD_INTERFACE:tailrace> $<BUILD_INTERFACE:tailrace_netcdf4_common> m)
target_link_options(tailrace_pioc PRIVATE LINKER:-Bsymbolic-functions)
install(DIRECTORY include DESTINATION "${pio_prefix}")

configure_file(tailrace-pio.pc.in tailrace-pio.pc @ONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/tailrace-pio.pc"
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(TAILRACE_FORTRAN)
  tailrace_add_subdirectories(fortran)
endif()
if(BUILD_TESTING)
  tailrace_add_subdirectories(tests)
endif()
