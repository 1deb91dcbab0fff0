include(CMakeFindDependencyMacro)
# tailrace.h includes mpi.h, and CMake finds MPI's C library only once that language is enabled.
if(NOT CMAKE_C_COMPILER_LOADED)
  enable_language(C)
endif()
find_dependency(MPI COMPONENTS C)
include("${CMAKE_CURRENT_LIST_DIR}/TailraceTargets.cmake")
# pio.h includes netcdf.h.
if(TARGET Tailrace::pioc)
  find_path(TAILRACE_NETCDF_HEADERS netcdf_meta.h HINTS ${MPI_C_INCLUDE_DIRS})
  if(TAILRACE_NETCDF_HEADERS)
    target_include_directories(Tailrace::pioc INTERFACE "${TAILRACE_NETCDF_HEADERS}")
  endif()
endif()
