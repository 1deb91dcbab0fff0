/* netCDF's attributes are text, or lists of numbers of the types that the format has. */
#include "netcdf_common/dataset.h"
#include "support/files.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

typedef struct encoded {
    int code;
    int64_t count;
    const void *data;
} encoded;

typedef union number {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
} number;

static long double load(int code, const void *data) {
    number n;
    memcpy(&n, data, (size_t)tr_nc_type(code)->bytes);
    switch (code) {
    case TR_NC_BYTE: return n.i8;
    case TR_NC_SHORT: return n.i16;
    case TR_NC_INT: return n.i32;
    case TR_NC_INT64: return (long double)n.i64;
    case TR_NC_USHORT: return n.u16;
    case TR_NC_UINT: return n.u32;
    case TR_NC_UINT64: return (long double)n.u64;
    case TR_NC_FLOAT: return n.f32;
    case TR_NC_DOUBLE: return n.f64;
    default: return n.u8;
    }
}

/* False if the type cannot hold the value. A float may round it. */
static bool store(int code, long double value, void *data) {
    number n;
    size_t bytes = (size_t)tr_nc_type(code)->bytes;
    if (code == TR_NC_FLOAT || code == TR_NC_DOUBLE) {
        if (code == TR_NC_FLOAT && isfinite(value) && (value > FLT_MAX || value < -FLT_MAX))
            return false;
        n = code == TR_NC_FLOAT ? (number){.f32 = (float)value} : (number){.f64 = (double)value};
        memcpy(data, &n, bytes);
        return true;
    }
    if (!(value >= -0x1p63L && value < 0x1p64L)) return false;
    uint64_t bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    switch (bytes) {
    case 1: n.u8 = (uint8_t)bits; break;
    case 2: n.u16 = (uint16_t)bits; break;
    case 4: n.u32 = (uint32_t)bits; break;
    default: n.u64 = bits;
    }
    memcpy(data, &n, bytes);
    return load(code, data) == value;
}

/* A strategy's literals are int64 or double, so they are narrowed to what is needed. */
static tr_status convert(tr_pool *pool, const char *name, encoded *value, int code, tr_error *err) {
    if (code == value->code) return TR_OK;
    int64_t from = tr_nc_type(value->code)->bytes, to = tr_nc_type(code)->bytes;
    char *data = tr_pool_array(pool, (size_t)value->count, (size_t)to);
    if (!data) return tr_pool_exhausted(err);
    for (int64_t i = 0; i < value->count; i++) {
        long double item = load(value->code, (const char *)value->data + i * from);
        if (!store(code, item, data + i * to))
            return tr_fail(
                err, TR_ERR_VALUE,
                "the attribute '%s' must be stored as %s here, which cannot hold %.20Lg; "
                "change it, or use a wider type or format, such as CDF-5",
                name, tr_kind_name(tr_nc_type(code)->kind), item);
    }
    *value = (encoded){code, value->count, data};
    return TR_OK;
}

static tr_status encode_strings(tr_pool *pool, const tr_attribute *attribute, encoded *out,
                                tr_error *err) {
    size_t bytes = (size_t)attribute->type->bytes;
    char **strings = TR_POOL_NEW(pool, char *, out->count);
    char *copies = tr_pool_array(pool, (size_t)out->count, bytes + 1);
    if (!strings || !copies) return tr_pool_exhausted(err);
    for (size_t i = 0; i < (size_t)out->count; i++)
        strings[i] =
            memcpy(copies + i * (bytes + 1), (const char *)attribute->data + i * bytes, bytes);
    *out = (encoded){TR_NC_STRING, out->count, strings};
    return TR_OK;
}

/* `owner_code` is the type of the variable that has the attribute, or 0. */
static tr_status encode(tr_nc_format format, tr_pool *pool, const char *name, int owner_code,
                        const tr_attribute *attribute, encoded *out, tr_error *err) {
    tr_kind kind = attribute->type->kind;
    *out = (encoded){tr_nc_code(kind), tr_element_count(attribute->rank, attribute->shape),
                     attribute->data};
    bool strings = kind == TR_STRING && attribute->rank > 0;
    if (!out->code || attribute->rank > 1 || (strings && format != TR_NETCDF4))
        return tr_fail(err, TR_ERR_VALUE,
                       "the attribute '%s' is neither text nor a flat list of real numbers, which "
                       "is what %s has; write it as a variable, or use hdf5",
                       name, tr_nc_format_name(format));
    if (strings) return encode_strings(pool, attribute, out, err);
    if (kind == TR_STRING)
        out->count = (int64_t)strnlen(attribute->data, (size_t)attribute->type->bytes);
    if (owner_code && strcmp(name, "_FillValue") == 0) {
        if (out->count == 1 && (kind != TR_STRING || owner_code == TR_NC_CHAR))
            return convert(pool, name, out, owner_code, err);
        return tr_fail(err, TR_ERR_VALUE, "_FillValue must be one number; set `fill` instead");
    }
    return tr_nc_is_narrow(format) && tr_nc_is_wide(kind) ? convert(pool, name, out, TR_NC_INT, err)
                                                          : TR_OK;
}

