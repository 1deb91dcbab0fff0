include(../adios2_common/library.cmake)
if(NOT TARGET tailrace_adios2_common)
  return()
endif()
tailrace_plugin_needs(ADIOS2_HAVE_SST "an ADIOS2 with SST; the one in ${ADIOS2_DIR} has none")
find_package(Threads REQUIRED)
tailrace_plugin(sst SOURCES contact_file.cpp network.cpp readers.cpp sst.cpp writer.cpp
                LIBRARIES tailrace_adios2_common Threads::Threads)
