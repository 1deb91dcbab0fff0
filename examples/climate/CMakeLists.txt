# Also builds alone, against an installed Tailrace.
cmake_minimum_required(VERSION 3.25)
project(Climate LANGUAGES Fortran)
if(PROJECT_IS_TOP_LEVEL)
  find_package(Tailrace REQUIRED)
endif()
find_package(MPI REQUIRED COMPONENTS Fortran)
if(NOT MPI_Fortran_HAVE_F08_MODULE)
  message(STATUS "Leaving out the climate example, which needs an MPI with the module mpi_f08")
  return()
endif()

add_executable(climate planet.f90 climate.f90)
target_link_libraries(climate PRIVATE Tailrace::fortran MPI::MPI_Fortran)

if(NOT PROJECT_IS_TOP_LEVEL)
  tailrace_fortran_target(climate)
  install(TARGETS climate)
  install(FILES CMakeLists.txt README.md climate.f90 climate.yaml planet.f90 plot.py
          DESTINATION "${CMAKE_INSTALL_DATADIR}/tailrace/examples/climate")
endif()
