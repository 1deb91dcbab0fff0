/* Variables with `once` are stored only with a file's first record, so later records must bring the
 * same values. Their digest is a sum over the elements, which no decomposition changes. */
#include "stream/state.h"

#include "base/error.h"
#include "base/type.h"
#include "filter/digest.h"

#include <string.h>

#define PACKED_BYTES (64 * TR_KIB)
#define READ_BYTES (16 * TR_MIB)

static bool is_checked(const tr_item *item) {
    return tr_variable_is_fixed(&item->variable) && !item->partial && !item->coverage.overlaps &&
           item->variable.type->bytes > 0;
}

static uint64_t digest_element(const char *element, size_t bytes) {
    uint64_t word = 0;
    if (bytes > sizeof word) {
        bool is_zero = element[0] == 0 && memcmp(element, element + 1, bytes - 1) == 0;
        return is_zero ? 0 : tr_digest(0, element, bytes);
    }
    memcpy(&word, element, bytes);
    return word;
}

/* Elements that no rank owns read as the fill value, or as zeros, so those do not count. */
static uint64_t digest_elements(const tr_variable *v, const char *data, int64_t index,
                                int64_t count) {
    size_t bytes = (size_t)v->type->bytes;
    uint64_t absent = v->fill ? digest_element(v->fill, bytes) : 0, sum = 0;
    for (int64_t end = index + count; index < end; index++, data += bytes) {
        uint64_t word = digest_element(data, bytes);
        if (word != absent) sum += tr_mix(word, index);
    }
    return sum;
}

static tr_status digest_own(const tr_file_access *a, const tr_item *item, uint64_t *sum,
                            tr_error *err) {
    const tr_variable *v = &item->variable;
    tr_pages *pages = &a->context->buffers.window;
    tr_packer packer = tr_packer_make(&item->view, v->type, 0);
    int64_t most = tr_max(1, PACKED_BYTES / v->type->bytes);
    tr_status rc = tr_pages_reserve(pages, most * v->type->bytes, err);
    tr_decomp_walk parts = tr_decomp_begin(&item->decomp, v->rank, v->shape, a->group->rank);
    while (rc == TR_OK && tr_decomp_next(&parts)) {
        tr_walk walk;
        tr_walk_begin(&walk, &parts.selection, (tr_range){0, parts.selection.size});
        for (tr_span span; rc == TR_OK && tr_walk_next(&walk, &span);)
            for (int64_t done = 0; rc == TR_OK && done < span.count; done += most) {
                int64_t count = tr_min(most, span.count - done);
                rc = tr_packer_copy(&packer, TR_PACK, span.local + done, count, pages->data, err);
                if (rc == TR_OK) *sum += digest_elements(v, pages->data, span.index + done, count);
            }
    }
    return rc == TR_OK ? rc : tr_fail_within(err, "'%s'", item->symbol);
}

tr_status tr_once_digest(tr_stream *stream, const tr_request *request, tr_error *err) {
    size_t count = 0;
    uint64_t *sums = stream->once_sums;
    tr_status rc = TR_OK;
    TR_EACH_ITEM(item, request) {
        if (!is_checked(item) || count == stream->config.once_count) continue;
        sums[count] = 0;
        if (rc == TR_OK) rc = digest_own(&stream->access, item, &sums[count], err);
        count++;
    }
    stream->once = 0;
    if (count == 0) return TR_OK;
    sums[count] = rc != TR_OK;
    tr_group_sum(stream->access.group, (int64_t *)sums, count + 1);
    if (sums[count] > 0) return tr_group_agree(stream->access.group, rc, err);
    stream->once = tr_digest(tr_written_digest(request->path), sums, count * sizeof *sums);
    return TR_OK;
}

static tr_status digest_stored(const tr_stream *stream, const char *path, const tr_item *item,
                               uint64_t *sum, tr_error *err) {
    const tr_variable *v = &item->variable;
    int64_t start[TR_MAX_DIMS + 1] = {0}, count[TR_MAX_DIMS + 1], numbers[2];
    int64_t rows = v->rank > 0 ? v->shape[0] : 1,
            row = v->rank > 0 ? tr_product(v->rank - 1, v->shape + 1) : 1,
            most = tr_min(rows, tr_max(1, READ_BYTES / tr_max(1, row * v->type->bytes)));
    for (int d = 0; d < v->rank; d++) count[d] = v->shape[d];
    tr_pages values = {0};
    tr_arena arena = {0};
    tr_status rc = tr_pages_reserve(&values, most * row * v->type->bytes, err);
    for (; rc == TR_OK && row > 0 && start[0] < rows; start[0] += most) {
        count[0] = tr_min(most, rows - start[0]);
        memset(values.data, 0, (size_t)(count[0] * row * v->type->bytes));
        tr_item slab = {.symbol = item->symbol,
                        .variable = {.name = v->name,
                                     .rank = v->rank,
                                     .shape = v->shape,
                                     .flags = TR_VARIABLE_FIXED},
                        .view = tr_view_dense(values.data, v->type, count[0] * row, numbers)};
        if (v->rank > 0) slab.decomp = (tr_decomp){TR_DECOMP_BOX, start, count, 0, NULL};
        rc = tr_stream_peek(stream, path, &slab, &arena, err);
        if (rc == TR_OK) *sum += digest_elements(v, values.data, start[0] * row, count[0] * row);
        tr_arena_reset(&arena);
    }
    tr_arena_free(&arena);
    tr_pages_free(&values);
    return rc;
}

tr_status tr_once_check(const tr_stream *stream, const tr_request *request, tr_error *err) {
    if (stream->once == 0 || stream->once == stream->once_stored) return TR_OK;
    size_t count = 0;
    TR_EACH_ITEM(item, request) {
        if (!is_checked(item) || count == stream->config.once_count) continue;
        uint64_t ours = stream->once_sums[count++], theirs = 0;
        tr_status rc = digest_stored(stream, request->path, item, &theirs, err);
        /* The backend adds a variable that is absent, and refuses another shape or type. */
        if (rc == TR_ERR_NOT_FOUND || rc == TR_ERR_VALUE) continue;
        if (rc != TR_OK) return tr_fail_within(err, "cannot read '%s' back", item->variable.name);
        if (ours != theirs)
            return tr_fail(err, TR_ERR_VALUE,
                           "'%s' has `once`, and its values differ from those that the file has; "
                           "remove `once` if it changes, or write to a new file",
                           item->symbol);
    }
    return TR_OK;
}
