# An object library, so that its public functions end up in libtailrace whoever calls them.
add_library(tailrace_base OBJECT
  access.c arena.c calendar.c error.c message.c pages.c period.c setting.c stats.c time_units.c type.c)
target_link_libraries(tailrace_base PUBLIC m)
target_include_directories(tailrace_base PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..
                                                ${CMAKE_CURRENT_SOURCE_DIR}/../include)

# For the other shared objects that a program loads.
add_library(tailrace_access OBJECT access.c)
