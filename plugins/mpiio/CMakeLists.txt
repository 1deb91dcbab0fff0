tailrace_plugin(mpiio SOURCES description.c mpiio.c parse.c print.c sidecar.c transfer.c
                LIBRARIES tailrace_plugin_support)
