/* tailrace-checkpoint: what is stored under some directories, and whether it can be restored. It
 * only reads, and starts no MPI. */
#ifndef TR_TOOLS_CHECKPOINT_TOOL_H
#define TR_TOOLS_CHECKPOINT_TOOL_H

#include "base/error.h"
#include "checkpoint/folder.h"

/* One folder. A node-local checkpoint has one on each node. */
typedef struct sighting {
    const char *path;
    tr_folder folder;
    tr_status status;    /* Of reading its manifest. */
    const char *problem; /* If that is not TR_OK. */
    const char *name, *id;
    int64_t time_ns; /* 0 without a manifest. */
} sighting;

typedef struct sightings {
    tr_arena arena;
    sighting *items;
    size_t count, capacity;
} sightings;

/* find.c */
/* Add the folders at or below `directory`. */
tr_status find_folders(const char *directory, sightings *found, tr_error *err);
/* By simulation, and then newest first. The folders of one checkpoint follow one another. */
void sort_folders(sightings *found);
/* How many folders from `first` on belong to its checkpoint. */
size_t count_siblings(const sightings *found, size_t first);

/* judge.c */
typedef enum { INTACT, DEGRADED, DAMAGED, UNCOMMITTED, UNCHECKED } condition;

typedef struct scrutiny {
    bool checksums; /* Otherwise only sizes are compared. */
    bool one_node;  /* Rank files that belong to other nodes are not missed. */
} scrutiny;

enum { SHOWN_PROBLEMS = 8 };

typedef struct decision {
    condition state;
    tr_level source;      /* What a restore needs. */
    tr_manifest manifest; /* Zeroed if none can be read. */
    int64_t bytes;        /* Without copies and parity. */
    size_t problem_count;
    tr_error problems[SHOWN_PROBLEMS];
} decision;

static inline void note_problem(decision *result, const tr_error *problem) {
    if (result->problem_count < SHOWN_PROBLEMS) result->problems[result->problem_count] = *problem;
    result->problem_count++;
}

/* judge_local.c: the part of judge() for a node-local checkpoint. */
tr_status judge_local(const sighting *folders, size_t count, scrutiny how, tr_arena *arena,
                      decision *result, tr_error *err);
tr_status judge(const sighting *folders, size_t count, scrutiny how, tr_arena *arena,
                decision *result, tr_error *err);

#endif
