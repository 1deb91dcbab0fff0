/* Finding and describing the variables of an open file. */
#include "netcdf_common/dataset.h"
#include "support/dimensions.h"
#include "support/files.h"

#include <stdio.h>
#include <stdlib.h>

static const tr_kind kinds[] = {
    [TR_NC_BYTE] = TR_INT8,   [TR_NC_CHAR] = TR_CHAR,     [TR_NC_SHORT] = TR_INT16,
    [TR_NC_INT] = TR_INT32,   [TR_NC_FLOAT] = TR_FLOAT32, [TR_NC_DOUBLE] = TR_FLOAT64,
    [TR_NC_UBYTE] = TR_UINT8, [TR_NC_USHORT] = TR_UINT16, [TR_NC_UINT] = TR_UINT32,
    [TR_NC_INT64] = TR_INT64, [TR_NC_UINT64] = TR_UINT64};

int tr_nc_code(tr_kind kind) {
    if (kind == TR_STRING) return TR_NC_CHAR;
    if (kind == TR_BOOL) return TR_NC_BYTE;
    if (kind == TR_BYTE) return TR_NC_UBYTE;
    for (int code = TR_NC_BYTE; code <= TR_NC_UINT64; code++)
        if (kinds[code] == kind) return code;
    return 0;
}

const tr_type *tr_nc_type(int code) {
    return code >= TR_NC_BYTE && code <= TR_NC_UINT64 ? tr_scalar_type(kinds[code]) : NULL;
}

tr_status tr_nc_result(const tr_nc_dataset *set, int status, const char *action, const char *name,
                       tr_error *err) {
    if (status == 0) return TR_OK;
    if (status == TR_NC_ENOMEM) return tr_pool_exhausted(err);
    if (status == TR_NC_EVARSIZE)
        return tr_fail(err, TR_ERR_VALUE, "the variables together are too large for %s; %s",
                       tr_nc_format_name(set->format), TR_NC_USE_WIDER);
    return tr_fail(err, TR_ERR_IO, "cannot %s '%s': %s; check the file and its file system", action,
                   name, set->library->explain(status));
}

int tr_nc_parent(const tr_nc_dataset *set, const char *path, bool make, int *group,
                 const char **leaf) {
    *group = set->id;
    *leaf = path + (*path == '/');
    for (const char *slash; (slash = strchr(*leaf, '/')); *leaf = slash + 1) {
        if (set->format != TR_NETCDF4 || slash - *leaf > TR_NC_MAX_NAME) return -1;
        char name[TR_NC_MAX_NAME + 1];
        (void)snprintf(name, sizeof name, "%.*s", (int)(slash - *leaf), *leaf);
        int parent = *group, status = set->library->inq_grp_ncid(parent, name, group);
        if (status && make) status = set->library->def_grp(parent, name, group);
        if (status) return status;
    }
    return 0;
}

/* xarray names the dimension of an 8-byte string "string8", and so do we. */
static bool is_string_dimension(const char *name) {
    return strncmp(name, "string", 6) == 0 && name[6] && !name[6 + strspn(name + 6, "0123456789")];
}

int tr_nc_describe_dimension(tr_nc_dataset *set, int group, int id, tr_nc_dimension *dimension) {
    size_t at = (size_t)id;
    if (at < set->dimension_count && set->dimensions[at].known) {
        *dimension = set->dimensions[at];
        return 0;
    }
    int status = set->library->inq_dim(group, id, dimension->name, &dimension->length,
                                       &dimension->unlimited);
    dimension->known = true;
    if (status || set->format != TR_NETCDF4 || !dimension->unlimited) return status;
    for (; set->dimension_count <= at; set->dimensions[set->dimension_count++].known = false) {
        tr_nc_dimension *grown = tr_pool_grow(&set->dimension_pool, set->dimensions,
                                              set->dimension_count, sizeof *grown);
        if (!grown) return TR_NC_ENOMEM;
        set->dimensions = grown;
    }
    set->dimensions[at] = *dimension;
    return 0;
}

