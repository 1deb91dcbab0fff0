/* The hdf5 backend's entry points. Each keeps HDF5 from printing its error stack, and then puts
 * back whatever the application had chosen. */
#include "hdf5_common/file.h"
#include "support/mpi_errors.h"

#include <stdio.h>
#include <tailrace/plugin.h>

#define QUIETLY(name, parameters, arguments)                                                       \
    static tr_status quiet_##name parameters {                                                     \
        tr_status rc;                                                                              \
        H5E_BEGIN_TRY { rc = h5_##name arguments; }                                                \
        H5E_END_TRY;                                                                               \
        return tr_take_mpi_error(rc, err);                                                         \
    }

/* clang-format off */
QUIETLY(open, (const tr_open *how, void **file, tr_error *err), (how, file, err))
QUIETLY(close, (void *file, tr_error *err), (file, err))
QUIETLY(define, (void *file, const tr_schema *schema, tr_error *err), (file, schema, err))
QUIETLY(commit, (void *file, tr_error *err), (file, err))
QUIETLY(write, (void *file, const tr_blocks *blocks, size_t count, tr_error *err),
        (file, blocks, count, err))
QUIETLY(read, (void *file, const tr_blocks *blocks, size_t count, tr_error *err),
        (file, blocks, count, err))
QUIETLY(inquire, (void *file, const char *name, size_t variable, tr_stored *stored, tr_error *err),
        (file, name, variable, stored, err))
QUIETLY(read_attribute,
        (void *file, const char *object, const char *name, tr_attribute *found, tr_error *err),
        (file, object, name, found, err))
QUIETLY(count_records, (void *file, int64_t *records, tr_error *err), (file, records, err))
QUIETLY(locate, (void *file, size_t variable, int64_t record, tr_location *found, tr_error *err),
        (file, variable, record, found, err))
QUIETLY(reserve,
        (void *file, size_t variable, const int64_t *at, int64_t bytes, int64_t *to, tr_error *err),
        (file, variable, at, bytes, to, err))
QUIETLY(write_index,
        (const tr_open *how, const tr_schema *schema, const tr_parts *parts, tr_error *err),
        (how, schema, parts, err))
/* clang-format on */

static void describe(char *text, size_t size) {
    unsigned major = 0, minor = 0, release = 0;
    H5get_libversion(&major, &minor, &release);
    (void)snprintf(text, size, "HDF5 %u.%u.%u", major, minor, release);
}

static const tr_backend backend = {
    .describe = describe,
    .open = quiet_open,
    .close = quiet_close,
    .define = quiet_define,
    .commit = quiet_commit,
    .write = quiet_write,
    .inquire = quiet_inquire,
    .read = quiet_read,
    .read_attribute = quiet_read_attribute,
    .count_records = quiet_count_records,
    .locate = quiet_locate,
    .reserve = quiet_reserve,
    .write_index = quiet_write_index,
};

extern const tr_plugin_info tr_hdf5_info;
TR_PLUGIN(hdf5) = {.abi = TR_PLUGIN_ABI, .info = &tr_hdf5_info, .backend = &backend};
