/* Whether a read or a write is served, and serving it. */
#include "state.h"

#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum {
    /* Below these, the engine's messages and plan cost more than it saves. */
    LEAST_STRIDED_BYTES = 64 * 1024,
    LEAST_CONTIGUOUS_BYTES = 1024 * 1024,
    /* So few ranks may as well each write their one piece. */
    MOST_UNAGGREGATED_RANKS = 32,
    /* A system call costs as much as reading and writing back so many bytes. */
    BYTES_A_SYSTEM_CALL = 8192,
    /* The engine reads across holes while one byte in so many is wanted. */
    SIEVED_SHARE = 16,
    /* Reading the clock would show in many small calls, so their time is sampled. */
    ALWAYS_TIMED_CALLS = 1024,
    TIMED_EVERY = 17,
    /* After so many calls in a row that were not worth it, only one in so many is looked at. */
    PATIENCE = 16
};
#define FARTHEST_BYTE (INT64_C(1) << 60)

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

void mpiio_forget_view(mpiio_file *f) {
    mpiio_layout_free(&f->view.filetype);
    mpiio_pool_free(&f->view.pool);
    f->view.known = false;
    f->declined = 0;
}

/* Only now, so that a view for independent calls is never flattened. */
static void learn_view(mpiio_file *f) {
    mpiio_view *v = &f->view;
    char representation[MPI_MAX_DATAREP_STRING + 1] = "";
    MPI_Datatype etype, filetype;
    MPI_Offset offset;
    MPI_Count etype_bytes;
    v->known = true;
    v->is_native = false;
    if (PMPI_File_get_view(f->handle, &offset, &etype, &filetype, representation) != MPI_SUCCESS)
        return;
    PMPI_Type_size_x(etype, &etype_bytes);
    v->is_native = strcasecmp(representation, "native") == 0;
    v->offset = offset;
    v->etype_bytes = etype_bytes;
    v->filetype.pool = &v->pool;
    v->extent = mpiio_flatten(&v->filetype, filetype);
    mpiio_release_type(etype);
    mpiio_release_type(filetype);
}

/* This rank's part of a call. */
typedef struct part {
    mpiio_pool pool;
    mpiio_layout element, memory, file;
    int64_t bytes, end;
    MPI_Offset position;
} part;

/* A message to nobody has MPI check that the type is one, and is committed. */
static bool is_valid(const mpiio_call *c) {
    return c->count >= 0 && c->type != MPI_DATATYPE_NULL && c->offset >= 0 &&
           PMPI_Send(c, 1, c->type, MPI_PROC_NULL, 0, c->file->comm) == MPI_SUCCESS;
}

static mpiio_reason examine(const mpiio_call *c, part *p) {
    mpiio_file *f = c->file;
    const mpiio_view *v = &f->view;
    int atomic = 0;
    PMPI_File_get_atomicity(f->handle, &atomic);
    if (atomic) return MPIIO_ATOMIC;
    if (!is_valid(c)) return MPIIO_INVALID;
    if (!v->known) learn_view(f);
    if (!v->is_native) return MPIIO_REPRESENTATION;
    int64_t extent = mpiio_flatten(&p->element, c->type), skipped;
    if (v->pool.failed || p->pool.failed) return MPIIO_DATATYPE;
    if (__builtin_mul_overflow(c->count, p->element.bytes, &p->bytes)) return MPIIO_INVALID;
    if (p->bytes == 0) return MPIIO_SERVED;
    if (v->filetype.bytes == 0 || v->etype_bytes == 0 || p->bytes % v->etype_bytes)
        return MPIIO_INVALID;
    p->position = c->offset;
    if (!c->at_offset) PMPI_File_get_position(f->handle, &p->position);
    if (__builtin_mul_overflow(p->position, v->etype_bytes, &skipped) ||
        (double)v->offset + (((double)skipped + (double)p->bytes) / (double)v->filetype.bytes + 1) *
                                (double)v->extent >
            (double)FARTHEST_BYTE)
        return MPIIO_INVALID;
    mpiio_layout_repeat(&p->memory, &p->element, 0, c->count, extent);
    mpiio_layout_tile(&p->file, &v->filetype, v->offset, v->extent, skipped, p->bytes);
    return !p->pool.failed && mpiio_layout_rises(&p->file, &p->end) ? MPIIO_SERVED : MPIIO_DATATYPE;
}

/* Collective. The largest part stands for each rank's, so that one reduction is enough. */
static mpiio_reason agree(mpiio_file *f, mpiio_reason own, const part *p) {
    enum { REASON, FIRST, END, BYTES, STRIDED, VOTES };
    int64_t votes[VOTES] = {[REASON] = own, [FIRST] = -INT64_MAX};
    if (own == MPIIO_SERVED && p->bytes > 0) {
        votes[FIRST] = -p->file.items->offset;
        votes[END] = p->end;
        votes[BYTES] = p->bytes;
        votes[STRIDED] = p->end - p->file.items->offset > p->bytes;
    }
    PMPI_Allreduce(MPI_IN_PLACE, votes, VOTES, MPI_INT64_T, MPI_MAX, f->comm);
    f->first = -votes[FIRST];
    f->end = votes[END];
    if (votes[REASON]) return (mpiio_reason)votes[REASON];
    if (votes[BYTES] == 0) return MPIIO_SMALL;
    if (mpiio_serves_all) return MPIIO_SERVED;
    if (!votes[STRIDED] && f->ranks <= MOST_UNAGGREGATED_RANKS) return MPIIO_CONTIGUOUS;
    int64_t least = votes[STRIDED] ? LEAST_STRIDED_BYTES : LEAST_CONTIGUOUS_BYTES;
    return votes[BYTES] < least / f->ranks || f->end - f->first < least ? MPIIO_SMALL
                                                                        : MPIIO_SERVED;
}

