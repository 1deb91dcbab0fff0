# What reads and checks stored checkpoints, which the tool and the fuzzer share.
add_library(tailrace_checkpoint_files OBJECT
  file.c file_sums.c folder.c layers.c manifest.c placement.c)
target_link_libraries(tailrace_checkpoint_files PUBLIC tailrace_filter tailrace_storage)

add_library(tailrace_checkpoint OBJECT
  block_table.c catalogue.c data_sums.c distributions.c erasure.c external.c forward.c
  global_files.c global_restore.c global_save.c local_restore.c local_save.c partner_copy.c
  protect.c rank_writer.c recovery.c recovery_manifest.c redundancy.c restore.c retention.c
  row_counts.c serialized.c set.c sharing.c)
target_link_libraries(tailrace_checkpoint PUBLIC tailrace_checkpoint_files)
add_subdirectory(fti)
if(BUILD_TESTING)
  add_subdirectory(fuzz)
  add_subdirectory(tests)
endif()
