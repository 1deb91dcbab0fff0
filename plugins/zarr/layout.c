#include "zarr/layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A reader fetches a shard's whole index for one chunk, and this keeps it within 256 KiB. */
enum { MOST_SHARD_CHUNKS = 16384, MOST_SHARDS_A_WRITER = 8 };

static int64_t divide_up(int64_t a, int64_t b) { return a / b + (a % b != 0); }

static int64_t chunks_along(const tr_zarr_axis *axis) {
    return axis->size ? divide_up(axis->size, axis->chunk) : 1;
}

int64_t tr_zarr_chunk_bytes(const tr_zarr_layout *layout) {
    int64_t bytes = layout->element_bytes;
    for (int d = 0; d < layout->ndims; d++) bytes *= layout->axes[d].chunk;
    return bytes;
}

int64_t tr_zarr_shard_chunks(const tr_zarr_layout *layout) {
    int64_t count = 1;
    for (int d = 0; d < layout->ndims; d++) count *= layout->axes[d].shard;
    return count;
}

/* Whether a box of `run` chunks, laid end to end, tiles the grid in C order. That takes whole
 * faster dimensions, and a divisor of the next, unless no slower one follows. */
static bool shape_shards(tr_zarr_axis *axes, int ndims, int64_t total, int64_t run) {
    for (int d = ndims - 1; d >= 0; d--) {
        int64_t along = chunks_along(&axes[d]);
        total /= along;
        axes[d].shard = run < along ? run : along;
        if (run % axes[d].shard || (total > 1 && along % axes[d].shard)) return false;
        run /= axes[d].shard;
    }
    return run == 1;
}

/* The busiest writer sets the time, so runs get shorter until it has at most an eighth more
 * than its share. With 3 x 1000 chunks and 2 writers, runs of 1000 would give one of them 2000
 * chunks, and runs of 500 give each 1500. */
void tr_zarr_choose_shards(tr_zarr_layout *layout, bool appended, int writers) {
    tr_zarr_axis *axes = layout->axes + appended;
    int ndims = layout->ndims - appended;
    int64_t total = 1, best = 0, least_load = INT64_MAX;
    for (int d = 0; d < ndims; d++) total *= chunks_along(&axes[d]);
    int64_t share = divide_up(total, writers), fair = share + share / 8;
    for (int64_t run = fair < MOST_SHARD_CHUNKS ? fair : MOST_SHARD_CHUNKS; run > 0; run--) {
        int64_t each = divide_up(divide_up(total, run), writers);
        if (best && (each > MOST_SHARDS_A_WRITER || (run < share && least_load <= fair))) break;
        if (each * run >= least_load || !shape_shards(axes, ndims, total, run)) continue;
        best = run;
        least_load = each * run;
    }
    shape_shards(axes, ndims, total, best);
    if (appended) layout->axes[0].shard = 1;
}

bool tr_zarr_takes_records(const tr_zarr_layout *layout) {
    if (layout->ndims < 1 || layout->ndims > TR_ZARR_MAX_DIMS) return false;
    tr_zarr_layout runs = *layout;
    int64_t total = 1;
    for (int d = 1; d < layout->ndims; d++) total *= chunks_along(&layout->axes[d]);
    return layout->axes[0].chunk == 1 && layout->axes[0].shard == 1 && layout->separator == '.' &&
           !layout->bare_keys && !layout->index_first && tr_zarr_can_encode(&layout->codecs) &&
           tr_zarr_can_encode(&layout->index_codecs) &&
           shape_shards(runs.axes + 1, runs.ndims - 1, total, tr_zarr_shard_chunks(layout)) &&
           memcmp(runs.axes, layout->axes, (size_t)runs.ndims * sizeof *runs.axes) == 0;
}

tr_status tr_zarr_find_chunk(const tr_zarr_layout *layout, int64_t number, tr_zarr_place *place,
                             tr_error *err) {
    enum { MOST_DIGITS = 20 };
    int64_t at[TR_ZARR_MAX_DIMS];
    for (int d = layout->ndims - 1; d >= 0; d--) {
        const tr_zarr_axis *axis = &layout->axes[d];
        at[d] = d == 0 && layout->record >= 0 ? layout->record / axis->chunk
                                              : number % chunks_along(axis);
        number /= chunks_along(axis);
    }
    if (strlen(layout->path) + (size_t)(layout->ndims + 1) * (MOST_DIGITS + 1) >= sizeof place->key)
        return tr_fail(err, TR_ERR_VALUE, "its name is too long for a path; shorten it");
    char *end = stpcpy(place->key, layout->path);
    if (*layout->path) end = stpcpy(end, "/");
    end = stpcpy(end, !layout->bare_keys ? "c" : layout->ndims ? "" : "0");
    place->slot = 0;
    for (int d = 0; d < layout->ndims; d++) {
        int64_t shard = layout->axes[d].shard;
        if (d > 0 || !layout->bare_keys) *end++ = layout->separator;
        end += snprintf(end, MOST_DIGITS + 1, "%" PRId64, at[d] / shard);
        place->slot = place->slot * shard + at[d] % shard;
    }
    return TR_OK;
}

static size_t head_bytes(int ndims) {
    return offsetof(tr_zarr_layout, axes) + (size_t)ndims * sizeof(tr_zarr_axis);
}

tr_status tr_zarr_describe(const tr_zarr_layout *layout, tr_zarr_buffer *room,
                           tr_location *location, tr_error *err) {
    size_t head = head_bytes(layout->ndims), fill = (size_t)layout->element_bytes;
    size_t path = strlen(layout->path) + 1;
    int64_t *chunk;
    tr_status rc = tr_zarr_reserve(
        room, (int64_t)(TR_ZARR_MAX_DIMS * sizeof *chunk + head + fill + path), err);
    if (rc != TR_OK) return rc;
    chunk = (void *)room->data;
    for (int d = 0; d < layout->ndims; d++) chunk[d] = layout->axes[d].chunk;
    char *description = (char *)(chunk + TR_ZARR_MAX_DIMS);
    memcpy(mempcpy(mempcpy(description, layout, head), layout->fill, fill), layout->path, path);
    /* The core only asks whether there is a codec, since it is the store that applies it. */
    tr_codec codec = layout->codecs.compressor == TR_ZARR_PLAIN  ? TR_CODEC_STORED
                     : layout->codecs.compressor == TR_ZARR_GZIP ? TR_CODEC_DEFLATE
                                                                 : TR_CODEC_ZSTD;
    *location = (tr_location){.known = true,
                              .compress = {.codec = codec, .chunk = chunk + (layout->record >= 0)},
                              .shard_chunks = tr_zarr_shard_chunks(layout),
                              .description_bytes = head + fill + path,
                              .description = description};
    return TR_OK;
}

void tr_zarr_undescribe(const void *description, tr_zarr_layout *layout) {
    memcpy(layout, description, head_bytes(0));
    size_t head = head_bytes(layout->ndims);
    memcpy(layout, description, head);
    layout->fill = (const char *)description + head;
    layout->path = (const char *)layout->fill + layout->element_bytes;
}