/* Aggregators open the file by its name, which the program may have changed. And MPI libraries
 * differ in what they say of a read that passes the end. */
static mpiio_reason look_at_file(const mpiio_file *f, bool reading) {
    struct stat facts;
    if (stat(tr_attachment_path(f->attachment), &facts) != 0 || facts.st_ino != f->inode)
        return MPIIO_UNREACHABLE;
    return reading && facts.st_size < f->end ? MPIIO_END_OF_FILE : MPIIO_SERVED;
}

/* Collective. The engine makes a system call for each run between two holes, since it never writes
 * back what it has read. With many holes, the real MPI's data sieving is faster. */
static mpiio_reason weigh(const mpiio_file *f, bool reading, const part *p) {
    enum { REASON, BYTES, PIECES, SUMS };
    int64_t sums[SUMS] = {f->rank == 0 ? look_at_file(f, reading) : 0, p->bytes,
                          mpiio_layout_pieces(&p->file)};
    PMPI_Allreduce(MPI_IN_PLACE, sums, SUMS, MPI_INT64_T, MPI_SUM, f->comm);
    int64_t span = f->end - f->first, most_runs = span / BYTES_A_SYSTEM_CALL;
    if (sums[REASON] || mpiio_serves_all || sums[PIECES] <= most_runs || sums[BYTES] >= span)
        return (mpiio_reason)sums[REASON];
    if (reading) return sums[BYTES] < span / SIEVED_SHARE ? MPIIO_SPARSE : MPIIO_SERVED;
    return mpiio_estimate_runs(&p->file, f->comm) > most_runs ? MPIIO_SPARSE : MPIIO_SERVED;
}

/* After a failure the real MPI repeats the call, and so gives its own error, if it meets one. */
static mpiio_reason move(const mpiio_call *c, const part *p) {
    mpiio_file *f = c->file;
    tr_bytes bytes = {.reading = c->reading,
                      .first = f->first,
                      .end = f->end,
                      .file = p->file.items,
                      .file_count = p->file.count,
                      .data = (void *)c->buffer,
                      .memory = p->memory.items,
                      .memory_count = p->memory.count};
    mpiio_lock(f->comm);
    tr_status status = tr_attachment_move_bytes(f->attachment, &bytes);
    mpiio_unlock();
    if (status != TR_OK) f->standing[c->reading] = MPIIO_UNREACHABLE;
    return f->standing[c->reading];
}

static void set_status(MPI_Status *status, int64_t bytes) {
    if (!status || status == MPI_STATUS_IGNORE) return;
    PMPI_Status_set_elements_x(status, MPI_BYTE, bytes);
    PMPI_Status_set_cancelled(status, 0);
}

static mpiio_reason try_serving(const mpiio_call *c) {
    mpiio_file *f = c->file;
    part p = {0};
    p.element.pool = p.memory.pool = p.file.pool = &p.pool;
    mpiio_reason reason = agree(f, examine(c, &p), &p);
    mpiio_layout_free(&p.element);
    if (!reason) reason = weigh(f, c->reading, &p);
    if (!reason) reason = move(c, &p);
    mpiio_layout_free(&p.memory);
    mpiio_layout_free(&p.file);
    mpiio_pool_free(&p.pool);
    if (reason) return reason;
    if (!c->at_offset && p.bytes > 0)
        PMPI_File_seek(f->handle, p.position + p.bytes / f->view.etype_bytes, MPI_SEEK_SET);
    if (c->splits) f->split_bytes = p.bytes;
    set_status(c->status, p.bytes);
    return MPIIO_SERVED;
}

bool mpiio_serve(MPI_File handle, mpiio_call *c) {
    mpiio_file *f = c->file = mpiio_find(handle);
    if (!f) return false;
    if (!c->reason) c->reason = f->standing[c->reading];
    if (!c->reason && f->declined >= PATIENCE && f->declined < 2 * PATIENCE - 1) {
        f->declined++;
        c->reason = f->last_reason;
    } else if (!c->reason) {
        c->reason = f->last_reason = try_serving(c);
        if (!c->reason || mpiio_serves_all)
            f->declined = 0;
        else
            f->declined = f->declined < PATIENCE ? f->declined + 1 : PATIENCE;
    }
    if (!c->reason) return true;
    int64_t before = f->passed[c->reading][c->reason].calls;
    if (before < ALWAYS_TIMED_CALLS || before % TIMED_EVERY == 0) c->since = nanoseconds();
    return false;
}

int mpiio_passed(const mpiio_call *c, int code) {
    MPI_Count bytes = 0;
    if (!c->file || code != MPI_SUCCESS) return code;
    if (c->count > 0) PMPI_Type_size_x(c->type, &bytes);
    mpiio_tally *t = &c->file->passed[c->reading][c->reason];
    t->calls++;
    t->bytes += c->count * bytes;
    if (!c->since) return code;
    t->timed++;
    t->nanoseconds += nanoseconds() - c->since;
    return code;
}

bool mpiio_end_split(MPI_File handle, MPI_Status *status) {
    mpiio_file *f = mpiio_find(handle);
    if (!f || f->split_bytes < 0) return false;
    set_status(status, f->split_bytes);
    f->split_bytes = -1;
    return true;
}
