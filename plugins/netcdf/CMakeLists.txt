# Debian installs the parallel build beside the serial one, and its .pc file leaves out its headers.
pkg_search_module(NETCDF QUIET IMPORTED_TARGET netcdf-mpi>=4.9 netcdf>=4.9)
tailrace_plugin_needs(NETCDF_FOUND "netCDF-C 4.9 or later")
find_path(NETCDF_HEADERS netcdf_meta.h HINTS "${NETCDF_PREFIX}/include" "${NETCDF_INCLUDEDIR}")
tailrace_plugin_needs(NETCDF_HEADERS "the headers of netCDF-C")
# The two must use one HDF5, and a serial netCDF-C was built with another.
file(STRINGS "${NETCDF_HEADERS}/netcdf_meta.h" parallel REGEX "define NC_HAS_PARALLEL4 +1")
list(LENGTH parallel parallel)
tailrace_plugin_needs(parallel "a parallel netCDF-C; the one in ${NETCDF_PREFIX} is serial")
tailrace_plugin_needs(HDF5_COMMON "the parallel HDF5 that netCDF-C was built with")

tailrace_plugin(netcdf SOURCES classic.c compound.c library.c netcdf.c netcdf4.c open.c transfer.c
                LIBRARIES tailrace_netcdf_common tailrace_hdf5_common PkgConfig::NETCDF)
target_include_directories(tailrace_netcdf SYSTEM BEFORE PRIVATE "${NETCDF_HEADERS}")
