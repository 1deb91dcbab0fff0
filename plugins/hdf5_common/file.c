/* Opening, committing and closing. */
#include "hdf5_common/file.h"
#include "support/files.h"
#include "support/mpi_errors.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef struct h5_block {
    struct h5_block *next;
    max_align_t data[];
} h5_block;

void h5_describe(char *text, size_t size) {
    unsigned major = 0, minor = 0, release = 0;
    H5get_libversion(&major, &minor, &release);
    (void)snprintf(text, size, "HDF5 %u.%u.%u", major, minor, release);
}

void *h5_keep(h5_calls *calls, h5_file *file, size_t count, size_t item_bytes) {
    h5_block *block = h5_allocate(calls, 1, sizeof *block + count * item_bytes);
    if (!block) return NULL;
    block->next = file->blocks;
    file->blocks = block;
    return block->data;
}

static bool locks(const h5_file *file) {
    const tr_setting *locking = tr_setting_at(file->how.options, "locking");
    const char *wish = getenv("HDF5_USE_FILE_LOCKING");
    if (wish && (strcmp(wish, "FALSE") == 0 || strcmp(wish, "0") == 0)) return false;
    return !locking->text || locking->integer;
}

/* HDF5's own serial driver knows only one of the ways in which a file system says that it has none.
 */
void h5_set_locking(h5_calls *calls, const h5_file *file, const char *path, hid_t access) {
    if (!locks(file) || tr_file_lacks_locks(path))
        h5_check(calls, H5Pset_file_locking(access, false, true));
}

static herr_t on_release(const char *name, size_t bytes, void *value) {
    (void)name, (void)bytes;
    (*(h5_file **)value)->released = true;
    return 0;
}

/* H5close() closes every property list, and so tells this file that its handles are gone. */
static void post_sentinel(h5_calls *calls, h5_file *file) {
    file->released = false;
    file->sentinel = H5Pcreate(H5P_DATASET_XFER);
    h5_check(calls, H5Pinsert2(file->sentinel, "tailrace", sizeof(h5_file *), (void *)&file, NULL,
                               NULL, NULL, NULL, NULL, on_release));
}

static void configure(h5_calls *calls, h5_file *file, hid_t access) {
    const tr_open *how = &file->how;
    if (h5_is_parallel(file)) {
        h5_check(calls, H5Pset_fapl_mpio(access, how->comm, how->hints));
        h5_check(calls, H5Pset_all_coll_metadata_ops(access, true));
        h5_check(calls, H5Pset_coll_metadata_write(access, true));
        file->transfer = H5Pcreate(H5P_DATASET_XFER);
        h5_check(calls, H5Pset_dxpl_mpio(file->transfer, H5FD_MPIO_COLLECTIVE));
    } else if (file->journaled) {
        file->driver = tr_hdf5_install_driver(access, &file->io);
        h5_check(calls, file->driver);
    }
    if (!h5_is_parallel(file) && !file->journaled) h5_set_locking(calls, file, how->path, access);
    if (how->mode == TR_OPEN_READ) return;
    /* The newest format marks a file as in use, and a kill then leaves it unreadable. */
    h5_check(calls, H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST));
    hsize_t alignment = (hsize_t)how->alignment, threshold = alignment > 65536 ? alignment : 65536;
    h5_check(calls, H5Pset_alignment(access, threshold, alignment));
    /* By default, 2 KiB of structure lie between every few variables. Where nodes share the file,
     * that cuts their writes short, and gives each stripe a second writer. */
    if (how->mode == TR_OPEN_CREATE && (how->via_mpiio || alignment > 65536))
        h5_check(calls, H5Pset_meta_block_size(access, threshold > 262144 ? 262144 : 16384));
    /* A cached chunk would be written back over what the ranks have written since. */
    h5_check(calls, H5Pset_cache(access, 0, 0, 0, 0));
}

tr_status h5_cause(const h5_file *file, tr_status status, tr_error *err) {
    if (status == TR_OK || !file->io.journal.failure) return status;
    return tr_fail_system(err, file->io.journal.failure, "write", "the file");
}

