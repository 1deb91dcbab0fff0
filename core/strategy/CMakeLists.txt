# The strategy compiler. The configurator's wheel builds this folder too, with no MPI and without
# the top-level project, so it sets what it needs itself.
if(NOT TARGET PkgConfig::YAML)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
endif()

# The catalogue knows every plugin, whether or not its library is built.
file(GLOB option_sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/../../plugins/*/options.c")
set(entries "")
foreach(source IN LISTS option_sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  string(APPEND entries "TR_CATALOGUE_ENTRY(${name})\n")
endforeach()
file(CONFIGURE OUTPUT catalogue.inc CONTENT "${entries}")

add_library(tailrace_strategy STATIC
  backends.c blocks.c clock.c file_rules.c mesh.c precision.c subsets.c
  catalogue.c checkpoints.c diagnostics.c document.c emit.c expr_assign.c expr_compile.c expr_eval.c
  expr_parse.c expr_text.c expr_value.c include.c literals.c names.c patterns.c plugins.c settings.c shared_files.c
  strategy.c stream_checks.c streams.c symbols.c tables.c type_compile.c type_eval.c type_names.c
  pdi/files.c pdi/fti.c pdi/hdf5.c pdi/hooks.c pdi/netcdf.c pdi/nodes.c pdi/shapes.c pdi/translate.c
  pdi/values.c
  defaults.c ${option_sources})
set_target_properties(tailrace_strategy PROPERTIES
  C_STANDARD 11 C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(tailrace_strategy PRIVATE _GNU_SOURCE)
target_include_directories(tailrace_strategy PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tailrace_strategy PUBLIC tailrace_base PRIVATE PkgConfig::YAML m)

if(COMMAND tailrace_unit_test AND BUILD_TESTING)
  add_subdirectory(tests)
  add_subdirectory(fuzz)
endif()
