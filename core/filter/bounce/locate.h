/* Finding out whether the application's memory is on a GPU. */
#ifndef TR_FILTER_BOUNCE_LOCATE_H
#define TR_FILTER_BOUNCE_LOCATE_H

#include "filter/bounce/buffers.h"

/* If the view is on a GPU, set its `device`, and wait for the application's work there. Call this
 * on each view of the application's memory before its elements are used, and tr_bounce_forget()
 * before control returns to the application. */
tr_status tr_view_find_device(tr_bounce_buffers *bounce, tr_view *view, tr_error *err);

/* The bytes that an array reaches, from its element 0. Negative strides reach below that. */
typedef struct tr_reach {
    int64_t below, above;
} tr_reach;

static inline void tr_reach_add(tr_reach *reach, int64_t count, int64_t stride) {
    *(stride < 0 ? &reach->below : &reach->above) += (count - 1) * (stride < 0 ? -stride : stride);
}

/* The allocation of an array at `data`. It fails for a bad pointer, and for an array that does not
 * fit its allocation on a GPU. */
tr_status tr_array_locate(const tr_gpu_runtimes *runtimes, const char *data, tr_reach reach,
                          tr_allocation *found, tr_error *err);

bool tr_type_has_pointers(const tr_type *type);

/* Fail if the pointers within a value on the host lead to device memory, where the host cannot
 * follow them. In an array, the first element stands for all. */
tr_status tr_pointers_check(const tr_gpu_runtimes *runtimes, const char *data, const tr_type *type,
                            tr_error *err);

#endif
