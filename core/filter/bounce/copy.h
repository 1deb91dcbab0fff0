/* Packing and unpacking views in GPU memory. The host's own code converts each staged slab, so the
 * result is the same as for a host buffer. */
#ifndef TR_FILTER_BOUNCE_COPY_H
#define TR_FILTER_BOUNCE_COPY_H

#include "filter/bounce/buffers.h"

/* tr_packer_copy() for such a view. What it unpacks is on the GPU when it returns. */
tr_status tr_device_copy(const tr_packer *packer, tr_direction direction, int64_t local,
                         int64_t count, char *packed, tr_error *err);

/* The most elements that lie in pinned memory just as they are packed. 0 if they are converted. */
int64_t tr_device_most_borrowed(const tr_packer *packer);
/* Fetch no more than those. They stay there until the next copy of any view. */
tr_status tr_device_borrow(const tr_packer *packer, int64_t local, int64_t count, char **packed,
                           tr_error *err);

/* Many copies of one view, such as a map's. A call to the driver costs as much as moving tens of
 * kilobytes, so they are sorted, and neighbours share a slab. One batch is open at a time. */
typedef struct tr_device_batch {
    const tr_packer *packer;
    tr_direction direction;
    size_t count; /* Begins at 0. */
} tr_device_batch;

tr_status tr_device_batch_add(tr_device_batch *batch, int64_t local, int64_t count, char *packed,
                              tr_error *err);
/* Make the copies that are left. Unpacked values may be in flight until tr_bounce_wait(). */
tr_status tr_device_batch_flush(tr_device_batch *batch, tr_error *err);

#endif
