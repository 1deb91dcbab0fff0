/* In a new execution all of FTI's ranks make the same shared directories at once, and GlusterFS may
 * then take them back. Their names are not known beforehand. So only the first node starts FTI on
 * the shared directories. Each other node starts it on two of its own, which then become symbolic
 * links to the shared ones.
 *
 * One rank on each node makes these calls. */
#ifndef TR_CHECKPOINT_FTI_LINKS_H
#define TR_CHECKPOINT_FTI_LINKS_H

#include "checkpoint/fti/configure.h"

/* Before FTI starts. */
tr_status tr_fti_links_prepare(const tr_fti_paths *paths, tr_error *err);
/* After it has started, and before its first save. */
tr_status tr_fti_links_make(const tr_fti_paths *paths, tr_error *err);
void tr_fti_links_remove(const tr_fti_paths *paths);

#endif
