/* What `exists` and `append.key` make of the file that is already there. */
#include "stream/state.h"

#include "base/error.h"
#include "base/type.h"
#include "file/method.h"

#include <errno.h>
#include <sys/stat.h>

static tr_status read_keys(const tr_stream *stream, const tr_request *request, int64_t records,
                           tr_key_value *keys, tr_error *err) {
    /* After a kill, the key may have one record more than the other variables. */
    tr_item item = {.symbol = request->key->symbol,
                    .variable = {.name = request->key->variable.name, .rank = 1},
                    .decomp = {.kind = TR_DECOMP_BOX, .count = &records}};
    const tr_type *array = NULL;
    tr_status rc = tr_type_array(request->arena, tr_key_type(request->key->variable.type), 1,
                                 &records, &array, err);
    if (rc == TR_OK) rc = tr_view_make(request->arena, keys, array, NULL, NULL, &item.view, err);
    if (rc == TR_OK) rc = tr_stream_peek(stream, request->path, &item, request->arena, err);
    return rc == TR_OK ? rc : tr_fail_within(err, "cannot read the keys of the earlier records");
}

/* Only the records that a restart repeats go for good. For any others the file is kept as it is,
 * and the write goes to a new one, or to a copy if something in it is to stay. */
static tr_status rewind_to_key(const tr_stream *stream, const tr_request *request, tr_key key,
                               tr_output_mode *mode, tr_error *err) {
    const tr_history *history = &request->history;
    tr_key_value *keys = TR_NEW(request->arena, tr_key_value, mode->records);
    tr_status rc =
        keys ? read_keys(stream, request, mode->records, keys, err) : tr_fail_memory(err);
    for (; rc == TR_OK && mode->records > 0 &&
           tr_key_supersedes(request, key,
                             tr_key_widen(request->key->variable.type, keys[mode->records - 1]));
         mode->records--)
        mode->dropped++;
    if (rc != TR_OK || mode->dropped == 0 || (history->repeats && !history->others_append))
        return rc;
    if (history->others_append && history->marks & TR_APPENDED)
        return tr_fail(err, TR_ERR_VALUE,
                       "the key is not above that of a record that this run appended, and another "
                       "stream appends to this file too; merge the streams, or give each a file");
    if (history->repeats) return TR_OK;
    mode->backup = true;
    mode->fresh = mode->records == 0 && !history->others_write;
    mode->copies = !mode->fresh;
    return TR_OK;
}

/* Without `append`, extending only adds: overwriting in place is what `update` asks for. */
static tr_status check_new(const tr_stream *stream, const tr_request *request, void *file,
                           tr_error *err) {
    for (const tr_item *item = request->items; item < request->items + request->item_count;
         item++) {
        tr_stored stored = {0};
        if (item->partial || tr_variable_is_fixed(&item->variable)) continue;
        tr_status rc = stream->access.backend->inquire(file, item->variable.name, 0, &stored, err);
        if (rc == TR_OK)
            return tr_fail(err, TR_ERR_IO,
                           "the file already has a variable '%s'; use another name, or `exists: "
                           "update` to overwrite it",
                           item->variable.name);
        if (rc != TR_ERR_NOT_FOUND) return rc;
    }
    return TR_OK;
}

static bool has_fixed_variables(const tr_backend *backend, void *file, const tr_request *request) {
    TR_EACH_ITEM(item, request) {
        tr_stored stored = {0};
        tr_error absent;
        if (tr_variable_is_fixed(&item->variable) &&
            backend->inquire(file, item->variable.name, 0, &stored, &absent) != TR_OK)
            return false;
    }
    return true;
}

