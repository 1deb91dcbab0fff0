/* The folder of an index's subfiles: their names, and their generations. All of this is local. */
#ifndef TR_FILE_SUBFILE_FOLDER_H
#define TR_FILE_SUBFILE_FOLDER_H

#include "file/access.h"

enum { TR_SUBFILE_TABLE = -1 };

/* The path of subfile `number`, or of the table. It is relative to the directory of `index` if that
 * is only a name. */
tr_status tr_subfile_name(const char *index, int64_t generation, int number, tr_path *path,
                          tr_error *err);
/* Of a path that was made so. The generation is 0 for any other. */
int64_t tr_subfile_generation(const char *path);
int tr_subfile_number(const char *path);

/* Where the subfile is that `index` calls `name`. */
tr_status tr_subfile_find(const tr_file_access *access, const char *index, const char *name,
                          tr_path *path, tr_error *err);
tr_status tr_subfile_fail(const char *path, const char *why, tr_error *err);

/* An index's table, once it has been needed. Zeroed, it is closed. */
typedef struct tr_subfile_table {
    const tr_file_access *access;
    void *file;
    tr_arena arena;
} tr_subfile_table;

/* If the parts of a `variable` of `index` lie in a table, put those in their place. They last until
 * the table is closed. */
tr_status tr_subfile_table_follow(tr_subfile_table *table, const tr_file_access *access,
                                  const char *index, const char *variable, tr_parts *parts,
                                  tr_error *err);
void tr_subfile_table_close(tr_subfile_table *table);

/* A generation that is later than all in the folder. */
int64_t tr_subfiles_next_generation(const char *index);
/* Note that a backup of `index` needs the generations before this one. */
tr_status tr_subfiles_note_backup(const char *index, int64_t generation, tr_error *err);
/* Remove the generations before `end` that no backup needs. */
void tr_subfiles_purge(const tr_backend *backend, const char *index, int64_t end);

/* The folder that holds the subfiles of `index`. */
tr_status tr_subfile_folder(const char *index, tr_path *folder, tr_error *err);

#endif
