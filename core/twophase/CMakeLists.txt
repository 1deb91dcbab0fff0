add_library(tailrace_twophase OBJECT
  buffers.c collector.c exchange.c independent.c plan.c source.c transfer.c window.c)
target_link_libraries(tailrace_twophase PUBLIC tailrace_comm tailrace_filter tailrace_plan tailrace_storage)
