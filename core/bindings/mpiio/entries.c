/* The MPI functions that are taken over.
 *
 * Each is defined under its PMPI_ name, since that is what Open MPI's Fortran bindings, MPICH's
 * mpi_f08 and every profiler call. Its MPI_ name leads to a profiler that was loaded later, if
 * there is one, and so from there back here. */
#include "state.h"

#include <dlfcn.h>

/* Calls that this library makes, or that the real MPI makes of itself, go straight through. */
static _Thread_local bool inside;

/* An error handler may throw. */
static void leave(const bool *entered) { inside = !*entered; }

/* The next MPI_ function, unless it lies in the same library as the next PMPI_ one. */
static void *profiler_or(void *ours, const char *name) {
    void *next = dlsym(RTLD_NEXT, name + 1), *real = dlsym(RTLD_NEXT, name);
    Dl_info a, b;
    return dladdr(next, &a) && dladdr(real, &b) && a.dli_fbase != b.dli_fbase ? next : ours;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists and types. */
#define LIST(...) __VA_ARGS__

/* What follows it is the body, in which `real` is the MPI library's function. */
#define TAKE(name, parameters, arguments)                                                          \
    typedef int name##_type parameters;                                                            \
    static int take_##name(name##_type *real, LIST parameters);                                    \
    static int enter_##name parameters {                                                           \
        static name##_type *_Atomic real;                                                          \
        if (!real) real = __extension__(name##_type *) dlsym(RTLD_NEXT, "PMPI_" #name);            \
        if (inside) return real arguments;                                                         \
        __attribute__((cleanup(leave))) bool entered = inside = true;                              \
        return take_##name(real, LIST arguments);                                                  \
    }                                                                                              \
    TR_API int PMPI_##name parameters { return enter_##name arguments; }                           \
    TR_API int MPI_##name parameters {                                                             \
        static name##_type *_Atomic next;                                                          \
        if (!next)                                                                                 \
            next = __extension__(name##_type *) profiler_or((void *)enter_##name, "PMPI_" #name);  \
        return (inside ? enter_##name : next)arguments;                                            \
    }                                                                                              \
    static int take_##name(name##_type *real, LIST parameters)

/* The parts of a data call's parameters: each as declared, as passed on, and in the mpiio_call. */
#define AT_DECLARED MPI_File fh, MPI_Offset offset
#define AT_PASSED fh, offset
#define AT_FIELDS .at_offset = true, .offset = offset
#define HERE_DECLARED MPI_File fh
#define HERE_PASSED fh
#define HERE_FIELDS .at_offset = false
#define STATUS_DECLARED , MPI_Status *status
#define STATUS_PASSED , status
#define STATUS_FIELDS .status = status
#define REQUEST_DECLARED , MPI_Request *request
#define REQUEST_PASSED , request
#define REQUEST_FIELDS .status = NULL
#define BEGIN_DECLARED
#define BEGIN_PASSED
#define BEGIN_FIELDS .splits = true

#define DATA_CALL(name, count_type, is_read, buffer_type, where, result, why)                      \
    TAKE(name,                                                                                     \
         (where##_DECLARED, buffer_type buf, count_type count,                                     \
          MPI_Datatype type result##_DECLARED),                                                    \
         (where##_PASSED, buf, count, type result##_PASSED)) {                                     \
        mpiio_call call = {.reading = is_read,                                                     \
                           .reason = why,                                                          \
                           .buffer = buf,                                                          \
                           .count = count,                                                         \
                           .type = type,                                                           \
                           where##_FIELDS,                                                         \
                           result##_FIELDS};                                                       \
        if (mpiio_serve(fh, &call)) return MPI_SUCCESS;                                            \
        return mpiio_passed(&call, real(where##_PASSED, buf, count, type result##_PASSED));        \
    }

#if MPI_VERSION >= 4
#define BOTH_COUNTS(name, ...)                                                                     \
    DATA_CALL(name, int, __VA_ARGS__) DATA_CALL(name##_c, MPI_Count, __VA_ARGS__)
#else
#define BOTH_COUNTS(name, ...) DATA_CALL(name, int, __VA_ARGS__)
#endif

#define READ_AND_WRITE(prefix, suffix, ...)                                                        \
    BOTH_COUNTS(File_##prefix##read##suffix, true, void *, __VA_ARGS__)                            \
    BOTH_COUNTS(File_##prefix##write##suffix, false, const void *, __VA_ARGS__)

#define SPLIT_END(name, buffer_type)                                                               \
    TAKE(name, (MPI_File fh, buffer_type buf, MPI_Status * status), (fh, buf, status)) {           \
        return mpiio_end_split(fh, status) ? MPI_SUCCESS : real(fh, buf, status);                  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own names. */
READ_AND_WRITE(, _all, HERE, STATUS, MPIIO_SERVED)
READ_AND_WRITE(, _at_all, AT, STATUS, MPIIO_SERVED)
READ_AND_WRITE(, _all_begin, HERE, BEGIN, MPIIO_SERVED)
READ_AND_WRITE(, _at_all_begin, AT, BEGIN, MPIIO_SERVED)
SPLIT_END(File_read_all_end, void *)
SPLIT_END(File_read_at_all_end, void *)
SPLIT_END(File_write_all_end, const void *)
SPLIT_END(File_write_at_all_end, const void *)

/* These are only counted. */
READ_AND_WRITE(, , HERE, STATUS, MPIIO_INDEPENDENT)
READ_AND_WRITE(, _at, AT, STATUS, MPIIO_INDEPENDENT)
READ_AND_WRITE(i, , HERE, REQUEST, MPIIO_NONBLOCKING)
READ_AND_WRITE(i, _at, AT, REQUEST, MPIIO_NONBLOCKING)
READ_AND_WRITE(i, _all, HERE, REQUEST, MPIIO_NONBLOCKING)
READ_AND_WRITE(i, _at_all, AT, REQUEST, MPIIO_NONBLOCKING)
READ_AND_WRITE(, _shared, HERE, STATUS, MPIIO_SHARED_POINTER)
READ_AND_WRITE(i, _shared, HERE, REQUEST, MPIIO_SHARED_POINTER)
READ_AND_WRITE(, _ordered, HERE, STATUS, MPIIO_SHARED_POINTER)
READ_AND_WRITE(, _ordered_begin, HERE, BEGIN, MPIIO_SHARED_POINTER)

TAKE(Init, (int *argc, char ***argv), (argc, argv)) {
    mpiio_check_library();
    int code = real(argc, argv);
    if (code == MPI_SUCCESS) mpiio_start();
    return code;
}

TAKE(Init_thread, (int *argc, char ***argv, int required, int *provided),
     (argc, argv, required, provided)) {
    mpiio_check_library();
    int code = real(argc, argv, required, provided);
    if (code == MPI_SUCCESS) mpiio_start();
    return code;
}

TAKE(File_open, (MPI_Comm comm, const char *name, int amode, MPI_Info info, MPI_File *fh),
     (comm, name, amode, info, fh)) {
    return mpiio_open(real, comm, name, amode, info, fh);
}

TAKE(File_close, (MPI_File * fh), (fh)) {
    int ours = fh ? mpiio_close(*fh) : MPI_SUCCESS, code = real(fh);
    return code == MPI_SUCCESS ? ours : code;
}

/* The real MPI syncs only what it has written itself. */
TAKE(File_sync, (MPI_File fh), (fh)) {
    int ours = mpiio_sync(fh), code = real(fh);
    return code == MPI_SUCCESS ? ours : code;
}

TAKE(File_set_view,
     (MPI_File fh, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype, const char *datarep,
      MPI_Info info),
     (fh, disp, etype, filetype, datarep, info)) {
    mpiio_file *f = mpiio_find(fh);
    if (f) mpiio_forget_view(f);
    return real(fh, disp, etype, filetype, datarep, info);
}

/* A file that was created beforehand is opened without MPI_MODE_EXCL. */
TAKE(File_get_amode, (MPI_File fh, int *amode), (fh, amode)) {
    const mpiio_file *f = mpiio_find(fh);
    int code = real(fh, amode);
    if (f && code == MPI_SUCCESS) *amode |= f->amode & MPI_MODE_EXCL;
    return code;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
