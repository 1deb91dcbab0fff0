add_library(tailrace_stream OBJECT
  collisions.c conflicts.c exists.c key.c once.c peek.c pending.c serve.c stream.c write.c
  written.c)
target_link_libraries(tailrace_stream PUBLIC tailrace_server)
