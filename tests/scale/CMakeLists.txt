# The counting program. run.py also builds it, and the library, with SimGrid's compiler.
add_library(scale_counters SHARED counters.c)
target_link_libraries(scale_counters PRIVATE MPI::MPI_C ${CMAKE_DL_LIBS})
target_compile_options(scale_counters PRIVATE -fno-sanitize=all -fno-builtin)
target_link_options(scale_counters PRIVATE -fno-sanitize=all)
set_target_properties(scale_counters PROPERTIES PREFIX "" C_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/preload")

add_executable(tailrace-scale workload.c)
target_link_libraries(tailrace-scale PRIVATE tailrace scale_counters)
