/* Every `auto` of the data path, as one pure function. The runtime acts on its result, and the
 * report and the configurator print it. */
#ifndef TR_PLAN_CHOICE_H
#define TR_PLAN_CHOICE_H

#include "base/filesystem_kind.h"
#include "plan/domains.h"

#include <tailrace/options.h>

/* These are in the order of their keys' choices. */
typedef enum { TR_METHOD_AUTO, TR_METHOD_BOX, TR_METHOD_SUBSET, TR_METHOD_NONE } tr_method;
typedef enum { TR_PATH_AUTO, TR_PATH_DIRECT, TR_PATH_LIBRARY } tr_path_choice;
typedef enum { TR_TRANSPORT_AUTO, TR_TRANSPORT_POSIX, TR_TRANSPORT_MPIIO } tr_transport;
enum { TR_FILES_SHARED = 0, TR_FILES_PER_NODE = -1, TR_FILES_PER_RANK = -2 };

extern const char *const tr_method_names[], *const tr_domains_names[];

/* A chunk must fit in a collective buffer's margin, and in one call of a codec. */
#define TR_LARGEST_CHUNK_BYTES (512 * TR_MIB)

typedef struct tr_striping {
    int64_t count, bytes; /* 0 where unknown. */
} tr_striping;

/* What a strategy asks for. Zero means the default, or `auto`, throughout. */
typedef struct tr_hints {
    const tr_setting *options; /* The backend's. */
    tr_method method;
    tr_domains_kind domains;
    int io_ranks, stride, max_pending, files;
    int64_t buffer_bytes;
    tr_striping layout;
    tr_path_choice path;
    tr_transport transport;
    bool durable, background;
    /* Another library keeps the file, and has it open on rank 0. Ranks may overlap, unchecked. */
    bool attached;
} tr_hints;

/* From the keys of a stream, all but `async`. */
tr_hints tr_hints_read(const tr_setting *settings);

typedef struct tr_job {
    int ranks, nodes;
    bool has_mpi;
    const tr_plugin_info *format;
    tr_fs_kind filesystem;
    tr_striping striping; /* The file's. */
} tr_job;

/* One write or read, from all ranks. */
typedef struct tr_workload {
    bool reading;
    bool updates;              /* The file exists, or will be appended to. */
    const char *needs_library; /* Why the direct path cannot move it, or NULL. */
    int64_t bytes;             /* From each variable's lowest index to its highest. */
    int64_t compressed_bytes;
    /* Those that only aggregators can move: compressed, overlapping, or with gaps to fill. */
    int64_t aggregated_bytes;
    /* What the ranks have of the variables that are not replicated, and in how many pieces. */
    int64_t distributed_bytes, pieces;
    bool several_boxes; /* A rank has them, as a server does, so its own pieces may adjoin. */
} tr_workload;

/* How a variable is to be stored. */
typedef struct tr_storing {
    bool grows, chunked, compressed, checksummed, partial;
    int64_t chunk_bytes;
} tr_storing;

/* Why the direct path cannot write such a variable, or NULL. */
const char *tr_storing_needs_library(tr_storing storing);

typedef struct tr_choice {
    const char *library_because; /* NULL on the direct path. */
    const char *one_writer_because;
    bool mpiio;       /* The direct path's transport. */
    bool synchronous; /* Otherwise: whether its writes must go past the node's cache. */
    int files;        /* 0 for one shared file. */
    bool subfiles;    /* Each aggregator writes one of them, under an index. */

    tr_method method;
    tr_domains domains; /* For the box method. Only its first five fields are set. */
    int aggregator_nodes, stride, max_pending;

    /* Only from tr_plan_predict(): what to expect if the variables lie side by side in the file. */
    int io_ranks;
    int64_t rounds;
} tr_choice;

tr_choice tr_plan_choose(const tr_job *job, const tr_hints *hints, const tr_workload *workload);
/* The same choice, with its outcome. That takes a step for each aggregator, so a job does without.
 */
tr_choice tr_plan_predict(const tr_job *job, const tr_hints *hints, const tr_workload *workload);

/* The domains of bytes that have no place in the file yet, such as chunks to be compressed. */
tr_domains tr_choice_unplaced(const tr_choice *choice);

#endif
