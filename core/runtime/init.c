/* Making a handle, and ending it. */
#include "runtime/device.h"
#include "runtime/site.h"

#include "runtime/checkpoint.h"

#include <tailrace/attach.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *tr_version(void) { return TR_VERSION; }

static tr_status lookup(void *context, int slot, tr_value *value, tr_error *err) {
    tr_io *io = context;
    if (!io->slots)
        return tr_fail(err, TR_ERR_VALUE, "no value is exposed yet; use only ${env.NAME} here");
    tr_name *name = io->slots[slot];
    if (name->depth == 0) return tr_name_value(name, value, err);
    return tr_name_host_value(io, name, io->hook_depth ? TR_FOR_HOOK : TR_FOR_EXPRESSION, value,
                              err);
}

static const char *environment(void *context, const char *name) {
    (void)context;
    return getenv(name);
}

static void warn(void *context, const char *stream, const char *text) {
    tr_log(context, TR_LOG_WARN, "'%s': %s", stream, text);
}

static tr_status find_backend(void *context, const char *name, const tr_plugin **plugin,
                              tr_error *err) {
    return tr_plugin_find(tr_plugin_search_of(context), name, plugin, err);
}

static void place_scope(tr_io *io) {
    const tr_group *world = &io->world;
    io->scope = (tr_scope){lookup,      environment, io,           world->rank,
                           world->size, world->node, world->nodes, NULL};
    if (!io->as_pdi || !io->services.files.has_mpi) return;
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    io->scope.rank = rank;
    io->scope.ranks = ranks;
}

static tr_status declare(tr_io *io, tr_error *err) {
    const tr_strategy *strategy = io->strategy;
    tr_name **slots = TR_NEW(&io->arena, tr_name *, strategy->symbol_count);
    if (!slots || !tr_registry_open(&io->names)) return tr_fail_memory(err);
    for (size_t i = 0; i < strategy->symbol_count; i++) {
        slots[i] = tr_registry_add(&io->names, strategy->symbols[i].name);
        if (!slots[i]) return tr_fail_memory(err);
        slots[i]->symbol = &strategy->symbols[i];
    }
    io->slots = slots;
    return TR_OK;
}

tr_status tr_staging_settings(tr_io *io, int64_t *budget_bytes, const char **directory,
                              tr_error *err) {
    *budget_bytes = tr_setting_at(io->strategy->settings, "staging.memory")->integer;
    return tr_site_directory(io, io->strategy->settings, "staging.dir", NULL, directory, err);
}

tr_status tr_background_start(tr_io *io, tr_error *err) {
    io->has_background = true;
    if (io->services.files.queue) return TR_OK;
    int64_t budget_bytes = 0;
    const char *directory = NULL;
    tr_status rc = tr_staging_settings(io, &budget_bytes, &directory, err);
    return rc == TR_OK ? tr_queue_open(budget_bytes, directory, &io->services.files.queue, err)
                       : rc;
}

static tr_status close_actions(tr_io *io, tr_error *err) {
    tr_status rc = TR_OK;
    /* Checkpoints first, since committing one calls on the streams. */
    for (int checkpoints = 1; checkpoints >= 0; checkpoints--)
        for (tr_action *action = io->actions; action; action = action->next)
            if (action->is_checkpoint == checkpoints) TR_ALSO(rc, err, action->close(action, next));
    return rc;
}

static void destroy(tr_io *io) {
    tr_hooks_close(io);
    for (tr_action *action = io->actions; action; action = action->next)
        tr_stats_free(&action->stats);
    tr_group_close(&io->apart);
    tr_engine_stop(io);
    tr_attaching_close(io);
    tr_file_context_free(&io->services.files);
    tr_written_free(&io->services.written);
    tr_message_free(&io->plugin_paths);
    tr_registry_close(&io->names);
    tr_bounce_close(&io->gpus);
    if (io->strategy) tr_strategy_free(io->strategy);
    tr_log_close(io);
    tr_group_close(&io->world);
    tr_arena_free(&io->request_arena);
    tr_arena_free(&io->hook_arena);
    tr_arena_free(&io->arena);
    free(io->postponed);
    free(io->event);
    free(io);
}

static bool needs_world(const tr_strategy *strategy) {
    bool needed = !strategy->from_pdi || strategy->checkpoint_count > 0 ||
                  tr_setting_at(strategy->settings, "report")->given;
    for (size_t i = 0; i < strategy->stream_count; i++)
        needed |= strategy->streams[i].ranks == TR_RANKS_WORLD;
    return needed;
}

