tailrace_plugin_needs(SION_COMMON "SIONlib 1.7 with MPI (SIONLIB_ROOT)")
tailrace_plugin(pdi_sion SOURCES pdi_sion.c transfer.c LIBRARIES tailrace_sion_common)
