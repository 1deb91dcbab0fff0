# For formats that store each rank's boxes as they are. It is not a plugin.
add_library(tailrace_blocks_common STATIC EXCLUDE_FROM_ALL boxes.c gather.c held.c)
target_link_libraries(tailrace_blocks_common PUBLIC tailrace_plugin_support)
