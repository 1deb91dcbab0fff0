/* Memory that a client fills and its server reads: a mapped file that has no name once both hold
 * it, so that nothing is left behind however the run ends. A zeroed tr_staging has no room. */
#ifndef TR_SERVER_STAGING_H
#define TR_SERVER_STAGING_H

#include "storage/filesystem.h"

typedef struct tr_staging {
    char *data;
    int64_t capacity;
    int64_t allocated; /* The bytes from the start that are known to have storage behind them. */
    int fd;
    bool keeps; /* Storage is kept for the next message, rather than given back. */
} tr_staging;

/* The client's side. The caller unlinks `name`, if it is set, once the server has attached. */
tr_status tr_staging_create(tr_staging *staging, const char *directory, int64_t capacity,
                            bool keeps, tr_path *name, tr_error *err);
tr_status tr_staging_attach(tr_staging *staging, const char *name, tr_error *err);
void tr_staging_close(tr_staging *staging);

/* Put storage behind a range, since touching a page without any is a SIGBUS. False when the file
 * system is full. */
bool tr_staging_allocate(tr_staging *staging, int64_t offset, int64_t bytes);
/* The range is filled, or is no longer needed. Both do nothing on staging memory that `keeps`. */
void tr_staging_filled(const tr_staging *staging, int64_t offset, int64_t bytes);
void tr_staging_release(const tr_staging *staging, int64_t offset, int64_t bytes);

#endif
