/* The procedures of the module. Programs call them directly, because a Fortran wrapper in between
 * would be handed copies of some array sections. */
#include "descriptor.h"

#include <stdlib.h>
#include <string.h>

typedef tr_io *const *handle; /* A type(tr_io), by reference. */

static void give(int *status, tr_status value) {
    if (status) *status = (int)value;
}

TR_API void tr_fortran_init(tr_io **io, const CFI_cdesc_t *strategy, bool is_text, int *comm,
                            int *status) {
    MPI_Comm world = MPI_COMM_NULL;
    int running = 0;
    MPI_Initialized(&running);
    if (comm && running) world = MPI_Comm_f2c(*comm);
    size_t bytes = tr_descriptor_trimmed(strategy) + 1;
    char *text = malloc(bytes); /* Without it, the call below fails on every rank. */
    if (text) tr_descriptor_text(strategy, text, bytes);
    tr_status rc = tr_init_with(io, &(tr_options){.size = sizeof(tr_options),
                                                  .strategy_path = is_text ? NULL : text,
                                                  .strategy_text = is_text ? text : NULL,
                                                  .world = comm ? &world : NULL});
    if (comm && rc == TR_OK) *comm = MPI_Comm_c2f(world);
    free(text);
    give(status, rc);
}

TR_API void tr_fortran_finalize(tr_io **io, int *status) {
    give(status, tr_finalize(*io));
    *io = NULL;
}

/* Inlined, so that the return address is that of the program's call. */
static inline __attribute__((always_inline)) tr_status lend(handle io, const CFI_cdesc_t *name,
                                                            const CFI_cdesc_t *data, tr_mode mode,
                                                            bool brief) {
    TR_FORTRAN_TEXT(text, name);
    tr_buffer layout;
    tr_descriptor_layout(data, mode, brief, &layout);
    layout.context = __builtin_return_address(0);
    return (brief ? tr_expose_as : tr_share_as)(*io, text, data->base_addr, mode, &layout);
}

TR_API void tr_fortran_share(handle io, const CFI_cdesc_t *name, const CFI_cdesc_t *data, int mode,
                             int *status) {
    give(status, lend(io, name, data, (tr_mode)mode, false));
}

TR_API void tr_fortran_expose(handle io, const CFI_cdesc_t *name, const CFI_cdesc_t *data,
                              int *status) {
    give(status, lend(io, name, data, TR_OUT, true));
}

TR_API void tr_fortran_import(handle io, const CFI_cdesc_t *name, const CFI_cdesc_t *data,
                              int *status) {
    give(status, lend(io, name, data, TR_IN, true));
}

TR_API void tr_fortran_exchange(handle io, const CFI_cdesc_t *name, const CFI_cdesc_t *data,
                                int *status) {
    give(status, lend(io, name, data, TR_INOUT, true));
}

/* What is wrong with a block is reported when it is shared, so that all ranks learn of it. */
TR_API tr_block_buffer tr_fortran_block(const CFI_cdesc_t *array) {
    tr_buffer layout;
    tr_descriptor_layout(array, TR_INOUT, false, &layout);
    tr_block_buffer block = {.data = array->base_addr,
                             .element = layout.element,
                             .rank = layout.rank,
                             .element_bytes = layout.element_bytes};
    memcpy(block.shape, layout.shape, sizeof block.shape);
    memcpy(block.strides, layout.strides, sizeof block.strides);
    return block;
}

static tr_status by_name(tr_status (*call)(tr_io *, const char *), handle io,
                         const CFI_cdesc_t *name) {
    TR_FORTRAN_TEXT(text, name);
    return call(*io, text);
}

TR_API void tr_fortran_reclaim(handle io, const CFI_cdesc_t *name, int *status) {
    give(status, by_name(tr_reclaim, io, name));
}

TR_API void tr_fortran_release(handle io, const CFI_cdesc_t *name, int *status) {
    give(status, by_name(tr_release, io, name));
}

TR_API void tr_fortran_event(handle io, const CFI_cdesc_t *name, int *status) {
    give(status, by_name(tr_event, io, name));
}

TR_API void tr_fortran_begin(handle io, const CFI_cdesc_t *name, int *status) {
    give(status, by_name(tr_begin, io, name));
}

