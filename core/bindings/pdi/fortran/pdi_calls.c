/* The procedures of pdif.h. */
#define PDI_WITH_DEPRECATED
#include "descriptor.h"

#include <inttypes.h>
#include <pdi/tailrace.h>
#include <tailrace/hook.h>

static void give(int *err, PDI_status_t value) {
    if (err) *err = (int)value;
}

TR_API void tr_pdi_f_init(const PC_tree_t *conf, int *err) { give(err, PDI_init(*conf)); }
TR_API void tr_pdi_f_finalize(int *err) { give(err, PDI_finalize()); }
TR_API void tr_pdi_f_end(int *err) { give(err, PDI_transaction_end()); }

#define BY_NAME(suffix, call)                                                                      \
    TR_API void tr_pdi_f_##suffix(const CFI_cdesc_t *name, int *err) {                             \
        TR_FORTRAN_TEXT(text, name);                                                               \
        give(err, call(text));                                                                     \
    }
BY_NAME(release, PDI_release)
BY_NAME(reclaim, PDI_reclaim)
BY_NAME(event, PDI_event)
BY_NAME(begin, PDI_transaction_begin)

/* Where PDI would read past the end of short text, describe it so that it is copied and padded. */
static void pad_short_text(const char *name, tr_buffer *layout) {
    bool letters = layout->rank == 1 && layout->element_bytes == 1 && layout->strides[0] == 1;
    if (layout->element != TR_STRING || !(layout->rank == 0 || letters) || !PDI_tailrace()) return;
    int64_t length = letters ? layout->shape[0] : layout->element_bytes;
    const tr_type *declared;
    tr_error ignored;
    if (tr_type_of(PDI_tailrace(), name, &declared, &ignored) != TR_OK || declared->bytes <= length)
        return;
    layout->rank = 0;
    layout->element_bytes = length;
    layout->flags = TR_BUFFER_TEMPORARY;
}

/* PDI looks only at the address. So whatever contiguous array is long enough will do, and text is
 * its characters, blanks included. Inlined, so that the return address is the program's. */
static inline __attribute__((always_inline)) PDI_status_t lend(const CFI_cdesc_t *name,
                                                               const CFI_cdesc_t *data, int access,
                                                               bool brief) {
    TR_FORTRAN_TEXT(text, name);
    tr_buffer layout;
    tr_descriptor_layout(data, (tr_mode)access, brief, &layout);
    layout.context = __builtin_return_address(0);
    layout.flags |= TR_BUFFER_ANY_SHAPE;
    if (!brief) layout.flags &= ~(unsigned)TR_BUFFER_TEMPORARY;
    if (access == PDI_OUT) pad_short_text(text, &layout);
    return (brief ? PDI_expose_as : PDI_share_as)(text, data->base_addr, (PDI_inout_t)access,
                                                  &layout);
}

TR_API void tr_pdi_f_share(const CFI_cdesc_t *name, const CFI_cdesc_t *data, int access, int *err) {
    give(err, lend(name, data, access, false));
}

TR_API void tr_pdi_f_expose(const CFI_cdesc_t *name, const CFI_cdesc_t *data, int access,
                            int *err) {
    give(err, lend(name, data, access, true));
}

/* Whether a contiguous pointer to `elements` like `mold` can stand for the buffer. */
static tr_status check_pointer(const tr_buffer *held, const CFI_cdesc_t *mold, int64_t elements,
                               tr_error *err) {
    tr_kind wanted = tr_descriptor_kind(mold);
    bool numbers = held->element >= TR_BOOL && held->element <= TR_COMPLEX128;
    bool alike = held->element_bytes == (int64_t)mold->elem_len &&
                 (held->element == wanted ||
                  (held->element < TR_FLOAT32 && (wanted < TR_FLOAT32 || wanted > TR_COMPLEX128)));
    if (numbers && !alike)
        return tr_fail(err, TR_ERR_VALUE,
                       "it holds %s, but the pointer is for %s; declare the pointer to match",
                       tr_kind_name(held->element), tr_kind_name(wanted));
    int64_t bytes = held->element_bytes;
    bool dense = true;
    for (int d = held->rank - 1; d >= 0; bytes *= held->shape[d--])
        dense &= held->shape[d] == 1 || held->strides[d] == bytes;
    if (!dense && bytes > 0)
        return tr_fail(err, TR_ERR_VALUE, "it is a strided section; share a contiguous array");
    if (held->element != TR_OPAQUE && elements > bytes / (int64_t)mold->elem_len)
        return tr_fail(err, TR_ERR_VALUE,
                       "it has room for %" PRId64 " elements, not %" PRId64 "; pass its own shape",
                       bytes / (int64_t)mold->elem_len, elements);
    return TR_OK;
}

TR_API void tr_pdi_f_access(const CFI_cdesc_t *name, const CFI_cdesc_t *mold, int64_t elements,
                            int access, void **address, int *err) {
    TR_FORTRAN_TEXT(text, name);
    tr_buffer held = {.size = sizeof held};
    tr_error misfit;
    *address = NULL;
    PDI_status_t status = PDI_access(text, address, (PDI_inout_t)access);
    if (status == PDI_OK && tr_describe(PDI_tailrace(), text, &held) == TR_OK &&
        check_pointer(&held, mold, elements, &misfit) != TR_OK) {
        *address = NULL;
        PDI_release(text);
        tr_fail_within(&misfit, "cannot access '%s'", text);
        status = PDI_raise(PDI_ERR_TYPE, misfit.message);
    }
    give(err, status);
}
