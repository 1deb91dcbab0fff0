#include "descriptor.h"

#include <string.h>

enum { LARGEST_COPY_BYTES = 1024 };

/* Not a switch: a compiler may give several of these one code. */
static const struct {
    CFI_type_t code;
    tr_kind kind;
} kinds[] = {
    {CFI_type_double, TR_FLOAT64},
    {CFI_type_float, TR_FLOAT32},
    {CFI_type_int32_t, TR_INT32},
    {CFI_type_int64_t, TR_INT64},
    {CFI_type_int16_t, TR_INT16},
    {CFI_type_int8_t, TR_INT8},
    {CFI_type_int, TR_INT32},
    {CFI_type_long_long, TR_INT64},
    {CFI_type_long, sizeof(long) == 8 ? TR_INT64 : TR_INT32},
    {CFI_type_short, TR_INT16},
    {CFI_type_signed_char, TR_INT8},
    {CFI_type_float_Complex, TR_COMPLEX64},
    {CFI_type_double_Complex, TR_COMPLEX128},
    {CFI_type_char, TR_STRING},
    {CFI_type_Bool, TR_BOOL},
#ifdef CFI_type_Logical /* The standard has no codes for other logicals, or for wide characters.   \
                         */
    {CFI_type_Logical + (2 << CFI_type_kind_shift), TR_UINT16},
    {CFI_type_Logical + (4 << CFI_type_kind_shift), TR_UINT32},
    {CFI_type_Logical + (8 << CFI_type_kind_shift), TR_UINT64},
    {CFI_type_Character + (4 << CFI_type_kind_shift), TR_UINT32},
#else
    {CFI_type_int_least8_t, TR_UINT8},
    {CFI_type_int_least16_t, TR_UINT16},
    {CFI_type_int_least32_t, TR_UINT32},
    {CFI_type_int_least64_t, TR_UINT64},
#endif
    {CFI_type_other, TR_OPAQUE},
};

tr_kind tr_descriptor_kind(const CFI_cdesc_t *argument) {
    for (size_t i = 0; i < TR_COUNT(kinds); i++)
        if (kinds[i].code == argument->type) return kinds[i].kind;
    return TR_RECORD;
}

/* Fortran's memory is never Tailrace's to free. */
static void leave_alone(void *buffer, void *context) { (void)buffer, (void)context; }

static bool is_dense(const tr_buffer *layout) {
    int64_t stride = layout->element_bytes;
    for (int d = layout->rank - 1; d >= 0; stride *= layout->shape[d--])
        if (layout->shape[d] > 1 && layout->strides[d] != stride) return false;
    return true;
}

/* The value of an expression has none, but that of `transpose` may have its strides exchanged. */
static bool has_no_gaps(const tr_buffer *layout, int64_t bytes) {
    int64_t spanned = layout->element_bytes;
    for (int d = 0; d < layout->rank; d++) {
        if (layout->shape[d] > 1 && layout->strides[d] < 0) return false;
        spanned += (layout->shape[d] - 1) * layout->strides[d];
    }
    return spanned == bytes;
}

void tr_descriptor_layout(const CFI_cdesc_t *argument, tr_mode mode, bool brief,
                          tr_buffer *layout) {
    int ndims = (unsigned char)argument->rank;
    *layout = (tr_buffer){.size = sizeof *layout,
                          .element = tr_descriptor_kind(argument),
                          .element_bytes = (int64_t)argument->elem_len,
                          .rank = ndims,
                          .deleter = leave_alone,
                          .flags = TR_BUFFER_FORTRAN};
    int64_t bytes = layout->element_bytes;
    for (int d = 0; d < ndims; d++) {
        const CFI_dim_t *dim = &argument->dim[ndims - 1 - d];
        layout->shape[d] = dim->extent > 0 ? dim->extent : 0;
        layout->strides[d] = dim->sm;
        bytes *= layout->shape[d];
    }
    if (ndims > 0 && argument->dim[ndims - 1].extent == -1) layout->rank = -1; /* a(*) */
    if (layout->element == TR_UINT32 && layout->element_bytes != 4 && layout->rank >= 0) {
        /* Wide text: its characters are one more dimension. */
        layout->shape[layout->rank] = layout->element_bytes / 4;
        layout->strides[layout->rank++] = layout->element_bytes = 4;
    }
    bool text = layout->element == TR_STRING && ndims == 0;
    if (mode != TR_OUT || layout->rank < 0) return;
    if (text || (brief && bytes <= LARGEST_COPY_BYTES && is_dense(layout)))
        layout->flags |= TR_BUFFER_TEMPORARY;
    else if (brief && has_no_gaps(layout, bytes))
        layout->flags |= TR_BUFFER_MAYBE_TEMPORARY;
}

size_t tr_descriptor_trimmed(const CFI_cdesc_t *text) {
    size_t length = text->elem_len;
    while (length > 0 && ((const char *)text->base_addr)[length - 1] == ' ') length--;
    return length;
}

char *tr_descriptor_text(const CFI_cdesc_t *text, char *room, size_t bytes) {
    if (bytes > 1) memcpy(room, text->base_addr, bytes - 1);
    room[bytes - 1] = '\0';
    return room;
}
