pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)

add_library(tailrace_json_text OBJECT reader.c writer.c)
target_link_libraries(tailrace_json_text PUBLIC tailrace_base PRIVATE PkgConfig::YAML m)
