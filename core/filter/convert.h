/* Turning elements of one type into another. */
#ifndef TR_FILTER_CONVERT_H
#define TR_FILTER_CONVERT_H

#include "base/arena.h"

/* `count` elements of `type`, `stride` bytes apart. */
typedef struct tr_row {
    char *data;
    const tr_type *type;
    int64_t stride;
} tr_row;

enum {
    TR_CONVERT_EXACTLY = 1, /* A fraction does not fit an integer. Otherwise it is truncated. */
    TR_CONVERT_DRY = 2      /* Only find out whether every value fits. */
};

/* How `type` is stored: pointers followed, ghost cells left out, and numbers as `kind` unless that
 * is TR_OPAQUE. */
tr_status tr_stored_type(tr_arena *arena, const tr_type *type, tr_kind kind, const tr_type **stored,
                         tr_error *err);

/* Whether the types can be converted at all. `risky` is set if some values would not fit. */
tr_status tr_convertible(const tr_type *to, const tr_type *from, bool *risky, tr_error *err);

/* Whether converting is copying: equal types without pointers, ghost cells or padding. */
bool tr_verbatim(const tr_type *a, const tr_type *b);

/* Convert between convertible types. Records match by their members' names, and padding is not
 * touched. A value that does not fit is TR_ERR_VALUE. */
tr_status tr_convert(tr_row to, tr_row from, int64_t count, unsigned how, tr_error *err);

/* Repeat an element of `bytes`, or zeros if that is NULL. */
void tr_fill_elements(char *data, int64_t count, const void *element, int64_t bytes);
/* Whether that is all that `data` holds. */
bool tr_elements_are(const char *data, int64_t count, const void *element, int64_t bytes);

/* Reverse the byte order of dense elements of a stored type, in place. */
void tr_swap_bytes(const tr_type *type, char *data, int64_t count);

#endif
