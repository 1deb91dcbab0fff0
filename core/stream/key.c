#include "stream/key.h"

#include "base/error.h"
#include "base/type.h"

#include <math.h>

const tr_type *tr_key_type(const tr_type *stored) {
    return tr_scalar_type(tr_kind_is_real(stored->kind) ? TR_FLOAT64 : TR_INT64);
}

tr_key tr_key_widen(const tr_type *stored, tr_key_value value) {
    return tr_kind_is_real(stored->kind) ? (tr_key)value.real : (tr_key)value.integer;
}

bool tr_item_is_number(const tr_item *item) {
    return item->decomp.kind == TR_DECOMP_REPLICATED && item->variable.rank == 0 &&
           tr_kind_is_integer_or_real(item->variable.type->kind);
}

tr_status tr_key_of(const tr_item *item, const tr_type *type, tr_key *key, tr_error *err) {
    if (!tr_item_is_number(item))
        return tr_fail(err, TR_ERR_VALUE, "the key '%s' is not a single number; choose another",
                       item->symbol);
    tr_key_value stored, wide;
    tr_packer packer = tr_packer_make(&item->view, type, 0);
    tr_status rc = tr_packer_copy(&packer, TR_PACK, 0, 1, (char *)&stored, err);
    if (rc == TR_OK)
        rc = tr_convert((tr_row){(char *)&wide, tr_key_type(type), 0},
                        (tr_row){(char *)&stored, type, 0}, 1, 0, err);
    if (rc != TR_OK) return tr_fail_within(err, "'%s'", item->symbol);
    *key = tr_key_widen(type, wide);
    if (!isnan(*key)) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE, "the key '%s' is not a number; check its value",
                   item->symbol);
}
