/* A checkpoint's folder, NAME-OWNER-SEQUENCE.KIND, and the files in it. Nothing here uses MPI. */
#ifndef TR_CHECKPOINT_FOLDER_H
#define TR_CHECKPOINT_FOLDER_H

#include "checkpoint/manifest.h"
#include "storage/filesystem.h"

/* An engine other than `builtin` has one folder, with sequence 0, for all its saves. */
typedef enum {
    TR_FOLDER_LOCAL,
    TR_FOLDER_GLOBAL,
    TR_FOLDER_ENGINE,
    TR_FOLDER_KINDS
} tr_folder_kind;

typedef struct tr_folder {
    char stem[64];  /* The checkpoint's name, as far as it suits a file's. */
    uint64_t owner; /* A digest of the name and the id. */
    int64_t sequence;
    tr_folder_kind kind;
} tr_folder;

tr_folder tr_folder_of(const char *name, const char *id);
tr_status tr_folder_path(const char *directory, const tr_folder *folder, tr_path *path,
                         tr_error *err);
/* False if `name` is not one that tr_folder_path() gives. */
bool tr_folder_recognise(const char *name, tr_folder *folder);

/* The names in a directory, sorted. One that does not exist is empty. */
tr_status tr_directory_list(const char *directory, tr_arena *arena, const char ***names,
                            size_t *count, tr_error *err);

/* A rank file's name: data-RANK, its partner's copy-RANK, or parity-NUMBER. */
typedef enum { TR_FILE_DATA, TR_FILE_COPY, TR_FILE_PARITY, TR_FILE_KINDS } tr_rank_file_kind;

typedef struct tr_rank_file_name {
    int64_t kind, number;
} tr_rank_file_name;

static inline tr_rank_file_name tr_rank_file_name_of(const tr_manifest *manifest, size_t rank_file,
                                                     bool copy) {
    int kind = copy ? TR_FILE_COPY : TR_FILE_DATA;
    return (tr_rank_file_name){rank_file < manifest->data_count ? kind : TR_FILE_PARITY,
                               manifest->rank_files[rank_file].number};
}

tr_status tr_rank_file_path(const char *folder, tr_rank_file_name name, tr_path *path,
                            tr_error *err);
/* False if `text` is not such a name. */
bool tr_rank_file_recognise(const char *text, tr_rank_file_name *name);

/* A node-local folder has its redundancy group's manifest twice. As group-NUMBER it is written with
 * the rank files. As `manifest` it is written once all those are safe, and commits the save. So a
 * group can be restored even if a kill came before any of its own nodes had committed. */

/* TR_ERR_NOT_FOUND if the folder has no manifest. */
tr_status tr_manifest_read(const char *folder, tr_arena *arena, tr_manifest *manifest,
                           tr_error *err);
/* Also TR_ERR_CORRUPT if it is another checkpoint's than the folder's name says. */
tr_status tr_manifest_read_of(const char *path, const tr_folder *folder, tr_arena *arena,
                              tr_manifest *manifest, tr_error *err);
/* Where the ranks that wrote a global level's files leave their checksums, until it is committed.
 */
#define TR_CHECKSUMS_NAME "manifest-0"

/* A manifest under any name. */
tr_status tr_manifest_read_at(const char *folder, const char *name, tr_arena *arena,
                              tr_manifest *manifest, tr_error *err);
/* Whether a file of this name holds a group's manifest. */
bool tr_is_manifest_name(const char *name);

/* These write atomically, and to stable storage. Writers with different numbers may share a folder.
 */
tr_status tr_manifest_write_group(const char *folder, const tr_manifest *manifest, int writer,
                                  tr_error *err);
tr_status tr_manifest_write(const char *folder, const tr_manifest *manifest, int writer,
                            tr_error *err);
/* For a manifest that need not outlast the job. */
tr_status tr_manifest_write_note(const char *folder, const char *name, const tr_manifest *manifest,
                                 tr_error *err);
tr_status tr_manifest_remove(const char *folder, tr_error *err);

/* Remove rank files and manifests by their names, and then the folder if nothing else is in it. */
tr_status tr_folder_remove(const char *folder, tr_error *err);
/* Remove the files that a manifest lists, and the directories that they leave empty. */
tr_status tr_folder_remove_listed(const char *folder, const tr_manifest *manifest, tr_error *err);

#endif
