/* Asking the planner how a request is to be moved, and what follows from its choice. */
#ifndef TR_FILE_METHOD_H
#define TR_FILE_METHOD_H

#include "file/access.h"

/* What becomes of the elements that no rank has, in a write. */
tr_gaps tr_item_gaps(const tr_file_access *access, const tr_item *item);
/* Whether two ranks may have one element, where that is allowed and not looked into. */
static inline bool tr_item_may_overlap(const tr_file_access *access, const tr_item *item) {
    return access->settings.hints.attached && !access->settings.reading && !item->coverage.tiles &&
           item->coverage.selections > 1;
}

/* The indices from the first that is moved to the last. */
tr_range tr_item_hull(const tr_file_access *access, const tr_item *item);
/* Whether only the box method can move it, or suits it. */
bool tr_item_needs_aggregators(const tr_file_access *access, const tr_item *item);

/* Of a request whose items have their coverage. */
tr_workload tr_request_workload(const tr_file_access *access, const tr_request *request);

/* The stripes that a new file will have, as far as can be told before it exists. */
tr_striping tr_access_striping(const tr_file_access *access);
/* The layout to give new files, or NULL. */
const tr_layout *tr_access_layout(const tr_file_access *access, tr_layout *layout);

tr_choice tr_access_choose(const tr_file_access *access, const tr_workload *workload,
                           tr_striping striping);
/* Choose again for a file that is open, whose path and whose ranks that have it open stay. */
tr_choice tr_access_rechoose(const tr_file_access *access, const tr_choice *opened,
                             tr_workload workload, tr_striping striping);
/* Fail if the choice is the library path and the settings insist on the direct one. */
tr_status tr_choice_check(const tr_file_access *access, const tr_choice *choice, tr_error *err);

tr_aggregators tr_choice_aggregators(const tr_file_access *access, const tr_choice *choice);
/* The ranks that have the file open through its backend, or NULL on the others. Collective. */
const tr_group *tr_choice_openers(tr_file_access *access, const tr_choice *choice);
/* Collective. Whether each of them has this access(): a library that opens a file on some ranks
 * only leaves the others waiting. */
tr_status tr_openers_check(const tr_group *openers, const char *path, int mode, tr_error *err);

tr_storage tr_choice_storage(const tr_file_access *access, const tr_choice *choice,
                             const char *path, const char *name);
tr_open tr_choice_open(const tr_file_access *access, const tr_choice *choice,
                       const tr_group *openers, const char *path, tr_open_mode mode);
/* Open a file for reading on this rank alone, to look at it. */
tr_status tr_access_peek(const tr_file_access *access, const char *path, void **file,
                         tr_error *err);

#endif
