# Stand-ins for the vendors' libraries, under their names. They lie apart from the others, so that
# only a test that names one gets it.
function(tailrace_standin name vendor version)
  add_library(standin_${vendor} SHARED standin/${vendor}.c standin/standin.c)
  set_target_properties(standin_${vendor} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version}
                        C_VISIBILITY_PRESET default
                        LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/standin")
  target_link_options(standin_${vendor} PRIVATE LINKER:-Bsymbolic)
endfunction()
tailrace_standin(cuda cuda 1)
tailrace_standin(amdhip64 hip 6)

# The code of the bounce buffers is compiled again with small slabs, so that small views take many.
set(filter ${PROJECT_SOURCE_DIR}/core/filter)
file(GLOB bounce CONFIGURE_DEPENDS ${filter}/bounce/*.c)
tailrace_unit_test(test_bounce
  SOURCES ${filter}/tests/test_bounce.c ${bounce} ${filter}/convert.c ${filter}/numbers.c
          ${filter}/rounding.c ${filter}/scaling.c ${filter}/view.c
  LIBRARIES test_gpu tailrace_device tailrace_base MPI::MPI_C)
target_compile_definitions(test_bounce PRIVATE "TR_SLAB_BYTES=INT64_C(32768)"
                           "STANDIN=\"$<TARGET_SONAME_FILE:standin_cuda>\"")
target_compile_options(test_bounce PRIVATE -O1)
add_dependencies(test_bounce standin_cuda)

# For the tests in Python.
add_library(test_gpu_shared MODULE ../harness/gpu.c)
set_target_properties(test_gpu_shared PROPERTIES PREFIX "" OUTPUT_NAME gpu C_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/standin")
target_link_libraries(test_gpu_shared PRIVATE ${CMAKE_DL_LIBS})
