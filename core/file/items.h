/* What can be said of a request's items on one rank. */
#ifndef TR_FILE_ITEMS_H
#define TR_FILE_ITEMS_H

#include "file/access.h"

/* The item's boxes or map against its shape, and its memory against those. `rank` is for messages,
 * and `may_repeat` lets a map have an index twice. */
tr_status tr_item_check_on(const tr_item *item, int rank, bool may_repeat, tr_error *err);
static inline tr_status tr_item_check(const tr_file_access *a, const tr_item *item, tr_error *err) {
    return tr_item_check_on(item, a->group->rank, a->settings.reading || a->settings.hints.attached,
                            err);
}
/* Fail if a file's `names` for the variable's dimensions put them in another order. */
tr_status tr_dimensions_check(const tr_variable *variable, const char *const *names, tr_error *err);

/* Number the variables, and allocate what the request needs later. */
tr_status tr_items_prepare(const tr_file_access *access, tr_request *request, tr_error *err);
/* Once every shape is known: settle the chunks of a write, and ask the backend. It allocates
 * nothing, so its outcome is the same on all ranks. */
tr_status tr_items_complete(const tr_file_access *access, tr_request *request, tr_error *err);
/* Fill in the request's operands; `how` is for tr_convert(). */
void tr_items_bind(const tr_request *request, unsigned how);

/* This rank's share of the payload. */
int64_t tr_item_bytes(const tr_file_access *access, const tr_item *item);
int64_t tr_request_bytes(const tr_file_access *access, const tr_request *request);

#endif
