/* What `exists` and `append.key` make of the file that is already there. */
#include "stream/output.h"

#include "base/error.h"
#include "base/type.h"

#include <errno.h>
#include <sys/stat.h>

static tr_status read_keys(const tr_stream *stream, const tr_request *request, int64_t records,
                           tr_key_value *keys, tr_error *err) {
    /* After a kill, the key may have one record more than the other variables. */
    tr_item item = {.symbol = request->key->symbol,
                    .variable = {.name = request->key->variable.name, .rank = 1},
                    .spread = TR_SPREAD_BOX,
                    .count = &records};
    const tr_type *array = NULL;
    tr_status rc = tr_type_array(request->arena, tr_key_type(request->key->variable.type), 1,
                                 &records, &array, err);
    if (rc == TR_OK) rc = tr_view_make(request->arena, keys, array, NULL, NULL, &item.view, err);
    tr_stream_config config = {
        .plugin = stream->config.plugin, .options = stream->config.options, .reading = true};
    tr_request column = {
        .arena = request->arena, .path = request->path, .item_count = 1, .items = &item};
    tr_stream *reader = NULL;
    tr_tally tally = {0};
    tr_error ignored;
    if (rc == TR_OK)
        rc = tr_stream_open(stream->name, &config, &stream->self, stream->services, &tally, &reader,
                            err);
    if (rc == TR_OK) rc = tr_stream_read(reader, &column, TR_OK, err);
    tr_stream_close(reader, &ignored);
    tr_tally_free(&tally);
    return rc == TR_OK ? rc : tr_fail_within(err, "cannot read the keys of the earlier records");
}

/* Only the records that a restart repeats go for good. For any others the file is kept as it is,
 * and the write goes to a new one, or to a copy if something in it is to stay. */
static tr_status rewind_to_key(const tr_stream *stream, const tr_request *request, tr_key key,
                               tr_intent *intent, tr_error *err) {
    const tr_history *history = &request->history;
    tr_key_value *keys = TR_NEW(request->arena, tr_key_value, intent->records);
    tr_status rc =
        keys ? read_keys(stream, request, intent->records, keys, err) : tr_fail_memory(err);
    for (; rc == TR_OK && intent->records > 0 &&
           tr_key_widen(request->key->variable.type, keys[intent->records - 1]) >= key;
         intent->records--)
        intent->dropped++;
    if (rc != TR_OK || intent->dropped == 0 || (history->repeats && !history->others_append))
        return rc;
    if (history->others_append && history->marks & TR_APPENDED)
        return tr_fail(err, TR_ERR_VALUE,
                       "the key is not above that of a record that this run appended, and another "
                       "stream appends to this file too; merge the streams, or give each a file");
    if (history->repeats) return TR_OK;
    intent->backup = true;
    intent->fresh = intent->records == 0 && !history->others_write;
    intent->copies = !intent->fresh;
    return TR_OK;
}

/* Without `append`, extending only adds: overwriting in place is what `update` asks for. */
static tr_status check_new(const tr_stream *stream, const tr_request *request, void *file,
                           tr_error *err) {
    for (const tr_item *item = request->items; item < request->items + request->item_count;
         item++) {
        tr_stored stored = {0};
        if (item->partial) continue;
        tr_status rc = stream->backend->inquire(file, item->variable.name, 0, &stored, err);
        if (rc == TR_OK)
            return tr_fail(err, TR_ERR_IO,
                           "the file already has a variable '%s'; use another name, or `exists: "
                           "update` to overwrite it",
                           item->variable.name);
        if (rc != TR_ERR_NOT_FOUND) return rc;
    }
    return TR_OK;
}

