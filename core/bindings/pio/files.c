/* Creating, opening, syncing, closing and deleting files. */
#include "state.h"

#include "support/files.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

/* Flags that netCDF no longer defines, and by which PIOc_create() and PIOc_open() choose. */
enum { FLAG_MPIIO = 0x2000, FLAG_MPIPOSIX = 0x4000 };

static int first_of(int status, int later) { return status ? status : later; }

static int destroy(pio_file *f) {
    int status = pio_code_of(tr_detach(f->attachment));
    status = pio_share(f, f->is_root ? first_of(status, pio_dataset_close(&f->set)) : 0, NULL, 0);
    for (pio_file **link = &f->group->files; *link; link = &(*link)->next) {
        if (*link != f) continue;
        *link = f->next;
        break;
    }
    for (size_t i = 0; i < f->pending_count; i++)
        pio_decomposition_drop(f->pending[i].decomposition);
    pio_names_free(f->dimension_names, &f->dimensions);
    pio_names_free(f->variable_names, &f->variables);
    free(f->set.slabs);
    free(f->pending);
    free(f->buffer);
    free(f->path);
    free(f);
    return status;
}

static const char *name_of(const char *path) {
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* Complete the files that were closed in the background: those that are ready, those that `path`
 * may name, and without a path all. */
static int complete_closed(pio_group *group, const char *path) {
    int status = PIO_NOERR;
    for (pio_file *f = group->files, *next; f; f = next) {
        next = f->next;
        if (f->id < 0 && (!path || strcmp(name_of(path), name_of(f->path)) == 0 ||
                          tr_attachment_is_ready(f->attachment)))
            status = first_of(status, destroy(f));
    }
    return status;
}

static int as_pnetcdf_says(int status) {
    return status == ENOENT ? PIO_PNETCDF_ENOENT : status == EACCES ? PIO_PNETCDF_EACCESS : status;
}

/* On rank 0. */
static int create(pio_file *f, int mode) {
    int flags = mode & (NC_64BIT_OFFSET | NC_64BIT_DATA | NC_NETCDF4 | NC_CLASSIC_MODEL);
    if (f->iotype >= PIO_IOTYPE_NETCDF4C)
        flags = (flags & NC_CLASSIC_MODEL) | NC_NETCDF4;
    else if (tr_attachment_wishes(f->attachment)->compress.codec)
        flags = NC_NETCDF4;
    else if (flags & NC_64BIT_DATA && flags & NC_64BIT_OFFSET)
        return NC_EINVAL;
    char target[PATH_MAX];
    bool exists = realpath(f->path, target);
    if (exists && mode & NC_NOCLOBBER) return NC_EEXIST;
    /* A new file is quicker than one that is cut short, and leaves the old one to its readers. */
    if (!tr_attachment_lay_out(f->attachment, true) && exists && access(target, W_OK) == 0 &&
        strncmp(target, "/dev/", 5) != 0)
        unlink(target);
    return pio_dataset_create(&f->set, f->path, flags);
}

typedef struct opened {
    int format, variables;
    size_t records;
} opened;

static int start_on_root(pio_file *f, bool creates, int mode, opened *o) {
    int status = creates ? create(f, mode) : pio_dataset_open(&f->set, f->path, f->writable);
    int unlimited = -1;
    if (!status) status = nc_inq_format(f->set.id, &o->format);
    if (!status) status = nc_inq(f->set.id, NULL, &o->variables, NULL, &unlimited);
    if (!status && unlimited >= 0) status = nc_inq_dimlen(f->set.id, unlimited, &o->records);
    return f->iotype == PIO_IOTYPE_PNETCDF ? as_pnetcdf_says(status) : status;
}

static int start(pio_system *system, int iotype, const char *path, bool creates, int mode,
                 int *ncid) {
    if (!system) return PIO_EBADID;
    if (!ncid || !path || !PIOc_iotype_available(iotype)) return PIO_EINVAL;
    pio_group *group = system->group;
    int status = complete_closed(group, creates ? path : NULL);
    if (status) return status;
    pio_file *f = pio_need(malloc(sizeof *f));
    *f = (pio_file){.next = group->files,
                    .path = pio_need(strdup(path)),
                    .system = system,
                    .group = group,
                    .is_root = group->rank == 0,
                    .set.id = -1,
                    .iotype = iotype,
                    .writable = creates || mode & NC_WRITE,
                    .defining = creates};
    group->files = f;
    tr_attach_options options = {MPI_COMM_NULL, path, &pio_plugin, &f->set, system->hints, true};
    status = pio_code_of(tr_attach(group->io, &options, &f->attachment));
    opened o = {0};
    if (!status)
        status = pio_share(f, f->is_root ? start_on_root(f, creates, mode, &o) : 0, &o, sizeof o);
    if (status) {
        destroy(f);
        return status;
    }
    f->format = o.format;
    f->settled_variables = f->variable_count = o.variables;
    f->settled_records = (int64_t)o.records;
    /* ParallelIO falls back on netCDF-C for a file of the other kind. */
    if (!creates && iotype == (pio_is_netcdf4(f) ? PIO_IOTYPE_PNETCDF : PIO_IOTYPE_NETCDF4P))
        f->iotype = PIO_IOTYPE_NETCDF;
    f->fills = f->iotype != PIO_IOTYPE_PNETCDF;
    *ncid = f->id = pio_table_add(&pio_files, f);
    return PIO_NOERR;
}

static int iotype_of(int mode) {
    if (mode & NC_NETCDF4)
        return mode & (FLAG_MPIIO | FLAG_MPIPOSIX) ? PIO_IOTYPE_NETCDF4P : PIO_IOTYPE_NETCDF4C;
    return mode & FLAG_MPIIO ? PIO_IOTYPE_PNETCDF : PIO_IOTYPE_NETCDF;
}

static int start_call(const char *call, int iosysid, int iotype, const char *path, bool creates,
                      int mode, int *ncid) {
    pio_system *system = pio_table_get(&pio_systems, iosysid);
    return pio_return_from(system, path, start(system, iotype, path, creates, mode, ncid), call);
}

/* NOLINTBEGIN(readability-non-const-parameter) */
int PIOc_createfile(int iosysid, int *ncid, int *iotype, const char *path, int mode) {
    int status = start_call(__func__, iosysid, iotype ? *iotype : 0, path, true, mode, ncid);
    return status ? status : PIOc_set_fill(*ncid, NC_NOFILL, NULL);
}

int PIOc_openfile(int iosysid, int *ncid, int *iotype, const char *path, int mode) {
    return start_call(__func__, iosysid, iotype ? *iotype : 0, path, false, mode, ncid);
}

int PIOc_openfile2(int iosysid, int *ncid, int *iotype, const char *path, int mode) {
    return start_call(__func__, iosysid, iotype ? *iotype : 0, path, false, mode, ncid);
}
/* NOLINTEND(readability-non-const-parameter) */

int PIOc_create(int iosysid, const char *path, int mode, int *ncid) {
    return start_call(__func__, iosysid, iotype_of(mode), path, true, mode, ncid);
}

int PIOc_open(int iosysid, const char *path, int mode, int *ncid) {
    return start_call(__func__, iosysid, iotype_of(mode), path, false, mode, ncid);
}

int PIOc_File_is_Open(int ncid) { return pio_table_get(&pio_files, ncid) != NULL; }

static int write_all(pio_file *f) {
    int status = pio_fill_all(f);
    status = first_of(status, pio_flush(f));
    for (int id = 0; id < f->dimensions.count; id++) {
        pio_dimension *dimension = f->dimensions.items[id];
        if (dimension) dimension->shown = dimension->length;
    }
    return status;
}

/* On rank 0, for what netCDF-C has written. The I/O ranks have synced their own. */
static int store(pio_file *f) {
    int status = pio_dataset_release(&f->set);
    f->set.has_data = true;
    return !status && tr_attachment_wishes(f->attachment)->durable ? tr_file_sync(f->set.path)
                                                                   : status;
}

static int sync_file(pio_file *f) {
    /* Nothing can be written in define mode, and ParallelIO lets that pass. */
    if (!f->writable || pio_leave_define_mode(f) == PIO_EINDEFINE) return PIO_NOERR;
    int status = write_all(f);
    status = first_of(status, pio_code_of(tr_attachment_wait(f->attachment)));
    status = pio_share(f, f->is_root ? first_of(status, store(f)) : 0, NULL, 0);
    return first_of(status, complete_closed(f->group, ""));
}

int PIOc_sync(int ncid) { PIO_ON_FILE(sync_file(f)); }

static int close_file(pio_file *f) {
    int status = f->defining ? pio_enddef(f) : PIO_NOERR;
    if (!status && f->writable) status = write_all(f);
    pio_table_set(&pio_files, f->id, NULL);
    f->id = -1;
    if (!status && tr_attachment_is_pending(f->attachment)) {
        free(f->buffer);
        f->buffer = NULL;
        return status;
    }
    if (f->writable && tr_attachment_wishes(f->attachment)->durable)
        status = pio_share(f, f->is_root ? first_of(status, store(f)) : 0, NULL, 0);
    return first_of(status, destroy(f));
}

int PIOc_closefile(int ncid) {
    pio_file *f = pio_table_get(&pio_files, ncid);
    if (!f) PIO_RETURN(NULL, PIO_EBADID);
    const pio_system *system = f->system;
    char *path = pio_need(strdup(f->path));
    int status = complete_closed(f->group, "");
    status = pio_return_from(system, path, first_of(close_file(f), status), __func__);
    free(path);
    return status;
}

int pio_files_close(pio_group *group, const pio_system *system) {
    int status = PIO_NOERR;
    for (pio_file *f = group->files, *next; f; f = next) {
        next = f->next;
        if (f->id >= 0 && (!system || f->system == system))
            status = first_of(status, close_file(f));
    }
    return first_of(status, complete_closed(group, NULL));
}

int PIOc_deletefile(int iosysid, const char *path) {
    pio_system *system = pio_table_get(&pio_systems, iosysid);
    if (!system || !path) PIO_RETURN(system, system ? PIO_EINVAL : PIO_EBADID);
    int status = complete_closed(system->group, path);
    MPI_Barrier(system->group->comm);
    if (!status && system->group->rank == 0 && unlink(path) != 0) status = errno;
    MPI_Bcast(&status, 1, MPI_INT, 0, system->group->comm);
    return pio_return_from(system, path, status, __func__);
}
