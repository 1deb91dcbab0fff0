/* Which boxes of each variable a subfile holds. A message has, for each variable, the number of the
 * first variable with the same tiles, and after its own number the tiles. */
#ifndef TR_FILE_SUBFILE_TILES_H
#define TR_FILE_SUBFILE_TILES_H

#include "file/passes.h"

/* Collective, unless the access's `tilings` are already those of this request. Where the ranks'
 * boxes tile a variable, a subfile gets those of its own ranks, joined as far as they form larger
 * ones. Any other variable is cut into equal ranges. */
tr_status tr_tiles_choose(tr_file_access *access, const tr_request *request,
                          const tr_aggregators *aggregators, tr_error *err);

/* Add a variable's tiles, as an index lists them, to a message. `seen` is scratch memory that lasts
 * from one variable to the next. */
void tr_tiles_put(tr_message *message, tr_message *seen, int ndims, const tr_parts *parts);

/* The tiles of `count` variables, in `arena`. `own` is this rank's subfile, or -1. NULL if memory
 * runs out. */
tr_stored_tiles *tr_tiles_get(tr_message *message, size_t count, int own, tr_arena *arena);

#endif
