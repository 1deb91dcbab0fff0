/* The attributes that say what kind of mesh a file has, and how many steps. */
#include "vtkhdf/vtkhdf.h"

#include <stdio.h>

enum { MOST_NUMBERS = 9, TYPE_BYTES = 64 };

static hid_t text_type(h5_calls *calls, size_t bytes) {
    hid_t type = h5_own(calls, H5Tcopy(H5T_C_S1));
    h5_check(calls, H5Tset_size(type, bytes));
    h5_check(calls, H5Tset_strpad(type, H5T_STR_NULLPAD));
    return type;
}

static bool is_equal(h5_calls *calls, hid_t stored, const tr_attribute *attribute) {
    char bytes[MOST_NUMBERS * sizeof(double) + 1] = {0};
    hssize_t count = H5Sget_simple_extent_npoints(h5_own(calls, H5Aget_space(stored)));
    if (attribute->type->kind == TR_STRING)
        return count == 1 && H5Aread(stored, text_type(calls, TYPE_BYTES), bytes) >= 0 &&
               strncmp(bytes, attribute->data, (size_t)attribute->type->bytes) == 0;
    return count == attribute->shape[0] && count <= MOST_NUMBERS &&
           H5Aread(stored, h5_own(calls, h5_type_of(attribute->type)), bytes) >= 0 &&
           memcmp(bytes, attribute->data, (size_t)(count * attribute->type->bytes)) == 0;
}

static tr_status check_attribute(h5_file *file, const tr_attribute *attribute, tr_error *err) {
    static const char *const fixed[] = {"Type", "WholeExtent", "Origin", "Spacing", VTK_SHAPE};
    const char *name = strrchr(attribute->name, '/') + 1;
    bool is_fixed = false;
    for (size_t i = 0; i < sizeof fixed / sizeof *fixed; i++)
        is_fixed |= strcmp(name, fixed[i]) == 0;
    char group[VTK_PATH_BYTES];
    (void)snprintf(group, sizeof group, "%.*s", (int)(name - attribute->name), attribute->name);
    h5_calls calls = h5_begin(err, "add a step", NULL);
    if (is_fixed && (attribute->rank == 1 || attribute->type->kind == TR_STRING) &&
        H5Aexists_by_name(file->id, group, name, H5P_DEFAULT) > 0 &&
        !is_equal(&calls,
                  h5_own(&calls, H5Aopen_by_name(file->id, group, name, H5P_DEFAULT, H5P_DEFAULT)),
                  attribute))
        h5_refuse(&calls, TR_ERR_VALUE,
                  "the mesh's %s is not the file's, and VTK keeps one for all steps; write a file "
                  "a step, or set `exists: replace`",
                  strcmp(name, VTK_SHAPE) == 0 ? "size" : name);
    return h5_end(&calls);
}

static tr_status check_shape(h5_file *file, const tr_variable *v, tr_error *err) {
    for (size_t i = 0; i < v->attribute_count; i++) {
        if (strcmp(v->attributes[i].name, VTK_SHAPE) != 0) continue;
        char path[VTK_PATH_BYTES];
        (void)snprintf(path, sizeof path, "%s/" VTK_SHAPE, v->name);
        tr_attribute shape = v->attributes[i];
        shape.name = path;
        return check_attribute(file, &shape, err);
    }
    return TR_OK;
}

tr_status vtk_check_header(h5_file *file, const tr_schema *schema, tr_error *err) {
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < schema->attribute_count; i++)
        if (vtk_after(schema->attributes[i].name, VTK_ROOT))
            rc = check_attribute(file, &schema->attributes[i], err);
    for (size_t i = 0; rc == TR_OK && i < schema->variable_count; i++)
        if (vtk_after(schema->variables[i].name, VTK_ROOT "Level"))
            rc = check_shape(file, &schema->variables[i], err);
    return rc;
}

static tr_status put(h5_calls *calls, const h5_file *file, const char *group, const char *name,
                     hid_t type, const void *value) {
    hid_t object = h5_own(calls, H5Gopen2(file->id, group, H5P_DEFAULT));
    h5_put_attribute(calls, object, name, type, h5_own(calls, H5Screate(H5S_SCALAR)), value);
    return tr_agree(file->how.comm, h5_end(calls), calls->err);
}

/* Older releases of VTK take only ASCII of a fixed length. */
tr_status vtk_write_type(h5_file *file, const tr_attribute *type, tr_error *err) {
    h5_calls calls = h5_begin(err, "write the attribute", type->name);
    size_t length = strnlen(type->data, (size_t)type->type->bytes);
    return put(&calls, file, VTK_ROOT, "Type", text_type(&calls, length), type->data);
}

tr_status vtk_write_step_count(h5_file *file, int64_t steps, tr_error *err) {
    h5_calls calls = h5_begin(err, "count the steps", NULL);
    return put(&calls, file, VTK_ROOT "Steps", "NSteps", H5T_NATIVE_INT64, &steps);
}
