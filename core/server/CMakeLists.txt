add_library(tailrace_server OBJECT
  client.c forwarded.c link.c server.c staging.c)
target_link_libraries(tailrace_server PUBLIC tailrace_file)
