tailrace_plugin(mpiio SOURCES mpiio.c sidecar.c transfer.c LIBRARIES tailrace_raw_common)
