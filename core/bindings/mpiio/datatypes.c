/* MPI's datatype constructors, decoded. */
#include "layout.h"

#include <stdlib.h>

enum { DEEPEST_NESTING = 256 };

/* The arguments of a constructor. */
typedef struct contents {
    int combiner;
    MPI_Count int_count, address_count, large_count, type_count;
    int *ints;
    MPI_Aint *addresses;
    MPI_Count *large;
    MPI_Datatype *types;
} contents;

static contents envelope_of(MPI_Datatype type) {
    contents c = {0};
#if MPI_VERSION >= 4
    PMPI_Type_get_envelope_c(type, &c.int_count, &c.address_count, &c.large_count, &c.type_count,
                             &c.combiner);
#else
    int ints, addresses, types;
    PMPI_Type_get_envelope(type, &ints, &addresses, &types, &c.combiner);
    c.int_count = ints;
    c.address_count = addresses;
    c.type_count = types;
#endif
    return c;
}

static bool is_predefined(int combiner) {
#ifdef MPI_COMBINER_VALUE_INDEX
    if (combiner == MPI_COMBINER_VALUE_INDEX) return true;
#endif
    return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_REAL ||
           combiner == MPI_COMBINER_F90_COMPLEX || combiner == MPI_COMBINER_F90_INTEGER;
}

void mpiio_release_type(MPI_Datatype type) {
    if (!is_predefined(envelope_of(type).combiner)) PMPI_Type_free(&type);
}

static bool decode(MPI_Datatype type, contents *c) {
    c->ints = malloc(sizeof(int) * (size_t)(c->int_count + 1));
    c->addresses = malloc(sizeof(MPI_Aint) * (size_t)(c->address_count + 1));
    c->large = malloc(sizeof(MPI_Count) * (size_t)(c->large_count + 1));
    c->types = (MPI_Datatype *)malloc(sizeof(MPI_Datatype) * (size_t)(c->type_count + 1));
    if (!c->ints || !c->addresses || !c->large || !c->types) return false;
#if MPI_VERSION >= 4
    return PMPI_Type_get_contents_c(type, c->int_count, c->address_count, c->large_count,
                                    c->type_count, c->ints, c->addresses, c->large,
                                    c->types) == MPI_SUCCESS;
#else
    return PMPI_Type_get_contents(type, (int)c->int_count, (int)c->address_count,
                                  (int)c->type_count, c->ints, c->addresses,
                                  c->types) == MPI_SUCCESS;
#endif
}

/* But for the two kinds of array, a constructor's addresses follow its integers, and its form for
 * large counts has both in that order. */
static int64_t argument(const contents *c, int64_t i) {
    return c->large_count     ? c->large[i]
           : i < c->int_count ? c->ints[i]
                              : c->addresses[i - c->int_count];
}

/* Replace the layout by `count` copies of it. */
static void multiply(mpiio_layout *layout, int64_t offset, int64_t count, int64_t stride) {
    mpiio_layout made = {.pool = layout->pool};
    mpiio_layout_repeat(&made, layout, offset, count, stride);
    mpiio_layout_free(layout);
    *layout = made;
}

static void make_subarray(const contents *c, mpiio_layout *element, int64_t stride) {
    int ndims = c->ints[0], sizes = !c->large_count;
    for (int i = 0; i < ndims; i++) {
        int d = sizes + (c->ints[c->int_count - 1] == MPI_ORDER_C ? ndims - 1 - i : i);
        multiply(element, argument(c, d + 2 * ndims) * stride, argument(c, d + ndims), stride);
        stride *= argument(c, d);
    }
}

/* Process `at` of `processes` has every such block of a dimension's `size` elements. */
static void deal(mpiio_layout *element, int64_t stride, int64_t size, int64_t block, int at,
                 int processes) {
    int64_t cycle = block * processes, left = size - at * block;
    int64_t whole = left < block ? 0 : (left - block) / cycle + 1, rest = left - whole * cycle;
    mpiio_layout one = {.pool = element->pool}, all = one;
    mpiio_layout_repeat(&one, element, 0, whole ? block : 0, stride);
    mpiio_layout_repeat(&all, &one, at * block * stride, whole, cycle * stride);
    if (rest > 0) mpiio_layout_repeat(&all, element, (size - rest) * stride, rest, stride);
    mpiio_layout_free(&one);
    mpiio_layout_free(element);
    *element = all;
}

