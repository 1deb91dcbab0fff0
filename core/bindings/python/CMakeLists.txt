option(TAILRACE_PYTHON "Install the Python package, and build the pycall hook" OFF)
if(NOT TAILRACE_PYTHON)
  return()
endif()
include(Python.cmake)

# With this note, the package knows where its library is. Without it, it asks the loader.
file(RELATIVE_PATH lib_from_package "${python_full_dir}/tailrace" "${CMAKE_INSTALL_FULL_LIBDIR}")
file(CONFIGURE OUTPUT library_dir.txt CONTENT "${lib_from_package}")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/library_dir.txt"
        DESTINATION "${TAILRACE_PYTHON_DIR}/tailrace")
if(NOT TAILRACE_WHEEL)
  install(DIRECTORY src/tailrace DESTINATION "${TAILRACE_PYTHON_DIR}" PATTERN __pycache__ EXCLUDE)
endif()
