/* Which pass an item goes in, and what it is there: its regions, and this rank's selections. */
#ifndef TR_FILE_REGIONS_H
#define TR_FILE_REGIONS_H

#include "file/passes.h"
#include "file/plans.h"

bool tr_pass_has(const tr_passes *passes, tr_pass_kind kind, const tr_item *item);
/* All of a pass but its regions. */
tr_pass tr_pass_of(const tr_passes *passes, tr_pass_kind kind);
/* The digest of all that the pass's plan depends on, which is the same on all ranks. */
uint64_t tr_pass_key(const tr_passes *passes, tr_pass_kind kind);
/* Set the plan's pass, and give the selections of each item, which last as long as the plan. */
tr_status tr_pass_describe(const tr_passes *passes, tr_pass_kind kind, tr_cached_plan *cached,
                           const tr_selections **selections, tr_error *err);

#endif
