/* A raw file's two names. These run on one process, and `path` is the data file's. */
#ifndef TR_MPIIO_SIDECAR_H
#define TR_MPIIO_SIDECAR_H

#include "raw_common/description.h"

tr_status tr_raw_load(const char *path, char **text, size_t *bytes, tr_error *err);
tr_status tr_raw_save(const char *path, const tr_raw_description *description, bool durable,
                      tr_error *err);
tr_status tr_raw_rename(const char *from, const char *to, bool durable, tr_error *err);
tr_status tr_raw_remove(const char *path, tr_error *err);

#endif
