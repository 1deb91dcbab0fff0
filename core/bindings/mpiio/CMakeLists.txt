# What tailrace-run preloads. It defines MPI's own names, so no program should link to it.
find_package(Threads REQUIRED)
add_library(tailrace_preload SHARED backend.c calls.c datatypes.c entries.c files.c layout.c
  runs.c session.c)
set_target_properties(tailrace_preload PROPERTIES INSTALL_RPATH "$ORIGIN")
target_compile_options(tailrace_preload PRIVATE -fexceptions -ftls-model=initial-exec)
target_link_libraries(tailrace_preload PRIVATE tailrace tailrace_access MPI::MPI_C Threads::Threads
                                               ${CMAKE_DL_LIBS})
install(TARGETS tailrace_preload)
if(BUILD_TESTING)
  tailrace_add_subdirectories(tests)
endif()
