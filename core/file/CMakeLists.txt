add_library(tailrace_file OBJECT
  access.c analysis.c checksum.c chunk_index.c chunk_reader.c chunk_writer.c coarsen.c commit.c consistency.c define.c
  direct_driver.c discovery.c input.c items.c library_driver.c locking.c matching.c method.c
  notes.c open.c overlap.c passes.c plans.c read.c regions.c replicate.c report.c serialize.c
  subfile_direct.c subfile_folder.c subfile_reader.c subfile_tiles.c subfiles.c
  shard_driver.c subset.c write.c)
target_link_libraries(tailrace_file PUBLIC tailrace_twophase)
