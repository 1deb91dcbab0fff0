/* Buffers of a transaction that may be a compiler's temporaries, and so be gone before its event.
 *
 * Fortran passes `2*a` just as it passes `a`. So such a buffer is copied, and tr_end() looks
 * whether the original is still there. If it is, that call passes a variable, which is used in
 * place from then on. A time loop thus pays for one copy. */
#include "runtime/device.h"

#include "filter/digest.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A model's state may fill half of the memory, so a transaction cannot copy all of it. */
#define MOST_COPIED_BYTES (64 * TR_MIB)

struct tr_temporary {
    tr_temporary *next;
    tr_name *name;
    uint64_t origin; /* Of the call and the address. */
    const char *data;
    size_t bytes;
    uint64_t digest;
    char *copy; /* Or NULL. */
};

static bool is_variable(const tr_name *name, uint64_t origin) {
    for (size_t i = 0; i < TR_COUNT(name->variables); i++)
        if (name->variables[i] == origin) return true;
    return false;
}

static void note_variable(tr_name *name, uint64_t origin) {
    memmove(name->variables + 1, name->variables, sizeof name->variables - sizeof origin);
    name->variables[0] = origin;
}

const tr_buffer *tr_temporary_keep(tr_io *io, tr_name *name, const tr_buffer *layout,
                                   tr_shared_buffer *shared) {
    static const tr_buffer refused = {.size = sizeof refused,
                                      .refusal = "memory ran out; free some, and share it again"};
    tr_error invalid; /* The share reports it. */
    if (layout->size < sizeof *layout || !(layout->flags & TR_BUFFER_MAYBE_TEMPORARY) ||
        tr_layout_check(layout, &invalid) != TR_OK)
        return layout;
    if (shared->mode != TR_OUT || !shared->data || !name->symbol ||
        !(name->symbol->metadata || io->actions || io->hook_count > 0))
        return layout;
    uint64_t origin = tr_mix((uintptr_t)layout->context, (int64_t)(uintptr_t)shared->data);
    int64_t bytes = layout->element_bytes * tr_product(layout->rank, layout->shape);
    if (bytes <= 0 || is_variable(name, origin) || tr_memory_at(io, shared->data) != TR_MEMORY_HOST)
        return layout;
    tr_temporary *kept = malloc(sizeof *kept);
    if (!kept) return &refused;
    *kept = (tr_temporary){.next = io->temporaries,
                           .name = name,
                           .origin = origin,
                           .data = shared->data,
                           .bytes = (size_t)bytes,
                           .digest = tr_digest(0, shared->data, (size_t)bytes)};
    io->temporaries = kept;
    if (bytes <= MOST_COPIED_BYTES - io->temporary_bytes) kept->copy = malloc(kept->bytes);
    if (!kept->copy) return layout;
    io->temporary_bytes += bytes;
    shared->data = memcpy(kept->copy, kept->data, kept->bytes);
    return layout;
}

/* A freed block may keep its bytes until it is used again. But malloc() hands out its free blocks
 * before the heap grows, so asking for that size again and again finds it. */
static bool is_freed(const tr_temporary *t) {
    enum { MOST_TRIES = 4096 };
    uintptr_t first = (uintptr_t)t->data, heap_end = (uintptr_t)sbrk(0);
    size_t bytes = t->bytes > sizeof(void *) ? t->bytes : sizeof(void *);
    void *held = NULL;
    bool found = false, grew = false;
    for (int tries = 0; !found && !grew && tries < MOST_TRIES; tries++) {
        void **volatile block = (void **)malloc(bytes);
        if (!block) break;
        found = (uintptr_t)block < first + t->bytes && first < (uintptr_t)block + bytes;
        grew = (uintptr_t)block + bytes > heap_end;
        *block = held;
        held = (void *)block;
    }
    for (void *block; (block = held); free(block)) held = *(void **)block;
    return found;
}

/* AddressSanitizer holds freed blocks back, and knows them. NULL in a program without it. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): its name is given. */
__attribute__((weak, visibility("default"))) void *__asan_region_is_poisoned(void *, size_t);

static bool is_mapped(const tr_temporary *t) {
    size_t offset = (uintptr_t)t->data % (size_t)sysconf(_SC_PAGESIZE);
    return msync((void *)(t->data - offset), offset + t->bytes, MS_ASYNC) == 0 &&
           !(__asan_region_is_poisoned && __asan_region_is_poisoned((void *)t->data, t->bytes));
}

tr_status tr_temporaries_check(tr_io *io, tr_status rc, tr_error *err) {
    for (const tr_temporary *t = io->temporaries; t; t = t->next) {
        bool lasts = !is_freed(t) && is_mapped(t) && tr_digest(0, t->data, t->bytes) == t->digest;
        if (lasts) note_variable(t->name, t->origin);
        if (lasts || t->copy) continue;
        for (int d = 0; d < t->name->depth; d++) /* So that metadata is not remembered from it. */
            if (t->name->shared[d].data == t->data) t->name->shared[d].mode = TR_NONE;
        if (rc == TR_OK)
            rc = tr_fail(err, TR_ERR_VALUE,
                         "'%s' is gone or has changed since it was exposed, and its %zu bytes were "
                         "too many to copy; if it is an expression, assign it to a variable first",
                         t->name->text, t->bytes);
    }
    return rc;
}

void tr_temporaries_free(tr_io *io) {
    for (tr_temporary *t; (t = io->temporaries); free(t)) {
        io->temporaries = t->next;
        free(t->copy);
    }
    io->temporary_bytes = 0;
}
