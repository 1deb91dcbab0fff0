foreach(name choice domains schedule)
  tailrace_unit_test(test_plan_${name} SOURCES test_${name}.c LIBRARIES tailrace_plan tailrace_base)
endforeach()
