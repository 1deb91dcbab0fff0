/* A small verified write. The ranks form a Cartesian grid, a pattern that some MPI-IO layers have
 * stored wrongly without an error. Each path's file is read by the other path and by other ranks,
 * so that a mistake cannot cancel itself. */
#include "doctor.h"

#include <stdio.h>

enum { ROWS = 48, COLUMNS = 40 };

static const char strategy_format[] =
    "logging: off\n"
    "report: " REPORT_FILE "\n"
    "metadata: {whole: &pair {type: array, subtype: int64, size: 2}, offset: *pair}\n"
    "data:\n"
    "  pattern:\n"
    "    {type: array, subtype: double, size: [%d, %d],\n"
    "     global: {size: ['$whole[0]', '$whole[1]'], start: ['$offset[0]', '$offset[1]']}}\n"
    "streams:\n"
    "  first: {on_event: write, write: [pattern], file: &a '%s-a', backend: &backend '%s'%s}\n"
    "  second: {on_event: write, write: [pattern], file: &b '%s-b', backend: *backend,\n"
    "           path: library%s}\n"
    "  first_back: {on_event: read_a, read: [pattern], file: *a, backend: *backend,\n"
    "               path: library}\n"
    "  second_back: {on_event: read_b, read: [pattern], file: *b, backend: *backend}\n";

typedef struct block {
    int64_t whole[2], offset[2];
    double values[ROWS][COLUMNS];
} block;

/* The block of the rank `shift` places on. */
static void place(block *b, int shift) {
    int rank, ranks, grid[2] = {0, 0};
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, 2, grid);
    rank = (rank + shift) % ranks;
    /* The faster dimension gets more ranks, so that even two ranks' rows interleave. */
    *b = (block){.whole = {(int64_t)grid[1] * ROWS, (int64_t)grid[0] * COLUMNS},
                 .offset = {(int64_t)(rank / grid[0]) * ROWS, (int64_t)(rank % grid[0]) * COLUMNS}};
}

static double expected(const block *b, int row, int column) {
    return (double)((b->offset[0] + row) * b->whole[1] + b->offset[1] + column + 1);
}

static tr_status transfer(tr_io *io, const char *event, block *b) {
    tr_expose(io, "whole", b->whole);
    tr_expose(io, "offset", b->offset);
    tr_begin(io, event);
    tr_exchange(io, "pattern", b->values);
    return tr_end(io);
}

static bool succeeds(const char *topic, const char *backend, tr_status status) {
    char problem[2048];
    (void)snprintf(problem, sizeof problem, "%s%s%s", backend, *backend ? ": " : "",
                   tr_last_error());
    return is_well(topic, status == TR_OK ? NULL : problem);
}

static bool reads_back(tr_io *io, const char *backend, const char *event) {
    block b;
    place(&b, 1);
    if (!succeeds("write", backend, transfer(io, event, &b))) return false;
    int wrong = 0;
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            wrong += b.values[row][column] != expected(&b, row, column);
    char problem[256];
    (void)snprintf(problem, sizeof problem,
                   "%s: %d of %d values came back wrong; try another MPI or MPI-IO layer, and tell "
                   "the site",
                   backend, wrong, ROWS * COLUMNS);
    return is_well("write", wrong ? problem : NULL);
}

static tr_status start(tr_io **io, const char *strategy) {
    MPI_Comm world = MPI_COMM_WORLD;
    return tr_init_with(io, &(tr_options){.size = sizeof(tr_options),
                                          .strategy_path = "tailrace-doctor",
                                          .strategy_text = strategy,
                                          .world = &world});
}

bool try_start(void) {
    tr_io *io;
    return succeeds("start", "", start(&io, "logging: off")) &&
           succeeds("start", "", tr_finalize(io));
}

bool try_backend(const tr_plugin *plugin) {
    const char *name = plugin->info->name;
    const char *mesh = plugin->info->traits & TR_HOLDS_MESHES ? ", mesh: {kind: image}" : "";
    char strategy[sizeof strategy_format + 256];
    (void)snprintf(strategy, sizeof strategy, strategy_format, ROWS, COLUMNS, name, name, mesh,
                   name, mesh);
    tr_io *io;
    if (!succeeds("write", name, start(&io, strategy))) return false;
    block b;
    place(&b, 0);
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            b.values[row][column] = expected(&b, row, column);
    bool well = succeeds("write", name, transfer(io, "write", &b)) &&
                reads_back(io, name, "read_a") && reads_back(io, name, "read_b");
    tr_status finalized = tr_finalize(io);
    well = well && succeeds("write", name, finalized);
    if (well)
        say("write", "%s: %lld x %lld values verified", name, (long long)b.whole[0],
            (long long)b.whole[1]);
    return well;
}
