/* What a client and its server say to each other. Messages are small, so none waits for a client
 * that is busy computing; all that is large lies in the client's staging memory. */
#ifndef TR_SERVER_PROTOCOL_H
#define TR_SERVER_PROTOCOL_H

#include "base/stats.h"

enum { TR_STAGING_MEMORY, TR_STAGING_SPILL, TR_STAGING_KINDS };
enum { TR_TAG_STAGING = 1, TR_TAG_COMMAND, TR_TAG_OUTCOME, TR_TAG_SUMMARY };

/* All clients of all servers give the same commands, in the same sequence. */
typedef struct tr_command {
    enum {
        TR_COMMAND_WRITE,
        TR_COMMAND_TASK,
        TR_COMMAND_SYNC,
        TR_COMMAND_FLUSH,
        TR_COMMAND_STOP
    } verb;
    int stream;
    int kind; /* Of the staging memory that has the payload. */
    int64_t offset;
} tr_command;

/* What each of a server's clients has staged for one command. */
typedef struct tr_payloads {
    char *const *items;
    int count;
} tr_payloads;

/* The answer to a write, a task or a sync. Its error is the same from all servers. */
typedef struct tr_reply {
    double seconds;
    tr_error error;
} tr_reply;

/* The answer to a flush. */
typedef struct tr_summary {
    tr_error error;
    int64_t raw_bytes, compressed_bytes; /* As in tr_stats, since the last summary. */
    size_t entry_count;
    tr_stats_entry entries[64];
} tr_summary;

#endif
