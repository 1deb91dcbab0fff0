#include "file/serialize.h"

void tr_message_put_attributes(tr_message *message, const tr_attribute *attributes, size_t count) {
    tr_message_put(message, (int64_t)count);
    for (const tr_attribute *a = attributes; count--; a++) {
        int64_t bytes = a->type->bytes;
        for (int d = 0; d < a->rank; d++) bytes *= a->shape[d];
        tr_message_put_text(message, a->name);
        tr_message_put_type(message, a->type);
        tr_message_put(message, a->rank);
        tr_message_put_bytes(message, a->shape, (size_t)a->rank * sizeof *a->shape);
        tr_message_put_bytes(message, a->data, (size_t)bytes);
    }
}

const tr_attribute *tr_message_get_attributes(tr_message *message, tr_arena *arena, size_t *count) {
    *count = (size_t)tr_message_get(message);
    tr_attribute *attributes = tr_message_allocate(message, arena, *count, sizeof *attributes);
    for (size_t i = 0; attributes && i < *count; i++) {
        attributes[i].name = tr_message_get_bytes(message);
        attributes[i].type = tr_message_get_type(message, arena);
        attributes[i].rank = (int)tr_message_get(message);
        attributes[i].shape = tr_message_get_bytes(message);
        attributes[i].data = tr_message_get_bytes(message);
    }
    return attributes;
}

void tr_message_put_variable(tr_message *message, const tr_variable *variable) {
    size_t dims_bytes = (size_t)variable->rank * sizeof(int64_t);
    tr_message_put_text(message, variable->name);
    tr_message_put_type(message, variable->type);
    tr_message_put(message, variable->rank);
    tr_message_put_bytes(message, variable->shape, dims_bytes);
    tr_message_put(message, variable->dimensions != NULL);
    for (int d = 0; variable->dimensions && d < variable->rank; d++)
        tr_message_put_text(message, variable->dimensions[d]);
    tr_message_put_bytes(message, variable->fill, (size_t)variable->type->bytes);
    tr_message_put_attributes(message, variable->attributes, variable->attribute_count);
    tr_message_put(message, variable->compress.codec);
    tr_message_put(message, variable->compress.level);
    tr_message_put(message, variable->compress.shuffle);
    tr_message_put_bytes(message, variable->compress.chunk, dims_bytes);
    tr_message_put(message, variable->compress.checksum);
    tr_message_put(message, variable->flags);
    tr_message_put(message, variable->unlimited);
    tr_message_put_text(message, variable->type_name);
    tr_message_put(message, (int64_t)variable->digest);
}

tr_variable tr_message_get_variable(tr_message *message, tr_arena *arena) {
    tr_variable variable = {.name = tr_message_get_bytes(message)};
    variable.type = tr_message_get_type(message, arena);
    variable.rank = (int)tr_message_get(message);
    variable.shape = tr_message_get_bytes(message);
    if (tr_message_get(message)) {
        const char **names =
            tr_message_allocate(message, arena, (size_t)variable.rank, sizeof *names);
        for (int d = 0; names && d < variable.rank; d++) names[d] = tr_message_get_bytes(message);
        variable.dimensions = names;
    }
    variable.fill = tr_message_get_bytes(message);
    variable.attributes = tr_message_get_attributes(message, arena, &variable.attribute_count);
    variable.compress.codec = (tr_codec)tr_message_get(message);
    variable.compress.level = (int)tr_message_get(message);
    variable.compress.shuffle = tr_message_get(message);
    variable.compress.chunk = tr_message_get_bytes(message);
    variable.compress.checksum = tr_message_get(message);
    variable.flags = (unsigned)tr_message_get(message);
    variable.unlimited = (uint32_t)tr_message_get(message);
    variable.type_name = tr_message_get_bytes(message);
    variable.digest = (uint64_t)tr_message_get(message);
    return variable;
}

void tr_message_put_location(tr_message *message, const tr_location *location, int ndims,
                             int64_t element_bytes) {
    tr_message_put(message, location->known | location->swapped << 1 | location->is_stored << 2 |
                                (int64_t)location->count << 3);
    tr_message_append(message, location->extents, location->count * sizeof *location->extents);
    const tr_compression *compress = &location->compress;
    tr_message_put(message, compress->codec << 1 | compress->shuffle);
    if (!compress->codec) return;
    tr_message_put_bytes(message, compress->chunk, (size_t)ndims * sizeof *compress->chunk);
    tr_message_put_bytes(message, location->fill, (size_t)element_bytes);
    tr_message_put(message, location->shard_chunks);
    tr_message_put(message, (int64_t)location->description_bytes);
    tr_message_put_bytes(message, location->description, location->description_bytes);
}

tr_location tr_message_get_location(tr_message *message) {
    int64_t head = tr_message_get(message);
    tr_location location = {.known = head & 1,
                            .swapped = head & 2,
                            .is_stored = head & 4,
                            .count = (size_t)(head >> 3),
                            .extents = (void *)(message->data + message->cursor)};
    message->cursor += location.count * sizeof *location.extents;
    int64_t filters = tr_message_get(message);
    location.compress = (tr_compression){.codec = (tr_codec)(filters >> 1), .shuffle = filters & 1};
    if (!location.compress.codec) return location;
    location.compress.chunk = tr_message_get_bytes(message);
    location.fill = tr_message_get_bytes(message);
    location.shard_chunks = tr_message_get(message);
    location.description_bytes = (size_t)tr_message_get(message);
    location.description = tr_message_get_bytes(message);
    return location;
}
