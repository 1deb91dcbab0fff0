#include "stream/written.h"

#include "base/error.h"
#include "filter/digest.h"

#include <stdlib.h>
#include <string.h>

enum { MARK_BITS = 3, MARKS = (1 << MARK_BITS) - 1, FIRST_CAPACITY = 16 };

uint64_t tr_written_digest(const char *path) {
    uint64_t digest = path[0] == '/';
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        if (length != 1 || path[0] != '.') digest = tr_digest(digest + length, path, length);
    }
    return digest;
}

static uint64_t *find(const tr_written *written, uint64_t digest) {
    for (uint64_t at = digest >> MARK_BITS;; at++) {
        uint64_t *slot = &written->slots[at % written->capacity];
        if (!*slot || *slot >> MARK_BITS == digest >> MARK_BITS) return slot;
    }
}

unsigned tr_written_marks(const tr_written *written, uint64_t digest) {
    return written->capacity ? *find(written, digest) & MARKS : 0;
}

static tr_status grow(tr_written *written, tr_error *err) {
    tr_written larger = {.capacity = written->capacity ? 2 * written->capacity : FIRST_CAPACITY,
                         .count = written->count};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots) return tr_fail_memory(err);
    for (const uint64_t *slot = written->slots; slot < written->slots + written->capacity; slot++)
        if (*slot) *find(&larger, *slot) = *slot;
    free(written->slots);
    *written = larger;
    return TR_OK;
}

tr_status tr_written_reserve(tr_written *written, tr_error *err) {
    return 2 * written->count >= written->capacity ? grow(written, err) : TR_OK;
}

tr_status tr_written_mark(tr_written *written, uint64_t digest, unsigned marks, tr_error *err) {
    if ((tr_written_marks(written, digest) & marks) == marks) return TR_OK;
    tr_status rc = tr_written_reserve(written, err);
    if (rc != TR_OK) return rc;
    uint64_t *slot = find(written, digest);
    written->count += !*slot;
    *slot |= (digest & ~(uint64_t)MARKS) | marks;
    return TR_OK;
}

void tr_written_free(tr_written *written) {
    free(written->slots);
    *written = (tr_written){0};
}
