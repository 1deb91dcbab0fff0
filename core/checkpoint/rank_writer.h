/* Writing rank files, each from start to end and one at a time. In a save, the blocks that the last
 * file of the same name and chain already has are left out. Nothing here uses MPI.
 *
 * A rank that fails must go on exchanging messages, so that none waits for it. So these calls
 * return no status: the first failure is kept until tr_writers_finish(), and a NULL writer does
 * nothing. */
#ifndef TR_CHECKPOINT_RANK_WRITER_H
#define TR_CHECKPOINT_RANK_WRITER_H

#include "checkpoint/block_table.h"
#include "storage/queue.h"

typedef struct tr_writer tr_writer;

/* All that one process writes. The first four fields are the caller's, and the rest starts zeroed.
 */
typedef struct tr_writers {
    int version;
    int chain;       /* Saves of different chains share no file. */
    bool saving;     /* Otherwise a restore fetches the files, to read them again at once. */
    tr_queue *queue; /* Set to write in the background. */
    tr_arena arena;
    tr_pages buffer;
    tr_writer *list;
    tr_block_table *tables; /* Of each chain's last save of each rank file. */
    tr_error failure;
} tr_writers;

void tr_writers_note(tr_writers *all, tr_status status, const tr_error *err);

tr_writer *tr_writer_open(tr_writers *all, const char *folder, tr_rank_file_name name,
                          int64_t bytes);
void tr_writer_append(tr_writer *writer, const char *data, int64_t bytes);
/* All of the file at once. `scratch` has room for a block. */
void tr_writer_append_all(tr_writer *writer, const tr_bytes *source, char *scratch);
/* Once all bytes are appended. */
uint64_t tr_writer_checksum(const tr_writer *writer);
/* Give the file its name, on stable storage. Without `keep` it is discarded instead. */
void tr_writer_close(tr_writer *writer, bool keep);

/* Whether the background thread has finished with the files. */
bool tr_writers_done(const tr_writers *all);
void tr_writers_wait(tr_writers *all);
/* Wait for them, add the thread's time to `seconds`, and hand over the first failure. */
tr_status tr_writers_finish(tr_writers *all, double *seconds, tr_error *err);
/* Have the next files share nothing. */
void tr_writers_forget(tr_writers *all);
void tr_writers_free(tr_writers *all);

#endif
