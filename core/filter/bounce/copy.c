#include "filter/bounce/copy.h"

#include <stdlib.h>

enum {
    MOST_PIECES = 160 * 1024, /* With the room that qsort() takes, 7.5 MiB. */
    NEAR_BYTES =
        TR_SLAB_BYTES / 128 /* 128 KiB, which a bus of 25 GB/s crosses in the 5 us of a call. */
};

typedef struct piece {
    int64_t local, count;
    char *packed;
} piece;

/* Pieces that are in order, and the elements from the first of them to the last. */
typedef struct cluster {
    const piece *pieces, *pieces_end;
    int64_t end;
    bool has_gaps;
} cluster;

static cluster cluster_at(const piece *first, const piece *pieces_end, int64_t element_bytes) {
    cluster c = {first, first + 1, first->local + first->count, false};
    for (const piece *p; (p = c.pieces_end) < pieces_end; c.pieces_end++) {
        if ((p->local - c.end) * element_bytes > NEAR_BYTES) break;
        c.has_gaps |= p->local > c.end;
        c.end = tr_max(c.end, p->local + p->count);
    }
    return c;
}

/* The cluster's elements from `first` to the end of the slab. */
static tr_status copy_with_slab(const tr_packer *packer, tr_direction direction, const cluster *c,
                                int64_t first, const tr_slab *slab, tr_error *err) {
    tr_view view = slab->host;
    view.packing = packer->view->packing;
    view.rounding = packer->view->rounding;
    tr_packer on_host = *packer;
    on_host.view = &view;
    tr_status rc = TR_OK;
    for (const piece *p = c->pieces; rc == TR_OK && p < c->pieces_end && p->local < slab->end;
         p++) {
        int64_t from = tr_max(p->local, first), to = tr_min(p->local + p->count, slab->end);
        if (from < to)
            rc = tr_packer_copy(&on_host, direction, from - slab->first, to - from,
                                p->packed + (from - p->local) * packer->stored->bytes, err);
    }
    return rc;
}

static tr_status copy_cluster(const tr_packer *packer, tr_direction direction, cluster c,
                              tr_error *err) {
    const tr_view *view = packer->view;
    /* A record's padding may be members that the strategy does not declare. */
    bool preserve =
        direction == TR_UNPACK && (c.has_gaps || !tr_verbatim(view->element, view->element));
    for (int64_t first = c.pieces->local; c.pieces < c.pieces_end;) {
        const tr_slab *slab = NULL;
        first = tr_max(first, c.pieces->local);
        tr_status rc = direction == TR_UNPACK
                           ? tr_bounce_prepare(view, first, c.end, preserve, &slab, err)
                           : tr_bounce_fetch(view, first, c.end, false, &slab, err);
        if (rc == TR_OK) rc = copy_with_slab(packer, direction, &c, first, slab, err);
        if (rc == TR_OK && direction == TR_UNPACK) rc = tr_bounce_store(view, err);
        if (rc != TR_OK) return rc;
        first = slab->end;
        while (c.pieces < c.pieces_end && c.pieces->local + c.pieces->count <= first) c.pieces++;
    }
    return TR_OK;
}

/* A dry run writes nothing, so the addresses that it would write to do not matter. */
static bool is_dry(const tr_packer *packer, tr_direction direction) {
    return direction == TR_UNPACK && packer->how & TR_CONVERT_DRY;
}

tr_status tr_device_copy(const tr_packer *packer, tr_direction direction, int64_t local,
                         int64_t count, char *packed, tr_error *err) {
    if (count == 0) return TR_OK;
    if (is_dry(packer, direction)) {
        tr_view view = *packer->view;
        tr_packer untouched = *packer;
        view.device = NULL;
        untouched.view = &view;
        return tr_packer_copy(&untouched, direction, local, count, packed, err);
    }
    piece only = {local, count, packed};
    tr_status rc = copy_cluster(packer, direction, cluster_at(&only, &only + 1, 0), err);
    return rc == TR_OK && direction == TR_UNPACK ? tr_bounce_wait(packer->view->device->bounce, err)
                                                 : rc;
}

int64_t tr_device_most_borrowed(const tr_packer *packer) {
    const tr_view *view = packer->view;
    return view->device && packer->verbatim && !view->rounding && tr_slab_packs(view)
               ? TR_SLAB_BYTES / view->element->bytes
               : 0;
}

tr_status tr_device_borrow(const tr_packer *packer, int64_t local, int64_t count, char **packed,
                           tr_error *err) {
    const tr_slab *slab = NULL;
    tr_status rc = tr_bounce_fetch(packer->view, local, local + count, true, &slab, err);
    if (rc == TR_OK) *packed = slab->host.data + (local - slab->first) * packer->stored->bytes;
    return rc;
}

static piece *pieces_of(const tr_device_batch *batch) {
    return (piece *)batch->packer->view->device->bounce->pieces.data;
}

tr_status tr_device_batch_add(tr_device_batch *batch, int64_t local, int64_t count, char *packed,
                              tr_error *err) {
    const tr_packer *packer = batch->packer;
    if (count == 0 || is_dry(packer, batch->direction))
        return tr_device_copy(packer, batch->direction, local, count, packed, err);
    piece *last = batch->count ? pieces_of(batch) + batch->count - 1 : NULL;
    if (last && last->local + last->count == local &&
        last->packed + last->count * packer->stored->bytes == packed) {
        last->count += count;
        return TR_OK;
    }
    tr_status rc = batch->count == MOST_PIECES ? tr_device_batch_flush(batch, err) : TR_OK;
    if (rc == TR_OK && batch->count == 0)
        rc = tr_pages_reserve(&packer->view->device->bounce->pieces, MOST_PIECES * sizeof(piece),
                              err);
    if (rc == TR_OK) pieces_of(batch)[batch->count++] = (piece){local, count, packed};
    return rc;
}

static int by_local(const void *a, const void *b) {
    int64_t x = ((const piece *)a)->local, y = ((const piece *)b)->local;
    return (x > y) - (x < y);
}

tr_status tr_device_batch_flush(tr_device_batch *batch, tr_error *err) {
    if (batch->count == 0) return TR_OK;
    piece *pieces = pieces_of(batch), *end = pieces + batch->count;
    bool in_order = true;
    for (const piece *p = pieces + 1; p < end; p++) in_order &= p[-1].local <= p->local;
    if (!in_order) qsort(pieces, batch->count, sizeof *pieces, by_local);
    batch->count = 0;
    tr_status rc = TR_OK;
    for (const piece *next = pieces; rc == TR_OK && next < end;) {
        cluster c = cluster_at(next, end, batch->packer->view->element->bytes);
        rc = copy_cluster(batch->packer, batch->direction, c, err);
        next = c.pieces_end;
    }
    return rc;
}
