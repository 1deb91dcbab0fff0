/* The manifest: the small text file whose presence commits a checkpoint, and which holds the size
 * and checksum of its other files. docs/checkpoints.md gives the format. */
#ifndef TR_CHECKPOINT_MANIFEST_H
#define TR_CHECKPOINT_MANIFEST_H

#include "base/arena.h"
#include "base/arith.h"

enum { TR_MANIFEST_VERSION = 2, TR_MANIFEST_MAX_BYTES = 256 << 20 };

typedef enum { TR_LOCAL, TR_PARTNER, TR_ERASURE, TR_GLOBAL, TR_LEVELS } tr_level;
extern const char *const tr_level_names[TR_LEVELS];

/* Sets of levels are bit masks. */
static inline bool tr_levels_have(unsigned levels, tr_level level) { return levels >> level & 1; }

/* A rank's data, or a share of parity. */
typedef struct tr_rank_file {
    int64_t node, bytes;
    uint64_t checksum;
    int64_t number; /* In its name: the rank, for data. */
} tr_rank_file;

/* How the global file holds a variable. */
typedef enum {
    TR_DISTRIBUTION_GLOBAL,  /* As its `global` says. The others have no `global`. */
    TR_DISTRIBUTION_EQUAL,   /* Once, since all ranks had the same. */
    TR_DISTRIBUTION_STACKED, /* Each rank's along a new first dimension. */
    TR_DISTRIBUTION_JOINED, /* Each rank's elements one after another, since their shapes differ. */
    TR_DISTRIBUTIONS
} tr_distribution;

typedef struct tr_saved_variable {
    const char *name;
    tr_distribution distribution;
    uint64_t shapes; /* A digest of every rank's shape. */
} tr_saved_variable;

typedef struct tr_saved_file {
    const char *path; /* Within the checkpoint's folder. */
    int64_t bytes;
    uint64_t checksum;
    /* All that is not the variables' data, and the checksum that the file has with that alone. It
     * is the whole file where Tailrace could not tell. */
    size_t range_count;
    const tr_range *structure;
    uint64_t structure_checksum;
} tr_saved_file;

static inline int64_t tr_saved_data_bytes(const tr_saved_file *file) {
    int64_t bytes = file->bytes;
    for (size_t i = 0; i < file->range_count; i++) bytes -= tr_length(file->structure[i]);
    return bytes;
}

typedef struct tr_manifest {
    int version;
    const char *name, *id;
    bool named;      /* The strategy gave the id. */
    uint64_t run_id; /* The owner that began the sequence. It outlasts a move. */
    int64_t sequence, time_ns;
    unsigned levels;
    int ranks, nodes;
    const char *writer; /* The engine, or the global level's backend. */

    int group, parity; /* 0 without the erasure level. */
    /* It lists the rank files of one redundancy group: of the nodes whose number, modulo `groups`,
     * is `group_number`. Version 1 has one group. */
    int groups, group_number;
    size_t data_count, rank_file_count;
    tr_rank_file *rank_files; /* The data of each of the group's ranks, then the parity. */

    const char *place, *data_file; /* The global directory's real path, and the file to open. */
    size_t variable_count, file_count;
    tr_saved_variable *variables;
    tr_saved_file *files;
} tr_manifest;

/* CRC-64/XZ, continued from `seed`. */
uint64_t tr_checksum(uint64_t seed, const void *data, int64_t bytes);
/* A digest of `value` at `position`. Sums of these do not depend on who adds which. */
uint64_t tr_checksum_at(int64_t position, uint64_t value);

/* Where the rank's data is among the rank files, or -1. */
int64_t tr_manifest_find(const tr_manifest *manifest, int rank);

/* The text is from malloc(). */
tr_status tr_manifest_format(const tr_manifest *manifest, char **text, size_t *bytes,
                             tr_error *err);
/* Anything but an intact manifest of a known version is TR_ERR_CORRUPT. */
tr_status tr_manifest_parse(const char *text, size_t bytes, tr_arena *arena, tr_manifest *manifest,
                            tr_error *err);

#endif
