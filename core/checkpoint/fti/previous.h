/* FTI removes a level's old save just before it gives the new one its name, so a kill in between
 * would lose both. The old directories are therefore set aside first, and are put back unless the
 * new save is known to be whole. The directory that holds FTI's old records marks a save as
 * unfinished.
 *
 * All calls are collective over `comm`, on which rank 0 sees the shared directories. */
#ifndef TR_CHECKPOINT_FTI_PREVIOUS_H
#define TR_CHECKPOINT_FTI_PREVIOUS_H

#include "checkpoint/fti/configure.h"

typedef struct tr_fti_previous {
    MPI_Comm comm;
    const tr_fti_paths *paths;
    void (*refresh)(const char *path);
    bool keeps_node; /* One rank on each node does. */
} tr_fti_previous;

/* Set aside what the save `id` to `level` removes. Agreed. After a failure, tr_fti_conclude() must
 * follow.
 */
tr_status tr_fti_set_aside(const tr_fti_previous *previous, int id, tr_level level, tr_error *err);
/* Remove what was set aside if the save has `succeeded`, and otherwise put it back. */
void tr_fti_conclude(const tr_fti_previous *previous, bool succeeded);
/* FTI renames directories on one node and uses them on all. A node that remembered an old name
 * would find other saves than the rest, and FTI would hang. So this goes around each save. */
void tr_fti_refresh(const tr_fti_previous *previous);
/* Whether a job was killed during a save. */
bool tr_fti_is_unfinished(const tr_fti_previous *previous);

#endif
