/* Means over blocks of a global array. */
#ifndef TR_FILE_COARSEN_H
#define TR_FILE_COARSEN_H

#include "file/request.h"

#include "comm/group.h"

/* Make the item the array of its means. Collective, with the same outcome on all ranks. */
tr_status tr_item_coarsen(const tr_group *group, tr_arena *arena, tr_item *item, tr_error *err);

#endif
