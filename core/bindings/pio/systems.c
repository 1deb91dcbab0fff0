/* I/O systems. Tailrace chooses its own I/O ranks and its own way to reach them, so what a program
 * says of those is checked, and reported back, and has no other effect. */
#include "state.h"

static pio_group *groups; /* In the order of their making, which all their ranks agree on. */

static int end_groups(MPI_Comm self, int key, void *value, void *extra) {
    (void)self, (void)value, (void)extra;
    MPI_Comm_free_keyval(&key);
    for (pio_group *group; (group = groups); free(group)) {
        pio_files_close(group, NULL);
        tr_finalize(group->io);
        MPI_Comm_free(&group->comm);
        groups = group->next;
    }
    return MPI_SUCCESS;
}

/* MPI_Finalize deletes the attributes of MPI_COMM_SELF first, newest first. HDF5 ends by one too,
 * and must still be there for the files that are open. */
static void await_finalize(void) {
    int key;
    H5open();
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end_groups, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

static int find_group(MPI_Comm comm, pio_group **found) {
    pio_group **link = &groups;
    int place[2] = {0, 0}; /* Rank 0's rank in the world, and how many groups it leads. */
    for (int relation; *link; link = &(*link)->next) {
        MPI_Comm_compare(comm, (*link)->comm, &relation);
        *found = *link;
        if (relation <= MPI_CONGRUENT) return PIO_NOERR;
        place[1] += (*link)->rank == 0;
    }
    pio_group *group = *found = pio_need(calloc(1, sizeof *group));
    MPI_Comm_dup(comm, &group->comm);
    MPI_Comm_set_errhandler(group->comm, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(group->comm, &group->rank);
    MPI_Comm_rank(MPI_COMM_WORLD, &place[0]);
    MPI_Bcast(place, 2, MPI_INT, 0, group->comm);
    if (place[0] || place[1])
        (void)snprintf(group->report_suffix, sizeof group->report_suffix, "-%d-%d", place[0],
                       place[1]);
    int status = pio_code_of(tr_init_attaching(&group->io, group->comm, group->report_suffix));
    if (status) {
        MPI_Comm_free(&group->comm);
        free(group);
        return status;
    }
    if (!groups) await_finalize();
    *link = group;
    return PIO_NOERR;
}

int PIOc_Init_Intracomm(MPI_Comm comm, int io_tasks, int stride, int base, int rearranger,
                        int *iosysid) {
    (void)rearranger;
    int size;
    pio_group *group = NULL;
    MPI_Comm_size(comm, &size);
    if (!iosysid || io_tasks < 1 || (int64_t)io_tasks * stride > size) PIO_RETURN(NULL, PIO_EINVAL);
    int status = find_group(comm, &group);
    if (status) PIO_RETURN(NULL, status);
    pio_system *system = pio_need(malloc(sizeof *system));
    *system = (pio_system){group, pio_default_handler, io_tasks, -1, MPI_INFO_NULL};
    for (int i = io_tasks - 1; i >= 0; i--)
        if ((base + (int64_t)i * stride) % size == group->rank) system->io_rank = i;
    *iosysid = pio_table_add(&pio_systems, system);
    return PIO_NOERR;
}

int PIOc_Init_Intracomm_from_F90(int comm, int io_tasks, int stride, int base, int rearranger,
                                 rearr_opt_t *o, int *iosysid) {
    int status =
        PIOc_Init_Intracomm(MPI_Comm_f2c(comm), io_tasks, stride, base, rearranger, iosysid);
    if (status || !o) return status;
    return PIOc_set_rearr_opts(*iosysid, o->comm_type, o->fcd, o->comp2io.hs, o->comp2io.isend,
                               o->comp2io.max_pend_req, o->io2comp.hs, o->io2comp.isend,
                               o->io2comp.max_pend_req);
}

#define FIND_SYSTEM                                                                                \
    pio_system *system = pio_table_get(&pio_systems, iosysid);                                     \
    if (!system) PIO_RETURN(NULL, PIO_EBADID)

int PIOc_free_iosystem(int iosysid) {
    FIND_SYSTEM;
    int status = pio_return_from(system, NULL, pio_files_close(system->group, system), __func__);
    if (system->hints != MPI_INFO_NULL) MPI_Info_free(&system->hints);
    pio_table_set(&pio_systems, iosysid, NULL);
    free(system);
    return status;
}

int PIOc_finalize(int iosysid) { return PIOc_free_iosystem(iosysid); }

int PIOc_iosystem_is_active(int iosysid, bool *active) {
    if (active) *active = pio_table_get(&pio_systems, iosysid);
    return PIO_NOERR;
}

int PIOc_get_numiotasks(int iosysid, int *io_tasks) {
    FIND_SYSTEM;
    if (io_tasks) *io_tasks = system->io_tasks;
    return PIO_NOERR;
}

int PIOc_iam_iotask(int iosysid, bool *is_one) {
    FIND_SYSTEM;
    if (is_one) *is_one = system->io_rank >= 0;
    return PIO_NOERR;
}

int PIOc_iotask_rank(int iosysid, int *rank) {
    FIND_SYSTEM;
    if (rank) *rank = system->io_rank;
    return PIO_NOERR;
}

int PIOc_iotype_available(int iotype) {
    return iotype >= PIO_IOTYPE_PNETCDF && iotype <= PIO_IOTYPE_NETCDF4P;
}

int PIOc_set_hint(int iosysid, const char *key, const char *value) {
    FIND_SYSTEM;
    if (!key || !value || !*key || strlen(key) >= MPI_MAX_INFO_KEY ||
        strlen(value) >= MPI_MAX_INFO_VAL)
        PIO_RETURN(system, PIO_EINVAL);
    if (system->hints == MPI_INFO_NULL) MPI_Info_create(&system->hints);
    if (*value) MPI_Info_set(system->hints, key, value);
    return PIO_NOERR;
}

int PIOc_set_rearr_opts(int iosysid, int comm_type, int fcd, bool handshake_out, bool isend_out,
                        int pending_out, bool handshake_in, bool isend_in, int pending_in) {
    (void)handshake_out, (void)isend_out, (void)handshake_in, (void)isend_in;
    if (comm_type < PIO_REARR_COMM_P2P || comm_type > PIO_REARR_COMM_COLL || fcd < 0 ||
        fcd > PIO_REARR_COMM_FC_2D_DISABLE || pending_out < PIO_REARR_COMM_UNLIMITED_PEND_REQ ||
        pending_in < PIO_REARR_COMM_UNLIMITED_PEND_REQ)
        PIO_RETURN(NULL, PIO_EINVAL);
    FIND_SYSTEM;
    return PIO_NOERR;
}

int PIOc_set_blocksize(int bytes) {
    (void)bytes;
    return PIO_NOERR;
}
