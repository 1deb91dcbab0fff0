#include "hdf5_common/driver.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct driver_file {
    H5FD_t base;
    tr_hdf5_io *io;
} driver_file;

static tr_hdf5_io *io_of(const H5FD_t *file) { return ((const driver_file *)file)->io; }

static tr_journal *journal_of(const H5FD_t *file) { return &io_of(file)->journal; }

static H5FD_t *driver_open(const char *name, unsigned flags, hid_t access, haddr_t largest) {
    (void)flags, (void)largest;
    tr_hdf5_io *const *io = H5Pget_driver_info(access);
    /* Another name comes from an external link, which this journal cannot follow. */
    if (!io || strcmp(name, (*io)->journal.path) != 0) return NULL;
    driver_file *file = calloc(1, sizeof *file);
    if (file) file->io = *io;
    if (file) file->io->handles++;
    if (!file) (*io)->journal.failure = ENOMEM;
    return (H5FD_t *)file;
}

static herr_t driver_close(H5FD_t *file) {
    io_of(file)->handles--;
    free(file);
    return 0;
}

static int driver_compare(const H5FD_t *a, const H5FD_t *b) {
    uintptr_t x = (uintptr_t)journal_of(a), y = (uintptr_t)journal_of(b);
    return (x > y) - (x < y);
}

/* No sieving of raw data, which would put stale bytes over those that the ranks write. Metadata is
 * gathered only for a new file: the journal orders the blocks of an old one by their kind. */
static herr_t driver_query(const H5FD_t *file, unsigned long *flags) {
    *flags = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_AGGREGATE_SMALLDATA;
    if (file && journal_of(file)->is_new) *flags |= H5FD_FEAT_ACCUMULATE_METADATA;
    return 0;
}

static haddr_t driver_get_eoa(const H5FD_t *file, H5FD_mem_t kind) {
    (void)kind;
    return (haddr_t)journal_of(file)->allocated_bytes;
}

static herr_t driver_set_eoa(H5FD_t *file, H5FD_mem_t kind, haddr_t end) {
    (void)kind;
    tr_journal *journal = journal_of(file);
    if (!io_of(file)->only_grows || (int64_t)end > journal->allocated_bytes)
        journal->allocated_bytes = (int64_t)end;
    return 0;
}

static haddr_t driver_get_eof(const H5FD_t *file, H5FD_mem_t kind) {
    (void)kind;
    return (haddr_t)journal_of(file)->file_bytes;
}

static herr_t driver_read(H5FD_t *file, H5FD_mem_t kind, hid_t transfer, haddr_t offset,
                          size_t bytes, void *data) {
    (void)kind, (void)transfer;
    return tr_journal_read(journal_of(file), (int64_t)offset, data, bytes) ? 0 : -1;
}

/* The superblock first, so that new blocks lie within the file. B-tree nodes from the root down, so
 * that a split node's entries are reachable elsewhere before they leave it. Object headers last,
 * since a dataset's size is what makes a record visible. */
static int priority_of(H5FD_mem_t kind, const char *data, size_t bytes) {
    enum { LEVEL_AT = 5, NODES = 2, HEADERS = NODES + 257 };
    if (kind == H5FD_MEM_SUPER) return 0;
    if (kind == H5FD_MEM_OHDR) return HEADERS;
    if (kind != H5FD_MEM_BTREE) return 1;
    bool node = bytes > LEVEL_AT && memcmp(data, "TREE", 4) == 0;
    return NODES + (node ? 255 - (unsigned char)data[LEVEL_AT] : 256);
}

static herr_t driver_write(H5FD_t *file, H5FD_mem_t kind, hid_t transfer, haddr_t offset,
                           size_t bytes, const void *data) {
    (void)transfer;
    tr_hdf5_io *io = io_of(file);
    bool bypasses = kind == H5FD_MEM_DRAW && io->writes_data;
    if (data == io->placeholder)
        io->placeholder_offset = (int64_t)offset;
    else
        tr_journal_write(&io->journal,
                         bypasses ? TR_JOURNAL_BYPASS : priority_of(kind, data, bytes),
                         (int64_t)offset, data, bytes);
    return 0;
}

static const H5FD_class_t driver = {
#if H5_VERSION_GE(1, 14, 0)
    .version = H5FD_CLASS_VERSION,
    .value = 487, /* HDF5 leaves 256 to 511 to drivers that are not registered with its makers. */
#endif
    .name = "tailrace",
    .maxaddr = INT64_MAX,
    .fc_degree = H5F_CLOSE_WEAK,
    .fapl_size = sizeof(tr_hdf5_io *),
    .open = driver_open,
    .close = driver_close,
    .cmp = driver_compare,
    .query = driver_query,
    .get_eoa = driver_get_eoa,
    .set_eoa = driver_set_eoa,
    .get_eof = driver_get_eof,
    .read = driver_read,
    .write = driver_write,
    .fl_map = H5FD_FLMAP_DICHOTOMY,
};

hid_t tr_hdf5_install_driver(hid_t access, tr_hdf5_io *io) {
    hid_t id = H5FDregister(&driver);
    if (id < 0 || H5Pset_driver(access, id, (const void *)&io) >= 0) return id;
    H5FDunregister(id);
    return H5I_INVALID_HID;
}
