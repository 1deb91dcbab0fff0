string(COMPARE EQUAL "${NETCDF4_LACKS}" "" has_libraries)
tailrace_plugin_needs(has_libraries "${NETCDF4_LACKS}")
tailrace_plugin(netcdf SOURCES classic.c compound.c library.c netcdf.c netcdf4.c open.c transfer.c
                LIBRARIES tailrace_netcdf4_common)
