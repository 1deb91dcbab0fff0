pkg_check_modules(PNETCDF QUIET IMPORTED_TARGET pnetcdf>=1.12)
tailrace_plugin_needs(PNETCDF_FOUND "PnetCDF 1.12 or later")
tailrace_plugin(pnetcdf SOURCES header.c library.c pnetcdf.c transfer.c
                LIBRARIES tailrace_netcdf_common PkgConfig::PNETCDF)
