set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10.7 COMPONENTS C)
tailrace_plugin_needs(HDF5_FOUND "HDF5 1.10.7 or later")
# HDF5 2 renamed the variable.
if(HDF5_PROVIDES_PARALLEL)
  set(HDF5_IS_PARALLEL ON)
endif()
tailrace_plugin_needs(HDF5_IS_PARALLEL "an HDF5 built with MPI, not the one in ${HDF5_INCLUDE_DIRS}")
# These are the flags that HDF5 itself was compiled with, such as NDEBUG.
set_property(TARGET HDF5::HDF5 PROPERTY INTERFACE_COMPILE_DEFINITIONS "")
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)

tailrace_plugin(hdf5
  SOURCES attributes.c backend.c calls.c datasets.c dimensions.c file.c index.c locate.c
          records.c transfer.c types.c zstd_filter.c
  LIBRARIES tailrace_hdf5_common HDF5::HDF5 PkgConfig::ZSTD)
