/* Attaching, writing, reading and detaching. */
#include "runtime/attach/state.h"

#include "file/consistency.h"
#include "file/discovery.h"
#include "file/items.h"
#include "file/method.h"
#include "file/read.h"
#include "runtime/device.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static tr_status finish(const tr_attachment *f, tr_status rc, const tr_error *err) {
    /* One line in the log is enough, where all of the handle's ranks have the failure. */
    f->io->agreed = rc != TR_OK && !f->shared;
    return tr_return(f->io, rc, err);
}

tr_status tr_attach(tr_io *io, const tr_attach_options *options, tr_attachment **file) {
    tr_error err;
    if (file) *file = NULL;
    if (!io || !io->attaching || !options || !options->path || !options->plugin || !file)
        return tr_return(
            io,
            tr_fail(&err, TR_ERR_STATE,
                    "tr_attach needs a handle from tr_init_attaching, a path, a plugin "
                    "and a place for the file; check the arguments"),
            &err);
    tr_attachment made = {.io = io, .context = options->context};
    tr_status rc = tr_family_join(&made, options, &err);
    tr_attachment *f = rc == TR_OK ? malloc(sizeof *f) : NULL;
    if (rc == TR_OK)
        rc = tr_group_agree(made.family->group, f ? TR_OK : tr_fail_memory(&err), &err);
    finish(&made, rc, &err);
    if (rc != TR_OK) {
        free(f);
        tr_family_leave(&made);
        return rc;
    }
    made.output.access = &made.family->accesses[TR_WRITES];
    *f = made;
    if (f->family->group->rank == 0) tr_refresh(f->output.access, f->path.text);
    *file = f;
    return TR_OK;
}

const tr_file_wishes *tr_attachment_wishes(const tr_attachment *f) { return &f->family->wishes; }

const char *tr_attachment_path(const tr_attachment *f) { return f->path.text; }

bool tr_attachment_lay_out(tr_attachment *f, bool replaces) {
    static const tr_backend plain_file;
    tr_layout layout;
    tr_path directory;
    tr_path_directory(f->path.text, &directory);
    tr_tempfile_options options = {.backend = &plain_file,
                                   .number = tr_tempfile_number(),
                                   .layout = tr_access_layout(f->output.access, &layout)};
    if (!options.layout) return false;
    bool is_protected =
        access(f->path.text, F_OK) == 0 && (!replaces || access(f->path.text, W_OK) != 0);
    if (is_protected || access(directory.text, W_OK) != 0) return false;
    tr_tempfile temp = {0};
    tr_error ignored;
    /* A link fails if another process has created the file meanwhile. */
    bool done = tr_tempfile_create(&temp, f->path.text, &options, &ignored) == TR_OK &&
                (replaces ? tr_tempfile_publish(&temp, NULL, &ignored) == TR_OK
                          : link(temp.path.text, f->path.text) == 0);
    f->layout_errno = temp.layout_errno;
    tr_tempfile_discard(&temp);
    return done;
}

