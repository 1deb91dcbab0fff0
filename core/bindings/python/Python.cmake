# Which Python the packages are for, and where they go.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter OPTIONAL_COMPONENTS Development.Embed)
# A plugin cannot link a static libpython, which is all that some builds of Python have.
if(Python_LIBRARIES MATCHES "\\.a$")
  set(Python_Development.Embed_FOUND FALSE)
endif()
set(TAILRACE_PYTHON_DIR "lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages"
    CACHE STRING "Where to install Python packages, absolute or within the prefix")
cmake_path(ABSOLUTE_PATH TAILRACE_PYTHON_DIR BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" NORMALIZE
           OUTPUT_VARIABLE python_full_dir)
file(RELATIVE_PATH python_from_lib "${CMAKE_INSTALL_FULL_LIBDIR}" "${python_full_dir}")
