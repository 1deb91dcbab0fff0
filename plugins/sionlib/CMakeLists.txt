tailrace_plugin_needs(SION_COMMON "SIONlib 1.7 with MPI (SIONLIB_ROOT)")
tailrace_plugin(sionlib SOURCES index.c reader.c sionlib.c writer.c
                LIBRARIES tailrace_blocks_common tailrace_raw_common tailrace_sion_common)
