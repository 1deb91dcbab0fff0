/* The core's types in HDF5, and back. Bools and complex numbers are stored as h5py stores them. */
#include "hdf5_common/file.h"

#include <string.h>

static hid_t native(tr_kind kind) {
    switch (kind) {
    case TR_INT8: return H5T_NATIVE_INT8;
    case TR_INT16: return H5T_NATIVE_INT16;
    case TR_INT32: return H5T_NATIVE_INT32;
    case TR_INT64: return H5T_NATIVE_INT64;
    case TR_UINT16: return H5T_NATIVE_UINT16;
    case TR_UINT32: return H5T_NATIVE_UINT32;
    case TR_UINT64: return H5T_NATIVE_UINT64;
    case TR_FLOAT32:
    case TR_COMPLEX64: return H5T_NATIVE_FLOAT;
    case TR_FLOAT64:
    case TR_COMPLEX128: return H5T_NATIVE_DOUBLE;
    default: return H5T_NATIVE_UINT8;
    }
}

static hid_t unless_failed(hid_t type, bool failed) {
    if (type < 0 || !failed) return type;
    H5Tclose(type);
    return H5I_INVALID_HID;
}

/* Takes `element` over. */
static hid_t array_of(hid_t element, const tr_type *type) {
    hsize_t sizes[TR_MAX_DIMS];
    for (int d = 0; d < type->count; d++) sizes[d] = (hsize_t)type->axes[d].size;
    hid_t array = H5Tarray_create2(element, (unsigned)type->count, sizes);
    if (element >= 0) H5Tclose(element);
    return array;
}

/* Takes `type` over. */
static bool insert(hid_t record, const tr_member *member, hid_t type) {
    bool inserted = H5Tinsert(record, member->name, (size_t)member->offset, type) >= 0;
    if (type >= 0) H5Tclose(type);
    return inserted;
}

hid_t h5_type_of(const tr_type *type) {
    size_t bytes = (size_t)type->bytes;
    hid_t id;
    switch (type->kind) {
    case TR_BOOL:
        id = H5Tenum_create(H5T_NATIVE_INT8);
        return unless_failed(id, H5Tenum_insert(id, "FALSE", &(int8_t){0}) < 0 ||
                                     H5Tenum_insert(id, "TRUE", &(int8_t){1}) < 0);
    case TR_COMPLEX64:
    case TR_COMPLEX128:
        id = H5Tcreate(H5T_COMPOUND, bytes);
        return unless_failed(id, H5Tinsert(id, "r", 0, native(type->kind)) < 0 ||
                                     H5Tinsert(id, "i", bytes / 2, native(type->kind)) < 0);
    case TR_STRING:
        id = H5Tcopy(H5T_C_S1);
        return unless_failed(id, H5Tset_size(id, bytes) < 0 ||
                                     H5Tset_strpad(id, H5T_STR_NULLPAD) < 0 ||
                                     H5Tset_cset(id, H5T_CSET_UTF8) < 0);
    case TR_ARRAY: return array_of(h5_type_of(type->element), type);
    case TR_RECORD:
        id = H5Tcreate(H5T_COMPOUND, bytes);
        for (int i = 0; id >= 0 && i < type->count; i++)
            id = unless_failed(id,
                               !insert(id, &type->members[i], h5_type_of(type->members[i].type)));
        return id;
    default: return H5Tcopy(native(type->kind));
    }
}

static const tr_type *known_as(tr_kind kind, hid_t *memory) {
    *memory = h5_type_of(tr_scalar_type(kind));
    return tr_scalar_type(kind);
}

static bool is_kind(hid_t stored, tr_kind kind) {
    hid_t type = h5_type_of(tr_scalar_type(kind));
    bool equal = H5Tequal(stored, type) > 0;
    H5Tclose(type);
    return equal;
}

