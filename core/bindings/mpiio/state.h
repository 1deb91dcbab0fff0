/* The library that tailrace-run preloads. The real MPI keeps every file, with its view and its
 * pointers. This library only moves the bytes of the collective calls that it can serve exactly. */
#ifndef MPIIO_STATE_H
#define MPIIO_STATE_H

#include "layout.h"

#include <sys/types.h>

/* Why a call goes to the real MPI. Where ranks have different reasons, the last counts. */
typedef enum {
    MPIIO_SERVED,
    MPIIO_INDEPENDENT,
    MPIIO_NONBLOCKING,
    MPIIO_SHARED_POINTER,
    MPIIO_SMALL,
    MPIIO_CONTIGUOUS,
    MPIIO_SPARSE,
    MPIIO_END_OF_FILE,
    MPIIO_DATATYPE,
    MPIIO_ONE_RANK,
    MPIIO_HINT,
    MPIIO_ATOMIC,
    MPIIO_REPRESENTATION,
    MPIIO_UNREACHABLE,
    MPIIO_INVALID,
    MPIIO_REASONS
} mpiio_reason;

typedef struct mpiio_view {
    bool known, is_native;
    int64_t offset, etype_bytes, extent;
    mpiio_pool pool;
    mpiio_layout filetype;
} mpiio_view;

typedef struct mpiio_tally {
    _Atomic int64_t calls, bytes;
    _Atomic int64_t timed, nanoseconds; /* Of the calls whose time was taken. */
} mpiio_tally;

typedef struct mpiio_file {
    MPI_File handle;
    MPI_Comm comm; /* For its ranks to agree. MPI_COMM_NULL if it has one rank. */
    int rank, ranks, amode;
    tr_attachment *attachment;
    mpiio_reason standing[2]; /* For all writes, and for all reads. */
    ino_t inode;              /* On rank 0. */
    mpiio_view view;
    int64_t first, end; /* The bytes that the call in hand spans, on all ranks. */
    /* How many calls in a row on this view were not worth serving, and why the last was not. */
    int declined;
    mpiio_reason last_reason;
    int64_t split_bytes; /* Of a split call that was served and has not ended; otherwise -1. */
    mpiio_tally passed[2][MPIIO_REASONS];
} mpiio_file;

/* A read or a write. */
typedef struct mpiio_call {
    bool reading, at_offset, splits;
    mpiio_reason reason; /* Set from the start for a call that is never served. */
    MPI_Offset offset;
    const void *buffer;
    int64_t count;
    MPI_Datatype type;
    MPI_Status *status;
    mpiio_file *file;
    int64_t since; /* 0 if its time is not taken. */
} mpiio_call;

/* session.c */

/* NULL before MPI_Init and after MPI_Finalize. */
extern tr_io *mpiio_io;
/* Whether calls are served that would be as fast without. */
extern bool mpiio_serves_all;
void mpiio_check_library(void);
void mpiio_start(void);
/* Collective. Wait until no other thread of these ranks uses the handle. */
void mpiio_lock(MPI_Comm comm);
void mpiio_unlock(void);

/* files.c */

typedef int mpiio_opener(MPI_Comm, const char *, int, MPI_Info, MPI_File *);
int mpiio_open(mpiio_opener *real, MPI_Comm comm, const char *name, int amode, MPI_Info hints,
               MPI_File *handle);
/* NULL for a file that is left to the real MPI altogether. */
mpiio_file *mpiio_find(MPI_File handle);
/* These return an error class, and have called the file's error handler with it. */
int mpiio_sync(MPI_File handle);
int mpiio_close(MPI_File handle);
/* For a program that leaves files open at MPI_Finalize. */
void mpiio_close_all(void);

/* calls.c */

/* Returns whether the call was served. If not, pass the real MPI's result through the next. */
bool mpiio_serve(MPI_File handle, mpiio_call *call);
int mpiio_passed(const mpiio_call *call, int code);
/* Returns whether the split call was served. */
bool mpiio_end_split(MPI_File handle, MPI_Status *status);
void mpiio_forget_view(mpiio_file *file);

/* backend.c. Its context is the file. */
extern const tr_plugin mpiio_plugin;

#endif
