#include "file/access.h"

#include "base/error.h"
#include "file/plans.h"

#include <stdio.h>
#include <string.h>

void tr_file_context_free(tr_file_context *context) {
    tr_queue_close(context->queue);
    tr_queue_close(context->overlap);
    tr_buffers_free(&context->buffers);
}

tr_file_settings tr_file_settings_read(const tr_plugin *plugin, const tr_setting *keys) {
    tr_file_settings settings = {.plugin = plugin,
                                 .given = keys,
                                 .mpi_hints = tr_setting_at(keys, "hints"),
                                 .hints = tr_hints_read(keys),
                                 .lenient = tr_setting_at(keys, "lenient")->integer};
    settings.layout = (tr_layout){.stripe_count = settings.hints.layout.count,
                                  .stripe_bytes = settings.hints.layout.bytes,
                                  .overstriped = tr_setting_at(keys, "layout.overstripe")->integer};
    const char *pool = tr_setting_at(keys, "layout.pool")->text;
    (void)snprintf(settings.layout.pool, sizeof settings.layout.pool, "%s", pool ? pool : "");
    return settings;
}

static int count_files(tr_file_access *a) {
    const tr_group *group = a->group;
    int files = a->settings.reading ? TR_FILES_SHARED : a->settings.hints.files;
    if (files == TR_FILES_PER_NODE) return group->nodes;
    if (files > group->size) tr_access_note(a, "files", "there are only %d ranks", group->size);
    return files == TR_FILES_PER_RANK || files > group->size ? group->size : files;
}

static tr_status check_io_ranks(tr_file_access *a, int files, tr_error *err) {
    const tr_hints *hints = &a->settings.hints;
    int ranks = a->group->size, count = hints->io_ranks;
    if (tr_access_splits(a) || hints->method == TR_METHOD_NONE) {
        int needed = tr_access_splits(a) ? files : ranks;
        if (count && count != needed)
            tr_access_note(a, "rearrange.io_ranks", "%s",
                           tr_access_splits(a) ? "each file has one I/O rank"
                                               : "with no rearranging, every rank is one");
        count = needed;
    } else if (count > ranks && !hints->stride) {
        tr_access_note(a, "rearrange.io_ranks", "there are only %d ranks", ranks);
    }
    int64_t last = (int64_t)(count - 1) * hints->stride;
    if (last < ranks) return TR_OK;
    return tr_fail(
        err, TR_ERR_VALUE,
        "%d I/O ranks at stride %d end at rank (%d - 1) * %d = %lld, but the last rank is "
        "%d; lower `rearrange.io_ranks` or `stride`",
        count, hints->stride, count, hints->stride, (long long)last, ranks - 1);
}

static void make_info(tr_file_access *a) {
    const tr_setting *hints = a->settings.mpi_hints;
    if (!a->context->has_mpi) return;
    if (a->info == MPI_INFO_NULL) MPI_Info_create(&a->info);
    /* A sieved write that fails keeps its lock on the file, and other ranks then wait for ever. */
    MPI_Info_set(a->info, "romio_ds_write", "disable");
    for (size_t i = 0; hints && i < hints->count; i++) {
        const tr_setting *hint = &hints->items[i];
        if (hint->key[0] && hint->text[0] && strlen(hint->key) < MPI_MAX_INFO_KEY &&
            strlen(hint->text) < MPI_MAX_INFO_VAL) /* Anything else is fatal to MPI. */
            MPI_Info_set(a->info, hint->key, hint->text);
    }
}

void tr_access_use(tr_file_access *a, const tr_plugin *plugin) {
    a->settings.plugin = plugin;
    a->backend = plugin->backend;
    tr_stats_text(a->stats, "backend", plugin->info->name);
    if (!a->backend->describe) return;
    char library[128] = "";
    a->backend->describe(library, sizeof library);
    tr_stats_text(a->stats, "library", library);
}

tr_status tr_access_configure(tr_file_access *a, tr_error *err) {
    tr_file_settings *settings = &a->settings;
    const tr_plugin_info *info = settings->plugin->info;
    if (!a->context->has_mpi && !(info->abilities & TR_CAN_SERIAL))
        return tr_fail(err, TR_ERR_STATE,
                       "backend '%s' needs MPI; call MPI_Init first, or use hdf5 or netcdf",
                       info->name);
    settings->hints.layout =
        (tr_striping){settings->layout.stripe_count, settings->layout.stripe_bytes};
    int files = count_files(a);
    tr_status rc = check_io_ranks(a, files, err);
    if (rc != TR_OK) return rc;
    make_info(a);
    tr_access_use(a, settings->plugin);
    a->discovered = false;
    if (settings->hints.stride)
        tr_stats_number(a->stats, "rearrange.stride", settings->hints.stride);
    if (settings->reading) return TR_OK;
    if (files) tr_stats_number(a->stats, "files", files);
    if (!files) tr_stats_text(a->stats, "files", "shared");
    tr_stats_flag(a->stats, "durable", settings->hints.durable);
    return TR_OK;
}

tr_status tr_access_open(tr_file_access *a, const char *name, const tr_file_settings *settings,
                         const tr_group *group, tr_file_context *context, tr_stats *stats,
                         tr_error *err) {
    *a = (tr_file_access){.name = name,
                          .settings = *settings,
                          .configured = settings->plugin,
                          .group = group,
                          .self = tr_group_self(),
                          .context = context,
                          .stats = stats,
                          .info = MPI_INFO_NULL,
                          .aggregators = tr_group_self()};
    return tr_access_configure(a, err);
}

tr_status tr_access_sync(tr_file_access *a, tr_error *err) {
    return tr_unsynced_sync(&a->unsynced, a->filesystem.kind, err);
}

void tr_access_close(tr_file_access *a) {
    if (a->info != MPI_INFO_NULL && a->context->has_mpi) MPI_Info_free(&a->info);
    tr_lock_release(&a->appended.lock);
    tr_group_close(&a->aggregators);
    tr_unsynced_free(&a->unsynced);
    for (int i = 0; i < TR_MOST_PLANS; i++) tr_cached_plan_free(a->plans[i]);
    tr_data_checksum_free(&a->checksum);
    tr_message_free(&a->analyses);
    tr_message_free(&a->tilings);
    tr_message_free(&a->message);
}
