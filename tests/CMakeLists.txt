# The programs that the pytest suites launch; see README.md.
add_library(test_gpu STATIC harness/gpu.c)
target_include_directories(test_gpu PUBLIC harness)
target_link_libraries(test_gpu PRIVATE ${CMAKE_DL_LIBS})
add_executable(tailrace-drive harness/drive.c)
target_link_libraries(tailrace-drive PRIVATE tailrace test_gpu ${CMAKE_DL_LIBS})

# tailrace_preload(NAME SOURCE): a library that a test puts in front of the C library. It is loaded
# before a sanitizer's runtime, so it cannot be built with one.
function(tailrace_preload name source)
  add_library(${name} MODULE ${source})
  set_target_properties(${name} PROPERTIES PREFIX "" C_VISIBILITY_PRESET default
                        LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/preload")
  target_compile_options(${name} PRIVATE -fno-sanitize=all -fno-builtin)
  target_link_options(${name} PRIVATE -fno-sanitize=all)
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
endfunction()

tailrace_preload(faults harness/faults.c)
tailrace_preload(file_system_mock safety/file_system_mock.c)
tailrace_preload(lustre_mock stream/lustre_mock.c)

add_executable(tailrace-long-run stream/long_run.c)
target_link_libraries(tailrace-long-run PRIVATE tailrace)

if(TARGET tailrace_hdf5)
  set(HDF5_PREFER_PARALLEL ON)
  find_package(HDF5 REQUIRED COMPONENTS C)
  add_executable(tailrace-own-hdf5 stream/own_hdf5.c)
  target_include_directories(tailrace-own-hdf5 SYSTEM PRIVATE ${HDF5_INCLUDE_DIRS})
  target_link_libraries(tailrace-own-hdf5 PRIVATE tailrace ${HDF5_LIBRARIES})
endif()

tailrace_unit_test(test_runtime_api SOURCES runtime/test_api.c LIBRARIES tailrace)
add_subdirectory(scale)
add_subdirectory(device)

add_executable(tailrace-file-calls files/file_calls.c)
target_link_libraries(tailrace-file-calls PRIVATE tailrace test_gpu)

tailrace_preload(bad_send runtime/bad_send.c)
target_link_libraries(bad_send PRIVATE MPI::MPI_C)
