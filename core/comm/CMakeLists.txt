add_library(tailrace_comm OBJECT
  group.c route.c)
target_link_libraries(tailrace_comm PUBLIC tailrace_base MPI::MPI_C)
