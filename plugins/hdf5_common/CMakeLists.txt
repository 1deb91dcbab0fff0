# HDF5 files with a journal, which the hdf5 and netcdf backends share. It is not a plugin.
set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10.7 COMPONENTS C)
# HDF5 2 renamed the variable.
if(NOT HDF5_FOUND OR NOT (HDF5_IS_PARALLEL OR HDF5_PROVIDES_PARALLEL))
  return()
endif()
set(HDF5_COMMON ON PARENT_SCOPE)
# These are the flags that HDF5 itself was compiled with, such as NDEBUG.
set_property(TARGET HDF5::HDF5 PROPERTY INTERFACE_COMPILE_DEFINITIONS "")
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
add_library(tailrace_hdf5_common STATIC EXCLUDE_FROM_ALL
  attributes.c calls.c chunks.c datasets.c dimensions.c driver.c file.c index.c locate.c ragged.c
  records.c references.c scales.c strings.c transfer.c types.c virtual.c zstd_filter.c)
target_link_libraries(tailrace_hdf5_common PUBLIC tailrace_plugin_support HDF5::HDF5
                                           PRIVATE PkgConfig::ZSTD)
