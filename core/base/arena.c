#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_BLOCK_BYTES = 512, LARGEST_GROWTH_BYTES = 1 << 20 };

struct tr_arena_block {
    struct tr_arena_block *next;
    size_t capacity;
    max_align_t data[];
};

/* Move on to a block with room. A kept block that is too small is replaced, so an arena that is
 * reset and refilled with growing requests holds no more than its largest use. */
static bool advance(tr_arena *arena, size_t bytes) {
    struct tr_arena_block **link = arena->current ? &arena->current->next : &arena->first;
    struct tr_arena_block *block = *link;
    if (!block || block->capacity < bytes) {
        size_t capacity = arena->current ? 2 * arena->current->capacity : FIRST_BLOCK_BYTES;
        if (capacity > LARGEST_GROWTH_BYTES) capacity = LARGEST_GROWTH_BYTES;
        if (capacity < bytes) capacity = bytes;
        struct tr_arena_block *fresh = malloc(sizeof *fresh + capacity);
        if (!fresh) return false;
        *fresh = (struct tr_arena_block){.next = block ? block->next : NULL, .capacity = capacity};
        free(block);
        *link = block = fresh;
    }
    arena->current = block;
    arena->used = 0;
    return true;
}

void *tr_arena_array(tr_arena *arena, size_t count, size_t item_bytes) {
    size_t bytes;
    if (__builtin_mul_overflow(count, item_bytes, &bytes) || bytes > SIZE_MAX / 4) return NULL;
    bytes = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    bool fits = arena->current && arena->current->capacity - arena->used >= bytes;
    if (!fits && !advance(arena, bytes)) return NULL;
    char *room = (char *)arena->current->data + arena->used;
    arena->used += bytes;
    return memset(room, 0, bytes);
}

void *tr_arena_copy(tr_arena *arena, const void *data, size_t bytes) {
    void *copy = tr_arena_array(arena, bytes, 1);
    return copy && bytes ? memcpy(copy, data, bytes) : copy;
}

char *tr_arena_text(tr_arena *arena, const char *text) {
    return tr_arena_copy(arena, text, strlen(text) + 1);
}

char *tr_arena_printf(tr_arena *arena, const char *format, ...) {
    va_list measure, print;
    va_start(measure, format);
    va_copy(print, measure);
    int length = vsnprintf(NULL, 0, format, measure);
    char *text = length < 0 ? NULL : TR_NEW(arena, char, (size_t)length + 1);
    if (text) (void)vsnprintf(text, (size_t)length + 1, format, print);
    va_end(print);
    va_end(measure);
    return text;
}

struct tr_arena_cleanup {
    struct tr_arena_cleanup *next;
    void (*release)(void *object);
    void *object;
};

bool tr_arena_defer(tr_arena *arena, void (*release)(void *object), void *object) {
    struct tr_arena_cleanup *cleanup = TR_NEW(arena, struct tr_arena_cleanup, 1);
    if (!cleanup) {
        release(object);
        return false;
    }
    *cleanup = (struct tr_arena_cleanup){arena->cleanups, release, object};
    arena->cleanups = cleanup;
    return true;
}

void tr_arena_reset(tr_arena *arena) {
    for (; arena->cleanups; arena->cleanups = arena->cleanups->next)
        arena->cleanups->release(arena->cleanups->object);
    arena->current = NULL;
    arena->used = 0;
}

void tr_arena_free(tr_arena *arena) {
    tr_arena_reset(arena);
    while (arena->first) {
        struct tr_arena_block *next = arena->first->next;
        free(arena->first);
        arena->first = next;
    }
}
