# Linked into each backend that uses it. Not a plugin.
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
add_library(tailrace_plugin_support STATIC EXCLUDE_FROM_ALL
            directory.c files.c journal.c mpi_errors.c pool.c)
target_include_directories(tailrace_plugin_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..
                                                          ${PROJECT_SOURCE_DIR}/core/include)
target_link_libraries(tailrace_plugin_support PUBLIC MPI::MPI_C PRIVATE PkgConfig::ISAL)
