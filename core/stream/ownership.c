/* A stream's hold on its file. A write has the file's lock from before it looks at what is there
 * until it is committed, and a stream that appends keeps the lock from one record to the next. */
#include "stream/output.h"

#include "stream/store/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

/* Asking for the number alone spares Lustre a question to every OST. */
static int inode_of(const tr_stream *stream, uint64_t *inode) {
    struct statx facts;
    const char *path = stream->appended.path.text;
    if (!tr_fs_is_coherent(stream->filesystem.kind)) tr_cache_drop_name(path);
    if (statx(AT_FDCWD, path, 0, STATX_INO, &facts) != 0) return errno;
    /* Not every FUSE file system keeps a file's number. */
    *inode = stream->filesystem.kind == TR_FS_OTHER ? 1 : facts.stx_ino;
    return 0;
}

void tr_appended_note(tr_stream *stream) {
    if (stream->appended.path.text[0] && stream->group->rank == 0)
        (void)inode_of(stream, &stream->appended.inode);
}

tr_status tr_appended_check(tr_stream *stream, tr_error *err) {
    tr_appended *file = &stream->appended;
    uint64_t inode = file->inode;
    int code = inode ? inode_of(stream, &inode) : 0;
    if (code != ENOENT && code != ESTALE && inode == file->inode) return TR_OK;
    file->inode = 0;
    tr_lock_release(&file->lock);
    return tr_fail(err, TR_ERR_IO,
                   "the file or its folder was removed, renamed or replaced while records were "
                   "being appended, so the earlier ones are not there; leave both alone while the "
                   "job runs");
}

void tr_appended_release(tr_stream *stream) {
    tr_lock_release(&stream->appended.lock);
    stream->appended.path.text[0] = '\0';
    stream->appended.inode = 0;
}

static uint32_t new_draft_number(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint32_t)tr_digest(0, &now, sizeof now) | 1;
}

/* On rank 0. */
static tr_status lock_and_decide(tr_stream *stream, const tr_request *request, tr_key key,
                                 tr_lock *lock, tr_intent *intent, tr_error *err) {
    tr_status rc = tr_appended_check(stream, err);
    tr_refresh(stream, request->path);
    if (rc == TR_OK && !lock->held) {
        bool durable = stream->config.durable || stream->services->defers_sync;
        rc = tr_lock_take(lock, request->path, durable, err);
        if (lock->busy && stream->config.record_dimension)
            tr_fail(err, rc,
                    "another stream or program is writing it; give each stream, rank and job that "
                    "appends a file name of its own, or wait for the other to end");
        if (rc == TR_OK) rc = tr_remove_drafts(stream->backend, request->path, lock, err);
    }
    if (rc == TR_OK) rc = tr_intent_decide(stream, request, key, intent, err);
    if (rc != TR_OK) return rc;
    if (!intent->fresh) tr_appended_note(stream);
    if (!tr_intent_drafts(intent)) return TR_OK;
    intent->draft_number = stream->group->nodes > 1 && !stream->split ? new_draft_number() : 0;
    tr_lock_note(lock, intent->draft_number);
    return TR_OK;
}

static bool is_appending(const tr_stream *stream) {
    return stream->current || (stream->pending && stream->pending->stays_open) ||
           (stream->config.record_dimension && stream->config.relayed);
}

/* Another stream that may have this file, and that these ranks can close. Two that append in turns
 * would mix their records, so one that has done more than create the file does not give way. */
static bool is_neighbour(const tr_stream *stream, const tr_stream *other) {
    return !(stream->config.record_dimension && is_appending(other)) && other != stream &&
           other->file_name == stream->file_name &&
           (other->group == stream->group || (other->group->size == 1 && stream->group->size == 1));
}

/* Only the lock can tell that two paths lead to one file, so the history is completed here. */
static tr_status rest_neighbours(tr_stream *stream, tr_history *history, tr_error *err) {
    tr_status rc = TR_OK;
    for (tr_stream *other = stream->services->writers; rc == TR_OK && other; other = other->next) {
        if (!is_neighbour(stream, other)) continue;
        history->others_write = true;
        if (other->config.record_dimension &&
            (other->appended.path.text[0] || other->servers_busy)) {
            history->marks |= TR_WRITTEN | TR_APPENDED;
            history->others_append = true;
        }
        rc = tr_stream_rest(other, err);
    }
    return rc;
}

static tr_status attempt(tr_stream *stream, const tr_request *request, tr_key key, bool copies,
                         tr_lock *lock, tr_intent *intent, tr_error *err) {
    *intent = (tr_intent){.copies = copies};
    tr_status rc =
        stream->group->rank == 0 ? lock_and_decide(stream, request, key, lock, intent, err) : TR_OK;
    return tr_group_agree(stream->group, rc, err);
}

tr_status tr_ownership_take(tr_stream *stream, tr_request *request, tr_key key, bool copies,
                            tr_output *output, tr_error *err) {
    tr_intent *intent = &output->intent;
    intent->fresh = true;
    if (!tr_output_touches_files(stream)) return TR_OK;
    bool appends = stream->config.record_dimension;
    tr_lock *lock = appends ? &stream->appended.lock : &output->lock;
    if (appends) stream->appended.path = output->path;
    tr_status rc = attempt(stream, request, key, copies, lock, intent, err);
    int64_t busy = lock->busy;
    if (rc != TR_OK) tr_group_max(stream->group, &busy, 1);
    if (rc != TR_OK && busy) {
        rc = rest_neighbours(stream, &request->history, err);
        if (rc == TR_OK) rc = attempt(stream, request, key, copies, lock, intent, err);
    }
    if (rc != TR_OK) return rc;
    tr_group_broadcast(stream->group, intent, sizeof *intent);
    if (!tr_intent_drafts(intent) && !stream->split)
        return tr_refresh_others(stream, request->path, err);
    /* Rank 0 has made the directory by now, and a draft's name is new to every node. */
    tr_path directory;
    tr_path_directory(request->path, &directory);
    if (stream->group->rank > 0 && tr_refreshes(stream))
        tr_cache_drop_names(stream->filesystem.kind, directory.text);
    return TR_OK;
}
