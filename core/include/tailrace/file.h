/** @file
 *  The file layer: the calls that streams are built on, for libraries and programs that would
 * rather say what to write than share buffers. docs/files.md is its manual.
 *
 *  Calls that are marked collective are made by all ranks of the file, with equal arguments, and
 *  return the same status and message on all of them. The others send no message. If a definition,
 * a put or a get fails, the next wait, commit or close fails too, on every rank. Failures are
 * logged and handled as the handle's others are, and tr_last_error() has the message. */
#ifndef TAILRACE_FILE_H
#define TAILRACE_FILE_H

#include <tailrace.h>
#include <tailrace/backend.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Which elements of an array this rank has. It does not change, and serves any variables and files
 *  of that shape. All ranks use one of the same kind; a rank that has nothing uses an empty one. */
typedef struct tr_decomposition tr_decomposition;

/** @p count boxes, as rows of @p ndims numbers, slowest dimension first. In memory, their elements
 *  follow one another, each box's in C order. */
TR_API tr_status tr_decomposition_boxes(tr_io *io, int ndims, const int64_t *shape, size_t count,
                                        const int64_t *starts, const int64_t *sizes,
                                        tr_decomposition **decomposition);

/** Element i of memory is element `indices[i]` of the array in C order, counted from @p base, which
 *  is 0 or 1. An index below that marks an element to skip. */
TR_API tr_status tr_decomposition_map(tr_io *io, int ndims, const int64_t *shape, int64_t length,
                                      const int64_t *indices, int base,
                                      tr_decomposition **decomposition);

/** Give each element's index as tr_decomposition_map() takes it with a base of 1, and 0 for one
 * that is skipped. */
TR_API void tr_decomposition_indices(const tr_decomposition *decomposition, int64_t *indices);

/** Puts and gets that are queued keep it for as long as they need it. NULL is allowed. */
TR_API void tr_decomposition_free(tr_decomposition *decomposition);

typedef struct tr_file tr_file;

typedef enum {
    TR_FILE_CREATE, /**< It takes the place of any file of that name, at its first commit. */
    TR_FILE_UPDATE,
    TR_FILE_READ
} tr_file_mode;

/** Collective over @p comm, or over the handle's ranks if that is MPI_COMM_NULL.
 *  @param settings NULL, or a YAML map with a stream's keys `backend`, `options`, `files`,
 *                  `rearrange`, `path`, `transport`, `layout`, `hints` and `durable`, and with
 *                  `record_dimension`. Rank 0's counts.
 *  @param[out] file Released by tr_file_close(), before tr_finalize(); NULL on failure. */
TR_API tr_status tr_file_open(tr_io *io, MPI_Comm comm, const char *path, tr_file_mode mode,
                              const char *settings, tr_file **file);

/** Add a variable, which is copied. If it is @p appended, it describes one record. All ranks define
 *  the same ones in the same order. */
TR_API tr_status tr_file_define(tr_file *file, const tr_variable *variable, bool appended, int *id);

/** Valid until the file is closed. */
typedef struct tr_file_variable {
    int id;
    const tr_type *type; /**< Of one stored element. */
    int ndims;           /**< Without the record dimension. */
    const int64_t *shape;
    bool appended;
    int64_t records; /**< If so: how many the file has. */
} tr_file_variable;

/** Collective. Find a variable that is defined, or that the file has. TR_ERR_NOT_FOUND, which is
 * not logged or handled, if there is none. */
TR_API tr_status tr_file_inquire(tr_file *file, const char *name, tr_file_variable *variable);

/** Queue an attribute for the next commit. It is copied. A name "a/b" is attribute b of variable a.
 */
TR_API tr_status tr_file_put_attribute(tr_file *file, const tr_attribute *attribute);

/** Collective. Read attribute @p name of @p object, which is a variable or "/", as it is stored. It
 * is valid until the file is closed. TR_ERR_NOT_FOUND, as for tr_file_inquire(), if there is none.
 */
TR_API tr_status tr_file_get_attribute(tr_file *file, const char *object, const char *name,
                                       tr_attribute *attribute);

/** Queue a write. All ranks queue the same variables and records, in the same order.
 *  @param record        Of an appended variable: one that the file has, or the next. Otherwise -1.
 *  @param decomposition NULL if every rank has the whole variable, with equal values.
 *  @param type          Of one element of @p data, which is then dense; or an array type that
 * describes all of it. It is converted to the variable's type.
 *  @param data          Is not copied: it must stay as it is until the next wait. */
TR_API tr_status tr_file_put(tr_file *file, int id, int64_t record, tr_decomposition *decomposition,
                             const tr_type *type, const void *data);

/** Queue a read, likewise. It is made after all puts of its wait. */
TR_API tr_status tr_file_get(tr_file *file, int id, int64_t record, tr_decomposition *decomposition,
                             const tr_type *type, void *data);

/** Collective. Move all that is queued. The queue is empty afterwards, also after a failure. */
TR_API tr_status tr_file_wait(tr_file *file);

/** Collective. Wait, create the variables that were never put, and give a new file its name. After
 * a failed wait, a new file that has no name yet is incomplete, and never gets one. */
TR_API tr_status tr_file_commit(tr_file *file);

/** Collective. Commit, and free @p file, also on failure. */
TR_API tr_status tr_file_close(tr_file *file);

#ifdef __cplusplus
}
#endif
#endif
