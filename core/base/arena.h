/* Memory that is freed all at once. A zeroed tr_arena is empty and ready. */
#ifndef TR_BASE_ARENA_H
#define TR_BASE_ARENA_H

#include <tailrace/types.h>

typedef struct tr_arena {
    struct tr_arena_block *first, *current;
    size_t used; /* Of `current`. */
    struct tr_arena_cleanup *cleanups;
} tr_arena;

/* Zeroed room for `count` items, aligned for any type. NULL when memory runs out. */
void *tr_arena_array(tr_arena *arena, size_t count, size_t item_bytes);
#define TR_NEW(arena, type, count) ((type *)tr_arena_array(arena, (size_t)(count), sizeof(type)))

void *tr_arena_copy(tr_arena *arena, const void *data, size_t bytes);
char *tr_arena_text(tr_arena *arena, const char *text);
char *tr_arena_printf(tr_arena *arena, const char *format, ...) TR_PRINTF(2, 3);

/* Call `release` when the arena is next reset or freed, or now if memory has run out. */
bool tr_arena_defer(tr_arena *arena, void (*release)(void *object), void *object);

/* Forget the contents and keep the memory, so that repeating the same work allocates nothing. */
void tr_arena_reset(tr_arena *arena);
void tr_arena_free(tr_arena *arena);

#endif
