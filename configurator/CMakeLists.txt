# The wheel's compiled module: core/strategy, core/plan and the plugins' option tables, without MPI.
cmake_minimum_required(VERSION 3.25)
project(TailraceConfigurator LANGUAGES C)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})

find_path(YAML_INCLUDE_DIR yaml.h HINTS "$ENV{CONDA_PREFIX}/include")
find_library(YAML_LIBRARY yaml HINTS "$ENV{CONDA_PREFIX}/lib")
if(NOT YAML_INCLUDE_DIR OR NOT YAML_LIBRARY)
  message(FATAL_ERROR "The configurator needs libyaml and its header, yaml.h. Install libyaml-dev "
    "(Debian), libyaml-devel (Red Hat, SUSE), yaml (conda-forge) or libyaml (Spack). If it is "
    "installed in an unusual place, add that prefix to CMAKE_PREFIX_PATH.")
endif()
# Under the name that core/strategy looks for, so that pkg-config is not needed.
add_library(PkgConfig::YAML UNKNOWN IMPORTED)
set_target_properties(PkgConfig::YAML PROPERTIES
  IMPORTED_LOCATION "${YAML_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${YAML_INCLUDE_DIR}")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
add_compile_definitions(_GNU_SOURCE)
add_subdirectory(../core/base base EXCLUDE_FROM_ALL)
add_subdirectory(../core/plan plan EXCLUDE_FROM_ALL)
add_subdirectory(../core/strategy strategy EXCLUDE_FROM_ALL)

if(SKBUILD_SABI_VERSION)
  set(stable_abi USE_SABI ${SKBUILD_SABI_VERSION})
endif()
Python_add_library(_native MODULE WITH_SOABI ${stable_abi}
  native/choose.c native/describe.c native/measure.c native/module.c native/options.c)
target_compile_options(_native PRIVATE -Wall -Wextra -Wconversion -Wshadow)
target_link_libraries(_native PRIVATE tailrace_plan tailrace_strategy tailrace_base)
# A process may hold libtailrace too, perhaps of another version, with the same public names.
target_link_options(_native PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map")
install(TARGETS _native DESTINATION tailrace_configurator)
include(web.cmake)
