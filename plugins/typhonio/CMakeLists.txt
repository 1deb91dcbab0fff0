find_path(TYPHONIO_INCLUDE_DIR typhonio.h HINTS ${TYPHONIO_ROOT} ENV TYPHONIO_ROOT
          PATH_SUFFIXES include)
find_library(TYPHONIO_LIBRARY libtyphonio.a HINTS ${TYPHONIO_ROOT} ENV TYPHONIO_ROOT
             PATH_SUFFIXES lib lib64)
tailrace_plugin_needs(TYPHONIO_INCLUDE_DIR "TyphonIO 1.6 (TYPHONIO_ROOT)")
tailrace_plugin_needs(TYPHONIO_LIBRARY "TyphonIO's static library (TYPHONIO_ROOT)")
file(STRINGS ${TYPHONIO_LIBRARY} is_parallel REGEX "MPI_Comm_dup" LIMIT_COUNT 1)
tailrace_plugin_needs(is_parallel "a parallel TyphonIO; ${TYPHONIO_LIBRARY} is serial")
tailrace_plugin_needs(HDF5_COMMON "a parallel HDF5 1.10.7 or later")

# library.c says why these calls of TyphonIO's come to it. The application may link another TyphonIO.
add_library(tailrace_typhonio_library INTERFACE)
target_include_directories(tailrace_typhonio_library SYSTEM INTERFACE ${TYPHONIO_INCLUDE_DIR})
target_link_libraries(tailrace_typhonio_library INTERFACE ${TYPHONIO_LIBRARY} tailrace_hdf5_common)
target_link_options(tailrace_typhonio_library INTERFACE LINKER:--exclude-libs,ALL
  LINKER:--wrap=H5Fcreate,--wrap=H5Fopen,--wrap=H5Fflush
  LINKER:--wrap=H5Pset_dxpl_mpio,--wrap=H5Eset_auto2,--wrap=H5close
  LINKER:--wrap=H5Pcreate,--wrap=H5Screate,--wrap=H5Screate_simple,--wrap=H5Scopy
  LINKER:--wrap=H5Dget_space,--wrap=H5Dcreate2)

tailrace_plugin(typhonio SOURCES layout.c library.c reader.c state.c states.c typhonio.c writer.c
                LIBRARIES tailrace_blocks_common tailrace_raw_common tailrace_typhonio_library)

if(BUILD_TESTING)
  add_executable(typhonio-dump tests/dump.c)
  target_include_directories(typhonio-dump SYSTEM PRIVATE ${TYPHONIO_INCLUDE_DIR})
  target_link_libraries(typhonio-dump PRIVATE ${TYPHONIO_LIBRARY} tailrace_hdf5_common)
endif()
