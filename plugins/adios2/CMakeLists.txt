include(../adios2_common/library.cmake)
if(NOT TARGET tailrace_adios2_common)
  return()
endif()
tailrace_plugin(adios2 SOURCES adios2.cpp directory.c interposer.cpp index.cpp reader.cpp writer.cpp
                LIBRARIES tailrace_adios2_common)
