#include "layout.h"

#include <stdlib.h>

enum { MOST_ITEMS = 1 << 24, STRIDES_AT_ONCE = 32 };

typedef struct mpiio_strides {
    struct mpiio_strides *older;
    size_t count;
    tr_stride items[STRIDES_AT_ONCE];
} mpiio_strides;

void mpiio_pool_free(mpiio_pool *pool) {
    for (mpiio_strides *s; (s = pool->newest); free(s)) pool->newest = s->older;
    pool->failed = false;
}

void mpiio_layout_free(mpiio_layout *layout) {
    free(layout->items);
    *layout = (mpiio_layout){.pool = layout->pool};
}

static tr_stride *keep(mpiio_pool *pool, tr_stride stride) {
    if (!pool->newest || pool->newest->count == STRIDES_AT_ONCE) {
        mpiio_strides *more = malloc(sizeof *more);
        pool->failed |= !more;
        if (!more) return NULL;
        more->older = pool->newest;
        more->count = 0;
        pool->newest = more;
    }
    tr_stride *kept = &pool->newest->items[pool->newest->count++];
    *kept = stride;
    return kept;
}

static int64_t bytes_of(tr_pieces p) {
    for (const tr_stride *s = p.stride; s; s = s->inner) p.bytes *= s->count;
    return p.bytes;
}

/* Libraries often list regular pieces one by one, so a stride is found here too. */
static bool join(mpiio_layout *to, tr_pieces *last, tr_pieces p) {
    int64_t distance = p.offset - last->offset;
    if (!last->stride && distance == last->bytes) {
        last->bytes += p.bytes;
        return true;
    }
    if (p.bytes != last->bytes) return false;
    if (!last->stride) last->stride = to->growing = keep(to->pool, (tr_stride){1, distance, NULL});
    if (!to->growing || distance != to->growing->count * to->growing->bytes) return false;
    to->growing->count++;
    return true;
}

static void push(mpiio_layout *to, tr_pieces p) {
    to->bytes += bytes_of(p);
    if (p.bytes == 0 || to->pool->failed) return;
    if (to->count && !p.stride && join(to, &to->items[to->count - 1], p)) return;
    if (to->count == to->capacity) {
        size_t capacity = to->count ? 2 * to->count : 4;
        tr_pieces *items = capacity > MOST_ITEMS ? NULL : realloc(to->items, capacity * sizeof p);
        to->pool->failed |= !items;
        if (!items) return;
        to->items = items;
        to->capacity = capacity;
    }
    to->items[to->count++] = p;
    to->growing = NULL;
}

void mpiio_layout_add(mpiio_layout *to, int64_t offset, int64_t bytes) {
    push(to, (tr_pieces){offset, bytes, NULL});
}

static void push_repeated(mpiio_layout *to, tr_pieces p, int64_t count, int64_t stride) {
    const tr_stride *s = p.stride;
    if (count == 0) return;
    if (!s && stride == p.bytes)
        p.bytes *= count;
    else if (count > 1 && s && stride == s->count * s->bytes)
        p.stride = keep(to->pool, (tr_stride){count * s->count, s->bytes, s->inner});
    else if (count > 1)
        p.stride = keep(to->pool, (tr_stride){count, stride, s});
    push(to, p);
}

static tr_pieces moved(tr_pieces p, int64_t offset) {
    p.offset += offset;
    return p;
}

void mpiio_layout_repeat(mpiio_layout *to, const mpiio_layout *from, int64_t offset, int64_t count,
                         int64_t stride) {
    if (from->count == 1) push_repeated(to, moved(*from->items, offset), count, stride);
    for (int64_t i = 0; from->count > 1 && i < count && !to->pool->failed; i++)
        for (size_t k = 0; k < from->count; k++)
            push(to, moved(from->items[k], offset + i * stride));
}

/* Add the bytes of one copy of `from` that lie between `first` and `end` in its order. */
static void add_part(mpiio_layout *to, const mpiio_layout *from, int64_t offset, int64_t first,
                     int64_t end) {
    int64_t at = 0;
    for (size_t i = 0; i < from->count && at < end; i++) {
        tr_pieces p = from->items[i];
        int64_t size = bytes_of(p), skipped = first > at ? first - at : 0;
        int64_t bytes = (end - at < size ? end - at : size) - skipped;
        at += size;
        if (bytes <= 0) continue;
        if (!p.stride) {
            mpiio_layout_add(to, offset + p.offset + skipped, bytes);
            continue;
        }
        tr_pieces inner = {p.offset, p.bytes, p.stride->inner};
        mpiio_layout one = {.items = &inner, .count = 1, .bytes = bytes_of(inner)};
        mpiio_layout_tile(to, &one, offset, p.stride->bytes, skipped, bytes);
    }
}

void mpiio_layout_tile(mpiio_layout *to, const mpiio_layout *from, int64_t offset, int64_t stride,
                       int64_t skipped, int64_t bytes) {
    int64_t size = from->bytes, first = skipped % size;
    offset += skipped / size * stride;
    if (first > 0) {
        int64_t head = bytes < size - first ? bytes : size - first;
        add_part(to, from, offset, first, first + head);
        offset += stride;
        bytes -= head;
    }
    mpiio_layout_repeat(to, from, offset, bytes / size, stride);
    add_part(to, from, offset + bytes / size * stride, 0, bytes % size);
}

/* From the first byte to the last, or -1 if the pieces do not rise. */
static int64_t span_of(int64_t bytes, const tr_stride *s) {
    if (!s) return bytes;
    int64_t inner = span_of(bytes, s->inner);
    return inner < 0 || s->bytes < inner ? -1 : (s->count - 1) * s->bytes + inner;
}

bool mpiio_layout_rises(const mpiio_layout *layout, int64_t *end) {
    *end = 0;
    for (size_t i = 0; i < layout->count; i++) {
        const tr_pieces *p = &layout->items[i];
        int64_t span = span_of(p->bytes, p->stride);
        if (span < 0 || p->offset < *end) return false;
        *end = p->offset + span;
    }
    return true;
}

int64_t mpiio_layout_pieces(const mpiio_layout *layout) {
    int64_t pieces = 0;
    for (size_t i = 0; i < layout->count; i++)
        pieces += bytes_of((tr_pieces){0, 1, layout->items[i].stride});
    return pieces;
}
