/* Callers' descriptions of their buffers, against the strategy's. */
#include "runtime/io.h"

#include "base/type.h"

#include <inttypes.h>
#include <string.h>

typedef struct shape_text {
    char text[256];
} shape_text;

static bool has(const tr_buffer *layout, unsigned flag) { return layout->flags & flag; }

static const tr_type *element_type(const tr_type *type) {
    return type->kind == TR_ARRAY ? type->element : type;
}

static int ndims_of(const tr_type *type) { return type->kind == TR_ARRAY ? type->count : 0; }

static bool is_byte(tr_kind kind) {
    return kind == TR_BYTE || kind == TR_CHAR || kind == TR_INT8 || kind == TR_UINT8;
}

static bool same_kind(const tr_buffer *layout, tr_kind declared) {
    tr_kind given = layout->element;
    if (given == declared || given == TR_OPAQUE || declared == TR_OPAQUE) return true;
    if (given == TR_BOOL) return declared == TR_UINT8; /* A `logical` of kind 1. */
    if (is_byte(given) && is_byte(declared))
        return given < TR_INT8 || declared < TR_INT8 || has(layout, TR_BUFFER_FORTRAN);
    if (!has(layout, TR_BUFFER_FORTRAN)) return false;
    /* Fortran has no unsigned integers, and wraps addresses and MPI's handles in derived types. */
    if (given >= TR_INT8 && given <= TR_INT64) return declared == given + TR_UINT8 - TR_INT8;
    return given == TR_RECORD &&
           (declared == TR_POINTER || (declared == TR_INT32 && layout->rank == 0));
}

static tr_status element_of(const tr_buffer *layout, const tr_type *declared, tr_arena *arena,
                            const tr_type **element, tr_error *err) {
    if (declared) declared = element_type(declared);
    if (declared && !same_kind(layout, declared->kind))
        return tr_fail(err, TR_ERR_VALUE,
                       "the buffer holds %s, but the strategy says %s; change one of them",
                       tr_kind_name(layout->element), tr_kind_name(declared->kind));
    /* A shorter string is safe to describe, since only its own bytes are then used. */
    if (layout->element == TR_STRING && (!declared || declared->bytes < 0 ||
                                         (layout->rank == 0 && declared->kind == TR_STRING &&
                                          layout->element_bytes <= declared->bytes)))
        *element = tr_type_string(arena, layout->element_bytes);
    else if (declared)
        *element = tr_type_copy(arena, declared);
    else /* A record's members are known only to a strategy. */
        *element = tr_scalar_type(layout->element > TR_STRING ? TR_OPAQUE : layout->element);
    if (!*element) return tr_fail_memory(err);
    if (layout->element_bytes == (*element)->bytes || (!declared && (*element)->bytes == 0) ||
        (layout->element_bytes == 0 && layout->element < TR_STRING))
        return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "the buffer's elements have %" PRId64 " bytes, but the strategy's have %" PRId64
                   "; change one of them",
                   layout->element_bytes, (*element)->bytes);
}

/* Text may be declared as its characters, and anything as its bytes: the fastest dimension. */
static void split_elements(tr_buffer *layout, const tr_type *declared) {
    tr_kind kind = element_type(declared)->kind;
    if (kind != TR_BYTE && !(layout->element == TR_STRING && is_byte(kind))) return;
    if (layout->rank == TR_MAX_DIMS || (layout->element_bytes == 0 && layout->element != TR_STRING))
        return;
    if (layout->rank >= 0 && (layout->element_bytes != 1 || layout->rank < ndims_of(declared))) {
        layout->shape[layout->rank] = layout->element_bytes;
        layout->strides[layout->rank++] = 1;
    }
    layout->element = TR_CHAR;
    layout->element_bytes = 1;
}