/* A file's attribute "a/b" is attribute b of a. */
static const char *own_name(const tr_attribute *attribute, bool of_variable) {
    const char *slash = of_variable ? NULL : strrchr(attribute->name, '/');
    return slash ? slash + 1 : attribute->name;
}

tr_status tr_nc_check_attributes(const tr_nc_dataset *set, const tr_variable *owner,
                                 const tr_attribute *attributes, size_t count, tr_error *err) {
    tr_pool scratch = {0};
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < count; i++) {
        const char *name = own_name(&attributes[i], owner);
        encoded value;
        rc = tr_nc_check_name("attribute", name, err);
        if (rc == TR_OK)
            rc = encode(set->format, &scratch, name, owner ? tr_nc_code(owner->type->kind) : 0,
                        &attributes[i], &value, err);
    }
    tr_pool_free(&scratch);
    return rc != TR_OK && owner ? tr_fail_within(err, "'%s'", owner->name) : rc;
}

/* The first `length` bytes of `path` name the file, a variable or a group. */
static tr_status find_object(tr_nc_dataset *set, const char *path, size_t length, bool make,
                             tr_nc_variable *object, tr_error *err) {
    *object = (tr_nc_variable){.group = set->id, .id = TR_NC_GLOBAL};
    if (length == 0 || (length == 1 && *path == '/')) return TR_OK;
    char *name = TR_POOL_NEW(&set->schema_pool, char, length + 2);
    if (!name) return tr_pool_exhausted(err);
    memcpy(name, path, length);
    tr_status rc = tr_nc_find(set, name, object, err);
    if (rc != TR_ERR_NOT_FOUND || set->format != TR_NETCDF4) return rc;
    name[length] = '/';
    const char *leaf;
    *object = (tr_nc_variable){.id = TR_NC_GLOBAL};
    if (tr_nc_parent(set, name, false, &object->group, &leaf) == 0) return TR_OK;
    if (!make) return rc;
    int status = tr_nc_enter_define_mode(set);
    if (!status) status = tr_nc_parent(set, name, true, &object->group, &leaf);
    return tr_nc_result(set, status, "make the group", name, err);
}

/* An unchanged attribute is left alone, so that appending does not rewrite the header. */
static bool is_stored(tr_nc_dataset *set, const tr_nc_variable *owner, const char *name,
                      const encoded *value) {
    encoded found;
    if (value->code == TR_NC_STRING ||
        set->library->inq_att(owner->group, owner->id, name, &found.code, &found.count) ||
        found.code != value->code || found.count != value->count)
        return false;
    size_t bytes = (size_t)(found.count * tr_nc_type(found.code)->bytes);
    void *data = tr_pool_array(&set->schema_pool, bytes, 1);
    return bytes == 0 || (data && !set->library->get_att(owner->group, owner->id, name, data) &&
                          memcmp(data, value->data, bytes) == 0);
}

static int64_t stored_bytes(const encoded *value) {
    return (value->count * tr_nc_type(value->code)->bytes + 3) / 4 * 4;
}

/* Of a classic header. */
static int64_t growth(const tr_nc_dataset *set, const tr_nc_variable *owner, const char *name,
                      const encoded *value) {
    encoded old;
    if (set->library->inq_att(owner->group, owner->id, name, &old.code, &old.count))
        return tr_nc_entry_bytes(name) + stored_bytes(value);
    return stored_bytes(value) - stored_bytes(&old);
}

