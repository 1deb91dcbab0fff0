/* Variables, attributes and locations in a message. What is got points into the message, or into
 * `arena`. */
#ifndef TR_FILE_SERIALIZE_H
#define TR_FILE_SERIALIZE_H

#include "base/message.h"

#include <tailrace/backend.h>

void tr_message_put_attributes(tr_message *message, const tr_attribute *attributes, size_t count);
const tr_attribute *tr_message_get_attributes(tr_message *message, tr_arena *arena, size_t *count);

void tr_message_put_variable(tr_message *message, const tr_variable *variable);
tr_variable tr_message_get_variable(tr_message *message, tr_arena *arena);

/* The list of chunks is left out: it grows with the file, so only rank 0 has it. */
void tr_message_put_location(tr_message *message, const tr_location *location, int ndims,
                             int64_t element_bytes);
tr_location tr_message_get_location(tr_message *message);

#endif