/* Also finds the `conflict`, if there is one, which does not matter if the file is not kept. */
static tr_status examine(const tr_stream *stream, const tr_request *request, tr_exists policy,
                         tr_intent *intent, tr_error *conflict, tr_error *err) {
    const tr_backend *backend = stream->backend;
    tr_open how = tr_site_open(stream, &stream->self, request->path, TR_OPEN_READ,
                               !tr_site_needs_library(stream));
    void *file = NULL;
    tr_status rc = backend->open(&how, &file, err);
    if (rc != TR_OK) return rc;
    if (stream->config.record_dimension)
        rc = backend->count_records(file, &intent->records, err);
    else if (policy == TR_EXISTS_EXTEND)
        rc = check_new(stream, request, file, err);
    tr_status agreement = rc == TR_OK ? tr_conflicts_check(stream, request, file, conflict) : TR_OK;
    if (rc == TR_OK && agreement == TR_OK && stream->split)
        agreement = tr_parts_decide(stream, request, file, intent, conflict);
    conflict->status = agreement;
    tr_error ignored;
    backend->close(file, &ignored);
    return rc;
}

static tr_status decide_change(const tr_stream *stream, const tr_request *request, tr_exists policy,
                               tr_key key, tr_intent *intent, tr_error *err) {
    if (stream->split && !stream->config.record_dimension)
        return tr_fail(err, TR_ERR_IO,
                       "a split file can only be extended by records; use `files: shared`");
    tr_error conflict = {.status = TR_OK};
    tr_status rc = policy == TR_EXISTS_EXTEND || tr_conflicts_possible(stream, request)
                       ? examine(stream, request, policy, intent, &conflict, err)
                       : TR_OK;
    if (rc == TR_OK && request->key && intent->records > 0)
        rc = rewind_to_key(stream, request, key, intent, err);
    return rc != TR_OK || intent->fresh || conflict.status == TR_OK ? rc : (*err = conflict).status;
}

static tr_status decide_replacement(const tr_history *history, tr_intent *intent, tr_error *err) {
    if (history->marks & TR_APPENDED)
        return tr_fail(err, TR_ERR_IO,
                       "replacing the file would lose the records that another stream has appended "
                       "to it; set `exists: update`, or give each stream a file of its own");
    intent->fresh = true;
    intent->backup = history->others_extend && !(history->marks & TR_WRITTEN);
    return TR_OK;
}

tr_exists tr_intent_policy(const tr_stream *stream, const tr_request *request) {
    const tr_stream_config *config = &stream->config;
    const tr_history *history = &request->history;
    if (config->record_dimension)
        return history->marks & TR_WRITTEN ? TR_EXISTS_EXTEND : config->exists;
    bool has_records = history->marks & TR_APPENDED || history->others_extend;
    if (has_records && !config->exists_given && !stream->split &&
        config->plugin->info->abilities & TR_CAN_UPDATE)
        return TR_EXISTS_UPDATE;
    return request->replaces ? TR_EXISTS_REPLACE : config->exists;
}

tr_status tr_intent_decide(const tr_stream *stream, const tr_request *request, tr_key key,
                           tr_intent *intent, tr_error *err) {
    tr_exists policy = tr_intent_policy(stream, request);
    struct stat facts;
    bool found = stat(request->path, &facts) == 0;
    if (!found && errno != ENOENT && policy != TR_EXISTS_REPLACE)
        return tr_fail_system(err, errno, "look at", request->path);
    if (found && policy == TR_EXISTS_ERROR)
        return tr_fail(err, TR_ERR_IO,
                       "the file exists, and the strategy says `exists: error`; move it away");
    tr_status rc = TR_OK;
    intent->fresh =
        !found || (S_ISREG(facts.st_mode) && facts.st_size == 0 && !stream->backend->rename);
    if (!intent->fresh)
        rc = policy == TR_EXISTS_REPLACE ? decide_replacement(&request->history, intent, err)
                                         : decide_change(stream, request, policy, key, intent, err);
    intent->copies &= !intent->fresh;
    intent->replaces = found && tr_intent_drafts(intent);
    intent->old_generation = intent->generation;
    if (rc == TR_OK && tr_intent_drafts(intent) && stream->split)
        rc = tr_parts_decide(stream, request, NULL, intent, err);
    return rc;
}