static void make_darray(const contents *c, mpiio_layout *element, int64_t stride) {
    int rank = c->ints[1], ndims = c->ints[2];
    const int *ways = c->ints + 3 + (c->large_count ? 0 : ndims), *blocks = ways + ndims;
    const int *processes = blocks + ndims;
    for (int i = 0; i < ndims; i++) {
        int d = processes[ndims] == MPI_ORDER_C ? ndims - 1 - i : i, at = rank;
        for (int later = d + 1; later < ndims; later++) at /= processes[later];
        int64_t size = c->large_count ? c->large[d] : c->ints[3 + d];
        int64_t block =
            ways[d] != MPI_DISTRIBUTE_NONE && blocks[d] != MPI_DISTRIBUTE_DFLT_DARG ? blocks[d]
            : ways[d] == MPI_DISTRIBUTE_CYCLIC                                      ? 1
                                               : (size + processes[d] - 1) / processes[d];
        if (block > 0)
            deal(element, stride, size, block, at % processes[d], processes[d]);
        else
            mpiio_layout_free(element);
        stride *= size;
    }
}

static void add_indexed(mpiio_layout *to, const contents *c, const mpiio_layout *element,
                        int64_t extent) {
    bool same =
        c->combiner == MPI_COMBINER_INDEXED_BLOCK || c->combiner == MPI_COMBINER_HINDEXED_BLOCK;
    bool in_bytes =
        c->combiner == MPI_COMBINER_HINDEXED || c->combiner == MPI_COMBINER_HINDEXED_BLOCK;
    int64_t count = argument(c, 0), places = same ? 2 : 1 + count;
    for (int64_t i = 0; i < count; i++)
        mpiio_layout_repeat(to, element, argument(c, places + i) * (in_bytes ? 1 : extent),
                            argument(c, same ? 1 : 1 + i), extent);
}

/* For a constructor that takes one type. It may change `element`. */
static void construct(mpiio_layout *to, const contents *c, mpiio_layout *element, int64_t extent) {
    switch (c->combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED: break;
    case MPI_COMBINER_CONTIGUOUS: multiply(element, 0, argument(c, 0), extent); break;
    case MPI_COMBINER_VECTOR:
    case MPI_COMBINER_HVECTOR:
        multiply(element, 0, argument(c, 1), extent);
        multiply(element, 0, argument(c, 0),
                 argument(c, 2) * (c->combiner == MPI_COMBINER_VECTOR ? extent : 1));
        break;
    case MPI_COMBINER_SUBARRAY: make_subarray(c, element, extent); break;
    case MPI_COMBINER_DARRAY: make_darray(c, element, extent); break;
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK: add_indexed(to, c, element, extent); return;
    default: to->pool->failed = true;
    }
    *to = *element;
    *element = (mpiio_layout){.pool = to->pool};
}

/* The only ones with a hole are pairs of a value and an int, such as MPI_SHORT_INT. */
static void add_predefined(mpiio_layout *to, MPI_Datatype type) {
    MPI_Count size, first, span;
    PMPI_Type_size_x(type, &size);
    PMPI_Type_get_true_extent_x(type, &first, &span);
    int64_t apart = size > 0 && size < span ? sizeof(int) : 0;
    mpiio_layout_add(to, 0, size - apart);
    mpiio_layout_add(to, span - apart, apart);
}

static int64_t flatten(mpiio_layout *to, MPI_Datatype type, int depth) {
    MPI_Count lower, extent;
    PMPI_Type_get_extent_x(type, &lower, &extent);
    contents c = envelope_of(type);
    if (is_predefined(c.combiner)) {
        add_predefined(to, type);
        return extent;
    }
    bool decoded = !to->pool->failed && depth < DEEPEST_NESTING && decode(type, &c);
    to->pool->failed |= !decoded;
    for (int64_t i = 0; decoded && i < c.type_count; i++) {
        mpiio_layout element = {.pool = to->pool};
        int64_t step = flatten(&element, c.types[i], depth + 1);
        if (c.combiner == MPI_COMBINER_STRUCT)
            mpiio_layout_repeat(to, &element, argument(&c, 1 + c.type_count + i),
                                argument(&c, 1 + i), step);
        else
            construct(to, &c, &element, step);
        mpiio_layout_free(&element);
        mpiio_release_type(c.types[i]);
    }
    free(c.ints);
    free(c.addresses);
    free(c.large);
    free((void *)c.types);
    return extent;
}

int64_t mpiio_flatten(mpiio_layout *to, MPI_Datatype type) { return flatten(to, type, 0); }
