/* The driver for a format whose chunks lie in many files. Each aggregator has the backend's
 * tr_shard_store move its own chunks, so it shares no file and asks no other rank. */
#ifndef TR_FILE_SHARD_DRIVER_H
#define TR_FILE_SHARD_DRIVER_H

#include "file/access.h"

/* Zeroed, it holds nothing. */
typedef struct tr_shard_driver {
    tr_driver driver;
    const tr_file_access *access;
    const tr_request *request;
    tr_open how;
    void *store;
    tr_queue_request *queued; /* Set when a background thread does the writing. */
    struct tr_shard_job *jobs;
    int64_t raw_bytes, stored_bytes;
} tr_shard_driver;

/* `how` is for the store, and its strings must last. */
void tr_shard_driver_begin(tr_shard_driver *driver, const tr_file_access *access,
                           const tr_request *request, tr_open how, tr_queue_request *queued);
/* Once the thread is done, if there is one. It can then begin again. */
void tr_shard_driver_end(tr_shard_driver *driver);

#endif
