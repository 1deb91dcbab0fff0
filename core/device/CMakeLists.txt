add_library(tailrace_device STATIC cuda.c gpu.c hip.c runtimes.c)
target_include_directories(tailrace_device PUBLIC .. ../include)
target_link_libraries(tailrace_device PRIVATE ${CMAKE_DL_LIBS})
