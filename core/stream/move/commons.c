#include "stream/move/commons.h"

#include <string.h>
#include <sys/random.h>
#include <sys/shm.h>

/* The token follows the window. */
static size_t segment_bytes(const tr_offer *offer) {
    return (size_t)offer->bytes + sizeof offer->token;
}

static char *attach(int id) {
    char *data = shmat(id, NULL, 0);
    return (intptr_t)data == -1 ? NULL : data;
}

void tr_commons_reserve(tr_commons *commons, int64_t bytes) {
    if (commons->data && bytes <= commons->offer.bytes) return;
    tr_commons_leave(commons);
    tr_offer offer = {.bytes = bytes};
    if (getrandom(&offer.token, sizeof offer.token, GRND_NONBLOCK) < 0) return;
    offer.id = shmget(IPC_PRIVATE, segment_bytes(&offer), 0600);
    if (offer.id < 0) return;
    char *data = attach(offer.id);
    /* It now ends with its last user. Linux still lets others attach it. */
    shmctl(offer.id, IPC_RMID, NULL);
    if (!data) return;
    memcpy(data + bytes, &offer.token, sizeof offer.token);
    *commons = (tr_commons){data, offer};
}

void tr_commons_join(tr_commons *commons, const tr_offer *offer) {
    *commons = (tr_commons){.offer = *offer};
    struct shmid_ds facts;
    if (shmctl(offer->id, IPC_STAT, &facts) != 0 || facts.shm_segsz != segment_bytes(offer)) return;
    char *data = attach(offer->id);
    if (data && memcmp(data + offer->bytes, &offer->token, sizeof offer->token) == 0)
        commons->data = data;
    else if (data)
        shmdt(data);
}

void tr_commons_leave(tr_commons *commons) {
    if (commons->data) shmdt(commons->data);
    *commons = (tr_commons){0};
}
