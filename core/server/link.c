#include "server/state.h"

#include "base/error.h"

#include <stdlib.h>
#include <unistd.h>

#define SHARED_MEMORY "/dev/shm"
#define MOST_MAPPED_BYTES (16384 * TR_GIB) /* By one server: an eighth of the address space. */

static int member_count(const tr_link *link) { return link->rank == 0 ? link->size - 1 : 1; }

static void free_link(tr_link *link) {
    for (int m = 0; link->members && m < member_count(link); m++)
        for (int s = 0; s < TR_STAGING_KINDS; s++) tr_staging_close(&link->members[m].staging[s]);
    if (link->comm != MPI_COMM_NULL) MPI_Comm_free(&link->comm);
    free(link->members);
    free((void *)link->payloads);
}

static tr_status create_staging(tr_link *link, int64_t budget_bytes, const char *spill_directory,
                                tr_path names[TR_STAGING_KINDS], tr_error *err) {
    tr_staging *staging = link->members->staging;
    int clients = link->size - 1;
    tr_status rc = tr_staging_create(&staging[TR_STAGING_MEMORY], SHARED_MEMORY,
                                     budget_bytes / clients, true, &names[TR_STAGING_MEMORY], err);
    if (rc != TR_OK || !spill_directory) return rc;
    return tr_staging_create(&staging[TR_STAGING_SPILL], spill_directory,
                             MOST_MAPPED_BYTES / clients, false, &names[TR_STAGING_SPILL], err);
}

static tr_status attach_staging(tr_link *link, tr_error *err) {
    tr_status rc = TR_OK;
    for (int client = 1; client < link->size; client++) {
        tr_path names[TR_STAGING_KINDS];
        MPI_Recv(names, (int)sizeof names, MPI_BYTE, client, TR_TAG_STAGING, link->comm,
                 MPI_STATUS_IGNORE);
        for (int s = 0; rc == TR_OK && s < TR_STAGING_KINDS && names[s].text[0]; s++)
            rc = tr_staging_attach(&link->members[client - 1].staging[s], names[s].text, err);
    }
    return rc;
}

tr_status tr_link_open(const tr_group *everyone, MPI_Comm comm, int64_t budget_bytes,
                       const char *spill_directory, tr_link **opened, tr_error *err) {
    tr_link made = {.comm = comm, .size = 1};
    if (comm != MPI_COMM_NULL) {
        MPI_Comm_rank(comm, &made.rank);
        MPI_Comm_size(comm, &made.size);
    }
    tr_link *link = malloc(sizeof *link);
    made.members = calloc((size_t)member_count(&made) + 1, sizeof *made.members);
    made.payloads = (char **)calloc((size_t)member_count(&made) + 1, sizeof(char *));
    tr_path names[TR_STAGING_KINDS] = {0};
    tr_status rc = link && made.members && made.payloads ? TR_OK : tr_fail_memory(err);
    if (rc == TR_OK && made.rank > 0)
        rc = create_staging(&made, budget_bytes, spill_directory, names, err);
    rc = tr_group_agree(everyone, rc, err);
    if (rc == TR_OK && made.rank > 0)
        MPI_Send(names, (int)sizeof names, MPI_BYTE, 0, TR_TAG_STAGING, comm);
    if (rc == TR_OK)
        rc = tr_group_agree(everyone, made.rank == 0 ? attach_staging(&made, err) : TR_OK, err);
    for (int s = 0; s < TR_STAGING_KINDS; s++)
        if (names[s].text[0]) unlink(names[s].text);
    if (rc == TR_OK) {
        *link = made;
        *opened = link;
        return TR_OK;
    }
    free_link(&made);
    free(link);
    return rc;
}

void tr_link_close(tr_link *link) {
    if (!link) return;
    tr_command stop = {.verb = TR_COMMAND_STOP};
    if (link->rank > 0) MPI_Send(&stop, (int)sizeof stop, MPI_BYTE, 0, TR_TAG_COMMAND, link->comm);
    free_link(link);
    free(link);
}

void tr_link_add_usage(const tr_link *link, int64_t *peak_bytes, int64_t *spilled_bytes) {
    *peak_bytes += link->members->staging[TR_STAGING_MEMORY].allocated;
    *spilled_bytes += link->spilled_bytes;
}
