/* A client's request as one payload of bytes, and a server's payloads as one request.
 *
 * A payload is a description, then each item's elements, dense and in their stored type. The server
 * sees its clients' elements as one array, which their boxes or one joined index map place. */
#ifndef TR_SERVER_FORWARDED_H
#define TR_SERVER_FORWARDED_H

#include "base/message.h"
#include "file/request.h"
#include "server/protocol.h"

typedef struct tr_forwarded {
    const tr_request *request;
    bool is_first;  /* Among its server's clients. It alone carries replicated data. */
    bool with_maps; /* Otherwise the index maps are those of the last payload. */
    tr_message description;
    int64_t bytes;
} tr_forwarded;

/* Set `description`, which the caller frees, and `bytes`. */
tr_status tr_forwarded_describe(tr_forwarded *forwarded, tr_error *err);
tr_status tr_forwarded_fill(const tr_forwarded *forwarded, char *payload, tr_error *err);

/* The maps of a stream's items, from the last payloads that had them. Zeroed, it is empty. */
typedef struct tr_forwarded_maps {
    size_t count;
    tr_map **maps;
} tr_forwarded_maps;

/* Fill in `request`, whose arena is set. It points into the payloads. */
tr_status tr_forwarded_merge(const tr_payloads *payloads, tr_forwarded_maps *maps,
                             tr_request *request, tr_error *err);
void tr_forwarded_maps_free(tr_forwarded_maps *maps);

#endif