tr_status h5_flush(h5_file *file, tr_error *err) {
    h5_calls calls = h5_begin(err, "flush the file", NULL);
    if (!file->released) h5_check(&calls, H5Fflush(file->id, H5F_SCOPE_LOCAL));
    tr_status rc = tr_take_mpi_error(h5_end(&calls), err);
    if (rc != TR_OK && h5_is_parallel(file)) tr_end_unless_held(err->message);
    if (file->journaled && (rc == TR_OK || file->io.journal.failure))
        rc = tr_journal_commit(&file->io.journal, err);
    return rc;
}

static void intercept_mpi_errors(const h5_file *file, hid_t access) {
    MPI_File *handle = NULL;
    if (!h5_uses_connector() && H5Fget_vfd_handle(file->id, access, (void **)&handle) >= 0)
        tr_hold_mpi_errors(*handle);
}

tr_status h5_attach(h5_file *file, tr_error *err) {
    const tr_open *how = &file->how;
    h5_calls calls = h5_begin(err, "open the file", NULL);
    file->id = file->alone = file->driver = file->contiguous = H5I_INVALID_HID;
    file->transfer = H5P_DEFAULT;
    post_sentinel(&calls, file);
    h5_provide_zstd();
    hid_t access = h5_own(&calls, H5Pcreate(H5P_FILE_ACCESS));
    configure(&calls, file, access);
    if (how->mode == TR_OPEN_CREATE)
        file->id = H5Fcreate(how->path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    else
        file->id =
            H5Fopen(how->path, how->mode == TR_OPEN_READ ? H5F_ACC_RDONLY : H5F_ACC_RDWR, access);
    if (h5_check(&calls, file->id) && h5_is_parallel(file)) intercept_mpi_errors(file, access);
    hid_t creation = h5_own(&calls, H5Fget_create_plist(file->id));
    h5_check(&calls, H5Pget_userblock(creation, &file->user_block_bytes));
    return tr_agree(how->comm, h5_end(&calls), err);
}

static tr_status open_handles(h5_file *file, tr_error *err) {
    const tr_open *how = &file->how;
    tr_status rc = h5_attach(file, err);
    if (rc != TR_OK || how->mode != TR_OPEN_UPDATE) return rc;
    if (how->record_dimension) rc = tr_agree(how->comm, h5_open_appended(file, err), err);
    /* This first commit cuts off what a killed append left past the end. */
    return rc == TR_OK && (file->journaled || how->record_dimension) ? h5_flush(file, err) : rc;
}

tr_status h5_detach(h5_file *file, tr_error *err) {
    h5_calls calls = h5_begin(err, "close the file", NULL);
    while (file->dataset_count > 0)
        h5_dataset_free(file->datasets[--file->dataset_count], file->released);
    if (file->released) return TR_OK;
    if (file->id >= 0) h5_check(&calls, H5Fclose(file->id));
    if (file->alone >= 0) H5Fclose(file->alone);
    if (file->driver >= 0) H5FDunregister(file->driver);
    if (file->contiguous >= 0) H5Pclose(file->contiguous);
    if (file->transfer != H5P_DEFAULT) H5Pclose(file->transfer);
    H5Pclose(file->sentinel); /* Which sets `released`. */
    return h5_end(&calls);
}

tr_status h5_revive(h5_file *file, tr_error *err) {
    if (!file->released) return TR_OK;
    h5_detach(file, err);
    tr_status rc = file->journaled ? tr_journal_commit(&file->io.journal, err) : TR_OK;
    file->how.mode = TR_OPEN_UPDATE;
    return rc == TR_OK ? open_handles(file, err) : rc;
}

/* Forget what was not committed, and which room in the file is free. */
static tr_status reopen(h5_file *file, tr_error *err) {
    file->io.journal.abandoned = true;
    tr_status rc = h5_detach(file, err);
    if (rc == TR_OK) rc = tr_journal_discard(&file->io.journal, err);
    return rc == TR_OK ? open_handles(file, err) : rc;
}

/* The records go in a commit of their own, so that nothing points to their room when it is written.
 * That room is not used again, since elements that no rank writes would show the old values. */
tr_status h5_rewind(h5_file *file, tr_error *err) {
    tr_status rc = file->journaled ? reopen(file, err) : TR_OK;
    if (rc == TR_OK)
        rc = tr_agree(file->how.comm, h5_set_records(file, file->how.records, err), err);
    if (rc == TR_OK && file->on_rewind) rc = file->on_rewind(file, err);
    if (rc == TR_OK) rc = tr_agree(file->how.comm, h5_flush(file, err), err);
    return rc == TR_OK && file->journaled ? reopen(file, err) : rc;
}

/* Without a journal, by hand. */
static void take_back(h5_file *file) {
    tr_error ignored;
    if (file->released || file->how.mode != TR_OPEN_UPDATE) return;
    if (file->extended) h5_set_records(file, file->how.records, &ignored);
    for (size_t i = 0; i < file->dataset_count; i++)
        if (file->datasets[i]->uncommitted)
            H5Ldelete(file->id, file->datasets[i]->name, H5P_DEFAULT);
}

tr_status h5_close(void *handle, tr_error *err) {
    h5_file *file = handle;
    file->io.journal.abandoned = file->defined;
    bool commits = file->journaled && !file->defined && !tr_journal_yield(&file->io.journal);
    if (file->defined && !file->journaled) take_back(file);
    tr_status rc = h5_detach(file, err);
    if (rc == TR_OK && commits) rc = tr_journal_commit(&file->io.journal, err);
    tr_journal_close(&file->io.journal);
    for (h5_block *block; (block = file->blocks); free(block)) file->blocks = block->next;
    if (file->zeros) munmap(file->zeros, file->zero_bytes);
    free(file->datasets);
    free(file->variables);
    free(file->extents);
    free(file);
    return rc;
}

const char *h5_keep_text(h5_calls *calls, h5_file *file, const char *text) {
    char *copy = h5_keep(calls, file, strlen(text) + 1, 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

static tr_status prepare(h5_file *file, const tr_open *how, tr_error *err) {
    h5_calls calls = h5_begin(err, "open the file", NULL);
    file->how = *how;
    file->how.path = h5_keep_text(&calls, file, how->path);
    file->how.name = h5_keep_text(&calls, file, how->name);
    file->journaled =
        how->mode != TR_OPEN_READ && !h5_is_parallel(file) && (how->direct || !h5_uses_connector());
    int rank = 0;
    if (h5_is_parallel(file)) MPI_Comm_rank(how->comm, &rank);
    tr_status rc = h5_end(&calls);
    /* Also before a file is replaced, so that its journal does not outlive it. */
    if (rc == TR_OK && rank == 0 && !(file->journaled && how->mode == TR_OPEN_UPDATE))
        rc = tr_journal_repair(how->name, err);
    if (rc != TR_OK || !file->journaled) return rc;
    return tr_journal_open(&file->io.journal, how, locks(file), err);
}

static tr_status open_file(const tr_open *how, bool attaches, void **opened, tr_error *err) {
    h5_calls calls = h5_begin(err, "open the file", NULL);
    h5_file *file = h5_allocate(&calls, 1, sizeof *file);
    if (file) file->released = true; /* It has no handles yet. */
    tr_status rc = tr_agree(how->comm, file ? prepare(file, how, err) : h5_end(&calls), err);
    if (!file) return rc;
    if (rc == TR_OK && attaches)
        rc = tr_agree(how->comm, h5_cause(file, open_handles(file, err), err), err);
    *opened = file;
    if (rc == TR_OK) return TR_OK;
    tr_error ignored;
    file->io.journal.abandoned = true;
    file->journaled = false;
    h5_close(file, &ignored);
    return rc;
}

tr_status h5_open(const tr_open *how, void **file, tr_error *err) {
    return open_file(how, true, file, err);
}

tr_status h5_open_journal(const tr_open *how, h5_file **file, tr_error *err) {
    void *opened = NULL;
    tr_status rc = open_file(how, false, &opened, err);
    *file = rc == TR_OK ? opened : NULL;
    return rc;
}

tr_status h5_commit(void *handle, tr_error *err) {
    h5_file *file = handle;
    /* The core closes any other file next, and a parallel flush would also sync it. */
    bool now = file->how.mode == TR_OPEN_UPDATE &&
               (file->journaled || file->how.record_dimension || file->how.durable);
    now |= h5_is_parallel(file) && file->how.durable; /* Each node has a cache of its own. */
    tr_status rc = now ? h5_flush(file, err) : TR_OK;
    rc = tr_agree(file->how.comm, rc, err);
    if (rc != TR_OK) return rc;
    file->defined = file->extended = false;
    file->how.records++;
    for (size_t i = 0; i < file->dataset_count; i++) file->datasets[i]->uncommitted = false;
    return TR_OK;
}
