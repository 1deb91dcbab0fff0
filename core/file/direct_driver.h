/* The direct path's driver: the core itself moves bytes to and from where the backend put them. */
#ifndef TR_FILE_DIRECT_DRIVER_H
#define TR_FILE_DIRECT_DRIVER_H

#include "file/request.h"
#include "storage/queue.h"

typedef struct tr_direct_driver {
    tr_driver driver;
    const tr_request *request;
    tr_storage *storage;
    tr_queue_request *queued; /* Set when a thread does the writing. */
} tr_direct_driver;

/* With `waits`, the thread's writes are complete when a pass ends. */
tr_direct_driver tr_direct_driver_make(const tr_request *request, tr_storage *storage,
                                       tr_queue_request *queued, bool waits);

#endif