bool tr_attachment_prepare(tr_attachment *f, bool creates) {
    const tr_file_access *a = f->output.access;
    creates = creates && a->group->rank == 0;
    bool made = creates && tr_attachment_lay_out(f, false);
    if (creates && !made && tr_access_spans_caches(a)) {
        int fd = open(f->path.text, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
        made = fd >= 0;
        if (made) close(fd);
    }
    tr_group_broadcast(a->group, &made, sizeof made);
    tr_error ignored; /* The library will meet the cause. */
    tr_refresh_others(a, f->path.text, &ignored);
    return made;
}

static tr_status commit(tr_attachment *f, tr_status rc, tr_error *err) {
    tr_stats *stats = &f->family->stats[TR_WRITES];
    f->pending = false;
    rc = tr_output_commit(&f->output, rc, err);
    stats->count += rc == TR_OK;
    stats->bytes += rc == TR_OK ? f->pending_bytes : 0;
    /* The next write may well be one that the direct path can make. */
    return rc == TR_OK && f->output.choice.library_because ? tr_output_close(&f->output, err) : rc;
}

static tr_status leave(tr_attachment *f, int direction, tr_status rc, const tr_error *err) {
    tr_bounce_forget(&f->io->gpus);
    tr_stats_enter(&f->family->stats[direction], TR_PHASE_IDLE);
    return finish(f, rc, err);
}

tr_status tr_attached_request(tr_attachment *f, size_t count, tr_request *request, tr_error *err) {
    tr_arena_reset(&f->arena);
    *request = (tr_request){.arena = &f->arena, .path = f->path.text};
    request->items = TR_NEW(&f->arena, tr_item, count);
    request->item_count = request->items ? count : 0;
    return request->items ? TR_OK : tr_fail_memory(err);
}

tr_status tr_attached_write(tr_attachment *f, tr_request *request, tr_status rc, tr_error *err) {
    tr_file_access *a = f->output.access;
    if (f->pending) TR_ALSO(rc, err, commit(f, TR_OK, next));
    tr_stats_enter(a->stats, TR_PHASE_PLAN);
    a->attached_context = f->context;
    f->output.tempfile.layout_errno = f->layout_errno;
    if (rc == TR_OK) rc = tr_request_find_devices(f->io, request, err);
    rc = tr_request_check(a, request, rc, err);
    if (rc != TR_OK) return leave(f, TR_WRITES, rc, err);
    if (tr_output_define(&f->output, request, &(tr_output_policy){.keeps_existing = true}, err) !=
        TR_OK)
        return leave(f, TR_WRITES, tr_fail_within(err, "%s", f->path.text), err);
    f->pending_bytes = tr_request_bytes(a, request);
    rc = tr_output_transfer(&f->output, request, err);
    tr_totals_note(f, TR_WRITES, request);
    f->unsynced |= f->output.wrote;
    f->pending = rc == TR_OK && tr_output_in_background(&f->output);
    return leave(f, TR_WRITES, f->pending ? rc : commit(f, rc, err), err);
}

tr_status tr_attached_read(tr_attachment *f, tr_request *request, tr_status rc, tr_error *err) {
    tr_file_access *a = &f->family->accesses[TR_READS];
    if (f->pending) TR_ALSO(rc, err, commit(f, TR_OK, next));
    tr_stats_enter(&f->family->stats[TR_WRITES], TR_PHASE_IDLE);
    a->attached_context = f->context;
    if (rc == TR_OK) rc = tr_request_find_devices(f->io, request, err);
    rc = tr_request_read(a, request, rc, err);
    if (rc == TR_OK) tr_totals_note(f, TR_READS, request);
    a->stats->count += rc == TR_OK;
    a->stats->bytes += rc == TR_OK ? tr_request_bytes(a, request) : 0;
    return leave(f, TR_READS, rc, err);
}

tr_status tr_attachment_sync(tr_attachment *f) {
    if (!f->unsynced) return TR_OK;
    tr_error err;
    tr_unsynced list = {0};
    tr_status rc = f->output.storage.opened ? tr_storage_sync(&f->output.storage, &err)
                                            : tr_unsynced_add(&list, f->path.text, "", &err);
    if (rc == TR_OK) rc = tr_unsynced_sync(&list, f->output.access->filesystem.kind, &err);
    tr_unsynced_free(&list);
    f->unsynced = rc != TR_OK;
    return rc == TR_OK ? rc : tr_return(f->io, rc, &err);
}

bool tr_attachment_is_pending(const tr_attachment *f) { return f->pending; }

bool tr_attachment_is_ready(tr_attachment *f) {
    int64_t busy = f->pending && !tr_queue_request_done(&f->output.queued, 0);
    if (f->pending) tr_group_max(f->family->group, &busy, 1);
    return !busy;
}

tr_status tr_attachment_wait(tr_attachment *f) {
    tr_error err;
    tr_status rc = f->pending ? commit(f, TR_OK, &err) : TR_OK;
    if (f->output.opened) TR_ALSO(rc, &err, tr_output_close(&f->output, next));
    if (f->family->group->rank == 0 && tr_access_spans_caches(f->output.access))
        tr_refresh(f->output.access, f->path.text);
    return leave(f, TR_WRITES, rc, &err);
}

tr_status tr_detach(tr_attachment *f) {
    if (!f) return TR_OK;
    tr_status rc = tr_attachment_wait(f);
    tr_totals_count_file(f);
    tr_family_leave(f);
    tr_arena_free(&f->arena);
    free(f);
    return rc;
}
