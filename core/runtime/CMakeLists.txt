add_library(tailrace SHARED
  attributes.c blocks.c device.c precision.c subset.c
  mesh/amr.c mesh/cells.c mesh/grid.c mesh/image.c mesh/mesh.c mesh/points.c
  time/clock.c time/records.c time/restart.c time/sampler.c time/variable.c time/window.c
  calls.c check.c conventions.c errors.c history.c hooks.c init.c item.c launcher.c layout.c load.c
  log.c names.c origins.c stream_action.c plugins.c report.c request.c servers.c sharing.c silence.c
  site_defaults.c site_rules.c store.c temporaries.c triggers.c
  files/decomposition.c files/naming.c files/open.c files/queue.c files/requests.c files/transfers.c
  files/variables.c
  attach/arrays.c attach/bytes.c attach/families.c attach/totals.c attach/transfers.c
  checkpoint.c checkpoint_engine.c checkpoint_final.c checkpoint_rows.c checkpoint_settings.c)
add_library(Tailrace::tailrace ALIAS tailrace)
target_compile_definitions(tailrace PRIVATE TR_VERSION="${PROJECT_VERSION}")
target_include_directories(tailrace PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/core/include>
                                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(tailrace PUBLIC MPI::MPI_C
                      PRIVATE tailrace_base tailrace_strategy tailrace_plan tailrace_comm
                              tailrace_filter tailrace_storage tailrace_twophase tailrace_file
                              tailrace_server tailrace_stream tailrace_json_text ${CMAKE_DL_LIBS}
                              tailrace_checkpoint tailrace_checkpoint_files)
# Calls within the library need not go through the table that lets them be replaced.
target_link_options(tailrace PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(tailrace PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

# The compiler has no MPI, but must know how much of a buffer is an MPI_Comm.
include(CheckTypeSize)
block()
  set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_C)
  set(CMAKE_EXTRA_INCLUDE_FILES mpi.h)
  check_type_size(MPI_Comm TAILRACE_MPI_COMM_BYTES)
endblock()
target_compile_definitions(tailrace_strategy PRIVATE TR_MPI_COMM_BYTES=${TAILRACE_MPI_COMM_BYTES})

install(TARGETS tailrace EXPORT TailraceTargets)
install(DIRECTORY ../include/ TYPE INCLUDE)
