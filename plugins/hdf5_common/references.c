#include "hdf5_common/references.h"

#include <stdlib.h>
#include <string.h>

/* Each function closes its own handles, since a caller's run has room for only a few. */
static h5_calls nested(const h5_calls *outer) {
    return (h5_calls){
        .err = outer->err, .action = outer->action, .name = outer->name, .status = outer->status};
}

hobj_ref_t h5_reference(h5_calls *calls, hid_t object) {
    hobj_ref_t reference = 0;
    h5_check(calls, H5Rcreate(&reference, object, ".", H5R_OBJECT, H5I_INVALID_HID));
    return reference;
}

void h5_uses_add(h5_calls *calls, h5_uses *uses, h5_use use) {
    size_t count = uses->count;
    h5_use *items =
        count & (count - 1) ? uses->items : realloc(uses->items, (2 * count + 1) * sizeof use);
    if (!items) {
        h5_refuse(calls, TR_ERR_MEMORY, "out of memory; use fewer ranks a node");
        return;
    }
    uses->items = items;
    memset(&items[count], 0, sizeof use); /* Its padding is stored. */
    items[count].dataset = use.dataset;
    items[count].dimension = use.dimension;
    uses->count++;
}

/* How many values the attribute has, which is 0 if it is absent. */
static hssize_t open_attribute(h5_calls *calls, hid_t object, const char *name, hid_t *id) {
    if (!h5_found(calls, H5Aexists(object, name))) return 0;
    *id = h5_own(calls, H5Aopen(object, name, H5P_DEFAULT));
    return H5Sget_simple_extent_npoints(h5_own(calls, H5Aget_space(*id)));
}

int h5_read_scales(h5_calls *outer, hid_t dataset, hobj_ref_t *scales) {
    h5_calls calls = nested(outer);
    hid_t id = H5I_INVALID_HID;
    hssize_t ndims = open_attribute(&calls, dataset, H5_SCALES, &id);
    hvl_t lists[TR_MAX_DIMS + 1] = {0};
    if (ndims < 1 || ndims > TR_MAX_DIMS + 1 ||
        !h5_found(&calls,
                  H5Aread(id, h5_own(&calls, H5Tvlen_create(H5T_STD_REF_OBJ)), lists) < 0 ? -1 : 1))
        ndims = 0;
    for (int d = 0; d < ndims; d++) {
        scales[d] = lists[d].len > 0 ? *(hobj_ref_t *)lists[d].p : 0;
        H5free_memory(lists[d].p);
    }
    outer->status = h5_end(&calls);
    return (int)ndims;
}

void h5_write_scales(h5_calls *outer, hid_t dataset, int ndims, hobj_ref_t *scales) {
    h5_calls calls = nested(outer);
    hvl_t lists[TR_MAX_DIMS + 1];
    for (int d = 0; d < ndims; d++) lists[d] = (hvl_t){scales[d] != 0, &scales[d]};
    h5_put_attribute(&calls, dataset, H5_SCALES, h5_own(&calls, H5Tvlen_create(H5T_STD_REF_OBJ)),
                     h5_own(&calls, h5_space(-1, 1, &(int64_t){ndims})), lists);
    outer->status = h5_end(&calls);
}

static hid_t use_type(h5_calls *calls) {
    hid_t type = h5_own(calls, H5Tcreate(H5T_COMPOUND, sizeof(h5_use)));
    h5_check(calls, H5Tinsert(type, "dataset", offsetof(h5_use, dataset), H5T_STD_REF_OBJ));
    h5_check(calls, H5Tinsert(type, "dimension", offsetof(h5_use, dimension), H5T_NATIVE_INT));
    return type;
}

void h5_read_uses(h5_calls *outer, hid_t scale, h5_uses *uses) {
    h5_calls calls = nested(outer);
    hid_t id = H5I_INVALID_HID;
    hssize_t count = open_attribute(&calls, scale, H5_USERS, &id);
    h5_use *stored = count > 0 ? h5_allocate(&calls, (size_t)count, sizeof *stored) : NULL;
    if (stored && h5_check(&calls, H5Aread(id, use_type(&calls), stored)))
        for (hssize_t i = 0; i < count; i++) h5_uses_add(&calls, uses, stored[i]);
    free(stored);
    outer->status = h5_end(&calls);
}

void h5_write_uses(h5_calls *outer, hid_t scale, const h5_uses *uses) {
    h5_calls calls = nested(outer);
    int64_t count = (int64_t)(uses->count < H5_MOST_USES ? uses->count : H5_MOST_USES);
    if (count > 0)
        h5_put_attribute(&calls, scale, H5_USERS, use_type(&calls),
                         h5_own(&calls, h5_space(-1, 1, &count)), uses->items);
    else if (H5Aexists(scale, H5_USERS) > 0)
        h5_check(&calls, H5Adelete(scale, H5_USERS));
    outer->status = h5_end(&calls);
}

static void put_word(h5_calls *calls, hid_t object, const char *name, const char *word) {
    hid_t type = h5_own(calls, H5Tcopy(H5T_C_S1));
    h5_check(calls, H5Tset_size(type, strlen(word) + 1));
    h5_put_attribute(calls, object, name, type, h5_own(calls, H5Screate(H5S_SCALAR)), word);
}

void h5_mark_scale(h5_calls *outer, hid_t dataset, const char *name) {
    h5_calls calls = nested(outer);
    put_word(&calls, dataset, H5_CLASS, "DIMENSION_SCALE");
    put_word(&calls, dataset, H5_NAME, name);
    outer->status = h5_end(&calls);
}
