# What the backends that use HDF5 share. It is not a plugin.
set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10.7 QUIET COMPONENTS C)
if(NOT HDF5_FOUND)
  return()
endif()
# These are the flags that HDF5 itself was compiled with, such as NDEBUG.
set_property(TARGET HDF5::HDF5 PROPERTY INTERFACE_COMPILE_DEFINITIONS "")
add_library(tailrace_hdf5_common STATIC EXCLUDE_FROM_ALL driver.c)
target_link_libraries(tailrace_hdf5_common PUBLIC tailrace_plugin_support PRIVATE HDF5::HDF5)
