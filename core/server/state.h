/* A link's state. Private to this folder. */
#ifndef TR_SERVER_STATE_H
#define TR_SERVER_STATE_H

#include "server/link.h"
#include "server/protocol.h"
#include "server/staging.h"

typedef struct tr_client_staging {
    tr_staging staging[TR_STAGING_KINDS];
} tr_client_staging;

struct tr_link {
    MPI_Comm comm;
    int rank, size;
    tr_client_staging *members; /* A client's own, or those of a server's clients. */
    char **payloads;            /* A server's: where each client's current one is. */
    tr_call *calls;             /* A client's that are not finished, oldest first. */
    int64_t spilled_bytes;
    tr_summary summary;
};

#endif
