/** @file
 *  Tailrace: share buffers and raise events; a strategy file decides what is stored, and how.
 *
 *  A call is collective over a stream's ranks when the strategy makes it fire that stream. It then
 *  returns the same status and message on all of them. After any failure the handle stays usable.
 *  One thread at a time may use a handle. */
#ifndef TAILRACE_H
#define TAILRACE_H

#include <mpi.h>
#include <tailrace/types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tr_io tr_io;

/** Load a strategy. Collective over @p world. Rank 0 reads the file; TAILRACE_STRATEGY overrides
 *  @p strategy_path.
 *  @param[out]    io    Released by tr_finalize(); NULL on failure.
 *  @param[in,out] world NULL in a serial program, which need not call MPI_Init. With `servers:` it
 *                       comes back as a new communicator without the server ranks, which never
 *                       return from this call. */
TR_API tr_status tr_init(tr_io **io, const char *strategy_path, MPI_Comm *world);

/** Finish all output, write the report and free @p io, also on failure. Collective. */
TR_API tr_status tr_finalize(tr_io *io);

/** Lend @p buffer under @p name until tr_reclaim(). Its sizes are evaluated now, and nothing is
 *  copied. After a failure nothing is lent. A name that is already shared may be shared again: the
 *  newest share counts. The buffer may be in CUDA's or HIP's device memory. */
TR_API tr_status tr_share(tr_io *io, const char *name, void *buffer, tr_mode mode);

/** Take back the newest share of @p name. Metadata is copied now and remembered. */
TR_API tr_status tr_reclaim(tr_io *io, const char *name);

/** Borrow what is shared, or remembered, under @p name, until tr_release(). TR_IN asks to read it
 *  and TR_OUT to write it. Fires nothing. */
TR_API tr_status tr_access(tr_io *io, const char *name, void **buffer, tr_mode mode);

/** End an access, or leave the newest share's buffer to Tailrace, which frees it. */
TR_API tr_status tr_release(tr_io *io, const char *name);

/** Raise an event. Any name is allowed. */
TR_API tr_status tr_event(tr_io *io, const char *event);

/** Share for output, then reclaim. */
TR_API tr_status tr_expose(tr_io *io, const char *name, const void *buffer);
/** Share for input, then reclaim. */
TR_API tr_status tr_import(tr_io *io, const char *name, void *buffer);
/** Share for both, then reclaim. */
TR_API tr_status tr_exchange(tr_io *io, const char *name, void *buffer);
/** Share for output, then release. Tailrace frees @p buffer, also when the call fails. */
TR_API tr_status tr_export(tr_io *io, const char *name, void *buffer);

/** Make the four calls above last until tr_end(). Transactions do not nest. */
TR_API tr_status tr_begin(tr_io *io, const char *event);

/** Raise the transaction's event, then end its shares, newest first. Call it even after a share
 *  has failed: the event's streams then fail on every rank, and none waits for this one. */
TR_API tr_status tr_end(tr_io *io);

/** Wait until all background output is complete, and return its first failure. Collective. */
TR_API tr_status tr_flush(tr_io *io);

/** The message of this thread's last failure, valid until its next one. */
TR_API const char *tr_last_error(void);

/** The library's version, such as "0.1.0". */
TR_API const char *tr_version(void);

typedef struct tr_options {
    size_t size;               /**< sizeof(tr_options). */
    const char *strategy_path; /**< With `strategy_text`: its name in messages and for includes. */
    const char *strategy_text; /**< The strategy itself; rank 0's counts. */
    MPI_Comm *world;           /**< As for tr_init(). */
    /** Called on every failure, before `on_error` applies. */
    void (*on_error)(tr_status status, const char *message, void *context);
    void *context;
} tr_options;

/** tr_init() with more choices. Fields left zero take their defaults. */
TR_API tr_status tr_init_with(tr_io **io, const tr_options *options);

/** tr_init() as <pdi.h> needs it. Each rank passes the @p text of a PDI file, named @p path. It is
 *  collective over MPI_COMM_WORLD only if the file has I/O on those ranks, or a report. Failures
 *  are returned but not logged. */
