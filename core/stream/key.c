#include "stream/key.h"

#include "base/error.h"
#include "base/type.h"

#include <math.h>

bool tr_item_is_number(const tr_item *item) {
    tr_kind kind = item->variable.type->kind;
    return item->spread == TR_SPREAD_REPLICATED && item->variable.rank == 0 &&
           (tr_kind_is_real(kind) || tr_kind_is_integer(kind));
}

tr_status tr_key_of(const tr_item *item, const tr_type *type, tr_key *key, tr_error *err) {
    if (!tr_item_is_number(item))
        return tr_fail(err, TR_ERR_VALUE, "the key '%s' is not a single number; choose another",
                       item->symbol);
    union {
        int64_t integer;
        double real;
    } stored, wide;
    bool real = tr_kind_is_real(type->kind);
    tr_packer packer = tr_packer_make(&item->view, type, 0);
    tr_status rc = tr_packer_copy(&packer, TR_PACK, 0, 1, (char *)&stored, err);
    if (rc == TR_OK)
        rc = tr_convert((tr_row){(char *)&wide, tr_scalar_type(real ? TR_FLOAT64 : TR_INT64), 0},
                        (tr_row){(char *)&stored, type, 0}, 1, 0, err);
    if (rc != TR_OK) return tr_fail_within(err, "'%s'", item->symbol);
    *key = real ? (tr_key)wide.real : (tr_key)wide.integer;
    if (!isnan(*key)) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE, "the key '%s' is not a number; check its value",
                   item->symbol);
}
