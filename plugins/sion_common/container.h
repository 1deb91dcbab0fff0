/* SIONlib containers. A container has one stream of bytes for each task, in one physical file
 * NAME, or in several: NAME, NAME.000001 and so on. */
#ifndef TR_SION_COMMON_CONTAINER_H
#define TR_SION_COMMON_CONTAINER_H

#include <tailrace/backend.h>

/* container.c: the physical files. On one process. */

typedef struct tr_sion_path {
    char text[1024]; /* SIONlib's own limit. */
} tr_sion_path;

/* Fails if SIONlib cannot take a name so long. */
tr_status tr_sion_file_name(const char *path, int file, tr_sion_path *name, tr_error *err);
/* Whether one physical file is as long as its header says. SIONlib takes what is missing for data.
 */
tr_status tr_sion_check_file(const char *name, tr_error *err);
/* Make the container at `path` ready for reading, and check all its files. `name` is what to open.
 */
tr_status tr_sion_find(const char *path, tr_sion_path *name, int *tasks, tr_error *err);
/* As a backend's rename() and remove(). */
tr_status tr_sion_rename(const char *from, const char *to, bool durable, tr_error *err);
tr_status tr_sion_remove(const char *path, tr_error *err);

/* output.c: each rank writes the task of its number. */

typedef struct tr_sion_output {
    MPI_Comm comm; /* MPI_COMM_NULL for one process alone. */
    int files;
    int64_t bytes; /* All that this task will write, with TR_SION_KEY_BYTES for each keyed value. */
    bool keyed, durable;

    /* Set by tr_sion_create(). */
    int id;
    MPI_Comm neighbours; /* The tasks of one physical file, if there are several files. */
    bool leads;          /* It is the first of those. */
    tr_sion_path name;   /* Of that file. */
} tr_sion_output;

enum { TR_SION_KEY_BYTES = 16 };

/* Collective; `status` is this rank's so far. After a success, call tr_sion_finish(). */
tr_status tr_sion_create(tr_sion_output *out, const char *path, tr_status status, tr_error *err);
/* `key` counts only in a keyed container. */
tr_status tr_sion_write(const tr_sion_output *out, uint64_t key, const void *data, size_t bytes,
                        tr_error *err);
/* Collective; `status` is that of this rank's writes. */
tr_status tr_sion_finish(tr_sion_output *out, tr_status status, tr_error *err);
void tr_sion_describe(char *text, size_t size);

/* input.c: any process reads any task, by itself. */

/* Zeroed, it is closed. */
typedef struct tr_sion_input {
    bool is_open, keyed;
    int id, task;
    int64_t bytes;
} tr_sion_input;

/* Open `task` of what tr_sion_find() has found, in place of the one that is open. */
tr_status tr_sion_open(tr_sion_input *in, const tr_sion_path *name, int task, tr_error *err);
tr_status tr_sion_read(const tr_sion_input *in, int64_t offset, void *data, int64_t bytes,
                       tr_error *err);
/* Read the first bytes of a key's value with this number, counted from 0. False if there are none
 * or too few. */
bool tr_sion_read_key(const tr_sion_input *in, uint64_t key, int number, void *data, size_t bytes);
void tr_sion_close(tr_sion_input *in);

#endif
