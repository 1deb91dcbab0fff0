/* All of FTI's ranks make a new execution's directories at once, and GlusterFS may then take them
 * back. FTI names them after the second in which it starts, so one rank makes them beforehand, for
 * each of the next few seconds. */
#ifndef TR_CHECKPOINT_FTI_RESERVE_H
#define TR_CHECKPOINT_FTI_RESERVE_H

#include "checkpoint/fti/configure.h"

#include <time.h>

typedef struct tr_fti_reservation {
    time_t first;
    unsigned made; /* A bit for each directory that was not there. */
} tr_fti_reservation;

tr_fti_reservation tr_fti_reserve(const tr_fti_paths *paths);
/* Remove the directories that are not those of `paths->execution`. */
void tr_fti_release(const tr_fti_paths *paths, tr_fti_reservation reservation);

#endif
