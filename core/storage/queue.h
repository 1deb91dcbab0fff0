/* A write-behind queue: bounded staging memory, and one thread that empties it in order.
 *
 * The thread calls neither MPI nor a format library. So it needs no thread support from MPI, and
 * cannot meet the application's own HDF5 calls. One other thread may call these functions. */
#ifndef TR_STORAGE_QUEUE_H
#define TR_STORAGE_QUEUE_H

#include "storage/storage.h"

typedef struct tr_queue tr_queue;

/* The jobs of one write. After one fails, the rest are skipped. */
typedef struct tr_queue_request {
    tr_queue *queue;
    tr_storage *storage; /* The thread's alone until the request is done. */
    int64_t unfinished;
    double busy_seconds; /* The thread's, on this request. */
    tr_error error;
} tr_queue_request;

/* Jobs hold at most `budget_bytes`, or one block if that is larger. When that is used up, bytes to
 * be written wait in `spill_directory` if there is one; otherwise the caller waits. */
tr_status tr_queue_open(int64_t budget_bytes, const char *spill_directory, tr_queue **queue,
                        tr_error *err);
/* All requests must be done. */
void tr_queue_close(tr_queue *queue);
int64_t tr_queue_budget(const tr_queue *queue);
/* The most memory held at once, and the bytes that went through the spill directory. */
void tr_queue_usage(tr_queue *queue, int64_t *peak_bytes, int64_t *spilled_bytes);

/* A page-aligned block for the jobs that follow, until the next call or tr_queue_submit(). It
 * returns to the queue when they are done. NULL when memory runs out. */
char *tr_queue_buffer(tr_queue_request *request, int64_t bytes);

/* Queue a write to the request's storage. `data` lies in the current block, or else stays valid
 * until the request is done. */
tr_status tr_queue_write(tr_queue_request *request, int64_t offset, char *data, int64_t bytes,
                         tr_error *err);

/* Queue any other work. It must not use a block, whose bytes may have been spilled. */
typedef tr_status (*tr_task)(void *context, tr_error *err);
tr_status tr_queue_run(tr_queue_request *request, tr_task task, void *context, tr_error *err);

/* End the current block. */
void tr_queue_submit(tr_queue_request *request);

/* Count memory from elsewhere against the budget; negative to give it back. */
void tr_queue_charge(tr_queue *queue, int64_t bytes);
int64_t tr_queue_charged(const tr_queue *queue);

/* Whether its jobs are done, now or within that time. */
bool tr_queue_request_done(tr_queue_request *request, int64_t patience_nanoseconds);
/* Wait for its jobs, and return the first failure. The request can then be used again. */
tr_status tr_queue_request_wait(tr_queue_request *request, tr_error *err);

#endif