TR_API tr_status tr_init_pdi(tr_io **io, const char *path, const char *text);

typedef enum { TR_HOST, TR_DEVICE } tr_space;

/** A tr_buffer's flags. */
enum {
    TR_BUFFER_STRIDED = 1, /**< The strides count even if they are all 0. */
    /** The memory may be gone once the call returns, so a dense buffer that is shared with TR_OUT
     *  is copied. One string is then padded with NULs to the declared size. */
    TR_BUFFER_TEMPORARY = 2,
    /** Integers also match unsigned types, copied text loses its trailing blanks, and messages
     *  list the fastest dimension first. `shape` still has the slowest first. */
    TR_BUFFER_FORTRAN = 4,
    TR_BUFFER_ANY_SHAPE = 8, /**< A dense buffer need only have enough elements. */
    TR_BUFFER_OWN_TYPE = 16, /**< The description replaces the strategy's, as if that were `any`. */
    /** The memory has no gaps, and the binding cannot tell whether it outlasts the call. In a
     *  transaction's tr_expose_as() it is copied until the call that `context` stands for is seen
     * to pass a variable.
     */
    TR_BUFFER_MAYBE_TEMPORARY = 256
};

/** What a caller knows of a buffer, ghost cells included. */
typedef struct tr_buffer {
    size_t size;                  /**< sizeof(tr_buffer). */
    tr_kind element;              /**< TR_OPAQUE: as the strategy says. */
    int rank;                     /**< 0 for a scalar; -1: as the strategy says. */
    int64_t element_bytes;        /**< May be 0, but for a TR_STRING or a TR_RECORD. */
    int64_t shape[TR_MAX_DIMS];   /**< Slowest dimension first. */
    int64_t strides[TR_MAX_DIMS]; /**< In bytes, and may be negative. All 0: dense. */
    /** Frees the buffer after tr_release(); NULL means free(). */
    void (*deleter)(void *buffer, void *context);
    void *context;
    /** GPU memory is recognised either way. With TR_DEVICE, any other address is an error. */
    tr_space space;
    unsigned flags;
    /** Why a binding cannot lend the buffer, or NULL. The share fails with this text, and the rank
     *  still joins whatever it triggers. */
    const char *refusal;
} tr_buffer;

/** The most dimensions that a block may have. */
#define TR_MAX_BLOCK_DIMS 7

/** One block of a `type: blocks` variable, ghost cells included. In place of bare pointers, a
 *  caller may share a row of these as TR_RECORD elements, and each is then checked. */
typedef struct tr_block_buffer {
    void *data;
    tr_kind element;
    int rank;
    int64_t element_bytes;
    int64_t shape[TR_MAX_BLOCK_DIMS];   /**< Slowest dimension first. */
    int64_t strides[TR_MAX_BLOCK_DIMS]; /**< In bytes. */
} tr_block_buffer;

/** tr_share() with a description, which is checked against the strategy and types a name declared
 *  as `any`. */
TR_API tr_status tr_share_as(tr_io *io, const char *name, void *buffer, tr_mode mode,
                             const tr_buffer *layout);

/** Share with a description (or NULL), then reclaim: at once, or at tr_end(). */
TR_API tr_status tr_expose_as(tr_io *io, const char *name, void *buffer, tr_mode mode,
                              const tr_buffer *layout);

/** Describe what is shared or remembered under @p name, or else the buffer that the strategy
 *  expects now. The caller sets `layout->size`. */
TR_API tr_status tr_describe(tr_io *io, const char *name, tr_buffer *layout);

/** Treat a binding's own failure as any other: log it, keep it for tr_last_error(), and apply
 *  `on_error`. @p io may be NULL. @return Its status. */
TR_API tr_status tr_raise(tr_io *io, const tr_error *err);

/** For a rank that may be leaving alone: say that it will call tr_finalize() next, and wait up to
 *  @p seconds for the others to do either. @return Whether they did. If not, call tr_abort(). */
TR_API bool tr_await_finalize(tr_io *io, double seconds);

/** End the whole job with exit status @p code, once the launcher has what this rank printed. */
TR_API void tr_abort(int code);

#ifdef __cplusplus
}
#endif
#endif
