#include "netcdf/compound.h"

#include "netcdf_common/dataset.h"

#include <limits.h>
#include <netcdf.h>
#include <stdio.h>

/* Members' types come first: netCDF cannot read a file that defines one after its holder. */
static int member_code(int group, const char *holder, const tr_member *member, int *code) {
    const tr_type *type = member->type->kind == TR_ARRAY ? member->type->element : member->type;
    if (type->kind != TR_RECORD) {
        *code = tr_nc_code(type->kind);
        return *code ? NC_NOERR : NC_EBADTYPE;
    }
    char name[NC_MAX_NAME + 1];
    if (snprintf(name, sizeof name, "%s_%s", holder, member->name) >= (int)sizeof name)
        return NC_EMAXNAME;
    return tr_netcdf_define_compound(group, name, type, code);
}

static int insert(int group, int holder, const tr_member *member, int code) {
    const tr_type *type = member->type;
    int ndims = 0, sizes[TR_MAX_DIMS + 1];
    if (type->bytes > INT_MAX) return NC_EVARSIZE;
    for (; type->kind == TR_ARRAY && ndims < type->count; ndims++)
        sizes[ndims] = (int)type->axes[ndims].size;
    if (type->kind == TR_ARRAY) type = type->element;
    if (type->kind == TR_STRING) sizes[ndims++] = (int)type->bytes;
    return nc_insert_array_compound(group, holder, member->name, (size_t)member->offset, code,
                                    ndims, sizes);
}

int tr_netcdf_define_compound(int group, const char *name, const tr_type *type, int *code) {
    if (nc_inq_typeid(group, name, code) == NC_NOERR) return NC_NOERR;
    int status = NC_NOERR, member = 0;
    for (int i = 0; !status && i < type->count; i++)
        status = member_code(group, name, &type->members[i], &member);
    if (!status) status = nc_def_compound(group, (size_t)type->bytes, name, code);
    for (int i = 0; !status && i < type->count; i++) {
        status = member_code(group, name, &type->members[i], &member);
        if (!status) status = insert(group, *code, &type->members[i], member);
    }
    return status;
}

static const tr_type *array_of(tr_pool *pool, const tr_type *element, int ndims, const int *sizes) {
    tr_axis *axes = TR_POOL_NEW(pool, tr_axis, ndims);
    tr_type array = {.kind = TR_ARRAY,
                     .count = ndims,
                     .bytes = element->bytes,
                     .alignment = 1,
                     .element = element,
                     .axes = axes};
    for (int d = ndims - 1; axes && d >= 0; array.bytes *= sizes[d--])
        axes[d] = (tr_axis){.size = sizes[d], .subsize = sizes[d], .stride = array.bytes};
    return axes ? tr_pool_copy(pool, &array, sizeof array) : NULL;
}

static int describe_member(int group, int holder, int index, tr_pool *pool, tr_member *member) {
    char name[NC_MAX_NAME + 1];
    size_t offset = 0;
    int code = 0, ndims = 0, sizes[TR_MAX_DIMS];
    int status = nc_inq_compound_field(group, holder, index, name, &offset, &code, &ndims, NULL);
    if (status || ndims > TR_MAX_DIMS) return status;
    const tr_type *type = tr_nc_type(code);
    status = nc_inq_compound_fielddim_sizes(group, holder, index, sizes);
    if (!status && !type) status = tr_netcdf_describe_compound(group, code, pool, &type);
    if (status || !type) return status;
    *member = (tr_member){tr_pool_copy(pool, name, sizeof name), (int64_t)offset,
                          ndims ? array_of(pool, type, ndims, sizes) : type};
    return member->name && member->type ? NC_NOERR : NC_ENOMEM;
}

int tr_netcdf_describe_compound(int group, int code, tr_pool *pool, const tr_type **type) {
    size_t bytes = 0, count = 0;
    int class = 0, base = 0;
    *type = NULL;
    if (code <= NC_MAX_ATOMIC_TYPE) return NC_NOERR;
    int status = nc_inq_user_type(group, code, NULL, &bytes, &base, &count, &class);
    if (!status && class == NC_ENUM) *type = tr_nc_type(base);
    if (status || class != NC_COMPOUND) return status;
    tr_member *members = TR_POOL_NEW(pool, tr_member, count);
    if (!members) return NC_ENOMEM;
    for (int i = 0; i < (int)count; i++) {
        status = describe_member(group, code, i, pool, &members[i]);
        if (status || !members[i].type) return status;
    }
    tr_type record = {.kind = TR_RECORD,
                      .count = (int)count,
                      .bytes = (int64_t)bytes,
                      .alignment = 1,
                      .members = members};
    *type = tr_pool_copy(pool, &record, sizeof record);
    return *type ? NC_NOERR : NC_ENOMEM;
}
