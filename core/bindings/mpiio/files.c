/* Opening, finding, syncing and closing files. */
#include "state.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const reason_names[MPIIO_REASONS] = {
    NULL,         "independent", "nonblocking",    "shared_pointer", "small",
    "contiguous", "sparse",      "end_of_file",    "datatype",       "one_rank",
    "hint",       "atomic",      "representation", "unreachable",    "invalid"};

/* The open files, oldest first. */
static struct {
    pthread_rwlock_t lock;
    mpiio_file **items;
    size_t count;
    _Atomic uint64_t closed;
} files = {.lock = PTHREAD_RWLOCK_INITIALIZER};

mpiio_file *mpiio_find(MPI_File handle) {
    /* Small independent calls take a few microseconds, so even a lock would show. */
    static _Thread_local struct {
        MPI_File handle;
        mpiio_file *file;
        uint64_t closed;
    } last;
    if (last.file && last.closed == files.closed && last.handle == handle) return last.file;
    mpiio_file *found = NULL;
    pthread_rwlock_rdlock(&files.lock);
    for (size_t i = files.count; i-- > 0 && !found;)
        if (files.items[i]->handle == handle) found = files.items[i];
    last.handle = handle;
    last.file = found;
    last.closed = files.closed;
    pthread_rwlock_unlock(&files.lock);
    return found;
}

/* A rank that went on without its record would leave the others waiting. */
static void *need(void *memory) {
    if (!memory) PMPI_Abort(MPI_COMM_WORLD, MPI_ERR_NO_MEM);
    if (!memory) abort();
    return memory;
}

static void list(mpiio_file *f) {
    pthread_rwlock_wrlock(&files.lock);
    files.items =
        (mpiio_file **)need(realloc((void *)files.items, (files.count + 1) * sizeof(void *)));
    files.items[files.count++] = f;
    pthread_rwlock_unlock(&files.lock);
}

static void unlist(const mpiio_file *f) {
    pthread_rwlock_wrlock(&files.lock);
    size_t kept = 0;
    for (size_t i = 0; i < files.count; i++)
        if (files.items[i] != f) files.items[kept++] = files.items[i];
    files.count = kept;
    files.closed++;
    pthread_rwlock_unlock(&files.lock);
}

/* Processes that were spawned or connected may not have this library. */
static bool lies_in_world(MPI_Comm comm) {
    int is_inter, size;
    PMPI_Comm_test_inter(comm, &is_inter);
    PMPI_Comm_size(comm, &size);
    if (is_inter || size == 1 || comm == MPI_COMM_WORLD) return !is_inter;
    MPI_Group own, world, others;
    PMPI_Comm_group(comm, &own);
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    PMPI_Group_difference(own, world, &others);
    PMPI_Group_size(others, &size);
    PMPI_Group_free(&own);
    PMPI_Group_free(&world);
    if (size > 0) PMPI_Group_free(&others);
    return size == 0;
}

static bool has_hint(MPI_Info hints, const char *key, const char *wanted) {
    char value[16];
    int found = 0;
    if (hints != MPI_INFO_NULL) PMPI_Info_get(hints, key, sizeof value - 1, value, &found);
    return found && (!wanted || strcasecmp(value, wanted) == 0);
}

/* The program's, and those of the rule or the site that it does not set. */
static MPI_Info join_hints(MPI_Info own, const tr_setting *more) {
    MPI_Info all = own;
    if (more->count && own == MPI_INFO_NULL) PMPI_Info_create(&all);
    if (more->count && own != MPI_INFO_NULL) PMPI_Info_dup(own, &all);
    for (size_t i = 0; i < more->count; i++)
        if (!has_hint(own, more->items[i].key, NULL))
            PMPI_Info_set(all, more->items[i].key, more->items[i].text);
    return all;
}

/* ROMIO takes the name of a driver from the start of a file's. */
static const char *without_driver(const char *name) {
    static const char *const drivers[] = {"ufs:", "nfs:", "lustre:", "gpfs:"};
    for (size_t i = 0; i < sizeof drivers / sizeof *drivers; i++)
        if (strncasecmp(name, drivers[i], strlen(drivers[i])) == 0)
            return name + strlen(drivers[i]);
    return name;
}

/* Whether the attachment's path is sure to be the file that the real MPI has opened. */
static bool identify(mpiio_file *f, const char *name) {
    struct stat facts;
    const char *colon = strchr(name, ':');
    const char *other = !colon ? NULL : without_driver(name) == name ? colon + 1 : name;
    if (stat(tr_attachment_path(f->attachment), &facts) != 0) return false;
    f->inode = facts.st_ino;
    return S_ISREG(facts.st_mode) && (!other || access(other, F_OK) != 0);
}

