/* random_calls FIRST END [independent]: for each seed, random views, datatypes and calls on a file.
 * It checks the bytes against a copy in memory, which MPI_Pack and MPI_Unpack keep up to date, and
 * logs statuses and positions. It knows nothing of Tailrace. */
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FILE_BYTES = 1 << 18, MEMORY_BYTES = 1 << 20, MOST = 6 };

static int rank, ranks, seed;
static uint64_t common, own; /* Two streams of random numbers. */
static unsigned char image[FILE_BYTES], changed[FILE_BYTES], stream[FILE_BYTES];
static unsigned char memory[MEMORY_BYTES], expected[MEMORY_BYTES];
static FILE *log_file;

static int below(uint64_t *dice, int end) {
    *dice = *dice * 6364136223846793005U + 1442695040888963407U;
    return (int)((*dice >> 33) % (uint64_t)end);
}

static void require(bool holds, const char *what) {
    if (holds) return;
    (void)fprintf(stderr, "seed %d, rank %d: %s\n", seed, rank, what);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static MPI_Aint extent_of(MPI_Datatype type) {
    MPI_Aint lower, extent;
    MPI_Type_get_extent(type, &lower, &extent);
    return extent;
}

static int size_of(MPI_Datatype type) {
    int size;
    MPI_Type_size(type, &size);
    return size;
}

static MPI_Datatype resized(MPI_Datatype type, MPI_Aint extent) {
    MPI_Datatype made;
    MPI_Type_create_resized(type, 0, extent, &made);
    MPI_Type_free(&type);
    return made;
}

/* MPI_Type_NAME, or at random its form for large counts, whose lists have the suffix _c. */
#if MPI_VERSION >= 4
#define EITHER(small, large) (below(dice, 2) ? (small) : (large))
#else
#define EITHER(small, large) (small)
#endif

/* Process `at` of `processes` in one of up to three dimensions. */
static MPI_Datatype array_of(uint64_t *dice, MPI_Datatype element, int at, int processes) {
    int ndims = 1 + below(dice, 3), order = below(dice, 2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    int split = below(dice, ndims), sizes[3], parts[3], starts[3], ways[3], blocks[3], grid[3];
    __attribute__((unused)) MPI_Count sizes_c[3], parts_c[3], starts_c[3];
    for (int d = 0; d < ndims; d++) {
        grid[d] = d == split ? processes : 1;
        parts_c[d] = parts[d] = 1 + below(dice, ndims == 2 ? 24 : 6);
        int margin = below(dice, 3) ? 0 : 1;
        starts_c[d] = starts[d] = margin + (d == split ? at * parts[d] : 0);
        sizes_c[d] = sizes[d] = grid[d] * parts[d] + margin * (1 + below(dice, 2));
        ways[d] = below(dice, 2) ? MPI_DISTRIBUTE_CYCLIC : MPI_DISTRIBUTE_BLOCK;
        blocks[d] =
            ways[d] == MPI_DISTRIBUTE_CYCLIC ? 1 + below(dice, 3) : MPI_DISTRIBUTE_DFLT_DARG;
    }
    MPI_Datatype t;
    if (below(dice, 2))
        EITHER(MPI_Type_create_subarray(ndims, sizes, parts, starts, order, element, &t),
               MPI_Type_create_subarray_c(ndims, sizes_c, parts_c, starts_c, order, element, &t));
    else
        EITHER(MPI_Type_create_darray(processes, at, ndims, sizes, ways, blocks, grid, order,
                                      element, &t),
               MPI_Type_create_darray_c(processes, at, ndims, sizes_c, ways, blocks, grid, order,
                                        element, &t));
    return t;
}

/* Its bytes do not overlap, and lie between 0 and its extent. Unless `shuffled`, they rise. */
static MPI_Datatype random_type(uint64_t *dice, MPI_Datatype base, int depth, bool shuffled) {
    MPI_Datatype t, types[MOST];
    if (depth == 0) return MPI_Type_dup(base, &t), t;
    MPI_Datatype e = random_type(dice, base, depth - 1, shuffled);
    MPI_Aint extent = extent_of(e), bytes[MOST];
    int n = 1 + below(dice, MOST), length = 1 + below(dice, 3), step = length + below(dice, 3);
    int lengths[MOST], places[MOST], end = 0, kind = below(dice, 10);
    __attribute__((unused)) MPI_Count lengths_c[MOST], places_c[MOST], bytes_c[MOST];
    bool backwards = shuffled && below(dice, 2);
    for (int k = 0; k < n; k++) {
        int i = backwards ? n - 1 - k : k;
        lengths_c[i] = lengths[i] = k > 0 && below(dice, 6) == 0 ? 0 : 1 + below(dice, length);
        places_c[i] = places[i] = end + below(dice, 2);
        bytes_c[i] = bytes[i] = places[i] * extent;
        types[i] = below(dice, 3) ? e : base;
        end = places[i] + length;
    }
    if (kind == 0) EITHER(MPI_Type_contiguous(n, e, &t), MPI_Type_contiguous_c(n, e, &t));
    if (kind == 1)
        EITHER(MPI_Type_vector(4 * n, length, step, e, &t),
               MPI_Type_vector_c(4L * n, length, step, e, &t));
    if (kind == 2)
        EITHER(MPI_Type_create_hvector(n, length, step * extent + size_of(base), e, &t),
               MPI_Type_create_hvector_c(n, length, step * extent + size_of(base), e, &t));
    if (kind == 3)
        EITHER(MPI_Type_indexed(n, lengths, places, e, &t),
               MPI_Type_indexed_c(n, lengths_c, places_c, e, &t));
    if (kind == 4)
        EITHER(MPI_Type_create_hindexed(n, lengths, bytes, e, &t),
               MPI_Type_create_hindexed_c(n, lengths_c, bytes_c, e, &t));
    if (kind == 5)
        EITHER(MPI_Type_create_indexed_block(n, length, places, e, &t),
               MPI_Type_create_indexed_block_c(n, length, places_c, e, &t));
    if (kind == 6)
        EITHER(MPI_Type_create_hindexed_block(n, length, bytes, e, &t),
               MPI_Type_create_hindexed_block_c(n, length, bytes_c, e, &t));
    if (kind == 7)
        EITHER(MPI_Type_create_struct(n, lengths, bytes, types, &t),
               MPI_Type_create_struct_c(n, lengths_c, bytes_c, types, &t));
    if (kind >= 8) t = array_of(dice, e, 0, 1 + below(dice, 2));
    MPI_Type_free(&e);
    MPI_Aint first, span;
    MPI_Type_get_true_extent(t, &first, &span);
    return first == 0 && span == extent_of(t) && below(dice, 2) ? t : resized(t, first + span);
}

static MPI_Datatype small_type(uint64_t *dice, MPI_Datatype base, int largest, bool shuffled) {
    for (;;) {
        MPI_Datatype t = random_type(dice, base, below(dice, 4), shuffled);
        if (extent_of(t) <= largest) return t;
        MPI_Type_free(&t);
    }
}

/* No two ranks have the same byte: each has a share of an array, or a slot with a type of its own.
 */
static MPI_Datatype random_filetype(MPI_Datatype base) {
    MPI_Datatype t, inner;
    if (below(&common, 2)) {
        inner = small_type(&common, base, 16, false);
        t = array_of(&common, inner, rank, ranks);
    } else {
        inner = small_type(&own, base, FILE_BYTES / 8 / ranks, false);
        MPI_Aint slot = extent_of(inner);
        MPI_Allreduce(MPI_IN_PLACE, &slot, 1, MPI_AINT, MPI_MAX, MPI_COMM_WORLD);
        MPI_Type_create_hindexed_block(1, 1, (MPI_Aint[]){rank * slot}, inner, &t);
        t = resized(t, ranks * slot);
    }
    MPI_Type_free(&inner);
    MPI_Type_commit(&t);
    return t;
}

typedef struct view {
    MPI_File file;
    MPI_Datatype etype, filetype;
    int offset, tiles;
} view;

typedef enum { AT, POINTER, SPLIT, LARGE, NONBLOCKING, INDEPENDENT, WAYS } way;

static void call(const view *v, way how, bool reading, int at, int count, MPI_Datatype type,
                 MPI_Status *s) {
    MPI_File f = v->file;
    MPI_Request request;
    if (how == POINTER) {
        MPI_File_seek(f, at, MPI_SEEK_SET);
        reading ? MPI_File_read_all(f, memory, count, type, s)
                : MPI_File_write_all(f, memory, count, type, s);
    } else if (how == SPLIT) {
        reading ? MPI_File_read_at_all_begin(f, at, memory, count, type)
                : MPI_File_write_at_all_begin(f, at, memory, count, type);
        reading ? MPI_File_read_at_all_end(f, memory, s) : MPI_File_write_at_all_end(f, memory, s);
#if MPI_VERSION >= 4
    } else if (how == LARGE) {
        reading ? MPI_File_read_at_all_c(f, at, memory, count, type, s)
                : MPI_File_write_at_all_c(f, at, memory, count, type, s);
#endif
    } else if (how == NONBLOCKING) {
        reading ? MPI_File_iread_at(f, at, memory, count, type, &request)
                : MPI_File_iwrite_at(f, at, memory, count, type, &request);
        /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it does not know MPI-IO. */
        MPI_Wait(&request, s);
    } else if (how == INDEPENDENT) {
        reading ? MPI_File_read_at(f, at, memory, count, type, s)
                : MPI_File_write_at(f, at, memory, count, type, s);
    } else {
        reading ? MPI_File_read_at_all(f, at, memory, count, type, s)
                : MPI_File_write_at_all(f, at, memory, count, type, s);
    }
}

/* Make the same call on the copy in memory. */
static void follow(const view *v, bool reading, int skipped, int count, MPI_Datatype type) {
    int all = 0, again = 0;
    MPI_Pack(image + v->offset, v->tiles, v->filetype, stream, FILE_BYTES, &all, MPI_COMM_SELF);
    if (reading) {
        MPI_Unpack(stream, FILE_BYTES, &skipped, expected, count, type, MPI_COMM_SELF);
        return;
    }
    MPI_Pack(expected, count, type, stream, FILE_BYTES, &skipped, MPI_COMM_SELF);
    memcpy(changed, image, FILE_BYTES);
    MPI_Unpack(stream, FILE_BYTES, &again, changed + v->offset, v->tiles, v->filetype,
               MPI_COMM_SELF);
    for (int i = 0; i < FILE_BYTES; i++) changed[i] ^= image[i];
    MPI_Allreduce(MPI_IN_PLACE, changed, FILE_BYTES, MPI_BYTE, MPI_BXOR, MPI_COMM_WORLD);
    for (int i = 0; i < FILE_BYTES; i++) image[i] ^= changed[i];
}

static void transfer(const view *v, bool only_collective) {
    bool reading = below(&common, 2);
    way how = (way)below(&common, only_collective ? NONBLOCKING : WAYS);
    int unit = size_of(v->etype), room = v->tiles * size_of(v->filetype);
    MPI_Datatype type = small_type(&own, v->etype, 4096, true);
    MPI_Type_commit(&type);
    int at = below(&own, 2) ? 0 : below(&own, room / unit + 1),
        count = (room - at * unit) / size_of(type);
    if (count > MEMORY_BYTES / extent_of(type)) count = (int)(MEMORY_BYTES / extent_of(type));
    if (below(&own, 3) == 0) count = below(&own, 4) ? below(&own, count + 1) : 0;
    size_t used = (size_t)(count * extent_of(type));
    for (size_t i = 0; i < used; i++) expected[i] = memory[i] = (unsigned char)below(&own, 256);
    MPI_Status status;
    call(v, how, reading, at, count, type, &status);
    follow(v, reading, at * unit, count, type);
    require(memcmp(memory, expected, used) == 0, "wrong bytes in memory");
    int moved = 0;
    MPI_Offset position;
    if (count > 0) MPI_Get_count(&status, type, &moved);
    MPI_File_get_position(v->file, &position);
    if (how == POINTER) require(position == at + count * size_of(type) / unit, "a wrong position");
    (void)fprintf(log_file, "%d: %d %d count %d position %lld\n", seed, how, reading, moved,
                  (long long)position);
    MPI_Type_free(&type);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void run(bool only_collective) {
    char name[32];
    (void)snprintf(name, sizeof name, "%d.bin", seed);
    common = (uint64_t)seed;
    own = common * 1000003 + (uint64_t)rank + 1;
    for (int i = 0; i < FILE_BYTES; i++) image[i] = (unsigned char)below(&common, 256);
    view v;
    MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &v.file);
    MPI_File_write_at_all(v.file, 0, image, rank ? 0 : FILE_BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int views = 0; views < 4; views++) {
        v.etype = below(&common, 2) ? MPI_BYTE : MPI_INT;
        v.filetype = random_filetype(v.etype);
        v.offset = below(&common, 5000);
        v.tiles = (int)((FILE_BYTES - v.offset) / extent_of(v.filetype));
        if (v.tiles > 1) v.tiles = 1 + below(&common, v.tiles < 300 ? v.tiles : 300);
        MPI_File_set_view(v.file, v.offset, v.etype, v.filetype, "native", MPI_INFO_NULL);
        for (int calls = 0; calls < 4; calls++) transfer(&v, only_collective);
        if (below(&common, 8) == 0) MPI_File_sync(v.file);
        MPI_Type_free(&v.filetype);
    }
    MPI_File_set_view(v.file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    MPI_File_read_at_all(v.file, 0, changed, FILE_BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
    require(memcmp(changed, image, FILE_BYTES) == 0, "wrong bytes in the file");
    MPI_File_close(&v.file);
}

int main(int argc, char **argv) {
    char name[32];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    (void)snprintf(name, sizeof name, "%d.log", rank);
    log_file = fopen(name, "we");
    if (argc < 3 || !log_file) return MPI_Abort(MPI_COMM_WORLD, 2);
    for (seed = (int)strtol(argv[1], NULL, 10); seed < strtol(argv[2], NULL, 10); seed++)
        run(argc < 4);
    (void)fclose(log_file);
    return MPI_Finalize();
}
