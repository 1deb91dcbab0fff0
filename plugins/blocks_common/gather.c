#include "blocks_common/gather.h"

#include "support/pool.h"

#include <limits.h>
#include <stdlib.h>

/* The finalizer of SplitMix64. */
static uint64_t mix(uint64_t digest, int64_t number) {
    uint64_t x = digest + (uint64_t)number + UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

static uint64_t digest_of(int rank, const tr_variable *variable, const tr_boxes *boxes) {
    uint64_t digest = mix(mix(mix(0, rank), variable->rank), tr_variable_is_fixed(variable));
    for (int d = 0; d < variable->rank; d++) digest = mix(digest, variable->shape[d]);
    digest = mix(digest, (int64_t)boxes->count);
    for (size_t i = 0; i < 2 * (size_t)boxes->ndims * boxes->count; i++)
        digest = mix(digest, boxes->rows[i]);
    return digest;
}

static tr_status copy_own(const tr_boxes *own, tr_decomposition *d, tr_error *err) {
    d->counts = malloc(sizeof *d->counts);
    if (!d->counts) return tr_pool_exhausted(err);
    *d->counts = (int)own->count;
    for (size_t i = 0; i < own->count; i++)
        if (!tr_boxes_append(&d->all, tr_box_start(own, i), tr_box_size(own, i)))
            return tr_pool_exhausted(err);
    return TR_OK;
}

static tr_status gather(MPI_Comm comm, bool to_all, const tr_boxes *own, tr_decomposition *d,
                        tr_error *err) {
    int rank, ranks, count = (int)own->count;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    int64_t mine = (int64_t)own->count, total = 0;
    MPI_Scan(&mine, &d->first, 1, MPI_INT64_T, MPI_SUM, comm);
    d->first -= mine;
    MPI_Allreduce(&mine, &total, 1, MPI_INT64_T, MPI_SUM, comm);
    tr_status rc = TR_OK;
    if (total > INT_MAX) {
        rc = tr_fail(err, TR_ERR_VALUE,
                     "the ranks have too many boxes; set `rearrange: {method: box}`");
    } else if (to_all || rank == 0) {
        d->counts = calloc(2 * (size_t)ranks, sizeof *d->counts);
        d->all.rows = calloc(2 * (size_t)(own->ndims * total) + 1, sizeof *d->all.rows);
        d->all.count = d->all.capacity = (size_t)total;
        if (!d->counts || !d->all.rows) rc = tr_pool_exhausted(err);
    }
    rc = tr_agree(comm, rc, err);
    if (rc != TR_OK) return rc;
    if (to_all)
        MPI_Allgather(&count, 1, MPI_INT, d->counts, 1, MPI_INT, comm);
    else
        MPI_Gather(&count, 1, MPI_INT, d->counts, 1, MPI_INT, 0, comm);
    if (own->ndims == 0) return TR_OK;
    int *places = d->counts ? d->counts + ranks : NULL;
    for (int r = 1; places && r < ranks; r++) places[r] = places[r - 1] + d->counts[r - 1];
    MPI_Datatype row;
    MPI_Type_contiguous(2 * own->ndims, MPI_INT64_T, &row);
    MPI_Type_commit(&row);
    if (to_all)
        MPI_Allgatherv(own->rows, count, row, d->all.rows, d->counts, places, row, comm);
    else
        MPI_Gatherv(own->rows, count, row, d->all.rows, d->counts, places, row, 0, comm);
    MPI_Type_free(&row);
    return TR_OK;
}

tr_status tr_decompositions_gather(MPI_Comm comm, bool to_all, tr_status status,
                                   const tr_schema *schema, const tr_boxes *own,
                                   tr_decomposition **result, tr_error *err) {
    size_t count = schema->variable_count;
    tr_decomposition *all = *result = calloc(count + 1, sizeof *all);
    uint64_t *digests = calloc(count + 1, sizeof *digests);
    if (status == TR_OK && (!all || !digests)) status = tr_pool_exhausted(err);
    tr_status rc = tr_agree(comm, status, err);
    if (rc == TR_OK && all && digests) {
        int rank = 0;
        if (comm != MPI_COMM_NULL) MPI_Comm_rank(comm, &rank);
        for (size_t i = 0; i < count; i++)
            digests[i] = digest_of(rank, &schema->variables[i], &own[i]);
        if (comm != MPI_COMM_NULL)
            MPI_Allreduce(MPI_IN_PLACE, digests, (int)count, MPI_UINT64_T, MPI_BXOR, comm);
        for (size_t i = 0; rc == TR_OK && i < count; i++) {
            while (digests[all[i].model] != digests[i]) all[i].model++;
            all[i].all.ndims = own[i].ndims;
            if (all[i].model < i) continue;
            rc = comm == MPI_COMM_NULL ? copy_own(&own[i], &all[i], err)
                                       : gather(comm, to_all, &own[i], &all[i], err);
        }
    }
    free(digests);
    return rc;
}

void tr_decompositions_free(tr_decomposition *decompositions, size_t count) {
    for (size_t i = 0; decompositions && i < count; i++) {
        free(decompositions[i].all.rows);
        free(decompositions[i].counts);
    }
    free(decompositions);
}