TR_API void tr_fortran_end(handle io, int *status) { give(status, tr_end(*io)); }
TR_API void tr_fortran_flush(handle io, int *status) { give(status, tr_flush(*io)); }

/* `shape` has room for TR_MAX_DIMS. */
TR_API void tr_fortran_shape(handle io, const CFI_cdesc_t *name, int *ndims, int64_t *shape,
                             int *status) {
    TR_FORTRAN_TEXT(text, name);
    tr_buffer layout = {.size = sizeof layout};
    give(status, tr_describe(*io, text, &layout));
    *ndims = layout.rank;
    for (int d = 0; d < layout.rank; d++) shape[d] = layout.shape[layout.rank - 1 - d];
}

TR_API void tr_fortran_access_address(handle io, const CFI_cdesc_t *name, void **address, int mode,
                                      int *status) {
    TR_FORTRAN_TEXT(text, name);
    *address = NULL;
    give(status, tr_access(*io, text, address, (tr_mode)mode));
}

static tr_status point_at(CFI_cdesc_t *pointer, void *data, const tr_buffer *layout,
                          tr_error *err) {
    tr_kind kind = tr_descriptor_kind(pointer), held = layout->element;
    if (held >= TR_UINT8 && held <= TR_UINT64) held = (tr_kind)(held - TR_UINT8 + TR_INT8);
    if (held == TR_BYTE || held == TR_CHAR) held = TR_INT8;
    if (kind != held || pointer->rank != layout->rank)
        return tr_fail(err, TR_ERR_VALUE,
                       "it holds %s and has rank %d, but the pointer is for %s and rank %d; "
                       "declare the pointer to match",
                       tr_kind_name(layout->element), layout->rank, tr_kind_name(kind),
                       pointer->rank);
    CFI_CDESC_T(CFI_MAX_RANK) storage;
    CFI_cdesc_t *target = (CFI_cdesc_t *)&storage;
    CFI_index_t extents[CFI_MAX_RANK], ones[CFI_MAX_RANK];
    static char empty; /* A null address would leave the pointer disassociated. */
    for (int d = 0; d < layout->rank; d++) {
        extents[d] = layout->shape[layout->rank - 1 - d];
        ones[d] = 1;
    }
    int code = CFI_establish(target, data ? data : &empty, CFI_attribute_other, pointer->type,
                             pointer->elem_len, pointer->rank, extents);
    for (int d = 0; d < layout->rank; d++) {
        target->dim[d].sm = layout->strides[layout->rank - 1 - d];
        if (target->dim[d].sm % layout->element_bytes != 0) code = CFI_INVALID_DESCRIPTOR;
    }
    if (code == CFI_SUCCESS && CFI_setpointer(pointer, target, ones) == CFI_SUCCESS) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "a Fortran pointer cannot follow its strides; share a contiguous array");
}

static tr_status borrow(tr_io *io, const CFI_cdesc_t *name, CFI_cdesc_t *pointer, tr_mode mode) {
    TR_FORTRAN_TEXT(text, name);
    void *data;
    tr_buffer layout = {.size = sizeof layout};
    CFI_setpointer(pointer, NULL, NULL);
    tr_status rc = tr_access(io, text, &data, mode);
    if (rc == TR_OK) rc = tr_describe(io, text, &layout);
    tr_error err;
    if (rc != TR_OK || point_at(pointer, data, &layout, &err) == TR_OK) return rc;
    tr_release(io, text);
    tr_fail_within(&err, "cannot access '%s'", text);
    return tr_raise(io, &err);
}

/* Fortran wants a name of its own for each type of pointer. */
#define ACCESS(suffix)                                                                             \
    TR_API void tr_fortran_access_##suffix(handle io, const CFI_cdesc_t *name,                     \
                                           CFI_cdesc_t *pointer, int mode, int *status) {          \
        give(status, borrow(*io, name, pointer, (tr_mode)mode));                                   \
    }
ACCESS(int8)
ACCESS(int16)
ACCESS(int32)
ACCESS(int64)
ACCESS(float32)
ACCESS(float64)
ACCESS(complex64)
ACCESS(complex128)
ACCESS(logical)
