/* Whether two ranks own one element. Aggregators find out, so no rank sees a whole decomposition.
 */
#ifndef TR_FILE_OVERLAP_H
#define TR_FILE_OVERLAP_H

#include "file/access.h"

/* Collective. Sets `coverage->overlaps`, which is a failure unless it is `allowed`. */
tr_status tr_overlap_check(const tr_file_access *access, const tr_item *item, tr_coverage *coverage,
                           bool allowed, tr_error *err);

#endif
