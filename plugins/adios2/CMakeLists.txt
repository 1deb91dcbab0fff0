include(CheckLanguage)
check_language(CXX)
tailrace_plugin_needs(CMAKE_CXX_COMPILER "a C++ compiler")
enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "Leave out the C++ bindings of MPI-2")

find_package(ADIOS2 2.9 QUIET)
tailrace_plugin_needs(ADIOS2_FOUND "ADIOS2 2.9 or later")
tailrace_plugin_needs(ADIOS2_HAVE_MPI "a parallel ADIOS2; the one in ${ADIOS2_DIR} is serial")
set(library adios2::cxx_mpi)
if(NOT TARGET ${library})
  set(library adios2::cxx11_mpi) # Its name before 2.11.
endif()

tailrace_plugin(adios2 SOURCES adios2.cpp directory.c interposer.cpp imports.c index.cpp reader.cpp
                writer.cpp LIBRARIES tailrace_plugin_support ${library} ${CMAKE_DL_LIBS})
target_compile_options(tailrace_adios2 PRIVATE -Wall -Wextra -Wconversion)
