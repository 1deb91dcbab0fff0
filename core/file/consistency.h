/* Before anything is touched: did every rank make its request, is it sound, and is it the same? */
#ifndef TR_FILE_CONSISTENCY_H
#define TR_FILE_CONSISTENCY_H

#include "file/access.h"

/* Collective, with one reduction unless a decomposition has changed. A rank that could not make its
 * request passes the failure as `status`. It fills in the request's open parts, and for a write the
 * items' coverage. */
tr_status tr_request_check(tr_file_access *access, tr_request *request, tr_status status,
                           tr_error *err);

/* Before that, for a write: make sure that the ranks ask the same, give concatenated items their
 * places, and have each item hold what its `subset` asks for. Collective. */
tr_status tr_request_derive(tr_file_access *access, tr_request *request, tr_status status,
                            tr_error *err);

/* Local. Continue `digest` with the values as they will be stored, so that padding and ghost cells
 * do not count. */
tr_status tr_item_digest(tr_file_access *access, const tr_item *item, uint64_t *digest,
                         tr_error *err);

#endif
