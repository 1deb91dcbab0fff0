/* I/O forwarding, for `async: server`. A client checks a write as if it made it, copies its data to
 * memory that it shares with a server on its node, and goes on. The servers then make that write as
 * an ordinary one of their own, so every backend and setting works. */
#ifndef TR_SERVER_LINK_H
#define TR_SERVER_LINK_H

#include "comm/group.h"

/* One rank's end of the connection between a server and its clients. */
typedef struct tr_link tr_link;

/* Collective over `everyone`. `comm` has a server as its rank 0, and then its clients. It is
 * MPI_COMM_NULL on a server that has none, and is taken over. The clients share the budget, and
 * `spill_directory` if there is one, evenly. */
tr_status tr_link_open(const tr_group *everyone, MPI_Comm comm, int64_t budget_bytes,
                       const char *spill_directory, tr_link **link, tr_error *err);
/* On a client, after its streams are closed. This stops the server. */
void tr_link_close(tr_link *link);
/* Add the most staging memory that this client took, and the bytes that went through the spill
 * directory. */
void tr_link_add_usage(const tr_link *link, int64_t *peak_bytes, int64_t *spilled_bytes);

/* Work other than a stream's write, on a payload from every client. The servers do it together, in
 * its turn, and agree on its status. */
typedef tr_status (*tr_server_task)(void *context, const tr_group *servers, char *const *payloads,
                                    int count, tr_error *err);

/* A client's call of a task; all local. Reserve room for a payload, or get NULL if there can be
 * none; fill it; and then post the call, as all clients must, or cancel it. No other may come
 * between. */
typedef struct tr_call tr_call;
tr_call *tr_call_reserve(tr_link *link, int64_t bytes, char **payload);
void tr_call_post(tr_link *link, tr_call *call);
void tr_call_cancel(tr_link *link, tr_call *call);
bool tr_call_answered(tr_link *link, tr_call *call, bool wait);
/* Wait for the reply, add the servers' time to `seconds`, and free the call. */
tr_status tr_call_finish(tr_link *link, tr_call *call, double *seconds, tr_error *err);

#endif
