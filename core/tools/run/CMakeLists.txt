add_executable(tailrace-run main.c)
file(RELATIVE_PATH to_libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
target_compile_definitions(tailrace-run PRIVATE "LIBRARIES=\"${to_libraries}\"")
install(TARGETS tailrace-run)
