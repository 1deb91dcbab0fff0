set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10.7 QUIET COMPONENTS C)
tailrace_plugin_needs(HDF5_FOUND "HDF5 1.10.7 or later")
tailrace_plugin_needs(HDF5_COMMON "an HDF5 built with MPI, not the one in ${HDF5_INCLUDE_DIRS}")

tailrace_plugin(vtkhdf SOURCES amr.c backend.c header.c image.c reader.c steps.c
                LIBRARIES tailrace_hdf5_common)
