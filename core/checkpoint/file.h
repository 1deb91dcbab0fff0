/* Reading and checking a checkpoint's files, and making new ones. Nothing here uses MPI. */
#ifndef TR_CHECKPOINT_FILE_H
#define TR_CHECKPOINT_FILE_H

#include "checkpoint/manifest.h"
#include "storage/filesystem.h"
#include "storage/storage.h"

/* Small enough that what is read is still in the processor's cache when it is summed. */
enum { TR_STEP_BYTES = 256 << 10 };

/* Bytes that can be read at any offset. */
typedef struct tr_bytes {
    tr_status (*read)(void *context, int64_t offset, char *data, int64_t bytes, tr_error *err);
    void *context;
    int64_t size;
    /* Optional. Where those bytes already lie in memory, or NULL. */
    const char *(*find)(void *context, int64_t offset, int64_t bytes);
} tr_bytes;

tr_bytes tr_bytes_at(char *memory, int64_t size);

/* A file open for reading. A zeroed one is closed. */
typedef struct tr_stored_file {
    tr_path path;
    tr_storage storage;
    int64_t bytes;
} tr_stored_file;

/* TR_ERR_NOT_FOUND if it is missing; TR_ERR_CORRUPT if `bytes` is not its size, unless that is -1.
 */
tr_status tr_stored_file_open(tr_stored_file *file, const char *path, int64_t bytes, tr_error *err);
tr_status tr_stored_file_read(tr_stored_file *file, int64_t offset, char *data, int64_t bytes,
                              tr_error *err);
void tr_stored_file_close(tr_stored_file *file);

tr_status tr_fail_size(const char *path, int64_t found, int64_t wanted, tr_error *err);
tr_status tr_fail_checksum(const char *path, tr_error *err);

/* A new file is written at the storage's `path`, and gets its `name` once it is on stable storage.
 * Its directory is made if need be, and `bytes` are set aside. */
tr_status tr_temporary_create(tr_storage *storage, int64_t bytes, tr_error *err);
tr_status tr_temporary_publish(tr_storage *storage, tr_error *err);
void tr_temporary_abandon(tr_storage *storage);

#endif
