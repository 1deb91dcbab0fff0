/* A stream's settings and ranks. */
#include "stream/state.h"

#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { IO_RANKS_A_NODE = 4, DEFAULT_MAX_PENDING = 64 };

static int64_t number(const tr_setting *settings, const char *path) {
    const tr_setting *setting = tr_setting_at(settings, path);
    return setting->chosen ? 0 : setting->integer;
}

static int count_at(const tr_setting *settings, const char *path) {
    return (int)tr_min(INT_MAX, number(settings, path));
}

/* Which of `words` the setting is, counted from 1; 0 if none. */
static int choice(const tr_setting *settings, const char *path, const char *const words[3]) {
    for (int i = 0; i < 3; i++)
        if (words[i] && tr_setting_is(settings, path, words[i])) return i + 1;
    return 0;
}

/* The core creates the file, so MPI-IO would come too late to act on the hints for striping. */
static int64_t layout_value(const tr_setting *settings, const char *key, const char *hint) {
    const char *text = tr_setting_at(tr_setting_at(settings, "hints"), hint)->text;
    return tr_setting_at(settings, key)->given || !text ? number(settings, key)
                                                        : strtoll(text, NULL, 10);
}

tr_stream_config tr_stream_configure(const tr_plugin *plugin, const tr_setting *settings,
                                     bool append) {
    typedef const char *const words[3];
    tr_stream_config config = {
        .plugin = plugin,
        .settings = settings,
        .options = tr_setting_at(settings, "options"),
        .hints = tr_setting_at(settings, "hints"),
        .exists = (tr_exists)choice(settings, "exists", (words){"extend", "update", "error"}),
        .exists_given = tr_setting_at(settings, "exists")->given,
        .files = count_at(settings, "files") -
                 choice(settings, "files", (words){"per_node", "per_rank"}),
        .method = (tr_method)choice(settings, "rearrange.method", (words){"box", "subset", "none"}),
        .io_ranks = count_at(settings, "rearrange.io_ranks"),
        .stride = count_at(settings, "rearrange.stride"),
        .max_pending = count_at(settings, "rearrange.max_pending"),
        .buffer_bytes = number(settings, "rearrange.buffer"),
        .path = (tr_path_choice)choice(settings, "path", (words){"direct", "library"}),
        .transport = (tr_transport)choice(settings, "transport", (words){"posix", "mpiio"}),
        .layout = {.stripe_count = layout_value(settings, "layout.stripe_count", "striping_factor"),
                   .stripe_bytes =
                       tr_max(0, layout_value(settings, "layout.stripe_size", "striping_unit"))},
        .warns = number(settings, "warn_if_exists"),
        .lenient = number(settings, "lenient"),
        .durable = number(settings, "durable")};
    if (tr_setting_is(settings, "exists", "skip")) config.exists = TR_EXISTS_SKIP;
    if (tr_setting_is(settings, "exists", "renew")) config.exists = TR_EXISTS_RENEW;
    config.looks_first = !append && (config.warns || config.exists >= TR_EXISTS_SKIP);
    const char *pool = tr_setting_at(settings, "layout.pool")->text;
    (void)snprintf(config.layout.pool, sizeof config.layout.pool, "%s", pool ? pool : "");
    if (append && !tr_setting_is(settings, "exists", "replace") &&
        config.exists == TR_EXISTS_REPLACE)
        config.exists = TR_EXISTS_EXTEND;
    return config;
}

void tr_stream_warn(const tr_stream *stream, const char *format, ...) {
    if (stream->group->rank != 0 || !stream->services->warn) return;
    char text[1024];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    stream->services->warn(stream->services->context, stream->name, text);
}

static bool has_key(const tr_setting *settings, const char *key) {
    const char *hint = strncmp(key, "hints.", strlen("hints.")) == 0 ? strchr(key, '.') + 1 : NULL;
    const tr_setting *hints = tr_setting_at(settings, "hints");
    for (size_t i = 0; hint && i < hints->count; i++)
        if (strcmp(hints->items[i].key, hint) == 0) return true;
    return tr_setting_at(settings, key)->given && !tr_setting_is(settings, key, "auto");
}

static bool is_site_default(const tr_stream_config *config, const char *key) {
    for (int i = 0; i < TR_DEFAULT_SOURCES; i++)
        if (has_key(config->defaults[i], key)) return !has_key(config->settings, key);
    return false;
}

