#include "storage/segment.h"

#include <string.h>
#include <sys/random.h>
#include <sys/shm.h>

/* The token follows the data. */
static size_t segment_bytes(const tr_segment_handle *handle) {
    return (size_t)handle->bytes + sizeof handle->token;
}

static char *attach(int id) {
    char *data = shmat(id, NULL, 0);
    return (intptr_t)data == -1 ? NULL : data;
}

void tr_segment_reserve(tr_segment *segment, int64_t bytes) {
    if (segment->data && bytes <= segment->handle.bytes) return;
    tr_segment_handle handle = {.bytes = bytes, .owner = segment->handle.owner};
    tr_segment_detach(segment);
    if (getrandom(&handle.token, sizeof handle.token, GRND_NONBLOCK) < 0) return;
    if (!handle.owner) handle.owner = handle.token;
    handle.id = shmget(IPC_PRIVATE, segment_bytes(&handle), 0600);
    if (handle.id < 0) return;
    char *data = attach((int)handle.id);
    /* It now ends with its last user. Linux still lets others attach it. */
    shmctl((int)handle.id, IPC_RMID, NULL);
    if (!data) return;
    memcpy(data + bytes, &handle.token, sizeof handle.token);
    *segment = (tr_segment){data, handle};
}

void tr_segment_attach(tr_segment *segment, const tr_segment_handle *handle) {
    *segment = (tr_segment){.handle = *handle};
    struct shmid_ds facts;
    if (shmctl((int)handle->id, IPC_STAT, &facts) != 0 || facts.shm_segsz != segment_bytes(handle))
        return;
    char *data = attach((int)handle->id);
    if (data && memcmp(data + handle->bytes, &handle->token, sizeof handle->token) == 0)
        segment->data = data;
    else if (data)
        shmdt(data);
}

void tr_segment_detach(tr_segment *segment) {
    if (segment->data) shmdt(segment->data);
    *segment = (tr_segment){0};
}
