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

/* Its two halves, whose failures do not name the symbol: where the elements of `value` lie in
 * memory and in the file, and then all else that the file says of them. */
tr_status tr_item_place(tr_io *io, const tr_transfer *transfer, tr_value value,
                        const tr_group *group, bool global, tr_item *item, tr_error *err);
tr_status tr_item_describe(tr_io *io, const tr_transfer *transfer, bool reading, tr_item *item,
                           tr_error *err);
/* blocks.c: the first half, for a symbol of blocks. */
tr_status tr_blocks_place(tr_io *io, int slot, tr_value value, tr_item *item, tr_error *err);
/* Leaves `values` as they are if `dims` is not given. `key` is for the message. */
tr_status tr_dims_evaluate(tr_io *io, const tr_dims *dims, int ndims, const char *key,
                           int64_t *values, tr_error *err);
/* subset.c: give a placed item the `subset` that its transfer asks for, if any. */
tr_status tr_subset_evaluate(tr_io *io, const tr_transfer *transfer, tr_item *item, tr_error *err);
/* Clear `selected` if the transfer's `when` or its patterns leave it out. */
tr_status tr_transfer_select(tr_io *io, const tr_stream_spec *spec, const tr_transfer *transfer,
                             int64_t *selected, tr_error *err);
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

typedef struct tr_evaluation {
    const tr_group *group;
    bool owned_buffers;     /* Exported buffers are kept until the request has finished. */
    double *largest_errors; /* One for each transfer; negative until it is first rounded. */
    /* Both or neither: where the variables come from, in place of what is shared. */
    bool (*has)(void *context, const tr_transfer *transfer);
    tr_status (*make)(void *context, const tr_transfer *transfer, tr_item *item, tr_error *err);
    void *context;
} tr_evaluation;

/* A time and its bounds, and a variable for each of CF's two kinds of rounding. */
enum { TR_ADDED_ITEMS = 5 };

/* The stream's request, with room for TR_ADDED_ITEMS. It is empty if every transfer's `when` is
 * false. */
tr_status tr_request_evaluate(tr_io *io, const tr_stream_spec *spec, const tr_evaluation *how,
                              tr_request *request, tr_error *err);
/* Add a copy of one number, or of a row of them, that all ranks have. NULL when memory runs out. */
tr_item *tr_request_add(tr_request *request, const char *name, tr_kind kind, const void *values,
                        int64_t count);
/* The item that is stored under that name, or NULL. */
tr_item *tr_request_find(const tr_request *request, const char *name);

/* attributes.c */

/* The values of the maps `first` and `second` (either may be NULL); the second's win. */
tr_status tr_attributes_evaluate(tr_io *io, const tr_setting *first, const tr_setting *second,
                                 const tr_attribute **attributes, size_t *count, tr_error *err);
tr_status tr_attribute_name(tr_io *io, const tr_setting *setting, const char **key, tr_error *err);
/* A copy of `value`, as `kind` unless that is TR_OPAQUE. */
tr_status tr_attribute_make(tr_arena *arena, const char *name, tr_value value, tr_kind kind,
                            tr_attribute *attribute, tr_error *err);
const tr_attribute *tr_attribute_find(const tr_attribute *attributes, size_t count,
                                      const char *name);
/* Add those of `more` that the list lacks. The two functions after it make such attributes, and
 * leave it to this one to tell that memory has run out. */
tr_status tr_attributes_add(tr_arena *arena, const tr_attribute **attributes, size_t *count,
                            const tr_attribute *more, size_t more_count, tr_error *err);
tr_attribute tr_attribute_text(tr_arena *arena, const char *name, const char *text);
tr_attribute tr_attribute_values(tr_arena *arena, const char *name, tr_kind kind,
                                 const void *values, int64_t count);

/* precision.c */

/* Have the item rounded as its transfer asks, if it is one that is, and say so in the file. */
tr_status tr_precision_apply(tr_io *io, const tr_transfer *transfer, double *largest_error,
                             tr_request *request, tr_item *item, tr_error *err);
/* Put the errors, one for each transfer, in the report. Collective over the world. */
void tr_precision_report(tr_action *action, const tr_stream_spec *spec, double *largest_errors);

/* conventions.c */
/* Apply CF's attributes to a request that is to be written. */
tr_status tr_conventions_apply(const tr_stream_spec *spec, tr_request *request, tr_error *err);
/* netCDF's, for floats and doubles. */
#define TR_DEFAULT_REAL_FILL 9.9692099683868690e+36
/* The first number of the variable's attribute `name`, such as "_FillValue", or else `absent`. */
double tr_missing_marker(const tr_request *request, const tr_variable *variable, const char *name,
                         double absent);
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
