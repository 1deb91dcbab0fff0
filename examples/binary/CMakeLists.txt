# Also builds alone, against an installed Tailrace.
cmake_minimum_required(VERSION 3.25)
project(Binary LANGUAGES C)
if(PROJECT_IS_TOP_LEVEL)
  find_package(Tailrace REQUIRED)
endif()

add_executable(binary-stars binary.c)
target_link_libraries(binary-stars PRIVATE Tailrace::tailrace m)

if(NOT PROJECT_IS_TOP_LEVEL)
  install(TARGETS binary-stars)
  install(FILES CMakeLists.txt README.md binary.c binary.yaml draw.py
          DESTINATION "${CMAKE_INSTALL_DATADIR}/tailrace/examples/binary")
endif()
