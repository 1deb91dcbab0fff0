/* The large-count functions of MPI 4 that conda-forge's PnetCDF calls, on top of an MPI 3.
 *
 * containers/install links PnetCDF to this library in an image for an older host MPI. A count
 * above INT_MAX raises MPI_ERR_COUNT: a PnetCDF that is built on MPI 3 refuses those as well. */
#include <limits.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>

static bool fits(MPI_Count value) { return value >= INT_MIN && value <= INT_MAX; }

static int raise_error(MPI_Comm comm, int code) {
    MPI_Comm_call_errhandler(comm, code);
    return code;
}

static int too_large(MPI_Comm comm) { return raise_error(comm, MPI_ERR_COUNT); }

/* Copies `count` values into `*narrow`, which the caller frees. */
static int narrow_all(MPI_Count count, const MPI_Count *values, int **narrow) {
    if (!fits(count) || count < 0) return too_large(MPI_COMM_WORLD);
    *narrow = calloc((size_t)count + 1, sizeof **narrow);
    if (!*narrow) return raise_error(MPI_COMM_WORLD, MPI_ERR_NO_MEM);
    for (MPI_Count i = 0; i < count; i++) {
        if (!fits(values[i])) return too_large(MPI_COMM_WORLD);
        (*narrow)[i] = (int)values[i];
    }
    return MPI_SUCCESS;
}

_Static_assert(sizeof(MPI_Count) == sizeof(MPI_Aint), "displacements are passed on as they are");

int MPI_Bcast_c(void *buffer, MPI_Count count, MPI_Datatype type, int root, MPI_Comm comm) {
    return fits(count) ? MPI_Bcast(buffer, (int)count, type, root, comm) : too_large(comm);
}

int MPI_Send_c(const void *buffer, MPI_Count count, MPI_Datatype type, int peer, int tag,
               MPI_Comm comm) {
    return fits(count) ? MPI_Send(buffer, (int)count, type, peer, tag, comm) : too_large(comm);
}

int MPI_Irecv_c(void *buffer, MPI_Count count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
                MPI_Request *request) {
    if (!fits(count)) return too_large(comm);
    return MPI_Irecv(buffer, (int)count, type, peer, tag, comm, request);
}

int MPI_Get_count_c(const MPI_Status *status, MPI_Datatype type, MPI_Count *count) {
    MPI_Count bytes = 0, size = 0;
    int code = MPI_Get_elements_x(status, MPI_BYTE, &bytes);
    if (!code) code = MPI_Type_size_x(type, &size);
    *count = size == 0 ? 0 : bytes % size ? MPI_UNDEFINED : bytes / size;
    return code;
}

int MPI_Pack_c(const void *from, MPI_Count count, MPI_Datatype type, void *to, MPI_Count size,
               MPI_Count *position, MPI_Comm comm) {
    if (!fits(count) || !fits(size)) return too_large(comm);
    int at = (int)*position, code = MPI_Pack(from, (int)count, type, to, (int)size, &at, comm);
    *position = at;
    return code;
}

int MPI_Unpack_c(const void *from, MPI_Count size, MPI_Count *position, void *to, MPI_Count count,
                 MPI_Datatype type, MPI_Comm comm) {
    if (!fits(count) || !fits(size)) return too_large(comm);
    int at = (int)*position, code = MPI_Unpack(from, (int)size, &at, to, (int)count, type, comm);
    *position = at;
    return code;
}

int MPI_Type_size_c(MPI_Datatype type, MPI_Count *size) { return MPI_Type_size_x(type, size); }

int MPI_Type_get_true_extent_c(MPI_Datatype type, MPI_Count *lower, MPI_Count *extent) {
    return MPI_Type_get_true_extent_x(type, lower, extent);
}

int MPI_Type_contiguous_c(MPI_Count count, MPI_Datatype old, MPI_Datatype *made) {
    return fits(count) ? MPI_Type_contiguous((int)count, old, made) : too_large(MPI_COMM_WORLD);
}

int MPI_Type_create_hvector_c(MPI_Count count, MPI_Count length, MPI_Count stride, MPI_Datatype old,
                              MPI_Datatype *made) {
    if (!fits(count) || !fits(length)) return too_large(MPI_COMM_WORLD);
    return MPI_Type_create_hvector((int)count, (int)length, (MPI_Aint)stride, old, made);
}

int MPI_Type_vector_c(MPI_Count count, MPI_Count length, MPI_Count stride, MPI_Datatype old,
                      MPI_Datatype *made) {
    if (!fits(count) || !fits(length) || !fits(stride)) return too_large(MPI_COMM_WORLD);
    return MPI_Type_vector((int)count, (int)length, (int)stride, old, made);
}

int MPI_Type_create_hindexed_c(MPI_Count count, const MPI_Count *lengths, const MPI_Count *offsets,
                               MPI_Datatype old, MPI_Datatype *made) {
    int *narrow = NULL, code = narrow_all(count, lengths, &narrow);
    if (!code)
        code = MPI_Type_create_hindexed((int)count, narrow, (const MPI_Aint *)offsets, old, made);
    free(narrow);
    return code;
}

int MPI_Type_create_struct_c(MPI_Count count, const MPI_Count *lengths, const MPI_Count *offsets,
                             const MPI_Datatype *types, MPI_Datatype *made) {
    int *narrow = NULL, code = narrow_all(count, lengths, &narrow);
    if (!code)
        code = MPI_Type_create_struct((int)count, narrow, (const MPI_Aint *)offsets, types, made);
    free(narrow);
    return code;
}

int MPI_Type_create_subarray_c(int ndims, const MPI_Count *sizes, const MPI_Count *subsizes,
                               const MPI_Count *starts, int order, MPI_Datatype old,
                               MPI_Datatype *made) {
    int *whole = NULL, *part = NULL, *start = NULL, code = narrow_all(ndims, sizes, &whole);
    if (!code) code = narrow_all(ndims, subsizes, &part);
    if (!code) code = narrow_all(ndims, starts, &start);
    if (!code) code = MPI_Type_create_subarray(ndims, whole, part, start, order, old, made);
    free(whole);
    free(part);
    free(start);
    return code;
}

/* Every type was made by a function of MPI 3, so none has large counts. */
int MPI_Type_get_envelope_c(MPI_Datatype type, MPI_Count *integers, MPI_Count *addresses,
                            MPI_Count *large_counts, MPI_Count *types, int *combiner) {
    int counts[3] = {0};
    int code = MPI_Type_get_envelope(type, &counts[0], &counts[1], &counts[2], combiner);
    *integers = counts[0];
    *addresses = counts[1];
    *large_counts = 0;
    *types = counts[2];
    return code;
}

int MPI_Type_get_contents_c(MPI_Datatype type, MPI_Count max_integers, MPI_Count max_addresses,
                            MPI_Count max_large_counts, MPI_Count max_types, int *integers,
                            MPI_Aint *addresses, MPI_Count *large_counts, MPI_Datatype *types) {
    (void)max_large_counts;
    (void)large_counts;
    if (!fits(max_integers) || !fits(max_addresses) || !fits(max_types))
        return too_large(MPI_COMM_WORLD);
    return MPI_Type_get_contents(type, (int)max_integers, (int)max_addresses, (int)max_types,
                                 integers, addresses, types);
}
