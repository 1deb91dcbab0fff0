/* The library path's driver: blocks become boxes for the backend's own write() and read(). */
#ifndef TR_FILE_LIBRARY_DRIVER_H
#define TR_FILE_LIBRARY_DRIVER_H

#include "file/access.h"

typedef struct tr_library_driver {
    tr_driver driver;
    const tr_backend *backend;
    void *file;
    const tr_group *openers;
    const tr_request *request;
    const tr_variable *variables; /* A subfile's, in place of the items'; or NULL. */
    const int64_t *records;       /* When reading: for each variable, its record or -1. */
    tr_arena arena;
} tr_library_driver;

/* The caller may then set `variables` or `records`, and frees `arena`. */
tr_library_driver tr_library_driver_make(const tr_file_access *access, const tr_request *request,
                                         void *file, const tr_group *openers);

#endif