static const tr_type *array_from(h5_calls *calls, h5_file *file, hid_t stored, hid_t *memory) {
    hsize_t sizes[H5S_MAX_RANK];
    int ndims = H5Tget_array_dims2(stored, sizes);
    hid_t base = H5Tget_super(stored), element_type;
    const tr_type *element = h5_type_from(calls, file, base, &element_type);
    H5Tclose(base);
    tr_type *array = h5_keep(calls, file, 1, sizeof *array);
    tr_axis *axes = h5_keep(calls, file, H5S_MAX_RANK, sizeof *axes);
    if (!element || !array || !axes || ndims < 0 || element->kind == TR_ARRAY) {
        unless_failed(element_type, true);
        return NULL;
    }
    *array = (tr_type){.kind = TR_ARRAY,
                       .count = ndims,
                       .bytes = element->bytes,
                       .alignment = 1,
                       .element = element,
                       .axes = axes};
    for (int d = ndims - 1; d >= 0; d--) {
        axes[d] = (tr_axis){
            .size = (int64_t)sizes[d], .subsize = (int64_t)sizes[d], .stride = array->bytes};
        array->bytes *= (int64_t)sizes[d];
    }
    *memory = array_of(element_type, array);
    return array;
}

/* Members keep their offsets if they keep their size. Those that the core cannot hold are left out.
 */
static const tr_type *record_from(h5_calls *calls, h5_file *file, hid_t stored, hid_t *memory) {
    int count = H5Tget_nmembers(stored);
    tr_type *record = h5_keep(calls, file, 1, sizeof *record);
    tr_member *members = count > 0 ? h5_keep(calls, file, (size_t)count, sizeof *members) : NULL;
    if (!record || !members) return NULL;
    *record = (tr_type){.kind = TR_RECORD,
                        .bytes = (int64_t)H5Tget_size(stored),
                        .alignment = 1,
                        .members = members};
    *memory = H5Tcreate(H5T_COMPOUND, (size_t)record->bytes);
    for (unsigned i = 0; i < (unsigned)count; i++) {
        hid_t own = H5Tget_member_type(stored, i), type;
        char *name = H5Tget_member_name(stored, i),
             *copy = name ? h5_keep(calls, file, strlen(name) + 1, 1) : NULL;
        tr_member member = {copy, (int64_t)H5Tget_member_offset(stored, i),
                            h5_type_from(calls, file, own, &type)};
        if (member.type && copy) {
            memcpy(copy, name, strlen(name) + 1);
            if ((size_t)member.type->bytes > H5Tget_size(own)) {
                member.offset = record->bytes;
                record->bytes += member.type->bytes;
                H5Tset_size(*memory, (size_t)record->bytes);
            }
            if (insert(*memory, &member, type)) members[record->count++] = member;
        } else {
            unless_failed(type, true);
        }
        H5free_memory(name);
        H5Tclose(own);
    }
    return record;
}

const tr_type *h5_type_from(h5_calls *calls, h5_file *file, hid_t stored, hid_t *memory) {
    size_t bytes = H5Tget_size(stored);
    int width = (bytes > 1) + (bytes > 2) + (bytes > 4);
    tr_type *string;
    *memory = H5I_INVALID_HID;
    switch (H5Tget_class(stored)) {
    case H5T_ENUM:
    case H5T_INTEGER:
        if (is_kind(stored, TR_BOOL)) return known_as(TR_BOOL, memory);
        return known_as(
            (tr_kind)((H5Tget_sign(stored) == H5T_SGN_NONE ? TR_UINT8 : TR_INT8) + width), memory);
    case H5T_FLOAT: return known_as(bytes <= 4 ? TR_FLOAT32 : TR_FLOAT64, memory);
    case H5T_STRING:
        string = H5Tis_variable_str(stored) ? NULL : h5_keep(calls, file, 1, sizeof *string);
        if (string) *string = (tr_type){.kind = TR_STRING, .bytes = (int64_t)bytes, .alignment = 1};
        if (string) *memory = H5Tcopy(stored);
        return string;
    case H5T_ARRAY: return array_from(calls, file, stored, memory);
    case H5T_COMPOUND:
        if (is_kind(stored, TR_COMPLEX64)) return known_as(TR_COMPLEX64, memory);
        if (is_kind(stored, TR_COMPLEX128)) return known_as(TR_COMPLEX128, memory);
        return record_from(calls, file, stored, memory);
    default: return NULL;
    }
}
