/* Opening, waiting, committing and closing. */
#include "runtime/files/state.h"

#include "file/discovery.h"
#include "file/method.h"

#include <stdlib.h>

static tr_status open_accesses(tr_file *f, const tr_setting *keys, tr_error *err) {
    tr_file_settings settings = {0};
    tr_status rc = tr_file_settings_load(f->io, keys, &settings, err);
    for (int i = 0; rc == TR_OK && i < TR_ACCESSES; i++) {
        settings.reading = i == TR_ACCESS_READING;
        settings.record_dimension =
            i == TR_ACCESS_APPENDING ? tr_setting_at(keys, "record_dimension")->text : NULL;
        rc = tr_access_open(&f->accesses[i], f->path, &settings, f->group, &f->io->services.files,
                            &f->stats, err);
    }
    f->appended.access = &f->accesses[TR_ACCESS_APPENDING];
    if (rc == TR_OK && f->mode == TR_FILE_READ) rc = tr_file_require(f, TR_CAN_READ, "read", err);
    if (rc == TR_OK && settings.hints.files)
        rc = tr_file_require(f, TR_CAN_SPLIT, "split files", err);
    return tr_group_agree(f->group, rc, err);
}

/* A file that cannot be opened fails here, and not at the first get. */
static tr_status count_records(tr_file *f, tr_error *err) {
    tr_file_access *a = &f->accesses[TR_ACCESS_READING];
    tr_status rc = tr_discover(a, f->path, true, err);
    if (rc == TR_OK && f->group->rank == 0) {
        void *opened = NULL;
        tr_refresh(a, f->path);
        rc = tr_file_require(f, TR_CAN_READ, "read", err);
        if (rc == TR_OK) rc = tr_access_peek(a, f->path, &opened, err);
        if (rc == TR_OK && a->backend->count_records)
            rc = a->backend->count_records(opened, &f->records, err);
        if (opened) TR_ALSO(rc, err, a->backend->close(opened, next));
    }
    rc = tr_group_agree(f->group, rc, err);
    tr_group_broadcast(f->group, &f->records, sizeof f->records);
    return rc;
}

static void free_file(tr_file *f) {
    for (int i = 0; i < TR_ACCESSES; i++)
        if (f->accesses[i].group) tr_access_close(&f->accesses[i]);
    tr_group_close(&f->own);
    tr_stats_free(&f->stats);
    tr_message_free(&f->variables);
    tr_message_free(&f->operations);
    tr_message_free(&f->attributes);
    tr_message_free(&f->shifted_maps);
    tr_arena_free(&f->queue_arena);
    tr_arena_free(&f->request_arena);
    tr_arena_free(&f->arena);
    free(f);
}

static tr_status start(tr_file *f, const char *path, const char *settings, tr_error *err) {
    f->path = tr_arena_text(&f->arena, path);
    tr_status rc =
        f->path ? tr_path_printf(&f->current_path, err, "%s", path) : tr_fail_memory(err);
    rc = tr_group_agree(f->group, rc, err);
    if (rc == TR_OK) rc = tr_check_same(f->group, err, "opens %s in mode %d", path, (int)f->mode);
    const tr_setting *keys = NULL;
    if (rc == TR_OK) rc = tr_file_keys_load(f->io, f->group, path, settings, &f->arena, &keys, err);
    if (rc != TR_OK) return rc;
    f->exists = f->mode != TR_FILE_CREATE;
    rc = open_accesses(f, keys, err);
    if (rc == TR_OK && f->exists) rc = count_records(f, err);
    return rc == TR_OK ? rc : tr_fail_within(err, "%s", path);
}

tr_status tr_file_open(tr_io *io, MPI_Comm comm, const char *path, tr_file_mode mode,
                       const char *settings, tr_file **file) {
    tr_error err;
    if (file) *file = NULL;
    if (!io || !file)
        return tr_return(io,
                         tr_fail(&err, TR_ERR_STATE,
                                 "tr_file_open needs a handle and a place for the file; check the "
                                 "status of tr_init"),
                         &err);
    tr_group own = tr_group_self();
    tr_status rc = comm == MPI_COMM_NULL ? TR_OK : tr_group_open(comm, &own, &err);
    if (rc != TR_OK) return tr_failed(io, &err);
    tr_file *f = calloc(1, sizeof *f);
    rc = f ? TR_OK : tr_fail_memory(&err);
    if (rc == TR_OK && (!path || !*path || (unsigned)mode > TR_FILE_READ))
        rc = tr_fail(&err, TR_ERR_VALUE,
                     "tr_file_open needs a path and a tr_file_mode; check the arguments");
    rc = tr_group_agree(comm == MPI_COMM_NULL ? &io->world : &own, rc, &err);
    if (rc != TR_OK) {
        free(f);
        tr_group_close(&own);
        return tr_failed(io, &err);
    }
    f->io = io;
    f->own = own;
    f->group = comm == MPI_COMM_NULL ? &io->world : &f->own;
    f->mode = mode;
    rc = tr_file_return(f, start(f, path, settings, &err), &err);
    if (rc == TR_OK)
        *file = f;
    else
        free_file(f);
    return rc;
}

tr_status tr_file_wait(tr_file *f) {
    tr_error err;
    return f ? tr_file_return(f, tr_file_move(f, false, &err), &err) : tr_fail_no_file();
}

tr_status tr_file_commit(tr_file *f) {
    tr_error err;
    return f ? tr_file_return(f, tr_file_move(f, true, &err), &err) : tr_fail_no_file();
}

tr_status tr_file_close(tr_file *f) {
    if (!f) return tr_fail_no_file();
    tr_error err;
    tr_status rc = tr_file_move(f, true, &err);
    TR_ALSO(rc, &err, tr_file_pause(f, next));
    /* No stream is left to put these files on stable storage before the next checkpoint. */
    for (int i = 0; i < TR_ACCESSES; i++) TR_ALSO(rc, &err, tr_access_sync(&f->accesses[i], next));
    rc = tr_file_return(f, tr_group_agree(f->group, rc, &err), &err);
    free_file(f);
    return rc;
}
