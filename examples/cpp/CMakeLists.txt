# Also builds alone, against an installed Tailrace.
cmake_minimum_required(VERSION 3.25)
project(Orbits LANGUAGES CXX)
if(PROJECT_IS_TOP_LEVEL)
  find_package(Tailrace REQUIRED)
endif()

add_executable(orbits orbits.cpp)
target_link_libraries(orbits PRIVATE Tailrace::cxx)

if(NOT PROJECT_IS_TOP_LEVEL)
  install(TARGETS orbits)
  install(FILES CMakeLists.txt README.md orbits.cpp orbits.yaml
          DESTINATION "${CMAKE_INSTALL_DATADIR}/tailrace/examples/cpp")
endif()
