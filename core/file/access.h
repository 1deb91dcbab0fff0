/* The access that a group of ranks has to files: its settings, what it has found out about the file
 * system, and what it keeps from one file to the next, such as plans. */
#ifndef TR_FILE_ACCESS_H
#define TR_FILE_ACCESS_H

#include "file/checksum.h"
#include "file/request.h"
#include "plan/aggregators.h"
#include "plan/choice.h"
#include "storage/lock.h"
#include "storage/queue.h"
#include "storage/unsynced.h"
#include "twophase/transfer.h"

#include <tailrace/plugin.h>

/* What all files of a handle share. */
typedef struct tr_file_context {
    tr_buffers buffers;
    tr_queue *queue;   /* For writes in the background, or NULL. */
    tr_queue *overlap; /* Writes one round while the next is exchanged, or NULL. */
    bool has_mpi;
    bool defers_sync; /* Accesses keep what tr_access_sync() needs. */
    tr_status (*find_backend)(void *context, const char *name, const tr_plugin **plugin,
                              tr_error *err);
    void (*warn)(void *context, const char *name, const char *text); /* Called on rank 0. */
    void *context;
} tr_file_context;

void tr_file_context_free(tr_file_context *context);

enum { TR_DEFAULT_SOURCES = 2 };

/* Zero means the default, or `auto`, throughout. */
typedef struct tr_file_settings {
    const tr_plugin *plugin;
    /* The backend that takes its place for an existing HDF5 file, or NULL. */
    const char *hdf5_backend;
    const tr_setting *given; /* The strategy's keys, for the backend's check; may be NULL. */
    const tr_setting *defaults[TR_DEFAULT_SOURCES]; /* What the site offered; each may be NULL. */
    const tr_setting *mpi_hints;
    tr_hints hints;
    tr_layout layout;
    bool reading;
    const char *record_dimension; /* Set to append. */
    bool lenient; /* Ranks may overlap or differ, and a read may flatten or fold its variable. */
    const char *shape_remedy; /* For a read whose shape is not the file's, or NULL. */
    bool checksums;           /* The access's `checksum` is taken. */
    /* Optional and collective, once a new file has its name. `own` is the file or subfile that this
     * rank had open, or NULL. */
    void (*published)(const tr_group *group, tr_data_checksum *checksum, const char *path,
                      bool split, const char *own);
} tr_file_settings;

/* From the keys of a stream that need no evaluating, all but `async`. */
tr_file_settings tr_file_settings_read(const tr_plugin *plugin, const tr_setting *keys);

/* The file that is appended to. It stays locked from its first record until it is released, also
 * while it is closed. */
typedef struct tr_appended {
    tr_path path;   /* Empty if there is none. */
    tr_lock lock;   /* On rank 0. */
    uint64_t inode; /* On rank 0; 0 until the file exists. */
} tr_appended;

enum { TR_MOST_PLANS = 8 };

typedef struct tr_file_access {
    const char *name;
    tr_file_settings settings;
    const tr_plugin *configured; /* `settings.plugin`, unless a file's content chose another. */
    const tr_backend *backend;
    const tr_group *group;
    tr_group self;
    tr_file_context *context;
    tr_stats *stats;
    MPI_Info info;
    bool hints_checked, told_of_difference;
    void *attached_context; /* For the backend that opens an attached file next. */
    bool syncs_always;      /* Set by a client whose file is to replace another. */

    tr_path directory; /* On rank 0: the last one used. */
    bool discovered;
    tr_filesystem filesystem;
    tr_appended appended;
    int64_t dropped_steps; /* With TR_STREAMS, of the outputs that are closed; -1 if unknown. */
    tr_unsynced unsynced;
    tr_data_checksum checksum; /* Of the last file, so only one may be in progress. */

    tr_aggregators grouped; /* Those that `aggregators` is the group of. */
    tr_group aggregators;

    uint64_t analysed;   /* This rank's digest of the decompositions that `analyses` are of. */
    tr_message analyses; /* One for each item; see analysis.c. */
    int64_t analysis_count;
    struct tr_cached_plan *plans[TR_MOST_PLANS]; /* The one that was used last comes first. */
    uint64_t tiled;                              /* The digest of what `tilings` is for. */
    tr_message tilings;

    tr_message message;
    /* The size of what rank 0 says of the write in hand, and the most that it has said before. */
    size_t expected_bytes, largest_bytes;
} tr_file_access;

/* Local. `name`, `group`, `context` and `stats` must outlive the access, which is to be closed also
 * after a failure. */
tr_status tr_access_open(tr_file_access *access, const char *name, const tr_file_settings *settings,
                         const tr_group *group, tr_file_context *context, tr_stats *stats,
                         tr_error *err);
/* Local. Take up `settings` again, after a change before the first file. */
tr_status tr_access_configure(tr_file_access *access, tr_error *err);
/* Collective. Its files must be closed. */
void tr_access_close(tr_file_access *access);

/* Local. Put what is committed on stable storage. */
tr_status tr_access_sync(tr_file_access *access, tr_error *err);

/* Local. Use this backend from now on. */
void tr_access_use(tr_file_access *access, const tr_plugin *plugin);

static inline unsigned tr_access_traits(const tr_file_access *access) {
    return access->settings.plugin->info->traits;
}

/* Whether its files are subfiles under an index. */
static inline bool tr_access_splits(const tr_file_access *access) {
    return !access->settings.reading && access->settings.hints.files != TR_FILES_SHARED &&
           !(tr_access_traits(access) & TR_SPLITS_ITSELF);
}

/* Say why `key` did not take effect: in the report, and once in the log. */
void tr_access_note(tr_file_access *access, const char *key, const char *format, ...)
    TR_PRINTF(3, 4);
void tr_access_warn(const tr_file_access *access, const char *format, ...) TR_PRINTF(2, 3);

#endif
