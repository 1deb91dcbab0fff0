#include "storage/queue.h"

#include "storage/directory.h"
#include "storage/thread.h"

#include "base/arith.h"
#include "base/error.h"
#include "base/stats.h"
#include "storage/filesystem.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define DRAIN_BYTES (4 * TR_MIB)

typedef struct block {
    struct block *next;
    tr_pages pages;
} block;

typedef struct job {
    struct job *next;
    tr_queue_request *request;
    tr_task task; /* With `data` as its context; otherwise a write, if `bytes` is not 0. */
    char *data;   /* NULL: the bytes are in the spill file. */
    int64_t offset, bytes, spill_offset;
    block *frees;
} job;

struct tr_queue {
    pthread_t thread;
    pthread_mutex_t
        lock; /* Guards the requests' counts and errors, and the fields down to `stop`. */
    pthread_cond_t changed;
    job *first, *last; /* The first is being worked on. */
    block *spare;
    int64_t held_bytes, peak_bytes; /* In blocks, spare ones included. */
    bool stop;

    int64_t budget_bytes, charged_bytes;
    job *closing; /* Will free the current block; made with it, so that submitting cannot fail. */
    tr_pages overflow; /* The current block, when it is to be spilled. */
    bool spilling;
    tr_storage spill_in, spill_out;
    int64_t spill_end, spilled_bytes;
    tr_pages drain, bounce; /* The thread's. */
};

static tr_status drain(tr_queue *queue, const job *j, tr_error *err) {
    tr_status rc = tr_pages_reserve(&queue->drain, tr_min(j->bytes, DRAIN_BYTES), err);
    for (int64_t done = 0; rc == TR_OK && done < j->bytes; done += DRAIN_BYTES) {
        int64_t bytes = tr_min(DRAIN_BYTES, j->bytes - done);
        rc = tr_storage_transfer(&queue->spill_out, j->spill_offset + done, queue->drain.data,
                                 bytes, err);
        if (rc == TR_OK)
            rc = tr_storage_transfer(j->request->storage, j->offset + done, queue->drain.data,
                                     bytes, err);
    }
    (void)fallocate(queue->spill_out.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                    j->spill_offset, j->bytes);
    return rc;
}

static tr_status perform(tr_queue *queue, const job *j, tr_error *err) {
    if (j->task) return j->task(j->data, err);
    if (j->bytes == 0) return TR_OK;
    j->request->storage->bounce = &queue->bounce;
    if (!j->data) return drain(queue, j, err);
    return tr_storage_transfer(j->request->storage, j->offset, j->data, j->bytes, err);
}