/* Also finds the `conflict`, if there is one, which does not matter if the file is not kept. */
static tr_status examine(const tr_stream *stream, const tr_request *request, tr_exists policy,
                         tr_output_mode *mode, tr_error *conflict, tr_error *err) {
    const tr_backend *backend = stream->access.backend;
    void *file = NULL;
    tr_status rc = tr_access_peek(&stream->access, request->path, &file, err);
    if (rc != TR_OK) return rc;
    if (stream->access.settings.record_dimension)
        rc = backend->count_records(file, &mode->records, err);
    else if (policy == TR_EXISTS_EXTEND)
        rc = check_new(stream, request, file, err);
    mode->has_fixed = rc == TR_OK && has_fixed_variables(backend, file, request);
    conflict->status =
        rc == TR_OK ? tr_conflicts_check(&stream->access, request, file, conflict) : TR_OK;
    tr_error ignored;
    backend->close(file, &ignored);
    return rc;
}

static tr_status decide_change(const tr_stream *stream, const tr_request *request, tr_exists policy,
                               tr_key key, tr_output_mode *mode, tr_error *err) {
    if (tr_access_splits(&stream->access) && !stream->access.settings.record_dimension)
        return tr_fail(err, TR_ERR_IO,
                       "a split file can only be extended by records; use `files: shared`");
    tr_error conflict = {.status = TR_OK};
    tr_status rc = policy == TR_EXISTS_EXTEND || tr_conflicts_possible(&stream->access, request)
                       ? examine(stream, request, policy, mode, &conflict, err)
                       : TR_OK;
    if (rc == TR_OK && request->key && mode->records > 0)
        rc = rewind_to_key(stream, request, key, mode, err);
    if (rc != TR_OK || mode->fresh) return rc;
    return conflict.status == TR_OK ? tr_once_check(stream, request, err)
                                    : (*err = conflict).status;
}

static tr_status decide_replacement(const tr_history *history, tr_output_mode *mode,
                                    tr_error *err) {
    if (history->marks & TR_APPENDED)
        return tr_fail(err, TR_ERR_IO,
                       "replacing the file would lose the records that another stream has appended "
                       "to it; set `exists: update`, or give each stream a file of its own");
    mode->fresh = true;
    mode->backup = history->others_extend && !(history->marks & TR_WRITTEN);
    return TR_OK;
}

tr_exists tr_exists_policy(const tr_stream *stream, const tr_request *request) {
    const tr_stream_config *config = &stream->config;
    const tr_history *history = &request->history;
    if (stream->access.settings.record_dimension)
        return history->marks & TR_WRITTEN ? TR_EXISTS_EXTEND : config->exists;
    bool has_records = history->marks & TR_APPENDED || history->others_extend;
    if (has_records && !config->exists_given && !tr_access_splits(&stream->access) &&
        stream->access.settings.plugin->info->abilities & TR_CAN_UPDATE)
        return TR_EXISTS_UPDATE;
    return request->replaces ? TR_EXISTS_REPLACE : config->exists;
}

tr_status tr_exists_decide(const tr_stream *stream, const tr_request *request, tr_key key,
                           tr_output_mode *mode, tr_error *err) {
    tr_exists policy = tr_exists_policy(stream, request);
    struct stat facts;
    bool found = stat(request->path, &facts) == 0;
    if (!found && errno != ENOENT && policy != TR_EXISTS_REPLACE)
        return tr_fail_system(err, errno, "look at", request->path);
    if (found && policy == TR_EXISTS_ERROR)
        return tr_fail(err, TR_ERR_IO,
                       "the file exists, and the strategy says `exists: error`; move it away");
    tr_status rc = TR_OK;
    mode->fresh =
        !found || (S_ISREG(facts.st_mode) && facts.st_size == 0 && !stream->access.backend->rename);
    if (!mode->fresh)
        rc = policy == TR_EXISTS_REPLACE ? decide_replacement(&request->history, mode, err)
                                         : decide_change(stream, request, policy, key, mode, err);
    mode->copies &= !mode->fresh;
    /* A format of blocks keeps them in a record, which may be among those that are dropped. */
    mode->has_fixed &=
        !mode->fresh && !(mode->dropped && tr_access_traits(&stream->access) & TR_KEEPS_BLOCKS);
    mode->replaces = found && tr_mode_has_tempfile(mode);
    /* Under `extend`, older subfiles may belong to a backup that left no note. */
    mode->purges = stream->config.exists == TR_EXISTS_REPLACE;
    return rc;
}
