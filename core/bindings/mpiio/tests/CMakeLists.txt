add_executable(mpiio-random-calls random_calls.c)
target_link_libraries(mpiio-random-calls PRIVATE MPI::MPI_C)
