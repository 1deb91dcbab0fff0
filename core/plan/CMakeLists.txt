add_library(tailrace_plan OBJECT
  aggregators.c choice.c decomp.c domains.c geometry.c map.c offset_list.c pass.c schedule.c
  selection.c tiling.c)
target_link_libraries(tailrace_plan PUBLIC tailrace_base)

if(COMMAND tailrace_unit_test AND BUILD_TESTING)
  add_subdirectory(tests)
endif()
