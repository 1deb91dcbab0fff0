# Variables and steps in ADIOS2, which the adios2 and sst backends share. Each includes this file,
# so that it is told what is missing, and goes on if the target tailrace_adios2_common exists.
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

if(NOT TARGET tailrace_adios2_common)
  set(common ${CMAKE_CURRENT_LIST_DIR})
  add_library(tailrace_adios2_common STATIC EXCLUDE_FROM_ALL
              ${common}/file.cpp ${common}/imports.c ${common}/steps.cpp)
  target_link_libraries(tailrace_adios2_common PUBLIC tailrace_plugin_support ${library}
                                                      ${CMAKE_DL_LIBS})
  target_compile_options(tailrace_adios2_common PUBLIC -Wall -Wextra -Wconversion)
endif()
