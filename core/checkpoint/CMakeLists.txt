# What reads and checks stored checkpoints, which the tool and the fuzzer share.
add_library(tailrace_checkpoint_files OBJECT file.c folder.c manifest.c placement.c)
target_link_libraries(tailrace_checkpoint_files PUBLIC tailrace_filter tailrace_storage)

add_library(tailrace_checkpoint OBJECT
  catalogue.c erasure.c partner_copy.c distributions.c global_restore.c global_save.c external.c serialized.c
  local_restore.c local_save.c forward.c rank_files.c protect.c restore.c retention.c set.c)
target_link_libraries(tailrace_checkpoint PUBLIC tailrace_checkpoint_files)
add_subdirectory(fti)
if(BUILD_TESTING)
  add_subdirectory(fuzz)
endif()
