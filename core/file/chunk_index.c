#include "file/chunk_index.h"

#include "comm/tags.h"

/* Rank 0 needs no memory but for one batch. A short batch is a rank's last. */
enum { BATCH = 1024 };

static tr_status look_up(const tr_chunk_index *index, tr_chunk_entry *entries, size_t count,
                         tr_status rc, tr_error *err) {
    for (size_t i = 0; i < count; i++) {
        if (rc == TR_OK) rc = index->look_up(index->context, &entries[i], err);
        if (rc != TR_OK) entries[i].place.offset = -1;
    }
    return rc;
}

static tr_status serve(const tr_chunk_index *index, int rank, tr_status rc, tr_error *err) {
    tr_chunk_entry batch[BATCH];
    for (size_t count = BATCH; count == BATCH;) {
        int bytes;
        MPI_Status status;
        MPI_Recv(batch, sizeof batch, MPI_BYTE, rank, TR_TAG_CHUNKS, index->group->comm, &status);
        MPI_Get_count(&status, MPI_BYTE, &bytes);
        count = (size_t)bytes / sizeof *batch;
        rc = look_up(index, batch, count, rc, err);
        MPI_Send(batch, bytes, MPI_BYTE, rank, TR_TAG_CHUNKS, index->group->comm);
    }
    return rc;
}

tr_status tr_chunk_index_ask(const tr_chunk_index *index, tr_chunk_entry *entries, size_t count,
                             tr_error *err) {
    if (index->group->rank == 0) {
        tr_status rc = look_up(index, entries, count, TR_OK, err);
        for (int i = 1; i < index->aggregators.count; i++)
            rc = serve(index, tr_aggregator_rank(&index->aggregators, i), rc, err);
        return rc;
    }
    for (size_t done = 0; done <= count; done += BATCH) {
        int bytes = (int)((size_t)tr_min((int64_t)(count - done), BATCH) * sizeof *entries);
        tr_chunk_entry *batch = bytes ? entries + done : NULL;
        MPI_Send(batch, bytes, MPI_BYTE, 0, TR_TAG_CHUNKS, index->group->comm);
        MPI_Recv(batch, bytes, MPI_BYTE, 0, TR_TAG_CHUNKS, index->group->comm, MPI_STATUS_IGNORE);
    }
    return TR_OK;
}
