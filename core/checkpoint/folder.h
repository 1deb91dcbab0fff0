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

/* The path of a rank file: data-RANK or parity-MEMBER, or with `copy` the partner's copy-RANK. */
tr_status tr_rank_file_path(const char *folder, int ranks, size_t rank_file, bool copy,
                            tr_path *path, tr_error *err);

/* False if `name` is not that of one of the manifest's rank files. */
bool tr_rank_file_recognise(const char *name, const tr_manifest *manifest, size_t *rank_file,
                            bool *copy);

/* TR_ERR_NOT_FOUND if the folder has no manifest. */
tr_status tr_manifest_read(const char *folder, tr_arena *arena, tr_manifest *manifest,
                           tr_error *err);
/* Also TR_ERR_CORRUPT if it is another checkpoint's than the folder's name says. */
tr_status tr_manifest_read_of(const char *path, const tr_folder *folder, tr_arena *arena,
                              tr_manifest *manifest, tr_error *err);
/* Commit: atomically, and on stable storage. Writers with different numbers may share a folder. */
tr_status tr_manifest_write(const char *folder, const tr_manifest *manifest, int writer,
                            tr_error *err);
tr_status tr_manifest_remove(const char *folder, tr_error *err);

/* Remove rank files and manifests by their names, and then the folder if nothing else is in it. */
tr_status tr_folder_remove(const char *folder, tr_error *err);
/* Remove the files that a manifest lists, and the directories that they leave empty. */
tr_status tr_folder_remove_listed(const char *folder, const tr_manifest *manifest, tr_error *err);

#endif
