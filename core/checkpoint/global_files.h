/* The list of a global level's files for its manifest. It is made on one rank. */
#ifndef TR_CHECKPOINT_GLOBAL_FILES_H
#define TR_CHECKPOINT_GLOBAL_FILES_H

#include "checkpoint/manifest.h"

/* List the files in `folder` whose names begin with the manifest's `data_file`, with their
 * checksums. `summed` is false if the writers have left none, so that all ranks must read the files
 * back. */
tr_status tr_global_files_list(const char *folder, tr_arena *arena, tr_manifest *manifest,
                               bool *summed, tr_error *err);

#endif
