/* FTI's limits, its directories and its configuration file. */
#ifndef TR_CHECKPOINT_FTI_CONFIGURE_H
#define TR_CHECKPOINT_FTI_CONFIGURE_H

#include "checkpoint/engine.h"

#include <limits.h>

/* FTI holds a path in 256 bytes, and adds about 80 to those that it is given. */
enum { TR_FTI_PATH_BYTES = 176 };
enum { TR_FTI_LEVELS = 4, TR_FTI_GENERAL_TAG = 2612, TR_FTI_FINAL_TAG = 3107 };

typedef struct tr_fti_paths {
    char local[TR_FTI_PATH_BYTES], global[TR_FTI_PATH_BYTES], meta[TR_FTI_PATH_BYTES];
    char configuration[TR_FTI_PATH_BYTES + 32]; /* This rank's: local directories may differ. */
    char node[TR_FTI_PATH_BYTES + 32];          /* Where this node's executions are. */
    char execution[NAME_MAX + 1];               /* The one in use, or empty. */
    char meta_link[TR_FTI_PATH_BYTES + 32], global_link[TR_FTI_PATH_BYTES + 32];
    bool linked; /* FTI is given those two on this node; see links.h. */
    int group;
    bool by_node; /* FTI's `local_test`: nodes go by rank, not by name, and get a folder each. */
} tr_fti_paths;

/* Check the job against FTI's limits, make its directories, and find its last execution on such a
 * job. The setup gets a new communicator, in the order that spreads FTI's groups; the caller frees
 * it unless this fails. Collective, and agreed. */
tr_status tr_fti_locate(tr_engine_setup *setup, tr_fti_paths *paths, tr_error *err);
/* Write a configuration that continues the last execution that has a checkpoint. Likewise. */
tr_status tr_fti_configure(const tr_engine_setup *setup, tr_fti_paths *paths, tr_error *err);
/* Learn which execution FTI has started. Collective over `workers`. */
void tr_fti_note_execution(MPI_Comm workers, tr_fti_paths *paths);

/* Remove what is there, without following links. */
void tr_fti_remove_tree(const char *path);
/* Whether this node sees `path` within `seconds`. A FUSE daemon forgets a name only with time. */
bool tr_fti_appears(void (*refresh)(const char *path), const char *path, int seconds);
/* Whether FTI has put this rank's file of that save in its final place, which is `path`. */
bool tr_fti_find_file(const tr_engine_setup *setup, const tr_fti_paths *paths, int id,
                      tr_level level, char path[PATH_MAX]);

#endif
