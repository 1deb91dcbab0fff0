/* Offset lists: where in a collective buffer a rank's elements go. A list travels with its data, so
 * an aggregator keeps nothing of other ranks' decompositions, and a leader joins its ranks'
 * messages by putting one after another. */
#ifndef TR_PLAN_OFFSET_LIST_H
#define TR_PLAN_OFFSET_LIST_H

#include "plan/selection.h"

#include <string.h>

/* The elements of one of this rank's selections that lie in one stripe. */
typedef struct tr_slice {
    int64_t round;
    int step, aggregator; /* See schedule.h. */
    size_t variable;
    const tr_selection *selection;
    tr_range positions;
    int64_t element_bytes;
    int64_t origin; /* Where in the buffer index 0 would lie. */
    tr_range bytes; /* In the buffer, from its first element to its last. */
} tr_slice;

/* A slice's list begins with this. Its data is padded to a multiple of 8. */
typedef struct tr_list_head {
    uint32_t list_bytes, data_bytes;
} tr_list_head;

/* `repeat` pieces of one length. In a list the last two fields follow only if `bytes` is marked. */
typedef struct tr_list_entry {
    uint32_t offset, bytes, stride, repeat;
} tr_list_entry;

#define TR_LIST_STRIDED (UINT32_C(1) << 31)

static inline int64_t tr_slice_data_bytes(const tr_slice *slice) {
    return tr_round_up(tr_length(slice->positions) * slice->element_bytes, 8);
}

/* Write the slice's list, unless `list` is NULL, and return its size with the head. */
int64_t tr_list_encode(const tr_slice *slice, char *list);

static inline const char *tr_list_decode(const char *at, tr_list_entry *entry) {
    enum { HALF = sizeof *entry / 2 };
    *entry = (tr_list_entry){.repeat = 1};
    memcpy(entry, at, HALF);
    if (!(entry->bytes & TR_LIST_STRIDED)) return at + HALF;
    memcpy(entry, at, sizeof *entry);
    entry->bytes &= ~TR_LIST_STRIDED;
    return at + sizeof *entry;
}

#endif