void tr_stream_note(tr_stream *stream, const char *key, const char *format, ...) {
    char name[sizeof stream->tally->facts->key], text[sizeof stream->tally->facts->text];
    va_list args;
    bool unasked = is_site_default(&stream->config, key); /* So it is not the user's to correct. */
    size_t used = (size_t)snprintf(text, sizeof text, "%s", unasked ? "a site default: " : "");
    va_start(args, format);
    (void)vsnprintf(text + used, sizeof text - used, format, args);
    va_end(args);
    (void)snprintf(name, sizeof name, "notes.%s", key);
    if (tr_tally_text(stream->tally, name, text) && !unasked)
        tr_stream_warn(stream, "`%s` did not take effect: %s", key, text);
}

static int count_files(tr_stream *stream) {
    const tr_group *group = stream->group;
    int files = stream->config.files;
    if (files == TR_FILES_PER_NODE) return group->nodes;
    if (files > group->size)
        tr_stream_note(stream, "files", "there are only %d ranks", group->size);
    return files == TR_FILES_PER_RANK || files > group->size ? group->size : files;
}

static tr_status count_io_ranks(tr_stream *stream, tr_error *err) {
    const tr_stream_config *config = &stream->config;
    int ranks = stream->group->size, count = config->io_ranks;
    if (stream->split || config->method == TR_METHOD_NONE) {
        int needed = stream->split ? config->files : ranks;
        if (count && count != needed)
            tr_stream_note(stream, "rearrange.io_ranks", "%s",
                           stream->split ? "each file has one I/O rank"
                                         : "with no rearranging, every rank is one");
        count = needed;
    } else if (!count && config->stride) {
        count = (int)tr_divide_up(ranks, config->stride);
    } else if (!count) {
        bool all = (stream->backend->traits & TR_KEEPS_BLOCKS) && config->method == TR_METHOD_AUTO;
        count = all ? ranks : (int)tr_min(ranks, (int64_t)IO_RANKS_A_NODE * stream->group->nodes);
    } else if (count > ranks && !config->stride) {
        tr_stream_note(stream, "rearrange.io_ranks", "there are only %d ranks", ranks);
        count = ranks;
    }
    stream->io_count = count;
    int64_t last = (int64_t)(count - 1) * config->stride;
    if (last < ranks) return TR_OK;
    return tr_fail(
        err, TR_ERR_VALUE,
        "%d I/O ranks at stride %d end at rank (%d - 1) * %d = %lld, but the last rank is "
        "%d; lower `rearrange.io_ranks` or `stride`",
        count, config->stride, count, config->stride, (long long)last, ranks - 1);
}

static tr_status choose_io_ranks(tr_stream *stream, tr_error *err) {
    const tr_group *group = stream->group;
    int count = stream->io_count, stride = count == group->size ? 1 : stream->config.stride;
    int *node_of = stride ? NULL : malloc((size_t)group->size * sizeof *node_of);
    stream->io_ranks = calloc((size_t)count, sizeof *stream->io_ranks);
    tr_status rc = stream->io_ranks && (stride || node_of) ? TR_OK : tr_fail_memory(err);
    rc = tr_group_agree(group, rc, err);
    if (rc == TR_OK && !stride) {
        MPI_Allgather(&group->node, 1, MPI_INT, node_of, 1, MPI_INT, group->comm);
        if (!tr_spread_over_nodes(node_of, group->size, group->nodes, count, stream->io_ranks))
            rc = tr_fail_memory(err);
        rc = tr_group_agree(group, rc, err);
    }
    free(node_of);
    for (int i = 0; rc == TR_OK && i < count; i++) {
        if (stride) stream->io_ranks[i] = i * stride;
        if (stream->io_ranks[i] == group->rank) stream->io_index = i;
    }
    /* Sharing the stream's communicator saves one: MPI has only a few thousand. */
    if (rc == TR_OK)
        stream->io = count == group->size ? *group : tr_group_select(group, stream->io_index >= 0);
    return rc;
}

static void make_hints(tr_stream *stream) {
    const tr_setting *hints = stream->config.hints;
    if (!stream->services->has_mpi) return;
    MPI_Info_create(&stream->hints);
    /* A sieved write that fails keeps its lock on the file, and other ranks then wait for ever. */
    MPI_Info_set(stream->hints, "romio_ds_write", "disable");
    if (!hints || hints->count == 0) return;
    for (const tr_setting *hint = hints->items; hint < hints->items + hints->count; hint++)
        if (hint->key[0] && hint->text[0] && strlen(hint->key) < MPI_MAX_INFO_KEY &&
            strlen(hint->text) < MPI_MAX_INFO_VAL) /* Anything else is fatal to MPI. */
            MPI_Info_set(stream->hints, hint->key, hint->text);
}

