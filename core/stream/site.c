/* The choices that depend on where a file is, and the record of what took effect. */
#include "stream/state.h"

#include "stream/store/chunks.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool would_have_one_writer(const tr_stream *stream) {
    const tr_stream_config *config = &stream->config;
    bool updates = config->record_dimension || config->exists != TR_EXISTS_REPLACE;
    return !config->reading && !stream->split && stream->backend->needs_one_writer &&
           stream->backend->needs_one_writer(updates ? TR_OPEN_UPDATE : TR_OPEN_CREATE);
}

const char *tr_site_needs_library(const tr_stream *stream) {
    const tr_stream_config *config = &stream->config;
    if (config->path == TR_PATH_LIBRARY) return "it was asked for";
    if (!(config->plugin->info->abilities & TR_CAN_DIRECT)) return "the backend has no direct path";
    if (config->path == TR_PATH_DIRECT) return NULL;
    if (stream->filesystem.kind == TR_FS_DAOS && !would_have_one_writer(stream))
        return "the file is on DAOS";
    return stream->backend->needs_library ? stream->backend->needs_library(config->options) : NULL;
}

tr_status tr_site_fall_back(tr_stream *stream, const char *reason, tr_error *err) {
    if (stream->config.path == TR_PATH_DIRECT)
        return tr_fail(err, TR_ERR_VALUE, "`path: direct` is not possible, as %s; use `path: auto`",
                       reason);
    tr_tally_text(stream->tally, "library_because", reason);
    return TR_OK;
}

static bool says_anything(const tr_layout *layout) {
    return layout->stripe_count || layout->stripe_bytes || layout->pool[0];
}

const tr_layout *tr_site_layout(const tr_stream *stream, tr_layout *layout) {
    const tr_layout *asked = &stream->config.layout;
    if (!says_anything(asked) || stream->filesystem.kind != TR_FS_LUSTRE) return NULL;
    *layout = stream->filesystem.layout;
    if (asked->stripe_count) layout->stripe_count = asked->stripe_count;
    if (asked->stripe_bytes) layout->stripe_bytes = asked->stripe_bytes;
    if (asked->pool[0]) memcpy(layout->pool, asked->pool, sizeof layout->pool);
    return layout;
}

int64_t tr_site_unit_bytes(const tr_stream *stream) {
    if (stream->filesystem.kind == TR_FS_LUSTRE && stream->config.layout.stripe_bytes)
        return stream->config.layout.stripe_bytes;
    return stream->filesystem.stripe_bytes ? stream->filesystem.stripe_bytes : TR_MIB;
}

int64_t tr_site_buffer_bytes(const tr_stream *stream) {
    const tr_stream_config *config = &stream->config;
    if (config->buffer_bytes) return config->buffer_bytes;
    /* The page cache is as fast in smaller pieces, and those stay in the processor's cache. */
    if (stream->filesystem.kind == TR_FS_LOCAL && !config->durable && !config->background &&
        !tr_site_needs_library(stream))
        return 2 * TR_MIB;
    return tr_max(4 * TR_MIB, tr_min(256 * TR_MIB, tr_site_unit_bytes(stream)));
}

void tr_site_chunk_unit(const tr_stream *stream, const tr_variable *variable, int64_t *unit,
                        int64_t *period) {
    tr_chunk_unit(variable, unit, period);
    if (stream->split) { /* Parts are 1-D, and so are their chunks. */
        *unit = tr_product(variable->rank, variable->compress.chunk);
        *period = tr_product(variable->rank, variable->shape);
    }
    if (*unit * variable->type->bytes > tr_max(64 * TR_MIB, tr_site_buffer_bytes(stream)))
        *unit = *period = 0;
}

/* Whether several nodes write one file, each through a cache that the others do not see. */
static bool spans_caches(const tr_stream *stream) {
    return stream->group->nodes > 1 && !stream->split &&
           !tr_fs_is_coherent(stream->filesystem.kind);
}

/* MPI-IO knows how to share a file there. But on NFS it takes a lock for each write, and so waits
 * for any viewer that has the file open. Synchronous writes are safe on NFS without one. They also
 * serve the background thread on a file system for which MPI-IO has only its POSIX driver. */
