/* The value of `append.key`, which orders a file's records. */
#ifndef TR_STREAM_KEY_H
#define TR_STREAM_KEY_H

#include "file/request.h"

/* Wide enough for any int64 and any double. */
typedef long double tr_key;

/* A key of any stored type, in the type that tr_key_type() gives for it. */
typedef union tr_key_value {
    int64_t integer;
    double real;
} tr_key_value;

const tr_type *tr_key_type(const tr_type *stored);
tr_key tr_key_widen(const tr_type *stored, tr_key_value value);

/* Whether the request's record, which has `key`, takes the place of one that has `earlier`. */
static inline bool tr_key_supersedes(const tr_request *request, tr_key key, tr_key earlier) {
    return earlier >= key || (request->history.spans && earlier > request->history.span_start);
}

/* Whether the item is one number that all ranks have. */
bool tr_item_is_number(const tr_item *item);
/* The item's value once it is stored as `type`, which is what later runs will compare with. */
tr_status tr_key_of(const tr_item *item, const tr_type *type, tr_key *key, tr_error *err);

#endif
