#include "base/message.h"

#include <stdlib.h>
#include <string.h>

bool tr_message_reserve(tr_message *message, size_t capacity) {
    if (capacity <= message->capacity) return true;
    char *data = realloc(message->data, 2 * capacity);
    if (!data) return false;
    message->data = data;
    message->capacity = 2 * capacity;
    return true;
}

void tr_message_clear(tr_message *message) {
    message->size = message->cursor = 0;
    message->failed = false;
}

void tr_message_free(tr_message *message) {
    free(message->data);
    *message = (tr_message){0};
}

/* Everything starts on a multiple of 8 bytes, so that it can be read in place. */
static size_t padded(size_t bytes) { return (bytes + 7) & ~(size_t)7; }

void tr_message_append(tr_message *message, const void *data, size_t bytes) {
    if (!tr_message_reserve(message, message->size + padded(bytes))) message->failed = true;
    if (message->failed || bytes == 0) return;
    memset(message->data + message->size + padded(bytes) - 8, 0, 8);
    memcpy(message->data + message->size, data, bytes);
    message->size += padded(bytes);
}

void tr_message_put(tr_message *message, int64_t value) {
    tr_message_append(message, &value, sizeof value);
}

int64_t tr_message_get(tr_message *message) {
    int64_t value = 0;
    if (!message->failed) memcpy(&value, message->data + message->cursor, sizeof value);
    message->cursor += sizeof value;
    return value;
}

void tr_message_put_bytes(tr_message *message, const void *data, size_t bytes) {
    tr_message_put(message, data ? (int64_t)bytes + 1 : 0);
    if (data) tr_message_append(message, data, bytes);
}

void *tr_message_get_bytes(tr_message *message) {
    int64_t marked = tr_message_get(message);
    if (marked == 0) return NULL;
    char *data = message->data + message->cursor;
    message->cursor += padded((size_t)marked - 1);
    return data;
}

void tr_message_put_text(tr_message *message, const char *text) {
    tr_message_put_bytes(message, text, text ? strlen(text) + 1 : 0);
}

void *tr_message_allocate(tr_message *message, tr_arena *arena, size_t count, size_t item_bytes) {
    void *items = tr_arena_array(arena, count, item_bytes);
    if (!items) message->failed = true;
    return items;
}

void tr_message_put_type(tr_message *message, const tr_type *type) {
    tr_message_put(message, type->kind);
    if (type->kind != TR_OPAQUE && type->kind < TR_STRING) return;
    tr_message_put(message, type->bytes);
    tr_message_put(message, type->alignment);
    tr_message_put(message, type->count);
    if (type->kind == TR_ARRAY)
        tr_message_put_bytes(message, type->axes, (size_t)type->count * sizeof *type->axes);
    if (type->kind == TR_ARRAY || type->kind == TR_POINTER)
        tr_message_put_type(message, type->element);
    for (int i = 0; type->kind == TR_RECORD && i < type->count; i++) {
        tr_message_put_text(message, type->members[i].name);
        tr_message_put(message, type->members[i].offset);
        tr_message_put_type(message, type->members[i].type);
    }
}

const tr_type *tr_message_get_type(tr_message *message, tr_arena *arena) {
    tr_kind kind = (tr_kind)tr_message_get(message);
    if (kind != TR_OPAQUE && kind < TR_STRING) return tr_scalar_type(kind);
    tr_type *type = tr_message_allocate(message, arena, 1, sizeof *type);
    if (!type) return tr_scalar_type(TR_OPAQUE);
    type->kind = kind;
    type->bytes = tr_message_get(message);
    type->alignment = tr_message_get(message);
    type->count = (int)tr_message_get(message);
    if (kind == TR_ARRAY) type->axes = tr_message_get_bytes(message);
    if (kind == TR_ARRAY || kind == TR_POINTER) type->element = tr_message_get_type(message, arena);
    if (kind != TR_RECORD) return type;
    tr_member *members = tr_message_allocate(message, arena, (size_t)type->count, sizeof *members);
    for (int i = 0; members && i < type->count; i++) {
        members[i].name = tr_message_get_bytes(message);
        members[i].offset = tr_message_get(message);
        members[i].type = tr_message_get_type(message, arena);
    }
    type->members = members;
    return type;
}
