# netCDF-4 files with a journal, which the netcdf backend and the ParallelIO library share. It is not
# a plugin. Where it cannot be built, NETCDF4_LACKS says what is missing.
macro(netcdf4_needs condition what)
  if(NOT ${condition})
    set(NETCDF4_LACKS "${what}" CACHE INTERNAL "")
    return()
  endif()
endmacro()

# Debian installs the parallel build beside the serial one, and its .pc file leaves out its headers.
pkg_search_module(NETCDF QUIET IMPORTED_TARGET netcdf-mpi>=4.9 netcdf>=4.9)
netcdf4_needs(NETCDF_FOUND "netCDF-C 4.9 or later")
find_path(NETCDF_HEADERS netcdf_meta.h HINTS "${NETCDF_PREFIX}/include" "${NETCDF_INCLUDEDIR}")
netcdf4_needs(NETCDF_HEADERS "the headers of netCDF-C")
# The two must use one HDF5, and a serial netCDF-C was built with another.
file(STRINGS "${NETCDF_HEADERS}/netcdf_meta.h" parallel REGEX "define NC_HAS_PARALLEL4 +1")
list(LENGTH parallel parallel)
netcdf4_needs(parallel "a parallel netCDF-C; the one in ${NETCDF_PREFIX} is serial")
netcdf4_needs(HDF5_COMMON "the parallel HDF5 that netCDF-C was built with")

add_library(tailrace_netcdf4_common STATIC EXCLUDE_FROM_ALL datasets.c open.c)
target_link_libraries(tailrace_netcdf4_common
                      PUBLIC tailrace_netcdf_common tailrace_hdf5_common PkgConfig::NETCDF)
target_include_directories(tailrace_netcdf4_common SYSTEM BEFORE PUBLIC "${NETCDF_HEADERS}")
set(NETCDF4_LACKS "" CACHE INTERNAL "")
