/* What `exists` and `append.key` make of the file that is already there. */
#include "stream/output.h"

#include "base/error.h"
#include "base/type.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

typedef union key_value {
    int64_t integer;
    double real;
} key_value;

static const tr_type *key_type(const tr_item *item) {
    return tr_scalar_type(tr_kind_is_real(item->variable.type->kind) ? TR_FLOAT64 : TR_INT64);
}

static tr_key widen(const tr_item *item, key_value value) {
    return key_type(item)->kind == TR_INT64 ? (tr_key)value.integer : (tr_key)value.real;
}

tr_status tr_key_of(const tr_item *item, tr_key *key, tr_error *err) {
    const tr_type *type = item->variable.type;
    if (item->spread != TR_SPREAD_REPLICATED || item->variable.rank != 0 ||
        !(tr_kind_is_real(type->kind) || tr_kind_is_integer(type->kind)))
        return tr_fail(err, TR_ERR_VALUE, "the key '%s' is not a single number; choose another",
                       item->symbol);
    /* By way of the stored type, since that is what later runs will compare with. */
    key_value stored, value;
    tr_packer packer = tr_packer_make(&item->view, type, 0);
    tr_status rc = tr_packer_copy(&packer, TR_PACK, 0, 1, (char *)&stored, err);
    if (rc == TR_OK)
        rc = tr_convert((tr_row){(char *)&value, key_type(item), 0},
                        (tr_row){(char *)&stored, type, 0}, 1, 0, err);
    if (rc != TR_OK) return tr_fail_within(err, "'%s'", item->symbol);
    *key = widen(item, value);
    if (!isnan(*key)) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE, "the key '%s' is not a number; check its value",
                   item->symbol);
}

static tr_status read_keys(const tr_stream *stream, const tr_request *request, int64_t records,
                           key_value *keys, tr_error *err) {
    /* After a kill, the key may have one record more than the other variables. */
    tr_item item = {.symbol = request->key->symbol,
                    .variable = {.name = request->key->variable.name, .rank = 1},
                    .spread = TR_SPREAD_BOX,
                    .count = &records};
    const tr_type *array = NULL;
    tr_status rc = tr_type_array(request->arena, key_type(request->key), 1, &records, &array, err);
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

static tr_status rewind_to_key(const tr_stream *stream, const tr_request *request, tr_key key,
                               tr_intent *intent, tr_error *err) {
    key_value *keys = TR_NEW(request->arena, key_value, intent->records);
    tr_status rc =
        keys ? read_keys(stream, request, intent->records, keys, err) : tr_fail_memory(err);
    for (; rc == TR_OK && intent->records > 0 &&
           widen(request->key, keys[intent->records - 1]) >= key;
         intent->records--)
        intent->rewinds = true;
    intent->fresh = intent->backup = intent->rewinds && intent->records == 0;
    return rc;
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

static tr_status examine(const tr_stream *stream, const tr_request *request, tr_intent *intent,
                         tr_error *err) {
    const tr_backend *backend = stream->backend;
    tr_open how = tr_site_open(stream, &stream->self, request->path, TR_OPEN_READ,
                               !tr_site_needs_library(stream));
    void *file = NULL;
    tr_status rc = backend->open(&how, &file, err);
    if (rc != TR_OK) return rc;
    rc = stream->config.record_dimension ? backend->count_records(file, &intent->records, err)
                                         : check_new(stream, request, file, err);
    if (rc == TR_OK && stream->split) rc = tr_parts_decide(stream, request, file, intent, err);
    tr_error ignored;
    backend->close(file, &ignored);
    return rc;
}

tr_status tr_intent_decide(const tr_stream *stream, const tr_request *request, tr_key key,
                           tr_intent *intent, tr_error *err) {
    const tr_stream_config *config = &stream->config;
    *intent = (tr_intent){.fresh = true};
    if (stream->backend->traits & TR_DISCARDS) return TR_OK;
    tr_exists policy = request->replaces ? TR_EXISTS_REPLACE : config->exists;
    if (config->record_dimension && strcmp(stream->last_path.text, request->path) == 0)
        policy = TR_EXISTS_EXTEND;
    struct stat facts;
    bool found = policy != TR_EXISTS_REPLACE && stat(request->path, &facts) == 0;
    if (policy != TR_EXISTS_REPLACE && !found && errno != ENOENT)
        return tr_fail_system(err, errno, "look at", request->path);
    if (found && policy == TR_EXISTS_ERROR)
        return tr_fail(err, TR_ERR_IO,
                       "the file exists, and the strategy says `exists: error`; move it away");
    tr_status rc = TR_OK;
    intent->fresh =
        !found || (S_ISREG(facts.st_mode) && facts.st_size == 0 && !stream->backend->rename);
    if (!intent->fresh && stream->split && !config->record_dimension)
        return tr_fail(err, TR_ERR_IO,
                       "a split file can only be extended by records; use `files: shared`");
    if (!intent->fresh && policy == TR_EXISTS_EXTEND) rc = examine(stream, request, intent, err);
    if (rc == TR_OK && request->key && intent->records > 0)
        rc = rewind_to_key(stream, request, key, intent, err);
    if (rc == TR_OK && intent->fresh && stream->split)
        rc = tr_parts_decide(stream, request, NULL, intent, err);
    return rc;
}
