/* A backend's entry points keep HDF5 from printing its error stack, and then put back whatever the
 * application had chosen. Each macro defines quiet_NAME, which calls `function`. */
#ifndef TR_HDF5_QUIET_H
#define TR_HDF5_QUIET_H

#include "hdf5_common/calls.h"
#include "support/mpi_errors.h"

#define H5_QUIETLY(name, function, parameters, arguments)                                          \
    static tr_status quiet_##name parameters {                                                     \
        tr_status rc;                                                                              \
        H5E_BEGIN_TRY { rc = function arguments; }                                                 \
        H5E_END_TRY;                                                                               \
        return tr_take_mpi_error(rc, err);                                                         \
    }

/* clang-format off */
/* What the backends do alike. */
#define H5_QUIET_FILES                                                                             \
    H5_QUIETLY(open, h5_open, (const tr_open *how, void **file, tr_error *err), (how, file, err))  \
    H5_QUIETLY(close, h5_close, (void *file, tr_error *err), (file, err))                          \
    H5_QUIETLY(commit, h5_commit, (void *file, tr_error *err), (file, err))                        \
    H5_QUIETLY(write, h5_write, (void *file, const tr_blocks *blocks, size_t count, tr_error *err),\
               (file, blocks, count, err))                                                         \
    H5_QUIETLY(count_records, h5_count_records, (void *file, int64_t *records, tr_error *err),     \
               (file, records, err))                                                               \
    H5_QUIETLY(reserve, h5_reserve,                                                                \
               (void *file, size_t number, const int64_t *at, int64_t bytes, int64_t *offset,      \
                tr_error *err), (file, number, at, bytes, offset, err))

/* What depends on how variables are named: PREFIX_define, PREFIX_read and so on. */
#define H5_QUIET_VARIABLES(prefix)                                                                 \
    H5_QUIETLY(define, prefix##_define, (void *file, const tr_schema *schema, tr_error *err),      \
               (file, schema, err))                                                                \
    H5_QUIETLY(read, prefix##_read,                                                                \
               (void *file, const tr_blocks *blocks, size_t count, tr_error *err),                 \
               (file, blocks, count, err))                                                         \
    H5_QUIETLY(inquire, prefix##_inquire,                                                          \
               (void *file, const char *name, size_t number, tr_stored *stored, tr_error *err),    \
               (file, name, number, stored, err))                                                  \
    H5_QUIETLY(read_attribute, prefix##_read_attribute,                                            \
               (void *file, const char *object, const char *name, tr_attribute *found,             \
                tr_error *err), (file, object, name, found, err))                                  \
    H5_QUIETLY(locate, prefix##_locate,                                                            \
               (void *file, size_t number, int64_t record, tr_location *found, tr_error *err),     \
               (file, number, record, found, err))
/* clang-format on */

#define H5_QUIET_ENTRIES                                                                           \
    .describe = h5_describe, .open = quiet_open, .close = quiet_close, .define = quiet_define,     \
    .commit = quiet_commit, .write = quiet_write, .inquire = quiet_inquire, .read = quiet_read,    \
    .read_attribute = quiet_read_attribute, .count_records = quiet_count_records,                  \
    .locate = quiet_locate, .reserve = quiet_reserve

#endif
