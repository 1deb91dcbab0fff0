/* A stream's state, and the steps that writing and reading share. Private to this folder. */
#ifndef TR_STREAM_STATE_H
#define TR_STREAM_STATE_H

#include "stream/relay/packing.h"
#include "stream/store/lock.h"
#include "stream/store/unsynced.h"
#include "stream/stream.h"

/* A plan, and the items that follow it. */
typedef struct tr_convoy {
    tr_plan plan;
    uint64_t signature;
    size_t *items; /* As many as the plan's load has variables. */
} tr_convoy;

/* The file that a stream appends to, from its first record until the stream rests. */
typedef struct tr_appended {
    tr_path path;   /* Empty if there is none. */
    tr_lock lock;   /* On rank 0. */
    uint64_t inode; /* On rank 0; 0 until the file exists. */
} tr_appended;

struct tr_stream {
    tr_stream *next; /* Among the services' writers. */
    const char *name;
    tr_stream_config config;
    const tr_plugin *configured; /* `config.plugin`, unless a file's content chose another. */
    const tr_backend *backend;
    const tr_group *group;
    tr_services *services;
    tr_tally *tally;
    MPI_Info hints;
    bool hints_checked, told_of_difference;
    bool settled; /* The site's defaults are in `config`. */

    int *io_ranks, io_count;
    int io_index; /* This rank's place among them, or -1. */
    tr_group io;  /* Of size 0 on the other ranks. */
    tr_group self;
    bool split;      /* Each I/O rank writes a part file, under an index. */
    bool one_writer; /* For the file in hand, rank 0 is the only I/O rank. */

    tr_path directory; /* On rank 0: the last one used. */
    tr_filesystem filesystem;

    /* This rank's digests of what the convoys were made for, and of the request in hand. */
    uint64_t planned, planning;
    bool planned_direct;
    int64_t plans_built;
    size_t convoy_count;
    tr_convoy *convoys;
    tr_arena convoy_arena;

    struct tr_output *current; /* Open for appending. */
    struct tr_output *pending; /* Being written in the background, oldest first. */
    uint64_t file_name;        /* A digest of the last file's name, without its directory. */
    tr_appended appended;
    tr_unsynced unsynced;
    tr_wire wire;

    bool servers_busy;        /* On a client: they have written since they last rested. */
    bool servers_unsynced;    /* Or since they last synced. */
    bool servers_know_places; /* They have the decomposition that `planned` stands for. */
    tr_places places;         /* On a server. */
};

/* Before the first write: take the site's defaults. */
tr_status tr_stream_settle(tr_stream *stream, const tr_request *request, tr_error *err);

/* Local. Use this backend from now on. */
void tr_stream_use(tr_stream *stream, const tr_plugin *plugin);

/* Say why `key` did not take effect: in the report, and once in the log. */
void tr_stream_note(tr_stream *stream, const char *key, const char *format, ...) TR_PRINTF(3, 4);
void tr_stream_warn(const tr_stream *stream, const char *format, ...) TR_PRINTF(2, 3);

/* consent.c: agree on `status`, then make sure that all ranks ask the same, and that boxes and maps
 * lie in their arrays. Fills in concatenated items. `stale`: some rank's decomposition changed. */
tr_status tr_consent(tr_stream *stream, tr_request *request, tr_status status, bool *stale,
                     tr_error *err);
/* Local: the item's box or map against its shape. */
tr_status tr_item_check(const tr_stream *stream, const tr_item *item, tr_error *err);

/* conflicts.c. Local: fail if a file's `names` for the variable's dimensions put them in another
 * order. */
tr_status tr_dimensions_check(const tr_variable *variable, const char *const *names, tr_error *err);

/* intent.c. Local: `exists` as it applies to this write. */
tr_exists tr_intent_policy(const tr_stream *stream, const tr_request *request);

/* collisions.c: agree on `status`, then drop from the request what its policies leave alone. */
tr_status tr_collisions_settle(tr_stream *stream, tr_request *request, tr_status status,
                               bool *abandoned, tr_error *err);

/* convoys.c */
/* This rank's share of the payload. */
int64_t tr_request_bytes(const tr_stream *stream, const tr_request *request);
/* This rank's digest of all that the item's plan depends on. */
uint64_t tr_item_digest(const tr_item *item);
tr_status tr_convoys_update(tr_stream *stream, const tr_request *request, bool stale, bool direct,
                            tr_error *err);
/* Local. A move for each convoy, which lacks only its port; `how` is for tr_convert(). */
tr_status tr_convoys_prepare(tr_stream *stream, const tr_request *request, unsigned how,
                             tr_move **moves, tr_error *err);
void tr_convoys_free(tr_stream *stream);

/* part_ranges.c: a variable's parts stay as the file has them, whatever it shares a plan with. */
enum { TR_SMALL_UNIT_BYTES = 4096 };
/* Local. Give the items the `part_unit` that the present convoys have for them. */
void tr_part_units_keep(const tr_stream *stream, const tr_request *request);
/* Plan again if rank 0 found the parts of the existing file to be cut at other units. */
tr_status tr_part_units_follow(tr_stream *stream, const tr_request *request, bool direct,
                               tr_error *err);

/* discovery.c */
/* Learn the file system that holds `path`. If the file that is there is to be `opened`, its content
 * may choose the backend. */
tr_status tr_discover(tr_stream *stream, const char *path, bool opened, tr_error *err);
/* Local. Have this node see the output at `path` as other nodes have left it. */
void tr_refresh(const tr_stream *stream, const char *path);
/* Collective. Once rank 0 has refreshed the file, have every node see the one that it sees. */
tr_status tr_refresh_others(const tr_stream *stream, const char *path, tr_error *err);
/* Whether this rank does that for its node, or opens files before it hears from the one that does.
 */
static inline bool tr_refreshes(const tr_stream *stream) {
    return stream->group->leads_node || stream->io_index >= 0;
}

/* site.c: what follows from where the file is. */
/* Why the direct path is not to be used here, or NULL. */
const char *tr_site_needs_library(const tr_stream *stream);
/* Turn to the library path for `reason`, which is an error if the strategy insists on direct. */
tr_status tr_site_fall_back(tr_stream *stream, const char *reason, tr_error *err);
int64_t tr_site_unit_bytes(const tr_stream *stream);
int64_t tr_site_buffer_bytes(const tr_stream *stream);
/* As tr_chunk_unit(); both 0 if such a unit is too large for an I/O rank to take whole. */
void tr_site_chunk_unit(const tr_stream *stream, const tr_variable *variable, int64_t *unit,
                        int64_t *period);
/* The layout to give new files, or NULL. */
const tr_layout *tr_site_layout(const tr_stream *stream, tr_layout *layout);
tr_storage tr_site_storage(const tr_stream *stream, const char *path, const char *name);
/* Collective. Whether each of them has this access(): a library that opens a file on some ranks
 * only leaves the others waiting. */
tr_status tr_site_check_shared(const tr_group *keepers, const char *path, int mode, tr_error *err);
tr_open tr_site_open(const tr_stream *stream, const tr_group *group, const char *path,
                     tr_open_mode mode, bool direct);
/* Record what took effect for the open file at `path`. Collective over `keepers`. */
void tr_site_report(tr_stream *stream, const tr_group *keepers, const char *path, bool direct,
                    int layout_errno);

#endif