/* A dimension of one element has no stride to speak of, and an empty array none at all. */
static bool is_dense(const tr_buffer *layout, int64_t element_bytes) {
    if (!has(layout, TR_BUFFER_STRIDED) || layout->rank <= 0) return true;
    bool dense = true;
    for (int d = layout->rank - 1; d >= 0; element_bytes *= layout->shape[d--]) {
        if (layout->shape[d] == 0) return true;
        dense &= layout->shape[d] == 1 || layout->strides[d] == element_bytes;
    }
    return dense;
}

/* In the order of the caller's language. */
static shape_text show(int ndims, const int64_t *shape, bool fortran) {
    shape_text shown = {"a scalar"};
    size_t used = 0;
    for (int d = 0; d < ndims && used < sizeof shown.text; d++)
        used += (size_t)snprintf(shown.text + used, sizeof shown.text - used, "%s%" PRId64 "%s",
                                 d ? ", " : "(", shape[fortran ? ndims - 1 - d : d],
                                 d == ndims - 1 ? ")" : "");
    return shown;
}

/* `reshaped` tells that the buffer fits, but only as a run of elements. */
static tr_status check_shape(const tr_buffer *layout, int ndims, const int64_t *shape, bool dense,
                             bool *reshaped, tr_error *err) {
    bool same = ndims == layout->rank, reversed = same;
    for (int d = 0; d < ndims && ndims == layout->rank; d++) {
        same &= layout->shape[d] == shape[d];
        reversed &= layout->shape[d] == shape[ndims - 1 - d];
    }
    int64_t given = tr_product(layout->rank, layout->shape), wanted = tr_product(ndims, shape);
    /* One dimension may stand for any shape: that is how many programs allocate. */
    *reshaped = !same && ((given == wanted && (layout->rank <= 1 || given == 0)) ||
                          (given >= wanted && dense && has(layout, TR_BUFFER_ANY_SHAPE)));
    if (same || *reshaped) return TR_OK;
    bool fortran = has(layout, TR_BUFFER_FORTRAN);
    return tr_fail(err, TR_ERR_VALUE, "the buffer is %s, but the strategy says %s%s; %s",
                   show(layout->rank, layout->shape, fortran).text,
                   show(ndims, shape, fortran).text,
                   fortran && ndims > 1 ? ", in Fortran's order" : "",
                   fortran && reversed && !has(layout, TR_BUFFER_ANY_SHAPE)
                       ? "`order: F` makes it list dimensions as Fortran does"
                       : "check its `size`, and the metadata that this reads");
}

static tr_status type_of(const tr_buffer *layout, const tr_type *declared, tr_arena *arena,
                         const tr_type **type, tr_error *err) {
    const tr_type *element = NULL;
    tr_status rc = element_of(layout, declared, arena, &element, err);
    if (rc != TR_OK || !element) return rc;
    int ndims = declared ? ndims_of(declared) : layout->rank;
    int64_t shape[TR_MAX_DIMS];
    for (int d = 0; d < ndims; d++) shape[d] = declared ? declared->axes[d].size : layout->shape[d];
    bool dense = is_dense(layout, element->bytes), reshaped = false;
    if (declared && layout->rank >= 0)
        rc = check_shape(layout, ndims, shape, dense, &reshaped, err);
    *type = ndims < 0 ? tr_scalar_type(TR_OPAQUE) : element; /* No one knows its size. */
    if (rc == TR_OK && ndims > 0) rc = tr_type_array(arena, element, ndims, shape, type, err);
    if (rc != TR_OK || ndims <= 0) return rc;
    tr_axis *axes = (tr_axis *)(*type)->axes; /* Just made, so still ours to finish. */
    for (int d = 0; d < ndims; d++) {
        if (declared) axes[d].start = declared->axes[d].start;
        if (declared) axes[d].subsize = declared->axes[d].subsize;
        if (!dense && !reshaped) axes[d].stride = layout->strides[d];
        if (!dense && reshaped && element->bytes)
            axes[d].stride = axes[d].stride / element->bytes * layout->strides[0];
    }
    return TR_OK;
}

static void leave_to_arena(void *buffer, void *context) { (void)buffer, (void)context; }

