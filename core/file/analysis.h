/* What the ranks' decompositions amount to together. It is found once, and kept for as long as no
 * rank's decompositions change. */
#ifndef TR_FILE_ANALYSIS_H
#define TR_FILE_ANALYSIS_H

#include "file/access.h"

/* Local. Make room for an update, and say whether this rank needs one. */
tr_status tr_analysis_prepare(tr_file_access *access, const tr_request *request, bool *changed,
                              tr_error *err);
/* Collective if the request has `changed`. Give the items their coverage, and concatenated ones
 * their places. A write fails if two ranks own one element. */
tr_status tr_analysis_update(tr_file_access *access, tr_request *request, tr_error *err);

/* Collective if a variable grows: it reaches as far as any rank's box in any of its items. */
tr_status tr_analysis_extend(const tr_file_access *access, tr_request *request, tr_error *err);
/* Collective if an item is concatenated. Turn it into a box, for a read, which needs its shape
 * before the file is open. */
void tr_analysis_concatenate(const tr_file_access *access, const tr_request *request);
/* Local. Let rank 0 alone stand for a placed item that all ranks place alike. */
void tr_analysis_replicate(tr_item *item);

/* Collective. For an item that is not written as it is: fail if an element has two owners. */
tr_status tr_analysis_refuse_overlap(const tr_file_access *access, const tr_item *item,
                                     tr_error *err);

#endif
