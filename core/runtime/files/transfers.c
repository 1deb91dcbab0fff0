/* A wait: one write for what is not a new record, one for each new record, and one read for each
 * record that is asked for. */
#include "runtime/files/state.h"

#include "file/consistency.h"
#include "file/locking.h"
#include "file/method.h"
#include "file/read.h"
#include "runtime/device.h"

#include <inttypes.h>
#include <unistd.h>

#define EACH_OPERATION(op, f)                                                                      \
    for (tr_operation * (op) = TR_ITEMS((f)->operations, tr_operation);                            \
         (op) <                                                                                    \
         TR_ITEMS((f)->operations, tr_operation) + TR_ITEM_COUNT((f)->operations, tr_operation);   \
         (op)++)

tr_status tr_file_pause(tr_file *f, tr_error *err) {
    tr_file_access *a = f->appended.access;
    if (!a->appended.path.text[0]) return TR_OK;
    tr_status rc = tr_output_close(&f->appended, err);
    tr_appended_release(a);
    return rc;
}

/* Another program may have appended to the file since this one last had its lock. */
static tr_status check_records(const tr_file *f, const tr_file_access *a, tr_error *err) {
    void *opened = NULL;
    int64_t records = 0;
    tr_status rc = tr_access_peek(a, f->current_path.text, &opened, err);
    if (rc == TR_OK) rc = a->backend->count_records(opened, &records, err);
    if (opened) TR_ALSO(rc, err, a->backend->close(opened, next));
    if (rc != TR_OK || records == f->records) return rc;
    return tr_fail(err, TR_ERR_IO,
                   "it has %" PRId64 " records where %" PRId64
                   " were known, so another writer has changed it; open it again",
                   records, f->records);
}

typedef struct opening {
    const tr_file *file;
    const tr_file_access *access;
} opening;

static tr_status decide(void *context, tr_output_mode *mode, tr_error *err) {
    const opening *o = context;
    const tr_file *f = o->file;
    bool appends = o->access->settings.record_dimension;
    mode->fresh = mode->purges = !f->exists;
    mode->copies &= f->exists;
    mode->replaces = tr_mode_has_tempfile(mode) && access(f->current_path.text, F_OK) == 0;
    mode->records = appends ? f->records : 0;
    if (mode->fresh) return TR_OK;
    if (appends) return check_records(f, o->access, err);
    return tr_access_splits(o->access)
               ? tr_fail(err, TR_ERR_VALUE,
                         "a split file can only be extended by records; use `files: shared`")
               : tr_file_require(f, TR_CAN_UPDATE, "change a file in a second write", err);
}

/* Before the first write: take the site's defaults. */
static tr_status complete(tr_file *f, const tr_request *request, tr_error *err) {
    const tr_services *services = &f->io->services;
    tr_first_write write = {f->group, f->path, request->total_bytes, &f->stats};
    tr_status rc = TR_OK;
    for (int i = 0; rc == TR_OK && !f->completed && services->complete && i < TR_ACCESS_READING;
         i++) {
        rc = services->complete(services->files.context, &write, &f->accesses[i].settings, err);
        if (rc == TR_OK) rc = tr_access_configure(&f->accesses[i], err);
    }
    f->completed = rc == TR_OK;
    return rc;
}

static void note_written(tr_file *f, bool appends, bool completes) {
    EACH_OPERATION(op, f) {
        if (tr_file_takes(f, op, appends)) op->done = tr_file_known(f, op->id)->stored = true;
    }
    for (int id = 0; (appends || completes) && id < tr_file_known_count(f); id++)
        tr_file_known(f, id)->stored |= tr_file_known(f, id)->appended == appends;
    f->records += appends;
    f->exists = true;
}

/* The queued attributes go with the `last` write, when the variables that they name are there. */
static tr_status write_once(tr_file *f, bool appends, bool completes, bool last, tr_error *err) {
    tr_output fixed = {.access = &f->accesses[TR_ACCESS_FIXED]},
              *output = appends ? &f->appended : &fixed;
    tr_request request;
    tr_status rc = tr_file_request_write(f, appends, completes, &request, err);
    if (rc == TR_OK) rc = tr_request_find_devices(f->io, &request, err);
    request.attributes = TR_ITEMS(f->attributes, tr_attribute);
    request.attribute_count = last ? TR_ITEM_COUNT(f->attributes, tr_attribute) : 0;
    if (!appends) TR_ALSO(rc, err, tr_file_pause(f, next));
    rc = tr_request_check(output->access, &request, rc, err);
    if (rc == TR_OK) rc = complete(f, &request, err);
    if (rc != TR_OK) return rc;
    opening context = {f, output->access};
    tr_output_policy policy = {.keeps_existing = f->exists, .decide = decide, .context = &context};
    if (tr_output_define(output, &request, &policy, err) != TR_OK)
        return tr_fail_within(err, "%s", f->path);
    rc = tr_output_commit(output, tr_output_transfer(output, &request, err), err);
    if (rc == TR_OK) note_written(f, appends, completes);
    if (rc == TR_OK && last) f->attributes.size = 0;
    return rc;
}

