/* Attributes. Text is stored with a variable length, which h5py reads as str. */
#include "hdf5_common/file.h"

#include <stdlib.h>
#include <string.h>

static size_t count_of(int ndims, const int64_t *shape) {
    size_t count = 1;
    for (int d = 0; d < ndims; d++) count *= (size_t)shape[d];
    return count;
}

hid_t h5_text_type(h5_calls *calls, H5T_cset_t characters) {
    hid_t type = h5_own(calls, H5Tcopy(H5T_C_S1));
    h5_check(calls, H5Tset_size(type, H5T_VARIABLE));
    h5_check(calls, H5Tset_cset(type, characters));
    return type;
}

/* In place if it can be, so that an attribute that changes with every record takes no more room. */
void h5_put_attribute(h5_calls *calls, hid_t object, const char *name, hid_t type, hid_t space,
                      const void *data) {
    hid_t id = H5Aexists(object, name) > 0 ? H5Aopen(object, name, H5P_DEFAULT) : H5I_INVALID_HID;
    if (id >= 0 && (H5Tequal(type, h5_own(calls, H5Aget_type(id))) <= 0 ||
                    H5Sextent_equal(space, h5_own(calls, H5Aget_space(id))) <= 0)) {
        H5Aclose(id);
        h5_check(calls, H5Adelete(object, name));
        id = H5I_INVALID_HID;
    }
    if (id < 0) id = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    h5_own(calls, id);
    if (H5Sget_simple_extent_npoints(space) > 0) h5_check(calls, H5Awrite(id, type, data));
}

static tr_status write_one(const h5_file *file, hid_t object, const char *name,
                           const tr_attribute *attribute, tr_error *err) {
    h5_calls calls = h5_begin(err, "write the attribute", attribute->name);
    size_t count = count_of(attribute->rank, attribute->shape),
           bytes = (size_t)attribute->type->bytes;
    hid_t space = h5_own(&calls, h5_space(-1, attribute->rank, attribute->shape));
    if (attribute->type->kind != TR_STRING) {
        if (count * bytes > 64000)
            h5_refuse(&calls, TR_ERR_VALUE, "it exceeds HDF5's 64 KiB; store it as a variable");
        h5_put_attribute(&calls, object, name, h5_own(&calls, h5_type_of(attribute->type)), space,
                         attribute->data);
        return h5_end(&calls);
    }
    char **texts = h5_allocate(&calls, count, sizeof(char *) + bytes + 1);
    for (size_t i = 0; texts && i < count; i++)
        texts[i] = memcpy((char *)(texts + count) + i * (bytes + 1),
                          (const char *)attribute->data + i * bytes, bytes);
    if (h5_agree(&calls, file->how.comm))
        h5_put_attribute(&calls, object, name, h5_text_type(&calls, H5T_CSET_UTF8), space,
                         (const void *)texts);
    free((void *)texts);
    return h5_end(&calls);
}

tr_status h5_write_attributes(const h5_file *file, hid_t object, const tr_attribute *attributes,
                              size_t count, tr_error *err) {
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < count; i++)
        rc = write_one(file, object, attributes[i].name, &attributes[i], err);
    return rc;
}

static tr_status write_elsewhere(const h5_file *file, const tr_attribute *attribute,
                                 const char *slash, tr_error *err) {
    h5_calls calls = h5_begin(err, "write the attribute", attribute->name);
    size_t length = (size_t)(slash - attribute->name);
    char *path = h5_allocate(&calls, length + 2, 1);
    if (!h5_agree(&calls, file->how.comm) || !path) {
        free(path);
        return h5_end(&calls);
    }
    path[0] = '/';
    memcpy(path + 1, attribute->name, length);
    hid_t links = h5_own(&calls, H5Pcreate(H5P_LINK_CREATE));
    h5_check(&calls, H5Pset_create_intermediate_group(links, 1));
    hid_t object =
        h5_own(&calls, h5_exists(&calls, file->id, path)
                           ? H5Oopen(file->id, path, H5P_DEFAULT)
                           : H5Gcreate2(file->id, path, links, H5P_DEFAULT, H5P_DEFAULT));
    if (calls.status == TR_OK) calls.status = write_one(file, object, slash + 1, attribute, err);
    free(path);
    return h5_end(&calls);
}

