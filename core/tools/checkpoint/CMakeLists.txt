add_executable(tailrace-checkpoint find.c judge.c judge_local.c main.c)
target_link_libraries(tailrace-checkpoint PRIVATE tailrace_checkpoint_files tailrace_filter
                                                  tailrace_storage
                                                  tailrace_base)
install(TARGETS tailrace-checkpoint)
