/* Arrays with decompositions, as the items of a request. */
#include "runtime/attach/state.h"

#include "base/type.h"
#include "runtime/files/state.h"

#include <math.h>

static tr_status round_item(tr_attachment *f, tr_precision precision, tr_item *item,
                            tr_error *err) {
    const tr_variable *v = &item->variable;
    if (!tr_kind_is_real(v->type->kind) ||
        !(precision.bits || precision.digits || precision.error > 0))
        return TR_OK;
    tr_rounding *r = TR_NEW(&f->arena, tr_rounding, 1);
    if (!r) return tr_fail_memory(err);
    r->kind = precision.bits ? TR_ROUND_BITS : precision.digits ? TR_ROUND_DIGITS : TR_ROUND_ERROR;
    r->amount = precision.bits + precision.digits + precision.error;
    r->fill = r->missing = !v->fill                      ? NAN
                           : v->type->kind == TR_FLOAT32 ? *(const float *)v->fill
                                                         : *(const double *)v->fill;
    r->largest_error = &f->family->largest_error;
    *r->largest_error = fmax(*r->largest_error, 0);
    item->view.rounding = r;
    return TR_OK;
}

static tr_status make_item(tr_attachment *f, const tr_array *array, bool reading, tr_item *item,
                           tr_error *err) {
    const tr_variable *v = &array->variable;
    const tr_decomposition *d = array->decomposition;
    *item = tr_empty_item(v);
    if (reading)
        item->variable = (tr_variable){.name = v->name, .rank = v->rank, .shape = v->shape};
    if (!d) return TR_OK;
    item->decomp = d->decomp;
    const tr_type *type = NULL;
    tr_status rc = tr_type_array(&f->arena, array->type, 1, &d->size, &type, err);
    if (rc == TR_OK) rc = tr_view_make(&f->arena, array->data, type, NULL, NULL, &item->view, err);
    return rc == TR_OK && !reading ? round_item(f, array->precision, item, err) : rc;
}

static tr_status transfer(tr_attachment *f, const tr_array *arrays, size_t count, bool reading) {
    tr_error err;
    tr_request request;
    tr_status rc = tr_attached_request(f, count, &request, &err);
    for (size_t i = 0; rc == TR_OK && i < count; i++)
        rc = make_item(f, &arrays[i], reading, &request.items[i], &err);
    return (reading ? tr_attached_read : tr_attached_write)(f, &request, rc, &err);
}

tr_status tr_attachment_write(tr_attachment *f, const tr_array *arrays, size_t count) {
    return transfer(f, arrays, count, false);
}

tr_status tr_attachment_read(tr_attachment *f, const tr_array *arrays, size_t count) {
    return transfer(f, arrays, count, true);
}
