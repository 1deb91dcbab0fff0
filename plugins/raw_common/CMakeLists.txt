# A file's description as JSON, which several backends share. It is not a plugin.
add_library(tailrace_raw_common STATIC EXCLUDE_FROM_ALL description.c parse.c print.c)
target_link_libraries(tailrace_raw_common PUBLIC tailrace_plugin_support)
