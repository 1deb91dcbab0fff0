/* Shared buffers in GPU memory, for expressions, metadata and hooks, which need a whole value on
 * the host and so get a copy. Streams and checkpoints do not: they go through filter/bounce. */
#ifndef TR_RUNTIME_DEVICE_H
#define TR_RUNTIME_DEVICE_H

#include "filter/bounce/locate.h"
#include "runtime/io.h"

/* Where `address` lies. TR_MEMORY_HOST for NULL, and without a GPU runtime. */
tr_memory_kind tr_memory_at(tr_io *io, const void *address);

/* tr_view_find_device() for each item of a request that a strategy did not make. */
tr_status tr_request_find_devices(tr_io *io, const tr_request *request, tr_error *err);

/* Check that a buffer which is said to be TR_DEVICE is known to a GPU runtime. */
tr_status tr_device_check(tr_io *io, const void *data, tr_error *err);

typedef enum {
    TR_FOR_COPYING,    /* Its pointers will not be followed. */
    TR_FOR_EXPRESSION, /* Large `data` is refused, since all of it would be copied for one number.
                        */
    TR_FOR_HOOK        /* It stays writable, and tr_host_copies_return() takes changes back. */
} tr_host_use;

tr_status tr_name_fetch(tr_io *io, tr_name *name, tr_host_use use, tr_value *value, tr_error *err);

/* If `value` is in device memory, make it the name's copy on the host. That lasts until the name's
 * shares have ended, and is refreshed by each call. */
static inline tr_status tr_name_on_host(tr_io *io, tr_name *name, tr_host_use use, tr_value *value,
                                        tr_error *err) {
    bool known = tr_gpu_runtimes_know_host(&io->gpus.runtimes, value->data) &&
                 (use == TR_FOR_COPYING || value->type->kind < TR_ARRAY);
    return known ? TR_OK : tr_name_fetch(io, name, use, value, err);
}

/* tr_name_value(), and then that. */
tr_status tr_name_host_value(tr_io *io, tr_name *name, tr_host_use use, tr_value *value,
                             tr_error *err);

/* Of a transfer's value, the host itself reads the pointers that lead to the data. In a write it
 * also reads an attribute, and a single number, which may be a record's key. */
tr_status tr_name_fetch_for_transfer(tr_io *io, tr_name *name, const tr_transfer *transfer,
                                     bool reading, tr_value *value, tr_error *err);

/* If an expression's value lies in a host copy, make it the device memory that was copied. */
void tr_host_copy_trace(const tr_io *io, tr_value *value);

tr_status tr_host_copies_store(tr_io *io, tr_error *err);

/* Take what hooks have changed in their copies to the GPU. Due before anything else looks there. */
static inline tr_status tr_host_copies_return(tr_io *io, tr_error *err) {
    return io->lent_copies ? tr_host_copies_store(io, err) : TR_OK;
}

/* A share of the name has ended, and its copy must not be returned to that buffer any more. */
void tr_host_copy_end(tr_io *io, tr_name *name, const void *data);

#endif
