/* A stream's settings, and its opening and closing. */
#include "stream/state.h"

#include "base/error.h"
#include "file/consistency.h"
#include "file/items.h"
#include "file/read.h"

#include <stdlib.h>

tr_stream_config tr_stream_configure(const tr_setting *settings, bool append) {
    static const char *const policies[] = {"replace", "extend", "update", "error", "skip", "renew"};
    tr_stream_config config = {.exists = append ? TR_EXISTS_EXTEND : TR_EXISTS_REPLACE,
                               .exists_given = tr_setting_at(settings, "exists")->given,
                               .warns = tr_setting_at(settings, "warn_if_exists")->integer};
    for (size_t i = 0; i < TR_COUNT(policies); i++)
        if (tr_setting_is(settings, "exists", policies[i])) config.exists = (tr_exists)i;
    config.looks_first = !append && (config.warns || config.exists >= TR_EXISTS_SKIP);
    return config;
}

static void free_stream(tr_stream *stream) {
    if (!stream) return;
    tr_stream **link = &stream->services->writers;
    while (*link && *link != stream) link = &(*link)->next;
    if (*link) *link = stream->next;
    tr_access_close(&stream->access);
    tr_forwarded_maps_free(&stream->maps);
    tr_written_free(&stream->gaps);
    free(stream->spare);
    free(stream);
}

tr_status tr_stream_open(const char *name, const tr_stream_config *config, const tr_group *group,
                         tr_services *services, tr_stats *stats, tr_stream **opened,
                         tr_error *err) {
    tr_stream *stream = malloc(sizeof *stream + (config->once_count + 1) * sizeof(uint64_t));
    tr_status rc = stream ? TR_OK : tr_fail_memory(err);
    if (stream) {
        *stream = (tr_stream){.config = *config,
                              .services = services,
                              .client = {.link = services->link,
                                         .access = &stream->access,
                                         .number = config->number}};
        rc = tr_access_open(&stream->access, name, &config->file, group, &services->files, stats,
                            err);
    }
    rc = tr_group_agree(group, rc, err);
    if (rc != TR_OK) free_stream(stream);
    if (rc == TR_OK && !config->file.reading) {
        stream->next = services->writers;
        services->writers = stream;
    }
    *opened = rc == TR_OK ? stream : NULL;
    return rc;
}

tr_status tr_stream_derive(tr_stream *stream, tr_request *request, tr_status rc,
                           tr_derivation further, tr_error *err) {
    tr_file_access *a = &stream->access;
    tr_stats_enter(a->stats, TR_PHASE_REARRANGE);
    rc = tr_request_derive(a, request, rc, err);
    if (rc == TR_OK && further.derive) rc = further.derive(further.context, a, request, err);
    tr_stats_enter(a->stats, TR_PHASE_IDLE);
    return rc;
}

tr_status tr_stream_read(tr_stream *stream, tr_request *request, tr_status rc, tr_error *err) {
    tr_file_access *a = &stream->access;
    rc = tr_request_read(a, request, rc, err);
    if (rc == TR_OK) a->stats->count++;
    if (rc == TR_OK) a->stats->bytes += tr_request_bytes(a, request);
    tr_stats_enter(a->stats, TR_PHASE_IDLE);
    return rc;
}

tr_status tr_stream_close(tr_stream *stream, tr_error *err) {
    tr_status rc = stream ? tr_stream_flush(stream, err) : TR_OK;
    free_stream(stream);
    return rc;
}