void tr_stream_use(tr_stream *stream, const tr_plugin *plugin) {
    stream->config.plugin = plugin;
    stream->backend = plugin->backend;
    tr_tally_text(stream->tally, "backend", plugin->info->name);
    if (!stream->backend->describe) return;
    char library[128] = "";
    stream->backend->describe(library, sizeof library);
    tr_tally_text(stream->tally, "library", library);
}

static tr_status set_up(tr_stream *stream, tr_error *err) {
    tr_stream_config *config = &stream->config;
    const tr_plugin_info *info = config->plugin->info;
    if (!stream->services->has_mpi && !(info->abilities & TR_CAN_SERIAL))
        return tr_fail(err, TR_ERR_STATE,
                       "backend '%s' needs MPI; call MPI_Init first, or use hdf5 or netcdf",
                       info->name);
    if (!config->max_pending) config->max_pending = DEFAULT_MAX_PENDING;
    config->files = config->reading ? TR_FILES_SHARED : count_files(stream);
    stream->split = config->files > 0 && stream->backend->write_index;
    tr_status rc = count_io_ranks(stream, err);
    if (rc == TR_OK) rc = choose_io_ranks(stream, err);
    if (rc != TR_OK) return rc;
    make_hints(stream);
    tr_stream_use(stream, config->plugin);
    tr_tally_number(stream->tally, "rearrange.io_ranks", stream->io_count);
    tr_tally_number(stream->tally, "rearrange.max_pending", config->max_pending);
    if (config->stride) tr_tally_number(stream->tally, "rearrange.stride", config->stride);
    if (config->reading) return TR_OK;
    if (config->files) tr_tally_number(stream->tally, "files", config->files);
    if (!config->files) tr_tally_text(stream->tally, "files", "shared");
    tr_tally_flag(stream->tally, "durable", config->durable);
    return TR_OK;
}

static void undo_set_up(tr_stream *stream) {
    if (stream->io.comm != stream->group->comm) tr_group_close(&stream->io);
    if (stream->hints != MPI_INFO_NULL && stream->services->has_mpi) MPI_Info_free(&stream->hints);
    free(stream->io_ranks);
    stream->io = tr_group_self();
    stream->io_ranks = NULL;
    stream->io_index = -1;
}

tr_status tr_stream_settle(tr_stream *stream, const tr_request *request, tr_error *err) {
    const tr_services *services = stream->services;
    if (stream->settled || !services->complete) return TR_OK;
    tr_first_write write = {stream->group, request->path, tr_request_bytes(stream, request),
                            stream->tally};
    tr_group_sum(stream->group, &write.bytes, 1);
    tr_status rc = services->complete(services->context, &write, &stream->config, err);
    undo_set_up(stream);
    if (rc == TR_OK) rc = set_up(stream, err);
    stream->settled = rc == TR_OK;
    return rc;
}

static void free_stream(tr_stream *stream) {
    if (!stream) return;
    tr_stream **link = &stream->services->writers;
    while (*link && *link != stream) link = &(*link)->next;
    if (*link) *link = stream->next;
    undo_set_up(stream);
    tr_unsynced_free(&stream->unsynced);
    tr_convoys_free(stream);
    tr_wire_free(&stream->wire);
    tr_places_free(&stream->places);
    free(stream);
}

tr_status tr_stream_open(const char *name, const tr_stream_config *config, const tr_group *group,
                         tr_services *services, tr_tally *tally, tr_stream **opened,
                         tr_error *err) {
    tr_stream *stream = malloc(sizeof *stream);
    if (stream)
        *stream = (tr_stream){.name = name,
                              .config = *config,
                              .configured = config->plugin,
                              .backend = config->plugin->backend,
                              .group = group,
                              .services = services,
                              .tally = tally,
                              .hints = MPI_INFO_NULL,
                              .io_index = -1,
                              .io = tr_group_self(),
                              .self = tr_group_self()};
    tr_status rc = tr_group_agree(group, stream ? TR_OK : tr_fail_memory(err), err);
    if (rc == TR_OK) rc = set_up(stream, err);
    if (rc != TR_OK) free_stream(stream);
    if (rc == TR_OK && !config->reading) {
        stream->next = services->writers;
        services->writers = stream;
    }
    *opened = rc == TR_OK ? stream : NULL;
    return rc;
}

tr_status tr_stream_close(tr_stream *stream, tr_error *err) {
    tr_status rc = stream ? tr_stream_rest(stream, err) : TR_OK;
    free_stream(stream);
    return rc;
}
