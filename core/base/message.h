/* Descriptions as bytes, to send them to other ranks, to compare them, or to keep a copy. Only this
 * process's peers write a message, so reading does not check it. A zeroed tr_message is empty. */
#ifndef TR_BASE_MESSAGE_H
#define TR_BASE_MESSAGE_H

#include "base/arena.h"

typedef struct tr_message {
    char *data;
    size_t size, capacity, cursor;
    bool failed; /* Memory ran out; it stays set, so callers check once at the end. */
} tr_message;

bool tr_message_reserve(tr_message *message, size_t capacity);
void tr_message_clear(tr_message *message);
void tr_message_free(tr_message *message);

/* Add bytes as they are, padded to a multiple of 8. */
void tr_message_append(tr_message *message, const void *data, size_t bytes);
/* For a message that is used as a growing array. */
#define TR_ITEMS(message, type) ((type *)(message).data)
#define TR_ITEM_COUNT(message, type) ((message).size / sizeof(type))
void tr_message_put(tr_message *message, int64_t value);
/* NULL `data` or `text` comes back as NULL. */
void tr_message_put_bytes(tr_message *message, const void *data, size_t bytes);
void tr_message_put_text(tr_message *message, const char *text);
void tr_message_put_type(tr_message *message, const tr_type *type);

/* What these return points into the message, or into `arena`. */
int64_t tr_message_get(tr_message *message);
void *tr_message_get_bytes(tr_message *message);
const tr_type *tr_message_get_type(tr_message *message, tr_arena *arena);
/* tr_arena_array(), whose failure is kept as the message's. */
void *tr_message_allocate(tr_message *message, tr_arena *arena, size_t count, size_t item_bytes);

#endif