static void settle(mpiio_file *f, const char *name, MPI_Info hints) {
    mpiio_reason both = f->ranks == 1                                      ? MPIIO_ONE_RANK
                        : f->amode & MPI_MODE_SEQUENTIAL                   ? MPIIO_INVALID
                        : f->rank == 0 && !identify(f, name)               ? MPIIO_UNREACHABLE
                        : has_hint(hints, "collective_buffering", "false") ? MPIIO_HINT
                                                                           : MPIIO_SERVED;
    int reasons[] = {(int)both, (int)both};
    if (has_hint(hints, "romio_cb_write", "disable")) reasons[0] = MPIIO_HINT;
    if (has_hint(hints, "romio_cb_read", "disable")) reasons[1] = MPIIO_HINT;
    if (f->amode & MPI_MODE_RDONLY) reasons[0] = MPIIO_INVALID;
    if (f->amode & MPI_MODE_WRONLY) reasons[1] = MPIIO_INVALID;
    if (f->ranks > 1) PMPI_Allreduce(MPI_IN_PLACE, reasons, 2, MPI_INT, MPI_MAX, f->comm);
    for (int i = 0; i < 2; i++) f->standing[i] = (mpiio_reason)reasons[i];
}

static void lock(const mpiio_file *f) {
    if (f->ranks > 1) PMPI_Barrier(f->comm);
    mpiio_lock(f->comm);
}

static tr_status release(mpiio_file *f) {
    lock(f);
    for (int reading = 0; reading < 2; reading++)
        for (int why = 0; why < MPIIO_REASONS; why++) {
            const mpiio_tally *t = &f->passed[reading][why];
            if (t->calls)
                tr_attachment_count(f->attachment,
                                    &(tr_passed){reading, reason_names[why], t->calls, t->bytes,
                                                 1e-9 * (double)t->nanoseconds * (double)t->calls /
                                                     (double)t->timed});
        }
    tr_status status = tr_detach(f->attachment);
    mpiio_unlock();
    if (f->ranks > 1) PMPI_Comm_free(&f->comm);
    mpiio_forget_view(f);
    free(f);
    return status;
}

/* Returns whether the file was created here. */
static bool attach(mpiio_file *f, MPI_Comm comm, const char *name, MPI_Info hints) {
    PMPI_Comm_rank(comm, &f->rank);
    PMPI_Comm_size(comm, &f->ranks);
    if (f->ranks > 1) {
        PMPI_Comm_split(comm, 0, 0, &f->comm); /* A duplicate would call attributes' callbacks. */
        PMPI_Comm_set_errhandler(f->comm, MPI_ERRORS_RETURN);
    }
    tr_attach_options options = {comm, without_driver(name), &mpiio_plugin, f, hints, false};
    lock(f);
    tr_attach(mpiio_io, &options, &f->attachment);
    bool creates =
        f->amode & MPI_MODE_CREATE && !(f->amode & MPI_MODE_RDONLY) && !strchr(name, ':');
    bool made = f->attachment && tr_attachment_prepare(f->attachment, creates);
    mpiio_unlock();
    return made;
}

int mpiio_open(mpiio_opener *real, MPI_Comm comm, const char *name, int amode, MPI_Info hints,
               MPI_File *handle) {
    if (!mpiio_io || comm == MPI_COMM_NULL || !name || !handle || !lies_in_world(comm))
        return real(comm, name, amode, hints, handle);
    mpiio_file *f = need(malloc(sizeof *f));
    *f = (mpiio_file){.comm = MPI_COMM_NULL, .amode = amode, .split_bytes = -1};
    if (attach(f, comm, name, hints)) amode &= ~MPI_MODE_EXCL;
    MPI_Info all =
        f->attachment ? join_hints(hints, tr_attachment_wishes(f->attachment)->hints) : hints;
    int code = real(comm, name, amode, all, handle), failed = code != MPI_SUCCESS || !f->attachment;
    if (all != hints) PMPI_Info_free(&all);
    if (f->ranks > 1) PMPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, f->comm);
    if (failed) {
        release(f);
        return code;
    }
    f->handle = *handle;
    settle(f, name, hints);
    list(f);
    return code;
}

static int raise_error(MPI_File handle, tr_status status) {
    if (status == TR_OK) return MPI_SUCCESS;
    PMPI_File_call_errhandler(handle, MPI_ERR_IO);
    return MPI_ERR_IO;
}

int mpiio_sync(MPI_File handle) {
    const mpiio_file *f = mpiio_find(handle);
    return raise_error(handle, f ? tr_attachment_sync(f->attachment) : TR_OK);
}

int mpiio_close(MPI_File handle) {
    mpiio_file *f = mpiio_find(handle);
    if (!f) return MPI_SUCCESS;
    unlist(f);
    return raise_error(handle, release(f));
}

/* Opening is collective, so the oldest first is an order that all ranks can keep. */
void mpiio_close_all(void) {
    for (size_t i = 0; i < files.count; i++) release(files.items[i]);
    free((void *)files.items);
    files.items = NULL;
    files.count = 0;
    files.closed++;
}