static bool uses_mpiio(const tr_stream *stream) {
    if (stream->config.transport != TR_TRANSPORT_AUTO)
        return stream->config.transport == TR_TRANSPORT_MPIIO && stream->services->has_mpi;
    tr_fs_kind kind = stream->filesystem.kind;
    return spans_caches(stream) && kind != TR_FS_NFS &&
           !(kind == TR_FS_OTHER && stream->config.background);
}

tr_storage tr_site_storage(const tr_stream *stream, const char *path, const char *name) {
    return (tr_storage){.path = path,
                        .name = name,
                        .reading = stream->config.reading,
                        .mpiio = uses_mpiio(stream),
                        .synchronous = spans_caches(stream) && !uses_mpiio(stream),
                        .closes = !tr_fs_is_coherent(stream->filesystem.kind),
                        .hints = stream->hints,
                        .uncached = stream->config.durable && !stream->config.reading,
                        .bounce = &stream->services->workspace.bounce};
}

tr_status tr_site_check_shared(const tr_group *keepers, const char *path, int mode, tr_error *err) {
    int code = access(path, mode) == 0 ? 0 : errno;
    tr_status rc = code ? tr_fail_system(err, code, "open", "the file") : TR_OK;
    if (code == ENOENT && keepers->rank > 0)
        rc = tr_fail(err, TR_ERR_IO,
                     "this rank cannot see the file; use a directory that all nodes share");
    return tr_group_agree(keepers, rc, err);
}

tr_open tr_site_open(const tr_stream *stream, const tr_group *group, const char *path,
                     tr_open_mode mode, bool direct) {
    bool striped = stream->filesystem.kind == TR_FS_LUSTRE || stream->filesystem.kind == TR_FS_GPFS;
    return (tr_open){.path = path,
                     .name = path,
                     .mode = mode,
                     .direct = direct,
                     .durable = stream->config.durable,
                     .via_mpiio = direct && (uses_mpiio(stream) || spans_caches(stream)),
                     .comm = group->comm,
                     .hints = stream->hints,
                     .options = stream->config.options,
                     .record_dimension =
                         mode == TR_OPEN_READ ? NULL : stream->config.record_dimension,
                     .alignment = striped ? tr_site_unit_bytes(stream) : 4 * TR_KIB,
                     .files = stream->split ? 0 : stream->config.files};
}

/* What the file system says, since MPI may echo a hint that it never applied. */
static void report_layout(tr_stream *stream, const char *path, int layout_errno) {
    const tr_layout *asked = &stream->config.layout;
    tr_layout found;
    bool lustre = stream->filesystem.kind == TR_FS_LUSTRE;
    bool known = lustre && tr_lustre_layout(path, &found);
    if (known) {
        tr_tally_number(stream->tally, "layout.stripe_count", found.stripe_count);
        tr_tally_number(stream->tally, "layout.stripe_size", found.stripe_bytes);
        if (found.pool[0]) tr_tally_text(stream->tally, "layout.pool", found.pool);
        if (found.components) tr_tally_number(stream->tally, "layout.components", found.components);
    }
    if (!says_anything(asked)) return;
    if (!lustre)
        tr_stream_note(stream, "layout", "the file is not on Lustre");
    else if (layout_errno)
        tr_stream_note(stream, "layout", "Lustre refused it: %s", strerror(layout_errno));
    else if (!known)
        tr_stream_note(stream, "layout", "the file's layout is unknown");
    else if ((asked->stripe_count > 0 && asked->stripe_count != found.stripe_count) ||
             (asked->stripe_bytes && asked->stripe_bytes != found.stripe_bytes) ||
             (asked->pool[0] && strcmp(asked->pool, found.pool) != 0))
        tr_stream_note(stream, "layout", "the file has another layout, which is fixed at creation");
}

