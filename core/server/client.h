/* One stream's writes, as a client forwards them. Calls are collective over the access's ranks. */
#ifndef TR_SERVER_CLIENT_H
#define TR_SERVER_CLIENT_H

#include "file/access.h"
#include "server/link.h"

typedef struct tr_client {
    tr_link *link;
    tr_file_access *access;
    int number;      /* Of the servers' stream. */
    bool busy;       /* The servers have written since the last flush. */
    bool unsynced;   /* Or since the last sync. */
    bool maps_known; /* They have the index maps of the last request. */
} tr_client;

/* Forward a checked request. `sent` stays false if some client has no room for it. */
tr_status tr_client_send(tr_client *client, tr_request *request, bool *sent, tr_error *err);
/* Take the replies that have come, or with `wait` all. */
tr_status tr_client_progress(tr_client *client, bool wait, tr_error *err);
/* Have the servers put what is committed on stable storage, in their turn. */
tr_status tr_client_sync(tr_client *client, tr_error *err);
/* Wait for all replies, and have the servers close the file that is appended to. */
tr_status tr_client_flush(tr_client *client, tr_error *err);

#endif