/* Leaves `rank` at -1 if there are too many dimensions. */
static int describe(tr_nc_dataset *set, tr_nc_variable *variable, tr_nc_dimension *first) {
    const tr_nc_library *library = set->library;
    int dimensions[TR_NC_MAX_DIMS];
    int status = library->inq_varndims(variable->group, variable->id, &variable->ndims);
    if (status || variable->ndims > TR_NC_MAX_DIMS) {
        variable->ndims = -1;
        return status;
    }
    status = library->inq_var(variable->group, variable->id, NULL, &variable->code, NULL,
                              dimensions, NULL);
    for (int d = variable->ndims - 1; !status && d >= 0; d--) {
        status = tr_nc_describe_dimension(set, variable->group, dimensions[d], first);
        variable->shape[d] = first->length;
        variable->unlimited = first->unlimited;
        if (!status && d == variable->ndims - 1)
            variable->text = variable->code == TR_NC_CHAR && !variable->unlimited &&
                             is_string_dimension(first->name);
    }
    return status;
}

static bool look_up(const tr_nc_dataset *set, const char *path, tr_nc_variable *found) {
    *found = (tr_nc_variable){0};
    const char *leaf;
    return !tr_nc_parent(set, path, false, &found->group, &leaf) &&
           !set->library->inq_varid(found->group, leaf, &found->id);
}

tr_status tr_nc_find(tr_nc_dataset *set, const char *path, tr_nc_variable *found, tr_error *err) {
    tr_nc_dimension first = {0};
    if (!look_up(set, path, found))
        return tr_fail(err, TR_ERR_NOT_FOUND,
                       "the file has no variable '%s'; see `ncdump -h`, and name it with `as`",
                       path);
    return tr_nc_result(set, describe(set, found, &first), "describe", path, err);
}

tr_status tr_nc_remember(tr_nc_dataset *set, size_t number, const tr_nc_variable *variable,
                         tr_error *err) {
    for (; set->variable_count <= number; set->variable_count++) {
        tr_nc_variable *grown =
            tr_pool_grow(&set->pool, set->variables, set->variable_count, sizeof *grown);
        if (!grown) return tr_pool_exhausted(err);
        set->variables = grown;
    }
    set->variables[number] = *variable;
    return TR_OK;
}

static int name_dimensions(tr_nc_dataset *set, const tr_nc_variable *variable, tr_stored *stored) {
    int ids[TR_NC_MAX_DIMS];
    int status = set->library->inq_var(variable->group, variable->id, NULL, NULL, NULL, ids, NULL);
    for (int d = 0; !status && d < stored->rank; d++) {
        tr_nc_dimension dimension;
        status = tr_nc_describe_dimension(set, variable->group, ids[d], &dimension);
        if (status || tr_dimension_is_unnamed(dimension.name)) continue;
        stored->dimensions[d] = tr_pool_text(&set->pool, dimension.name);
        if (!stored->dimensions[d]) status = TR_NC_ENOMEM;
    }
    return status;
}

/* Of a variable that holds no plain numbers. Strings take the length of the longest. */
static int describe_type(tr_nc_dataset *set, const tr_nc_variable *variable, const tr_type **type) {
    if (variable->code != TR_NC_STRING)
        return set->library->describe_compound(variable->group, variable->code, &set->pool, type);
    size_t longest = 0;
    int status = set->library->measure_strings(variable, &longest);
    tr_type string = {.kind = TR_STRING, .bytes = (int64_t)longest + 1, .alignment = 1};
    *type = tr_pool_copy(&set->pool, &string, sizeof string);
    return status || *type ? status : TR_NC_ENOMEM;
}