static void report_hint(tr_stream *stream, const tr_setting *hint, MPI_Info used, bool echoes) {
    char key[sizeof stream->tally->facts->key], value[MPI_MAX_INFO_VAL + 1] = "";
    (void)snprintf(key, sizeof key, "hints.%s", hint->key);
    int found = 0;
    if (used != MPI_INFO_NULL && hint->key[0] && strlen(hint->key) < MPI_MAX_INFO_KEY)
        MPI_Info_get(used, hint->key, MPI_MAX_INFO_VAL, value, &found);
    if (strcmp(hint->key, "striping_factor") == 0 || strcmp(hint->key, "striping_unit") == 0)
        return;
    if (used == MPI_INFO_NULL)
        tr_stream_note(stream, key, "MPI-IO is not used here; it is with `path: library`");
    else if (!found)
        tr_stream_note(stream, key, "this MPI dropped it");
    else
        tr_tally_text(stream->tally, key,
                      echoes && strcmp(value, hint->text) == 0 ? "unknown" : value);
}

/* The hints that MPI keeps for `path`, when it is given `hints`. */
static MPI_Info hints_kept(const tr_group *keepers, const char *path, MPI_Info hints) {
    MPI_File file;
    MPI_Info used = MPI_INFO_NULL;
    MPI_Comm comm = keepers->size > 1 ? keepers->comm : MPI_COMM_SELF;
    if (MPI_File_open(comm, path, MPI_MODE_RDONLY, hints, &file) != MPI_SUCCESS) return used;
    MPI_File_get_info(file, &used);
    MPI_File_close(&file);
    return used;
}

/* An MPI that returns a made-up hint returns any. Then only those that it also reports when given
 * none are known to mean something to it. */
static void report_hints(tr_stream *stream, const tr_group *keepers, const char *path,
                         bool reaches_mpi) {
    const tr_setting *hints = stream->config.hints;
    if (!hints || hints->count == 0 || stream->hints_checked) return;
    stream->hints_checked = true;
    MPI_Info used = MPI_INFO_NULL, native = MPI_INFO_NULL;
    char value[MPI_MAX_INFO_VAL + 1];
    int echoes = 0;
    if (reaches_mpi && stream->hints != MPI_INFO_NULL) {
        MPI_Info_set(stream->hints, "tailrace_made_up", "1");
        used = hints_kept(keepers, path, stream->hints);
        MPI_Info_delete(stream->hints, "tailrace_made_up");
        native = hints_kept(keepers, path, MPI_INFO_NULL);
        if (used != MPI_INFO_NULL)
            MPI_Info_get(used, "tailrace_made_up", MPI_MAX_INFO_VAL, value, &echoes);
    }
    for (const tr_setting *hint = hints->items; hint < hints->items + hints->count; hint++) {
        int known = 0;
        if (native != MPI_INFO_NULL && hint->key[0] && strlen(hint->key) < MPI_MAX_INFO_KEY)
            MPI_Info_get(native, hint->key, MPI_MAX_INFO_VAL, value, &known);
        report_hint(stream, hint, used, echoes && !known);
    }
    if (used != MPI_INFO_NULL) MPI_Info_free(&used);
    if (native != MPI_INFO_NULL) MPI_Info_free(&native);
}

void tr_site_report(tr_stream *stream, const tr_group *keepers, const char *path, bool direct,
                    int layout_errno) {
    bool mpiio = uses_mpiio(stream);
    bool plain_file = !(stream->backend->traits & (TR_IS_DIRECTORY | TR_DISCARDS));
    report_hints(stream, keepers, path, direct ? mpiio : plain_file && keepers->size > 1);
    if (stream->group->rank != 0) return;
    tr_tally_text(stream->tally, "path", direct ? "direct" : "library");
    if (direct) tr_tally_text(stream->tally, "transport", mpiio ? "mpiio" : "posix");
    if (stream->config.transport == TR_TRANSPORT_MPIIO && !stream->services->has_mpi)
        tr_stream_note(stream, "transport", "MPI is not running");
    else if (stream->config.transport != TR_TRANSPORT_AUTO && !direct)
        tr_stream_note(stream, "transport", "the library path has no choice of transport");
    if (!stream->config.reading) report_layout(stream, path, layout_errno);
}
