# <tailrace.hpp> is only a header, so installing it needs no C++ compiler.
add_library(tailrace_cxx INTERFACE)
add_library(Tailrace::cxx ALIAS tailrace_cxx)
target_link_libraries(tailrace_cxx INTERFACE tailrace)
target_compile_features(tailrace_cxx INTERFACE cxx_std_17)
# Without these, mpi.h may declare MPI-2's C++ bindings, which are in another library.
target_compile_definitions(tailrace_cxx INTERFACE MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)
set_target_properties(tailrace_cxx PROPERTIES EXPORT_NAME cxx)
install(TARGETS tailrace_cxx EXPORT TailraceTargets)

if(BUILD_TESTING AND CMAKE_CXX_COMPILER_LOADED)
  add_executable(tailrace-cxx-cases tests/cases.cpp)
  target_link_libraries(tailrace-cxx-cases PRIVATE Tailrace::cxx)
  set_target_properties(tailrace-cxx-cases PROPERTIES CXX_STANDARD 20)
  target_compile_options(tailrace-cxx-cases PRIVATE -O0 -Wall -Wextra -Wpedantic -Wconversion -Wshadow)
endif()
