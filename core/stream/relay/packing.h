/* A client's request as one *package* of bytes, and a crew's packages as one request.
 *
 * A package is a description, then each item's elements, dense and in their stored type. The server
 * sees the packages of its clients as the segments of one array, placed by one index map. */
#ifndef TR_STREAM_RELAY_PACKING_H
#define TR_STREAM_RELAY_PACKING_H

#include "stream/request.h"
#include "stream/wire.h"

typedef struct tr_package {
    const tr_request *request;
    bool leads;       /* The first of its crew, which alone carries replicated data. */
    bool with_places; /* Otherwise each item lies where it did in the last package. */
    tr_wire description;
    int64_t bytes;
} tr_package;

/* Set `description`, which the caller frees, and `bytes`. */
tr_status tr_package_describe(tr_package *package, tr_error *err);
tr_status tr_package_fill(const tr_package *package, char *room, tr_error *err);

/* The maps of a stream's items, from the last packages that had places. Zeroed, it is empty. */
typedef struct tr_places {
    size_t count;
    tr_map **maps;
} tr_places;

/* Fill in `request`, whose arena is set. It points into the packages. */
tr_status tr_packages_merge(char *const *packages, int count, tr_places *places,
                            tr_request *request, tr_error *err);
void tr_places_free(tr_places *places);

#endif
