# The programs that test_fortran.py launches. Optimised, since that is when copies and registers bite.
find_package(MPI REQUIRED COMPONENTS Fortran)
add_executable(tailrace-fortran-serial checks.f90 serial.f90)
add_executable(tailrace-fortran-blocks checks.f90 blocks.f90)
add_executable(tailrace-fortran-parallel checks.f90 parallel.f90)
target_link_libraries(tailrace-fortran-parallel PRIVATE MPI::MPI_Fortran)
foreach(program tailrace-fortran-serial tailrace-fortran-blocks tailrace-fortran-parallel)
  tailrace_fortran_target(${program})
  target_link_libraries(${program} PRIVATE Tailrace::fortran)
  target_compile_options(${program} PRIVATE -O2
    "$<$<Fortran_COMPILER_ID:GNU>:-Wno-compare-reals;-Wno-surprising>")
endforeach()
