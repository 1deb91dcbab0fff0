#include "plan/offset_list.h"

static inline int64_t put_entry(const tr_slice *slice, const tr_rows *rows, char *list,
                                int64_t at) {
    bool strided = rows->repeat > 1;
    int64_t bytes = slice->element_bytes;
    tr_list_entry entry = {(uint32_t)(slice->origin + rows->first.index * bytes),
                           (uint32_t)(rows->first.count * bytes) | (strided ? TR_LIST_STRIDED : 0),
                           (uint32_t)(rows->index_stride * bytes), (uint32_t)rows->repeat};
    if (list && strided) memcpy(list + at, &entry, sizeof entry);
    if (list && !strided) memcpy(list + at, &entry, sizeof entry / 2);
    return at + (int64_t)(strided ? sizeof entry : sizeof entry / 2);
}

int64_t tr_list_encode(const tr_slice *slice, char *list) {
    int64_t at = sizeof(tr_list_head);
    tr_walk walk;
    tr_walk_begin(&walk, slice->selection, slice->positions);
    tr_rows rows = {.repeat = 1};
    while (walk.run ? tr_walk_next_piece(&walk, &rows.first) : tr_walk_next_rows(&walk, &rows))
        at = put_entry(slice, &rows, list, at);
    tr_list_head head = {(uint32_t)at, (uint32_t)tr_slice_data_bytes(slice)};
    if (list) memcpy(list, &head, sizeof head);
    return at;
}