tr_status tr_nc_put_attribute(tr_nc_dataset *set, const tr_nc_variable *owner,
                              const tr_attribute *attribute, tr_error *err) {
    const char *name = own_name(attribute, owner);
    tr_nc_variable object;
    if (!owner) {
        size_t length = (size_t)(name - attribute->name);
        if (find_object(set, attribute->name, length - (length > 0), true, &object, err) != TR_OK)
            return tr_fail_within(err, "the attribute '%s'", attribute->name);
        owner = &object;
    }
    encoded value;
    tr_status rc = encode(set->format, &set->schema_pool, name,
                          tr_nc_type(owner->code) ? owner->code : 0, attribute, &value, err);
    if (rc != TR_OK || is_stored(set, owner, name, &value)) return rc;
    if (set->format != TR_NETCDF4) set->added_bytes += growth(set, owner, name, &value);
    int status = tr_nc_enter_define_mode(set);
    if (!status)
        status = set->library->put_att(owner->group, owner->id, name, value.code, value.count,
                                       value.data);
    return tr_nc_result(set, status, "set the attribute", attribute->name, err);
}

static const tr_type *string_type(tr_pool *pool, size_t bytes) {
    tr_type type = {.kind = TR_STRING, .bytes = (int64_t)bytes, .alignment = 1};
    return tr_pool_copy(pool, &type, sizeof type);
}

static void flatten_strings(tr_nc_dataset *set, char **strings, size_t count, tr_attribute *out) {
    size_t bytes = 1;
    for (size_t i = 0; i < count; i++)
        if (strings[i] && strlen(strings[i]) >= bytes) bytes = strlen(strings[i]) + 1;
    char *data = tr_pool_array(&set->pool, count, bytes);
    for (size_t i = 0; data && i < count; i++)
        (void)snprintf(data + i * bytes, bytes, "%s", strings[i] ? strings[i] : "");
    set->library->free_string(count, strings);
    out->type = string_type(&set->pool, bytes);
    out->data = data;
}

tr_status tr_nc_read_attribute(tr_nc_dataset *set, const char *object, const char *name,
                               tr_attribute *attribute, tr_error *err) {
    tr_nc_variable owner;
    tr_status rc = find_object(set, object, strlen(object), false, &owner, err);
    if (rc != TR_OK) return rc;
    int code;
    int64_t count;
    if (set->library->inq_att(owner.group, owner.id, name, &code, &count))
        return tr_fail(err, TR_ERR_NOT_FOUND, "'%s' has no attribute '%s'; see `ncdump -h`", object,
                       name);
    const tr_type *type = tr_nc_type(code);
    if (code > TR_NC_STRING) set->library->describe_compound(owner.group, code, &set->pool, &type);
    if (!type && code != TR_NC_STRING)
        return tr_fail(err, TR_ERR_VALUE,
                       "the attribute '%s' has an opaque type or one of variable length; read it "
                       "with netCDF itself",
                       name);
    void *data =
        tr_pool_array(&set->pool, (size_t)count + 1, type ? (size_t)type->bytes : sizeof(char *));
    int status = data ? set->library->get_att(owner.group, owner.id, name, data) : TR_NC_ENOMEM;
    if (status) return tr_nc_result(set, status, "read the attribute", name, err);
    *attribute = (tr_attribute){.name = name,
                                .type = type,
                                .rank = count != 1 && code != TR_NC_CHAR,
                                .shape = tr_pool_copy(&set->pool, &count, sizeof count),
                                .data = data};
    if (code == TR_NC_CHAR) attribute->type = string_type(&set->pool, (size_t)count + 1);
    if (code == TR_NC_STRING) flatten_strings(set, data, (size_t)count, attribute);
    return attribute->type && attribute->shape && attribute->data ? TR_OK : tr_pool_exhausted(err);
}

void tr_nc_fill_value(const tr_nc_dataset *set, const tr_nc_variable *variable, void *fill) {
    static const number defaults[] = {[TR_NC_BYTE] = {.i8 = -127},
                                      [TR_NC_SHORT] = {.i16 = -32767},
                                      [TR_NC_INT] = {.i32 = -INT32_MAX},
                                      [TR_NC_FLOAT] = {.f32 = 0x1.ep122F},
                                      [TR_NC_DOUBLE] = {.f64 = 0x1.ep122},
                                      [TR_NC_UBYTE] = {.u8 = UINT8_MAX},
                                      [TR_NC_USHORT] = {.u16 = UINT16_MAX},
                                      [TR_NC_UINT] = {.u32 = UINT32_MAX},
                                      [TR_NC_INT64] = {.i64 = 1 - INT64_MAX},
                                      [TR_NC_UINT64] = {.u64 = UINT64_MAX - 1}};
    int code;
    int64_t count;
    if (set->library->inq_att(variable->group, variable->id, "_FillValue", &code, &count) ||
        code != variable->code || count != 1 ||
        set->library->get_att(variable->group, variable->id, "_FillValue", fill))
        memcpy(fill, &defaults[variable->code], sizeof *defaults);
}
