pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
tailrace_plugin(mpiio SOURCES description.c mpiio.c parse.c print.c respell.c sidecar.c transfer.c
                LIBRARIES tailrace_plugin_support PkgConfig::YAML)
