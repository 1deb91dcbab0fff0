/* Each of FTI's ranks tries to recover the levels whose records it finds, and FTI hangs unless all
 * find the same. They differ if a record is lost, or while a node's cache still takes a level's
 * name for a directory that the last job removed. */
#ifndef TR_CHECKPOINT_FTI_RECORDS_H
#define TR_CHECKPOINT_FTI_RECORDS_H

#include "checkpoint/fti/configure.h"

/* Wait until the ranks find the same levels, and fail if they do not. Collective, and agreed. */
tr_status tr_fti_await_records(const tr_engine_setup *setup, const tr_fti_paths *paths,
                               tr_error *err);

#endif
