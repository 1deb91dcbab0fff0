/* A slab: consecutive elements of a view in GPU memory, their layout in host memory, and the copies
 * between the two.
 *
 * A copy engine moves rows, and is slow when they are short. Long rows are therefore packed as they
 * are copied. Any other view, such as a transposed one, is cut into boxes that keep their order in
 * memory, and the CPU rearranges those as it would a host buffer. */
#ifndef TR_FILTER_BOUNCE_SLAB_H
#define TR_FILTER_BOUNCE_SLAB_H

#include "base/arith.h"
#include "filter/view.h"

/* The default size of a collective buffer, so that a slab can stand in for one. */
#ifndef TR_SLAB_BYTES
#define TR_SLAB_BYTES (16 * TR_MIB)
#endif

typedef struct tr_slab {
    int64_t first, end; /* Local numbers in the device's view. */
    tr_view host;       /* The same elements, numbered from 0. Points into this struct. */
    int64_t count[TR_MAX_DIMS + 1], stride[TR_MAX_DIMS + 1];

    /* Of a box. It is copied in runs of contiguous bytes, along dimensions that are not merged into
     * those. The addresses are the lowest, and the steps are positive. */
    bool is_box;
    char *lowest_device, *lowest_host;
    int64_t run_bytes;
    int loop_count;
    struct tr_slab_loop {
        int64_t count, device_step, host_step;
    } loops[TR_MAX_DIMS + 1];
} tr_slab;

/* The part of a view that holds element `local`, or else the view itself. A slab lies in one. */
typedef struct tr_slab_source {
    int64_t first; /* The part's first element. */
    char *data;
    int ndims;
    int64_t size;
    const int64_t *count, *stride; /* The first count may exceed what `size` leaves. */
} tr_slab_source;

tr_slab_source tr_slab_source_at(const tr_view *view, int64_t local);

/* Whether the view's slabs are dense on the host, and may begin and end at any element. */
bool tr_slab_packs(const tr_view *view);

/* Lay out as many of the elements [first, end) as suit TR_SLAB_BYTES of `memory`, and at
 * least one. With `gaps`, small gaps between them may be copied too, so the slab must not
 * be copied back. */
void tr_slab_plan(tr_slab *slab, const tr_view *view, int64_t first, int64_t end, char *memory,
                  bool gaps);

/* Start its copies. */
tr_status tr_slab_copy(const tr_slab *slab, const tr_view *view, tr_copy_direction direction,
                       tr_error *err);

#endif
