/* From a strategy's expressions to a request for the data path. All local. */
#ifndef TR_RUNTIME_EVALUATE_H
#define TR_RUNTIME_EVALUATE_H

#include "runtime/io.h"
#include "stream/key.h"

/* Begin a request in the handle's arena, which the previous one gives up. */
tr_request tr_request_begin(tr_io *io);

/* One transfer, for a file shared by `group`. Without `global`, the symbol's distribution is
 * ignored, and the item is this rank's own array. */
tr_status tr_item_evaluate(tr_io *io, const tr_transfer *transfer, bool reading,
                           const tr_group *group, bool global, tr_item *item, tr_error *err);

/* The values of the maps `first` and `second` (either may be NULL); the second's win. */
tr_status tr_attributes_evaluate(tr_io *io, const tr_setting *first, const tr_setting *second,
                                 const tr_attribute **attributes, size_t *count, tr_error *err);

/* One of the stream's conditions. In a lenient stream, one that cannot be evaluated is false. */
tr_status tr_condition_evaluate(tr_io *io, const tr_stream_spec *spec, const tr_expr *condition,
                                int64_t *value, tr_error *err);

/* What a transfer reads or writes, its pointers followed. */
tr_status tr_transfer_value(tr_io *io, const tr_transfer *transfer, bool reading, tr_value *value,
                            tr_error *err);

static inline bool tr_request_is_empty(const tr_request *request) {
    return request->item_count + request->attribute_count + request->attribute_request_count == 0;
}

/* Whether the request would have anything in it, for a rank that has failed and cannot make it. */
bool tr_request_is_wanted(tr_io *io, const tr_stream_spec *spec);

/* The stream's request. It is empty if every transfer's `when` is false. With `owned_buffers`,
 * exported buffers are kept until the request has finished. */
tr_status tr_request_evaluate(tr_io *io, const tr_stream_spec *spec, const tr_group *group,
                              bool owned_buffers, tr_request *request, tr_error *err);

/* conventions.c */
/* Apply CF's attributes to a request that is to be written. */
tr_status tr_conventions_apply(const tr_stream_spec *spec, tr_request *request, tr_error *err);
/* Set what an item that holds physical values uses for missing data. */
tr_status tr_missing_evaluate(tr_io *io, const tr_transfer *transfer, tr_item *item, tr_error *err);
/* Whether the attributes of a transfer, or of its symbol, say that the variable is packed. */
bool tr_transfer_is_packed(const tr_io *io, const tr_transfer *transfer);

/* history.c */
typedef struct tr_noted_key {
    uint64_t file;    /* A digest of the path; 0 for none. */
    uint64_t restore; /* The handle's count of restores at the time. */
    tr_key exact, stored;
} tr_noted_key;

typedef struct tr_last_key {
    tr_noted_key offered, accepted; /* Of the last request, and of the last that was written. */
} tr_last_key;

/* Fill in the history of a request that is to be written. */
tr_status tr_history_evaluate(tr_io *io, const tr_stream_spec *spec, tr_last_key *last,
                              tr_request *request, tr_error *err);
/* Note that a checkpoint has filled the request's items. */
void tr_history_restored(tr_io *io, const tr_request *request);

#endif