tr_status tr_nc_inquire(tr_nc_dataset *set, const char *name, size_t number, tr_stored *stored,
                        tr_error *err) {
    tr_nc_variable found;
    tr_status rc = tr_nc_find(set, name, &found, err);
    if (rc != TR_OK) return rc;
    *stored = (tr_stored){.type = tr_nc_type(found.code),
                          .rank = found.ndims - found.text,
                          .appended = found.unlimited && found.shape[0] > 0};
    if (stored->rank < 0 || stored->rank > TR_MAX_DIMS + 1)
        return tr_fail(err, TR_ERR_VALUE, "'%s' has more than %d dimensions; reshape it", name,
                       TR_MAX_DIMS);
    rc = stored->type || set->format != TR_NETCDF4
             ? tr_nc_check_length(&set->header, found.id, err)
             : tr_nc_result(set, describe_type(set, &found, &stored->type), "describe", name, err);
    if (rc != TR_OK) return rc;
    if (!stored->type)
        return tr_fail(
            err, TR_ERR_VALUE,
            "'%s' has an opaque type or one of variable length; store it as numbers or strings",
            name);
    rc = tr_nc_result(set, name_dimensions(set, &found, stored), "describe", name, err);
    if (rc != TR_OK) return rc;
    found.record_bytes = stored->type->bytes;
    memcpy(stored->shape, found.shape, (size_t)stored->rank * sizeof *found.shape);
    if (found.text && stored->rank >= 0) {
        tr_type string = {.kind = TR_STRING, .bytes = found.shape[stored->rank], .alignment = 1};
        stored->type = tr_pool_copy(&set->pool, &string, sizeof string);
    }
    return stored->type ? tr_nc_remember(set, number, &found, err) : tr_pool_exhausted(err);
}

static int list_group(tr_nc_dataset *set, int group) {
    int count = 0, status = set->library->inq_nvars(group, &count);
    for (int id = 0; !status && id < count; id++) {
        tr_nc_variable variable = {.group = group, .id = id};
        tr_nc_dimension first = {0};
        status = describe(set, &variable, &first);
        if (status || !variable.unlimited ||
            (set->record_dimension && strcmp(first.name, set->record_dimension) != 0))
            continue;
        tr_nc_series *grown =
            tr_pool_grow(&set->schema_pool, set->series, set->series_count, sizeof *grown);
        if (!grown) return TR_NC_ENOMEM;
        set->series = grown;
        set->series[set->series_count++] = (tr_nc_series){.variable = variable};
    }
    if (status || set->format != TR_NETCDF4) return status;
    status = set->library->inq_grps(group, &count, NULL);
    int *children = TR_POOL_NEW(&set->schema_pool, int, count);
    if (!children) return TR_NC_ENOMEM;
    if (!status) status = set->library->inq_grps(group, NULL, children);
    for (int i = 0; !status && i < count; i++) status = list_group(set, children[i]);
    return status;
}

tr_status tr_nc_list_series(tr_nc_dataset *set, tr_error *err) {
    set->series = NULL;
    set->series_count = 0;
    return tr_nc_result(set, list_group(set, set->id), "list the variables of", "/", err);
}

tr_status tr_nc_count_records(tr_nc_dataset *set, int64_t *records, tr_error *err) {
    tr_status rc = tr_nc_list_series(set, err);
    *records = 0;
    for (size_t i = 0; i < set->series_count; i++)
        if (set->series[i].variable.shape[0] > *records)
            *records = set->series[i].variable.shape[0];
    return rc;
}

int64_t tr_nc_box(const tr_nc_variable *variable, const tr_blocks *blocks, size_t box,
                  int64_t record, int64_t *start, int64_t *size) {
    int at = record >= 0, given = variable->ndims - variable->text - at;
    start[0] = record;
    size[0] = 1;
    for (int d = 0; d < given; d++, at++) {
        start[at] = blocks->starts[box * (size_t)given + (size_t)d];
        size[at] = blocks->sizes[box * (size_t)given + (size_t)d];
    }
    if (variable->text) {
        start[at] = 0;
        size[at] = variable->shape[at];
    }
    return tr_element_count(variable->ndims, size) * tr_nc_element_bytes(variable);
}

void tr_nc_forget_dimensions(tr_nc_dataset *set) {
    tr_pool_free(&set->dimension_pool);
    set->dimensions = NULL;
    set->dimension_count = 0;
}

void tr_nc_free(tr_nc_dataset *set) {
    tr_nc_forget_dimensions(set);
    tr_pool_free(&set->pool);
    tr_pool_free(&set->schema_pool);
}
