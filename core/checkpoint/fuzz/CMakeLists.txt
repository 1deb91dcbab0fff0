# With the strategy's seeded mutator; -fsanitize=fuzzer can take its place.
set(mutator ${PROJECT_SOURCE_DIR}/core/strategy/fuzz)
file(GLOB seeds CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tests/checkpoints/version*/*/*/manifest")
add_executable(fuzz_manifest fuzz_manifest.c ${mutator}/driver.c)
target_include_directories(fuzz_manifest PRIVATE ${mutator})
target_link_libraries(fuzz_manifest PRIVATE tailrace_checkpoint_files tailrace_filter tailrace_storage
                                            tailrace_base)
add_test(NAME fuzz_manifest COMMAND fuzz_manifest 1 20000 ${seeds})
set_tests_properties(fuzz_manifest PROPERTIES TIMEOUT 120)
