tailrace_unit_test(test_checkpoint_placement SOURCES test_placement.c
                   LIBRARIES tailrace_checkpoint_files tailrace_filter tailrace_storage tailrace_base)
