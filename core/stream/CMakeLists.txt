pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
find_package(Threads REQUIRED)

add_library(tailrace_stream OBJECT
  collisions.c commit.c conflicts.c consent.c convoys.c discovery.c group.c input.c intent.c join.c
  key.c output.c ownership.c part_ranges.c parts.c read.c site.c stream.c tally.c wire.c write.c
  written.c
  plan/map.c plan/partition.c plan/passes.c plan/plan.c plan/post.c plan/selection.c plan/shapes.c
  plan/survey.c
  move/buffer.c move/commons.c move/convert.c move/exchange.c move/move.c move/numbers.c
  move/scaling.c move/view.c
  relay/client.c relay/crew.c relay/packing.c relay/server.c relay/shelf.c
  store/cache.c store/chunks.c store/codec.c store/copy.c store/direct.c store/draft.c
  store/filesystem.c store/library.c store/lock.c store/lustre.c store/stage.c store/storage.c
  store/unsynced.c)
target_link_libraries(tailrace_stream PUBLIC tailrace_base MPI::MPI_C PkgConfig::ISAL PkgConfig::ZSTD
                                             Threads::Threads m)

add_subdirectory(plan/tests)
