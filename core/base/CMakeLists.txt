# An object library, so that its public functions end up in libtailrace whoever calls them.
add_library(tailrace_base OBJECT arena.c error.c message.c pages.c setting.c stats.c type.c)
target_include_directories(tailrace_base PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..
                                                ${CMAKE_CURRENT_SOURCE_DIR}/../include)