/* How many records the puts add, which they must do without leaving one out. */
static tr_status count_new_records(const tr_file *f, int64_t *count, tr_error *err) {
    int64_t next = f->records, last = -1;
    for (bool found = true; found; next += found) {
        found = false;
        EACH_OPERATION(op, f) {
            found |= !op->reading && op->record == next;
            if (!op->reading) last = tr_max(last, op->record);
        }
    }
    *count = next - f->records;
    return last < next ? TR_OK
                       : tr_fail(err, TR_ERR_VALUE,
                                 "%s: record %" PRId64 " is put before record %" PRId64
                                 " exists; add records in order",
                                 f->path, last, next);
}

static bool has_fixed_work(const tr_file *f, bool commits, bool appends) {
    bool work = commits && !appends && (f->attributes.size > 0 || !f->exists);
    EACH_OPERATION(op, f) work |= tr_file_takes(f, op, false);
    for (int id = 0; commits && id < tr_file_known_count(f); id++)
        work |= !tr_file_known(f, id)->stored && !tr_file_known(f, id)->appended;
    return work;
}

static tr_status write_all(tr_file *f, bool commits, tr_error *err) {
    int64_t records = 0;
    tr_status rc = count_new_records(f, &records, err);
    bool fixed = has_fixed_work(f, commits, records > 0);
    const tr_file_access *a = f->accesses;
    /* An index names its folder, so a split file cannot be given another name afterwards. */
    bool withholds = !f->exists && !f->unnamed && fixed + records > commits &&
                     !tr_access_splits(a) && !(tr_access_traits(a) & TR_DISCARDS);
    if (rc == TR_OK && withholds && tr_file_withhold(f, err) != TR_OK)
        rc = tr_fail_within(err, "%s", f->path);
    if (rc == TR_OK && fixed) rc = write_once(f, false, commits, commits && records == 0, err);
    while (rc == TR_OK && records-- > 0)
        rc = write_once(f, true, commits, commits && records == 0, err);
    return rc;
}

static tr_status read_all(tr_file *f, tr_error *err) {
    tr_status rc = TR_OK;
    EACH_OPERATION(first, f) {
        if (rc != TR_OK || !first->reading || first->done) continue;
        tr_request request;
        rc = tr_file_request_read(f, first->record, &request, err);
        if (rc == TR_OK) rc = tr_request_find_devices(f->io, &request, err);
        if (rc == TR_OK && !f->exists)
            rc = tr_fail(err, TR_ERR_NOT_FOUND,
                         "%s: nothing has been written to it; put before you get", f->path);
        TR_ALSO(rc, err, tr_file_pause(f, next));
        rc = tr_request_read(&f->accesses[TR_ACCESS_READING], &request, rc, err);
        EACH_OPERATION(op, f) op->done |= op->reading && op->record == first->record;
    }
    return rc;
}

/* The ranks must make the same writes and reads, or they would wait for one another. */
static tr_status agree_on_queue(tr_file *f, tr_error *err) {
    uint64_t digest = tr_mix((uint64_t)tr_file_known_count(f), f->attributes.size > 0);
    EACH_OPERATION(op, f) digest = tr_mix(tr_mix(digest + op->reading, op->id), op->record);
    for (int id = 0; id < tr_file_known_count(f); id++)
        digest = tr_mix(digest, tr_file_known(f, id)->appended);
    tr_status rc = tr_fail_as(err, &f->failure);
    f->failure.status = TR_OK;
    int64_t votes[] = {rc != TR_OK, (int64_t)digest, ~(int64_t)digest};
    tr_group_max(f->group, votes, TR_COUNT(votes));
    if (votes[0]) return tr_group_agree(f->group, rc, err);
    if (votes[1] == ~votes[2]) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "%s: the ranks have defined or queued different variables or records; let every "
                   "rank make each "
                   "call, with an empty decomposition if it has no data",
                   f->path);
}

static void clear_queue(tr_file *f) {
    EACH_OPERATION(op, f) tr_decomposition_free(op->decomposition);
    for (size_t i = 0; i < TR_ITEM_COUNT(f->shifted_maps, tr_map *); i++)
        tr_map_drop(TR_ITEMS(f->shifted_maps, tr_map *)[i]);
    tr_message_clear(&f->operations);
    tr_message_clear(&f->shifted_maps);
    tr_arena_reset(&f->queue_arena);
}

tr_status tr_file_move(tr_file *f, bool commits, tr_error *err) {
    tr_status rc = agree_on_queue(f, err);
    if (rc == TR_OK && f->incomplete)
        rc = tr_fail(
            err, TR_ERR_STATE,
            "%s: an earlier write failed, so the file is not stored; close it, and start again",
            f->path);
    if (rc == TR_OK && f->mode != TR_FILE_READ) rc = write_all(f, commits, err);
    f->incomplete |= rc != TR_OK && (f->unnamed || !f->exists);
    if (f->unnamed && (commits || f->incomplete)) rc = tr_file_release(f, rc, err);
    f->incomplete |= rc != TR_OK && !f->exists;
    if (rc == TR_OK) rc = read_all(f, err);
    clear_queue(f);
    tr_bounce_forget(&f->io->gpus);
    tr_stats_enter(&f->stats, TR_PHASE_IDLE);
    return rc;
}