/* Lend a copy of the first `used` bytes, and NULs after them. It lasts as long as its type. */
static tr_status lend_copy(tr_arena *arena, tr_shared_buffer *shared, int64_t used, int64_t bytes,
                           tr_error *err) {
    char *copy = TR_NEW(arena, char, bytes + 1);
    if (!copy) return tr_fail_memory(err);
    if (used > 0) memcpy(copy, shared->data, (size_t)used);
    shared->data = copy;
    shared->deleter = leave_to_arena;
    return TR_OK;
}

static bool takes_text(const tr_buffer *layout, const tr_type *declared) {
    if (!declared || declared->kind == TR_STRING) return true;
    return ndims_of(declared) == 1 && declared->element->kind == TR_CHAR &&
           !has(layout, TR_BUFFER_ANY_SHAPE);
}

/* Text that is copied anyway takes the declared size, as it would have in a C program. */
static tr_status lend_text(const tr_buffer *layout, const tr_type *declared, tr_arena *arena,
                           tr_shared_buffer *shared, const tr_type **type, tr_error *err) {
    const char *text = shared->data;
    int64_t length = text ? (int64_t)strnlen(text, (size_t)layout->element_bytes) : 0;
    while (has(layout, TR_BUFFER_FORTRAN) && length > 0 && text[length - 1] == ' ') length--;
    *type = declared && declared->bytes >= 0 ? tr_type_copy(arena, declared)
                                             : tr_type_string(arena, length + 1);
    if (!*type) return tr_fail_memory(err);
    if (length > (*type)->bytes)
        return tr_fail(err, TR_ERR_VALUE,
                       "the text has %" PRId64 " bytes, but the strategy has room for %" PRId64
                       "; raise its `size`",
                       length, (*type)->bytes);
    return lend_copy(arena, shared, length, (*type)->bytes, err);
}

tr_status tr_layout_check(const tr_buffer *layout, tr_error *err) {
    bool valid = layout->size >= sizeof *layout && layout->rank >= -1 &&
                 layout->rank <= TR_MAX_DIMS && layout->element_bytes >= 0;
    for (int d = 0; valid && d < layout->rank; d++) valid = layout->shape[d] >= 0;
    if (!valid)
        return tr_fail(err, TR_ERR_VALUE,
                       "its tr_buffer is not valid; set `size`, a rank of at most %d, and sizes "
                       "that are not negative",
                       TR_MAX_DIMS);
    return layout->refusal ? tr_fail(err, TR_ERR_VALUE, "%s", layout->refusal) : TR_OK;
}

tr_status tr_layout_type(const tr_buffer *given, const tr_type *declared, tr_arena *arena,
                         tr_shared_buffer *shared, const tr_type **type, tr_error *err) {
    bool copied = has(given, TR_BUFFER_TEMPORARY) && shared->mode == TR_OUT;
    if (copied && given->element == TR_STRING && given->rank == 0 && takes_text(given, declared))
        return lend_text(given, declared, arena, shared, type, err);
    tr_buffer layout = *given;
    for (int d = 0; d < layout.rank; d++)
        if (layout.strides[d] != 0) layout.flags |= TR_BUFFER_STRIDED;
    if (declared) split_elements(&layout, declared);
    tr_status rc = type_of(&layout, declared, arena, type, err);
    if (rc != TR_OK || !copied || !shared->data || !is_dense(&layout, element_type(*type)->bytes))
        return rc;
    return lend_copy(arena, shared, (*type)->bytes, (*type)->bytes, err);
}

void tr_layout_describe(const tr_type *type, tr_buffer *layout) {
    *layout = (tr_buffer){.size = sizeof *layout,
                          .element = element_type(type)->kind,
                          .element_bytes = element_type(type)->bytes,
                          .rank = ndims_of(type),
                          .flags = TR_BUFFER_STRIDED};
    for (int d = 0; d < layout->rank; d++) {
        layout->shape[d] = type->axes[d].size;
        layout->strides[d] = type->axes[d].stride;
    }
}
