# The tree's own plugins, which have no file to be found by when they are linked in.
file(GLOB names RELATIVE ${PROJECT_SOURCE_DIR}/plugins ${PROJECT_SOURCE_DIR}/plugins/*/options.c)
list(TRANSFORM names REPLACE "(.*)/options.c" "\"\\1\"")
list(JOIN names "," names)

add_executable(tailrace-doctor findings.c main.c plugins.c report.c trial.c)
target_compile_definitions(tailrace-doctor PRIVATE "DOCTOR_PLUGIN_NAMES=${names}")
target_link_libraries(tailrace-doctor PRIVATE Tailrace::tailrace ${CMAKE_DL_LIBS})
install(TARGETS tailrace-doctor)
