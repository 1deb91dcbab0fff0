/* Two pinned bounce buffers that carry a rank's views to and from GPU memory, whatever their size.
 * While the CPU or the network works on the slab in one, the copy engine fills or drains the other.
 */
#ifndef TR_FILTER_BOUNCE_BUFFERS_H
#define TR_FILTER_BOUNCE_BUFFERS_H

#include "base/pages.h"
#include "device/runtimes.h"
#include "filter/bounce/slab.h"

typedef struct tr_bounce_buffer {
    tr_slab slab;
    /* The view that it was fetched from, with copies of its numbers. Without a `device`, the slab
     * is not to be used again. */
    tr_view source;
    int64_t count[TR_MAX_DIMS + 1], stride[TR_MAX_DIMS + 1];
} tr_bounce_buffer;

/* A zeroed one is ready for use, and allocates nothing before it meets GPU memory. */
typedef struct tr_bounce_buffers {
    tr_gpu_runtimes runtimes;
    tr_view_device *devices; /* A list of the GPUs that it has met. */
    tr_pages pinned;
    struct tr_gpu_runtime *pinned_by;
    tr_bounce_buffer *buffers; /* Two. */
    int current;               /* The one that was last handed out. */
    const tr_gpu *busy;        /* It has copies in flight. */
    bool storing;              /* They go to it. */
    tr_pages pieces;           /* For copy.c. */
} tr_bounce_buffers;

/* A slab that holds element `first`, and as many as it can of those before `end`. It is valid until
 * the next call here. The copy of what is likely to be asked for next has then begun.
 * With `whole`, the view must pack and the range must fit a slab, which then holds all of it. */
tr_status tr_bounce_fetch(const tr_view *view, int64_t first, int64_t end, bool whole,
                          const tr_slab **slab, tr_error *err);

/* A slab that begins at `first`, for the caller to fill and pass on with tr_bounce_store(). Only
 * with `preserve` does it hold the present values. */
tr_status tr_bounce_prepare(const tr_view *view, int64_t first, int64_t end, bool preserve,
                            const tr_slab **slab, tr_error *err);
/* Start copying that slab to the GPU. */
tr_status tr_bounce_store(const tr_view *view, tr_error *err);

/* Wait for the copies in flight. */
tr_status tr_bounce_wait(tr_bounce_buffers *bounce, tr_error *err);

/* Forget what was fetched, and end any read-ahead: the application may now change or free it. */
void tr_bounce_forget(tr_bounce_buffers *bounce);

void tr_bounce_close(tr_bounce_buffers *bounce);

#endif
