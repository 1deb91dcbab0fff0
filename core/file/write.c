/* tr_output_transfer(): the drivers of a write, and whether a thread does its writing. */
#include "file/output.h"

#include "base/error.h"
#include "file/direct_driver.h"
#include "file/items.h"
#include "file/library_driver.h"
#include "file/method.h"

/* Compressed chunks stay in memory until the commit, so they must fit beside those that wait. */
static bool chunks_fit(const tr_output *o) {
    const tr_plan *plan = o->passes.plans[TR_PASS_CHUNKS];
    if (!plan) return true;
    const tr_queue *queue = o->access->context->queue;
    int64_t held = (int64_t)TR_ITEM_COUNT(plan->schedule.windows, tr_window) *
                   tr_pages_size(tr_domains_window_bytes(&plan->schedule.pass.domains));
    int64_t too_large = held > 0 && held + tr_queue_charged(queue) > tr_queue_budget(queue);
    tr_group_max(o->access->group, &too_large, 1);
    return !too_large;
}

static bool goes_to_background(const tr_output *o) {
    tr_file_access *a = o->access;
    if (!a->settings.hints.background) return false;
    const char *reason = NULL;
    if (o->choice.library_because)
        reason = "the library path is synchronous";
    else if (o->choice.mpiio)
        reason =
            "the background thread cannot use MPI-IO; set `transport: posix` if that is safe here";
    else if (!chunks_fit(o))
        reason = "a compressed write must fit in `staging.memory`";
    if (reason) tr_access_note(a, "async", "%s", reason);
    tr_stats_text(a->stats, "async", reason ? "off" : "thread");
    return !reason;
}

/* A queue that writes one window while the next is exchanged, or NULL. It gains nothing on a local
 * page cache, where writing is copying and takes the same core. */
static tr_queue *overlapping_queue(const tr_output *o) {
    const tr_plan *plan = o->passes.plans[TR_PASS_CHOSEN] ? o->passes.plans[TR_PASS_CHOSEN]
                                                          : o->passes.plans[TR_PASS_REST];
    if (!plan || TR_ITEM_COUNT(plan->schedule.windows, tr_window) < 2 || o->choice.mpiio ||
        (o->access->filesystem.kind == TR_FS_LOCAL && !o->storage.uncached))
        return NULL;
    tr_queue **queue = &o->access->context->overlap;
    int64_t budget = 2 * tr_pages_size(tr_domains_window_bytes(&plan->schedule.pass.domains));
    if (*queue && tr_queue_budget(*queue) == budget) return *queue;
    tr_queue_close(*queue);
    *queue = NULL;
    tr_error ignored; /* Without a thread, this rank writes by itself. */
    tr_queue_open(budget, NULL, queue, &ignored);
    return *queue;
}

static tr_driver *chunk_driver(tr_output *o) {
    tr_file_access *a = o->access;
    const tr_plan *plan = o->passes.plans[TR_PASS_CHUNKS];
    tr_chunk_writer *w = &o->chunks;
    w->index.group = NULL;
    if (!plan || plan->schedule.aggregator < 0) return NULL;
    if (tr_access_traits(a) & TR_KEEPS_SHARDS) {
        tr_open how = {.path = o->working_path.text,
                       .name = o->path.text,
                       .mode = TR_OPEN_UPDATE,
                       .durable = o->durable};
        tr_shard_driver_begin(&o->shards, a, o->passes.request, how,
                              tr_output_in_background(o) ? &o->queued : NULL);
        return &o->shards.driver;
    }
    tr_chunk_writer_begin(w, o->passes.choice.domains.buffer_bytes);
    w->index.group = o->tiles ? &a->self : a->group;
    if (!o->tiles) w->index.aggregators = plan->schedule.pass.aggregators;
    w->backend = o->backend;
    w->file = o->file;
    w->variables = o->file_schema.variables;
    w->storage = &o->storage;
    w->stats = a->stats;
    w->checksum = a->settings.checksums ? &a->checksum : NULL;
    w->queued = tr_output_in_background(o) ? &o->queued : NULL;
    return &w->driver;
}

static tr_status write_directly(tr_output *o, const tr_request *request, tr_status rc,
                                tr_error *err) {
    bool background = tr_output_in_background(o);
    /* Copying into the page cache would take the cores from the application. */
    o->storage.uncached = o->durable || background;
    tr_queue_request overlapped = {.queue = background ? NULL : overlapping_queue(o),
                                   .storage = &o->storage};
    tr_queue_request *queued = background ? &o->queued : overlapped.queue ? &overlapped : NULL;
    tr_direct_driver direct = tr_direct_driver_make(request, &o->storage, queued, !background);
    tr_driver *chunks = chunk_driver(o);
    rc = tr_passes_run(&o->passes, &direct.driver, chunks, rc, err);
    o->wrote = direct.driver.used || (chunks && chunks->used);
    return rc;
}

static tr_status write_through_library(tr_output *o, const tr_request *request, tr_status rc,
                                       tr_error *err) {
    o->wrote = o->openers;
    if (!o->openers) return tr_passes_run(&o->passes, NULL, NULL, rc, err);
    tr_library_driver library = tr_library_driver_make(o->access, request, o->file, o->openers);
    library.variables = o->tiles ? o->file_schema.variables : NULL;
    rc = tr_passes_run(&o->passes, &library.driver, NULL, rc, err);
    tr_arena_free(&library.arena);
    return rc;
}

tr_status tr_output_transfer(tr_output *o, const tr_request *request, tr_error *err) {
    o->queued.queue = goes_to_background(o) ? o->access->context->queue : NULL;
    o->queued.storage = &o->storage;
    tr_items_bind(request, 0);
    tr_status rc = tr_fail_as(err, &o->failure);
    rc = (o->choice.library_because ? write_through_library : write_directly)(o, request, rc, err);
    if (!tr_output_in_background(o)) return rc;
    if (rc == TR_OK) rc = tr_output_queue_end(o, err);
    return tr_group_agree(o->access->group, rc, err);
}
