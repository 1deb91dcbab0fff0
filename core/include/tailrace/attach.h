/** @file
 *  The file layer for a file whose structure another library keeps, such as netCDF or MPI-IO. That
 *  library says where the elements lie, and Tailrace moves them. The ParallelIO library and
 *  tailrace-run are built on this. docs/files.md is its manual.
 *
 *  Calls are collective over the file's ranks, and give all of them the same status, unless noted.
 */
#ifndef TAILRACE_ATTACH_H
#define TAILRACE_ATTACH_H

#include <tailrace/file.h>
#include <tailrace/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

/** As tr_init(), for a program that has no strategy of its own. The handle takes `file_rules`,
 *  `report`, `logging` and `staging` from TAILRACE_STRATEGY, if that is set, and nothing else.
 *  @param report_suffix Goes before the extension of the report's name, to tell handles apart.
 *                       It is not copied. */
TR_API tr_status tr_init_attaching(tr_io **io, MPI_Comm comm, const char *report_suffix);

typedef struct tr_attachment tr_attachment;

typedef struct tr_attach_options {
    MPI_Comm comm;    /**< MPI_COMM_NULL for the handle's ranks. */
    const char *path; /**< Rank 0's counts. */
    /** Only rank 0 calls its backend, whose open() finds `context` in its tr_open. The file is
     *  never created, renamed or locked for it, and a variable's number is its array's position. */
    const tr_plugin *plugin;
    void *context;
    /** The program's own, or MPI_INFO_NULL. Rank 0's `striping_factor`, `striping_unit`, `cb_nodes`
     *  and `cb_buffer_size` win over the strategy and the site. */
    MPI_Info hints;
    bool allows_background; /**< A rule's `async` may apply. Equal for all files of a plugin. */
} tr_attach_options;

/** The file need not exist yet. tr_detach() must come before tr_finalize(). */
TR_API tr_status tr_attach(tr_io *io, const tr_attach_options *options, tr_attachment **file);

/** Wait, and free @p file, also on failure. */
TR_API tr_status tr_detach(tr_attachment *file);

/** At most one of these is not 0. */
typedef struct tr_precision {
    int bits, digits;
    double error;
} tr_precision;

/** What the strategy and the site ask of a file that only its library can do. */
typedef struct tr_file_wishes {
    tr_compression compress; /**< Without a chunk. */
    tr_precision precision;
    bool background, durable;
    const tr_setting *hints; /**< A map of MPI-IO hints; never NULL. */
} tr_file_wishes;

/** Local. Valid until tr_detach(). */
TR_API const tr_file_wishes *tr_attachment_wishes(const tr_attachment *file);

/** Local, for rank 0. If the file is to have a layout, put an empty one with that layout in its
 *  place, for the library to open. Returns whether it did; if not, the library will meet the cause.
 *  @param replaces Whether a file that exists may go. */
TR_API bool tr_attachment_lay_out(tr_attachment *file, bool replaces);

/** Before the library opens the file on every rank. Have all nodes see it as rank 0 does, whatever
 *  their caches hold. With rank 0's @p creates, a file that does not exist is first made, if it
 * needs a layout or if other nodes could miss it.
 *  @return Whether it was made. */
TR_API bool tr_attachment_prepare(tr_attachment *file, bool creates);

/** Local. Absolute, and valid until tr_detach(). */
TR_API const char *tr_attachment_path(const tr_attachment *file);

/** One array of a write or a read. */
typedef struct tr_array {
    /** Its name, which no other array of the call has, its stored type and shape, its compression,
     *  and the fill value for the elements that no rank has. Of several owners, any one counts. */
    tr_variable variable;
    tr_precision precision;
    tr_decomposition *decomposition; /**< NULL to write only the fill value. */
    const tr_type *type;             /**< Of one element of `data`, which is dense. */
    void *data;
} tr_array;

/** The arrays' memory is free again when this returns. In the background, the backend's calls and
 *  any failure come with the next call on the file. */
TR_API tr_status tr_attachment_write(tr_attachment *file, const tr_array *arrays, size_t count);
TR_API tr_status tr_attachment_read(tr_attachment *file, const tr_array *arrays, size_t count);

/** `count` copies of what `inner` describes, or of one piece if that is NULL, `bytes` apart. */
typedef struct tr_stride {
    int64_t count, bytes;
    const struct tr_stride *inner;
} tr_stride;

/** Pieces of one length, the first at `offset`. With a NULL `stride` there is one. */
typedef struct tr_pieces {
    int64_t offset, bytes;
    const tr_stride *stride;
} tr_pieces;

/** Bytes as they are. The backend sees one variable of `end - first` elements of TR_UINT8. */
typedef struct tr_bytes {
    bool reading;
    int64_t first, end;    /**< The offsets that the ranks' pieces span; equal on all ranks. */
    const tr_pieces *file; /**< Rising, and not overlapping. Those of different ranks may. */
    size_t file_count;
    void *data;
    const tr_pieces *memory; /**< Counted from `data`; as many bytes as `file` has. */
    size_t memory_count;
} tr_bytes;

TR_API tr_status tr_attachment_move_bytes(tr_attachment *file, const tr_bytes *bytes);

/** Local, when nothing is pending. Put what this rank has written on stable storage. */
TR_API tr_status tr_attachment_sync(tr_attachment *file);

/** Calls of this rank that the file's library served itself. */
typedef struct tr_passed {
    bool reading;
    const char *reason; /**< A word. */
    int64_t calls, bytes;
    double seconds;
} tr_passed;

/** Local. Add them to the report. */
TR_API void tr_attachment_count(tr_attachment *file, const tr_passed *passed);

/** Local. Whether a write in the background has yet to be committed. */
TR_API bool tr_attachment_is_pending(const tr_attachment *file);

/** Whether tr_attachment_wait() would return soon. */
TR_API bool tr_attachment_is_ready(tr_attachment *file);

/** Commit what is pending, and close the file on every rank. The library may then change or replace
 *  it. */
TR_API tr_status tr_attachment_wait(tr_attachment *file);

#ifdef __cplusplus
}
#endif
#endif