/* PDI_init is not collective, so each rank compiles alone, and they meet only if they must. */
static tr_status load_pdi(tr_io *io, const tr_options *options, tr_error *err) {
    tr_status rc = tr_strategy_load(&io->world, options, true, &io->scope, &io->strategy, err);
    if (rc == TR_OK && tr_setting_at(io->strategy->settings, "servers")->given)
        return tr_fail(err, TR_ERR_STRATEGY, "PDI_init cannot set ranks aside; remove `servers`");
    if (rc != TR_OK || io->scope.ranks == 1 || !needs_world(io->strategy)) return rc;
    rc = tr_group_open(MPI_COMM_WORLD, &io->world, err);
    if (rc != TR_OK) return rc;
    place_scope(io);
    int64_t streams = (int64_t)io->strategy->stream_count, counts[] = {streams, -streams};
    tr_group_max(&io->world, counts, 2);
    if (counts[0] == -counts[1]) return TR_OK;
    return tr_fail(err, TR_ERR_STRATEGY,
                   "the ranks of MPI_COMM_WORLD have different file entries; give all the same "
                   "tree, and choose ranks with `when`");
}

static tr_status start(tr_io *io, const tr_options *options, tr_error *err) {
    place_scope(io);
    tr_status rc =
        io->as_pdi ? load_pdi(io, options, err)
                   : tr_strategy_load(&io->world, options, false, &io->scope, &io->strategy, err);
    if (rc == TR_ERR_STRATEGY) io->log_level = TR_LOG_OFF; /* Its errors are printed already. */
    if (rc != TR_OK) return rc;
    const tr_strategy *strategy = io->strategy;
    io->aborts = tr_setting_is(strategy->settings, "on_error", "abort");
    io->services.files.defers_sync = strategy->checkpoint_count > 0;
    const char *check = getenv("TAILRACE_CHECK");
    int64_t checking = check && *check && strcmp(check, "0") != 0;
    tr_group_max(&io->world, &checking, 1);
    io->checking = checking;
    rc = tr_plugins_locate(io, err);
    if (rc == TR_OK) rc = tr_site_load(io, err);
    if (rc == TR_OK) rc = declare(io, err);
    if (rc == TR_OK) rc = tr_log_open(io, err);
    rc = tr_group_agree(&io->world, rc, err);
    if (io->report_suffix)
        return rc == TR_OK ? tr_group_agree(&io->world, tr_attaching_open(io, err), err) : rc;
    if (rc == TR_OK && !tr_engine_has_heads(strategy)) rc = tr_servers_split(io, err);
    place_scope(io);
    if (rc == TR_OK) rc = tr_servers_run(io, err);
    if (io->serves) return rc;
    if (rc == TR_OK) rc = tr_engine_start(io, options->world, err);
    if (rc == TR_OK && checking) io->apart = tr_group_select(&io->world, true);
    place_scope(io);
    for (size_t i = 0; rc == TR_OK && i < strategy->stream_count; i++)
        rc = tr_stream_action_open(io, &strategy->streams[i], err);
    /* After the streams, so that at one event a checkpoint follows the output. */
    for (size_t i = 0; rc == TR_OK && i < strategy->checkpoint_count; i++)
        rc = tr_checkpoint_open(io, &strategy->checkpoints[i], err);
    if (rc == TR_OK) rc = tr_group_agree(&io->world, tr_hooks_open(io, err), err);
    return rc == TR_OK ? tr_group_agree(&io->world, tr_hooks_run(io, false, err), err) : rc;
}

static bool mpi_is_running(void) {
    int initialised, finalised;
    MPI_Initialized(&initialised);
    MPI_Finalized(&finalised);
    return initialised && !finalised;
}

static tr_status init(tr_io **handle, const tr_options *options, bool as_pdi,
                      const char *report_suffix) {
    tr_error err;
    if (handle) *handle = NULL;
    if (!handle || !options || options->size < sizeof *options)
        return tr_return(
            NULL,
            tr_fail(&err, TR_ERR_VALUE,
                    "tr_init needs a place for the handle, and options whose `size` is set"),
            &err);
    /* Stands in for the handle until there is one, so that failures are reported alike. */
    tr_io early = {
        .world = tr_group_self(),
        .services.files = {.has_mpi = mpi_is_running(), .find_backend = find_backend, .warn = warn},
        .log_level = TR_LOG_WARN,
        .as_pdi = as_pdi,
        .report_suffix = report_suffix,
        .on_error = options->on_error,
        .context = options->context,
        .started = tr_seconds()};
    if (options->world && (!early.services.files.has_mpi || *options->world == MPI_COMM_NULL)) {
        tr_fail(
            &err, TR_ERR_STATE,
            "tr_init needs a running MPI and a communicator; call MPI_Init first, or pass NULL");
        return tr_failed(&early, &err);
    }
    if (options->world && tr_launcher_check(&err) != TR_OK) return tr_failed(&early, &err);
    if (options->world && tr_group_open(*options->world, &early.world, &err) != TR_OK)
        return tr_failed(&early, &err);
    if (early.services.files.has_mpi && !as_pdi) MPI_Comm_rank(MPI_COMM_WORLD, &early.first_rank);
    tr_group_broadcast(&early.world, &early.first_rank, sizeof early.first_rank);
    tr_io *io = malloc(sizeof *io);
    tr_status rc = tr_group_agree(&early.world, io ? TR_OK : tr_fail_memory(&err), &err);
    if (rc != TR_OK) {
        free(io);
        tr_failed(&early, &err);
        tr_group_close(&early.world);
        return rc;
    }
    *io = early;
    io->services.files.context = io;
    rc = start(io, options, &err);
    if (rc == TR_OK && !io->serves) {
        if (io->services.link) *options->world = tr_group_communicator(&io->world, *options->world);
        *handle = io;
        return TR_OK;
    }
    tr_error later;
    close_actions(io, &later);
    rc = tr_servers_dismiss(io, rc, &err);
    if (rc == TR_OK) { /* A server whose work is done. */
        destroy(io);
        MPI_Finalize();
        exit(0);
    }
    io->agreed = true;
    if (io->serves) io->log_level = TR_LOG_OFF;
    tr_failed(io, &err);
    destroy(io);
    return rc;
}