tr_status h5_write_file_attributes(const h5_file *file, const tr_schema *schema, tr_error *err) {
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < schema->attribute_count; i++) {
        const tr_attribute *attribute = &schema->attributes[i];
        const char *slash = strrchr(attribute->name, '/');
        rc = slash ? write_elsewhere(file, attribute, slash, err)
                   : write_one(file, file->id, attribute->name, attribute, err);
    }
    return rc;
}

void h5_drop_attributes(h5_calls *calls, hid_t object) {
#if H5_VERSION_GE(1, 12, 0)
    H5O_info2_t info = {0};
    h5_check(calls, H5Oget_info3(object, &info, H5O_INFO_NUM_ATTRS));
#else
    H5O_info_t info = {0};
    h5_check(calls, H5Oget_info2(object, &info, H5O_INFO_NUM_ATTRS));
#endif
    while (info.num_attrs-- > 0) {
        char name[32] = "";
        h5_check(calls, H5Aget_name_by_idx(object, ".", H5_INDEX_NAME, H5_ITER_INC, info.num_attrs,
                                           name, sizeof name, H5P_DEFAULT));
        if (!h5_names_dimensions(name))
            h5_check(calls, H5Adelete_by_idx(object, ".", H5_INDEX_NAME, H5_ITER_INC,
                                             info.num_attrs, H5P_DEFAULT));
    }
}

static void read_texts(h5_calls *calls, h5_file *file, hid_t id, hid_t stored, size_t count,
                       tr_attribute *attribute) {
    char **texts = h5_allocate(calls, count, sizeof(char *));
    tr_type *type = h5_keep(calls, file, 1, sizeof *type);
    if (texts && type &&
        h5_check(calls, H5Aread(id, h5_text_type(calls, H5Tget_cset(stored)), (void *)texts))) {
        size_t bytes = 1;
        for (size_t i = 0; i < count; i++)
            if (texts[i] && strlen(texts[i]) >= bytes) bytes = strlen(texts[i]) + 1;
        char *data = h5_keep(calls, file, count, bytes);
        for (size_t i = 0; i < count; i++) {
            if (data && texts[i]) memcpy(data + i * bytes, texts[i], strlen(texts[i]) + 1);
            H5free_memory(texts[i]);
        }
        *type = (tr_type){.kind = TR_STRING, .bytes = (int64_t)bytes, .alignment = 1};
        attribute->type = type;
        attribute->data = data;
    }
    free((void *)texts);
}

tr_status h5_read_attribute(void *handle, const char *object, const char *name,
                            tr_attribute *attribute, tr_error *err) {
    h5_file *file = handle;
    h5_calls calls = h5_begin(err, "read the attribute", name);
    if (!h5_exists(&calls, file->id, object) ||
        !h5_found(&calls, H5Aexists_by_name(file->id, object, name, H5P_DEFAULT))) {
        h5_refuse(&calls, TR_ERR_NOT_FOUND, "'%s' has no such attribute; list them with h5dump -A",
                  object);
        return h5_end(&calls);
    }
    hid_t id = h5_own(&calls, H5Aopen_by_name(file->id, object, name, H5P_DEFAULT, H5P_DEFAULT));
    hid_t stored = h5_own(&calls, H5Aget_type(id)), memory;
    hssize_t count = H5Sget_simple_extent_npoints(h5_own(&calls, H5Aget_space(id)));
    int64_t *shape = h5_keep(&calls, file, 1, sizeof *shape);
    if (!shape || !h5_check(&calls, count)) return h5_end(&calls);
    *shape = count;
    *attribute = (tr_attribute){.name = name, .rank = 1, .shape = shape};
    if (H5Tis_variable_str(stored) > 0) {
        read_texts(&calls, file, id, stored, (size_t)count, attribute);
        return h5_end(&calls);
    }
    attribute->type = h5_type_from(&calls, file, stored, &memory);
    if (!attribute->type)
        h5_refuse(&calls, TR_ERR_VALUE, "it is not a number or text; read it with HDF5 itself");
    void *data = attribute->type
                     ? h5_keep(&calls, file, (size_t)count, (size_t)attribute->type->bytes)
                     : NULL;
    h5_own(&calls, memory);
    if (data && count > 0) h5_check(&calls, H5Aread(id, memory, data));
    attribute->data = data;
    return h5_end(&calls);
}
