find_package(Threads REQUIRED)

add_library(tailrace_storage OBJECT
  cache.c copy.c directory.c filesystem.c lease.c lock.c lustre.c memory.c path.c queue.c segment.c
  storage.c tempfile.c unsynced.c)
target_link_libraries(tailrace_storage PUBLIC tailrace_base MPI::MPI_C Threads::Threads)

tailrace_unit_test(test_storage_memory SOURCES tests/test_memory.c
                   LIBRARIES tailrace_storage tailrace_base)
tailrace_unit_test(test_storage_observer SOURCES tests/test_observer.c
                   LIBRARIES tailrace_storage tailrace_base)