tr_status tr_init_with(tr_io **io, const tr_options *options) {
    return init(io, options, false, NULL);
}

tr_status tr_init_pdi(tr_io **io, const char *path, const char *text) {
    tr_options options = {.size = sizeof options, .strategy_path = path, .strategy_text = text};
    return init(io, &options, true, NULL);
}

tr_status tr_init_attaching(tr_io **io, MPI_Comm comm, const char *report_suffix) {
    tr_options options = {.size = sizeof options, .strategy_text = "tailrace: 1", .world = &comm};
    return init(io, &options, false, report_suffix ? report_suffix : "");
}

tr_status tr_init(tr_io **io, const char *strategy_path, MPI_Comm *world) {
    return tr_init_with(
        io,
        &(tr_options){.size = sizeof(tr_options), .strategy_path = strategy_path, .world = world});
}

/* Ranks that are elsewhere get their error and go on; this one waits until they all arrive. */
static tr_status check_all_finalize(tr_io *io, tr_error *err) {
    tr_status rc = tr_check_same(&io->world, err, "called tr_finalize");
    tr_error later;
    for (tr_status again = rc; again != TR_OK;)
        again = tr_check_same(&io->world, &later, "called tr_finalize");
    return rc;
}

/* PDI's programs may end MPI first, which is harmless if the ranks have nothing left to do. */
static void outlive_mpi(tr_io *io) {
    const tr_strategy *strategy = io->strategy;
    bool busy = io->has_background || strategy->checkpoint_count > 0 ||
                tr_setting_at(strategy->settings, "report")->given;
    for (size_t i = 0; i < strategy->stream_count; i++) busy |= strategy->streams[i].append;
    if (busy || !io->services.files.has_mpi || mpi_is_running()) return;
    io->services.files.has_mpi = io->checking = false;
    io->world = tr_group_self();
}

static void announce_leaving(tr_io *io) {
    if (io->leaving) return;
    io->leaving = true;
    io->all_leaving = MPI_REQUEST_NULL;
    if (io->world.size > 1)
        MPI_Ibarrier(io->apart.size > 1 ? io->apart.comm : io->world.comm, &io->all_leaving);
}

bool tr_await_finalize(tr_io *io, double seconds) {
    if (!io || io->world.size == 1 || !mpi_is_running()) return true;
    announce_leaving(io);
    int done = 0;
    for (double end = MPI_Wtime() + seconds; !done && MPI_Wtime() < end; usleep(1000))
        MPI_Test(&io->all_leaving, &done, MPI_STATUS_IGNORE);
    return done;
}

tr_status tr_finalize(tr_io *io) {
    tr_error err;
    if (io && io->as_pdi) outlive_mpi(io);
    if (!io || io->hook_depth > 0 || (io->services.files.has_mpi && !mpi_is_running()))
        return tr_return(
            io,
            tr_fail(&err, TR_ERR_STATE,
                    "tr_finalize needs a handle, outside any hook, before MPI_Finalize"),
            &err);
    announce_leaving(io);
    tr_status rc = TR_OK;
    if (io->transaction)
        rc = tr_fail(
            &err, TR_ERR_STATE,
            "the transaction of '%s' was never ended, so its event was not raised; call tr_end",
            io->event);
    io->transaction = false;
    rc = tr_end_shares(io, rc, &err);
    TR_ALSO(rc, &err, tr_hooks_run(io, true, next));
    if (io->checking) TR_ALSO(rc, &err, check_all_finalize(io, next));
    for (tr_action *action = io->actions; action; action = action->next)
        if (action->finish) TR_ALSO(rc, &err, action->finish(action, next));
    TR_ALSO(rc, &err, close_actions(io, next));
    tr_families_end(io);
    if (!io->as_pdi) tr_silence_warn(io); /* PDI's files are often shared by several programs. */
    TR_ALSO(rc, &err, tr_report_write(io, next));
    for (size_t i = 0; i < io->strategy->symbol_count; i++)
        if (io->slots[i]->depth > 0 && io->world.rank == 0)
            tr_log(io, TR_LOG_WARN, "'%s' is still shared at tr_finalize", io->slots[i]->text);
    if (io->world.size > 1) MPI_Wait(&io->all_leaving, MPI_STATUS_IGNORE);
    rc = tr_group_agree(&io->world, rc, &err);
    io->agreed = true;
    tr_return(io, rc, &err);
    tr_servers_dismiss(io, TR_OK, &err);
    destroy(io);
    return rc;
}