static void *work(void *context) {
    tr_queue *queue = context;
    pthread_mutex_lock(&queue->lock);
    while (queue->first || !queue->stop) {
        job *j = queue->first;
        if (!j) {
            pthread_cond_wait(&queue->changed, &queue->lock);
            continue;
        }
        bool skipped = j->request->error.status != TR_OK;
        pthread_mutex_unlock(&queue->lock);
        tr_error err;
        double start = tr_seconds();
        tr_status rc = skipped ? TR_OK : perform(queue, j, &err);
        pthread_mutex_lock(&queue->lock);
        if (rc != TR_OK) j->request->error = err;
        j->request->busy_seconds += tr_seconds() - start;
        j->request->unfinished--;
        if (j->frees) {
            j->frees->next = queue->spare;
            queue->spare = j->frees;
        }
        queue->first = j->next;
        free(j);
        pthread_cond_broadcast(&queue->changed);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

/* The file has no name, so nothing is left behind however the run ends. */
static tr_status open_spill(tr_queue *queue, const char *directory, tr_error *err) {
    tr_path name;
    int fd;
    tr_status rc = tr_make_scratch_file(directory, &name, &fd, err);
    if (rc != TR_OK) return rc;
    unlink(name.text);
    queue->spill_in =
        (tr_storage){.name = "staging.dir", .opened = true, .fd = fd, .direct_fd = -1};
    queue->spill_out = queue->spill_in;
    queue->spill_out.reading = true;
    return TR_OK;
}

tr_status tr_queue_open(int64_t budget_bytes, const char *spill_directory, tr_queue **opened,
                        tr_error *err) {
    tr_queue *queue = calloc(1, sizeof *queue);
    if (!queue) return tr_fail_memory(err);
    queue->budget_bytes = budget_bytes;
    queue->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    queue->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    tr_status rc = spill_directory ? open_spill(queue, spill_directory, err) : TR_OK;
    if (rc == TR_OK) {
        int code = tr_thread_start(&queue->thread, work, queue);
        if (code)
            rc = tr_fail(err, TR_ERR_MEMORY, "cannot start a thread: %s; set `async: off`",
                         strerror(code));
    }
    if (rc == TR_OK) {
        *opened = queue;
        return TR_OK;
    }
    if (queue->spill_in.opened) close(queue->spill_in.fd);
    free(queue);
    return rc;
}

static void free_spare(tr_queue *queue) {
    block *spare = queue->spare;
    queue->spare = spare->next;
    queue->held_bytes -= spare->pages.bytes;
    tr_pages_free(&spare->pages);
    free(spare);
}

void tr_queue_close(tr_queue *queue) {
    if (!queue) return;
    pthread_mutex_lock(&queue->lock);
    queue->stop = true;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    pthread_join(queue->thread, NULL);
    while (queue->spare) free_spare(queue);
    if (queue->spill_in.opened) close(queue->spill_in.fd);
    tr_pages_free(&queue->overflow);
    tr_pages_free(&queue->drain);
    tr_pages_free(&queue->bounce);
    free(queue);
}

static void enqueue(job *j) {
    tr_queue *queue = j->request->queue;
    pthread_mutex_lock(&queue->lock);
    *(queue->first ? &queue->last->next : &queue->first) = j;
    queue->last = j;
    j->request->unfinished++;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

static tr_status submit(job wanted, tr_error *err) {
    job *j = malloc(sizeof *j);
    if (!j) return tr_fail_memory(err);
    *j = wanted;
    enqueue(j);
    return TR_OK;
}

void tr_queue_submit(tr_queue_request *request) {
    tr_queue *queue = request->queue;
    if (queue->closing) enqueue(queue->closing);
    queue->closing = NULL;
    queue->spilling = false;
}

static block *take_spare(tr_queue *queue, int64_t bytes) {
    for (block **link = &queue->spare; *link; link = &(*link)->next) {
        block *found = *link;
        if (found->pages.bytes < bytes || found->pages.bytes > 2 * tr_pages_size(bytes)) continue;
        *link = found->next;
        return found;
    }
    return NULL;
}

/* With the lock held. Returns a spare block, or NULL once a new one may be made or `full` is set.
 */
static block *wait_for_block(tr_queue *queue, int64_t bytes, bool *full) {
    for (;;) {
        block *found = take_spare(queue, bytes);
        if (found) return found;
        if (queue->held_bytes + queue->charged_bytes + tr_pages_size(bytes) <= queue->budget_bytes)
            return NULL;
        if (queue->spare) {
            free_spare(queue);
            continue;
        }
        if (!queue->first) return NULL; /* Nothing will come back: one block is always allowed. */
        *full = queue->spill_in.opened;
        if (*full) return NULL;
        pthread_cond_wait(&queue->changed, &queue->lock);
    }
}

char *tr_queue_buffer(tr_queue_request *request, int64_t bytes) {
    tr_queue *queue = request->queue;
    tr_queue_submit(request);
    tr_error ignored;
    job *closing = calloc(1, sizeof *closing);
    if (!closing) return NULL;
    pthread_mutex_lock(&queue->lock);
    if (!queue->first) queue->spill_end = 0;
    block *buffer = wait_for_block(queue, bytes, &queue->spilling);
    if (!buffer && !queue->spilling) {
        buffer = calloc(1, sizeof *buffer);
        if (buffer && tr_pages_reserve(&buffer->pages, bytes, &ignored) != TR_OK) {
            free(buffer);
            buffer = NULL;
        }
        queue->held_bytes += buffer ? buffer->pages.bytes : 0;
        queue->peak_bytes = tr_max(queue->peak_bytes, queue->held_bytes + queue->charged_bytes);
    }
    pthread_mutex_unlock(&queue->lock);
    if (buffer) {
        *closing = (job){.request = request, .frees = buffer};
        queue->closing = closing;
        return buffer->pages.data;
    }
    free(closing);
    if (!queue->spilling || tr_pages_reserve(&queue->overflow, bytes, &ignored) != TR_OK)
        return NULL;
    return queue->overflow.data;
}

tr_status tr_queue_write(tr_queue_request *request, int64_t offset, char *data, int64_t bytes,
                         tr_error *err) {
    tr_queue *queue = request->queue;
    job write = {.request = request, .data = data, .offset = offset, .bytes = bytes};
    if (!queue->spilling ||
        (uintptr_t)data - (uintptr_t)queue->overflow.data >= (uintptr_t)queue->overflow.bytes)
        return submit(write, err);
    tr_error spill_error;
    if (tr_storage_transfer(&queue->spill_in, queue->spill_end, data, bytes, &spill_error) ==
        TR_OK) {
        write.data = NULL;
        write.spill_offset = queue->spill_end;
        queue->spill_end += bytes;
        queue->spilled_bytes += bytes;
        return submit(write, err);
    }
    /* The spill directory is full as well: write from the overflow block, and wait for that. */
    tr_status rc = submit(write, err);
    return rc == TR_OK ? tr_queue_request_wait(request, err) : rc;
}

tr_status tr_queue_run(tr_queue_request *request, tr_task task, void *context, tr_error *err) {
    return submit((job){.request = request, .task = task, .data = context}, err);
}

void tr_queue_charge(tr_queue *queue, int64_t bytes) {
    pthread_mutex_lock(&queue->lock);
    queue->charged_bytes += bytes;
    while (bytes > 0 && queue->held_bytes + queue->charged_bytes > queue->budget_bytes &&
           (queue->spare || queue->first)) {
        if (queue->spare)
            free_spare(queue);
        else
            pthread_cond_wait(&queue->changed, &queue->lock);
    }
    queue->peak_bytes = tr_max(queue->peak_bytes, queue->held_bytes + queue->charged_bytes);
    pthread_mutex_unlock(&queue->lock);
}

int64_t tr_queue_charged(const tr_queue *queue) { return queue->charged_bytes; }

int64_t tr_queue_budget(const tr_queue *queue) { return queue->budget_bytes; }

void tr_queue_usage(tr_queue *queue, int64_t *peak_bytes, int64_t *spilled_bytes) {
    *peak_bytes = queue->peak_bytes;
    *spilled_bytes = queue->spilled_bytes;
}

bool tr_queue_request_done(tr_queue_request *request, int64_t patience_nanoseconds) {
    tr_queue *queue = request->queue;
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    int64_t nanoseconds = limit.tv_nsec + patience_nanoseconds;
    limit = (struct timespec){limit.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    pthread_mutex_lock(&queue->lock);
    for (int code = 0; patience_nanoseconds > 0 && request->unfinished > 0 && code == 0;)
        code = pthread_cond_timedwait(&queue->changed, &queue->lock, &limit);
    bool done = request->unfinished == 0;
    pthread_mutex_unlock(&queue->lock);
    return done;
}

tr_status tr_queue_request_wait(tr_queue_request *request, tr_error *err) {
    tr_queue *queue = request->queue;
    pthread_mutex_lock(&queue->lock);
    while (request->unfinished > 0) pthread_cond_wait(&queue->changed, &queue->lock);
    tr_status rc = request->error.status;
    if (rc != TR_OK) *err = request->error;
    request->error.status = TR_OK;
    pthread_mutex_unlock(&queue->lock);
    return rc;
}
