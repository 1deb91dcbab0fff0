/* Failures that every layer meets. */
#ifndef TR_BASE_ERROR_H
#define TR_BASE_ERROR_H

#include <tailrace/types.h>

static inline tr_status tr_fail_memory(tr_error *err) {
    tr_fail(err, TR_ERR_MEMORY, "out of memory; use fewer ranks a node, or smaller buffers");
    return TR_ERR_MEMORY;
}

/* Run `step` whatever `rc` is, and keep the first failure in `rc` and `err`. The step reports its
 * own to `next`. A rank that has failed goes on in this way until the ranks next agree. */
#define TR_ALSO(rc, err, step)                                                                     \
    do {                                                                                           \
        tr_error spare_;                                                                           \
        tr_error *next = (rc) == TR_OK ? (err) : &spare_;                                          \
        tr_status outcome_ = (step);                                                               \
        if ((rc) == TR_OK) (rc) = outcome_;                                                        \
    } while (0)

/* Fail as `earlier` did, if it did. */
static inline tr_status tr_fail_as(tr_error *err, const tr_error *earlier) {
    if (earlier->status != TR_OK) *err = *earlier;
    return earlier->status;
}

#endif
