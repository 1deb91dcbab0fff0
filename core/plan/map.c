#include "plan/map.h"

#include <stdlib.h>
#include <string.h>

bool tr_spans_add(tr_spans *spans, tr_span span) {
    if (spans->count == spans->capacity) {
        size_t capacity = spans->capacity ? 2 * spans->capacity : 64;
        tr_span *items = realloc(spans->items, capacity * sizeof *items);
        if (!items) return false;
        spans->items = items;
        spans->capacity = capacity;
    }
    spans->items[spans->count++] = span;
    return true;
}

void tr_spans_free(tr_spans *spans) {
    free(spans->items);
    *spans = (tr_spans){0};
}

bool tr_spans_sort(tr_spans *spans) {
    enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };
    bool sorted = true;
    uint64_t varying = 0;
    for (size_t i = 1; i < spans->count; i++) {
        sorted &= spans->items[i - 1].index <= spans->items[i].index;
        varying |= (uint64_t)(spans->items[i].index ^ spans->items[0].index);
    }
    if (sorted) return true;
    tr_span *from = spans->items, *to = malloc(spans->count * sizeof *to);
    if (!to) return false;
    for (int shift = __builtin_ctzll(varying); shift < 64 && varying >> shift;
         shift += DIGIT_BITS) {
        size_t next[DIGITS + 1] = {0};
        for (size_t i = 0; i < spans->count; i++) next[(from[i].index >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++) next[digit] += next[digit - 1];
        for (size_t i = 0; i < spans->count; i++)
            to[next[(from[i].index >> shift) % DIGITS]++] = from[i];
        tr_span *spare = from;
        from = to;
        to = spare;
    }
    free(to);
    spans->items = from;
    spans->capacity = spans->count;
    return true;
}

void tr_spans_to_runs(const tr_spans *spans, tr_run *runs) {
    int64_t position = 0;
    for (size_t i = 0; i < spans->count; i++) {
        runs[i] = (tr_run){spans->items[i].index, spans->items[i].local, position};
        position += spans->items[i].count;
    }
    runs[spans->count] = (tr_run){.position = position};
}

static bool add_entries(tr_spans *spans, tr_span span) {
    if (spans->count == 0) return tr_spans_add(spans, span);
    tr_span *last = &spans->items[spans->count - 1];
    if (last->local + last->count != span.local || span.index - last->index != last->count)
        return tr_spans_add(spans, span);
    last->count += span.count;
    return true;
}

/* The inner loop over blocks has no branch, so that it is vectorised: long runs cost little more
 * than reading them. Values too large for any array are clamped, to be refused as out of range. */
#define ENCODE(type, is_skipped)                                                                   \
    for (int64_t i = 0, end; i < count; i = end) {                                                 \
        const type *v = values;                                                                    \
        const uint64_t shift = (uint64_t)v[i] - (uint64_t)i;                                       \
        end = i + 1;                                                                               \
        if (is_skipped) continue;                                                                  \
        for (uint64_t off = 0; end + 8 <= count && (uint64_t)v[end] == shift + (uint64_t)end;      \
             end += 8) {                                                                           \
            for (int64_t k = end; k < end + 8; k++) off |= (uint64_t)v[k] - (uint64_t)k - shift;   \
            if (off) break;                                                                        \
        }                                                                                          \
        while (end < count && (uint64_t)v[end] == shift + (uint64_t)end) end++;                    \
        int64_t first = (uint64_t)v[i] > INT64_MAX / 2 ? INT64_MAX / 2 : (int64_t)v[i];            \
        if (!add_entries(spans, (tr_span){first, local + i, end - i})) return false;               \
    }

bool tr_spans_encode(tr_spans *spans, tr_kind kind, const void *values, int64_t local,
                     int64_t count) {
    /* NOLINTBEGIN(bugprone-signed-char-misuse,cert-str34-c): these bytes are numbers. */
    switch (kind) {
    case TR_INT8: ENCODE(int8_t, v[i] < 0) break;
    case TR_INT16: ENCODE(int16_t, v[i] < 0) break;
    case TR_INT32: ENCODE(int32_t, v[i] < 0) break;
    case TR_INT64: ENCODE(int64_t, v[i] < 0) break;
    case TR_UINT16: ENCODE(uint16_t, false) break;
    case TR_UINT32: ENCODE(uint32_t, false) break;
    case TR_UINT64: ENCODE(uint64_t, false) break;
    default: ENCODE(uint8_t, false) break;
    }
    /* NOLINTEND(bugprone-signed-char-misuse,cert-str34-c) */
    return true;
}

static tr_span without_head(tr_span span, int64_t count) {
    return (tr_span){span.index + count, span.local + count, span.count - count};
}

/* Move what sorted spans repeat to `repeats`. */
static bool separate_repeats(tr_spans *spans, tr_spans *repeats) {
    size_t kept = 0;
    int64_t covered = 0;
    for (size_t i = 0; i < spans->count; i++) {
        tr_span span = spans->items[i];
        int64_t repeated = tr_max(0, tr_min(span.count, covered - span.index));
        if (repeated && !tr_spans_add(repeats, (tr_span){span.index, span.local, repeated}))
            return false;
        if (repeated == span.count) continue;
        spans->items[kept++] = without_head(span, repeated);
        covered = span.index + span.count;
    }
    spans->count = kept;
    return true;
}

tr_map *tr_map_create(const tr_spans *entries, int64_t length, int base) {
    tr_map *map = calloc(1, sizeof *map);
    tr_spans spans = {.items = malloc((entries->count + 1) * sizeof *spans.items)};
    if (map && spans.items) {
        for (size_t i = 0; i < entries->count; i++) {
            tr_span span = entries->items[i];
            span.index -= base;
            span = without_head(span, tr_max(0, -span.index));
            if (span.count <= 0) continue;
            spans.items[spans.count++] = span;
            map->digest =
                tr_mix(map->digest, span.index) + tr_mix((uint64_t)span.local, span.count);
        }
        map->digest = tr_mix(map->digest, length);
        if (tr_spans_sort(&spans) && separate_repeats(&spans, &map->repeats))
            map->runs = malloc((spans.count + 1) * sizeof *map->runs);
        if (map->runs) tr_spans_to_runs(&spans, map->runs);
        map->run_count = spans.count;
        map->length = length;
        map->base = base;
    }
    tr_spans_free(&spans);
    if (!map) return NULL;
    map->references = 1;
    if (map->runs) return map;
    tr_map_drop(map);
    return NULL;
}

tr_map *tr_map_hold(tr_map *map) {
    if (map) map->references++;
    return map;
}

void tr_map_drop(tr_map *map) {
    if (!map || --map->references > 0) return;
    tr_spans_free(&map->repeats);
    free(map->runs);
    free(map->boxes);
    free(map);
}
