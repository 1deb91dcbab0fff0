/* Making a file agree with a schema. What can be refused is refused before the first change. */
#include "netcdf_common/dataset.h"
#include "support/dimensions.h"
#include "support/files.h"

#include <stdio.h>
#include <stdlib.h>

/* A variable's dimensions as the file has them. Length 0 makes one unlimited. */
typedef struct layout {
    int ndims;
    int64_t lengths[TR_NC_MAX_DIMS];
    char names[TR_NC_MAX_DIMS][TR_NC_MAX_NAME + 1];
} layout;

enum { LARGEST_COMPOUND_BYTES = 64000 }; /* Its fill value must fit in an HDF5 header. */

static bool grows(const tr_variable *variable, int d) {
    return d >= 0 && d < variable->rank && (variable->unlimited >> d & 1);
}

static char *add_dimension(layout *out, int64_t length) {
    out->lengths[out->ndims] = length;
    return out->names[out->ndims++];
}

static void lay_out(const tr_nc_dataset *set, const tr_variable *variable, layout *out) {
    size_t room = sizeof *out->names;
    out->ndims = 0;
    if (tr_nc_has_records(set, variable))
        (void)snprintf(add_dimension(out, 0), room, "%s", set->record_dimension);
    for (int d = 0; d < variable->rank; d++) {
        char *name = add_dimension(out, grows(variable, d) ? 0 : variable->shape[d]);
        if (variable->dimensions && variable->dimensions[d])
            (void)snprintf(name, room, "%s", variable->dimensions[d]);
        else if (grows(variable, d))
            (void)snprintf(name, room, "unlimited%d", d);
        else
            tr_dimension_name(name, room, d, variable->shape[d]);
    }
    int64_t bytes = variable->type->bytes;
    if (variable->type->kind == TR_STRING)
        (void)snprintf(add_dimension(out, bytes), room, "string%" PRId64, bytes);
}

static tr_status fail_empty(const tr_nc_dataset *set, const char *name, tr_error *err) {
    return tr_fail(err, TR_ERR_VALUE,
                   "'%s' is empty, and in %s only the one unlimited dimension, which comes first, "
                   "can have length 0; skip it with `when`, or use netCDF-4 (`backend: netcdf`)",
                   name, tr_nc_format_name(set->format));
}

static tr_status check_dimensions(const tr_nc_dataset *set, const tr_variable *variable,
                                  tr_error *err) {
    for (int d = 0; d < variable->rank; d++) {
        const char *name = variable->dimensions ? variable->dimensions[d] : NULL;
        if (name && tr_nc_check_name("dimension", name, err) != TR_OK) return err->status;
        if (name && set->record_dimension && strcmp(name, set->record_dimension) == 0)
            return tr_fail(err, TR_ERR_VALUE,
                           "'%s' has a dimension '%s', which is the name of the record dimension; "
                           "leave it out of `dimensions`, or change `append.dimension`",
                           variable->name, name);
        if (variable->shape[d] == 0 && set->format != TR_NETCDF4 && (d || set->record_dimension))
            return fail_empty(set, variable->name, err);
        if (variable->shape[d] > INT32_MAX - 3 && tr_nc_is_narrow(set->format))
            return tr_fail(err, TR_ERR_VALUE, "a dimension of '%s' is too long for %s; %s",
                           variable->name, tr_nc_format_name(set->format), TR_NC_USE_WIDER);
    }
    if (variable->type->kind == TR_RECORD &&
        (variable->type->bytes > LARGEST_COMPOUND_BYTES || tr_nc_has_records(set, variable)))
        return tr_fail(err, TR_ERR_VALUE,
                       "'%s' holds structs, which netCDF neither appends nor stores above 64 kB "
                       "each; use hdf5",
                       variable->name);
    if (variable->type->bytes > 0) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE, "the string '%s' has no bytes; give it a `size`",
                   variable->name);
}

static bool same_layout(const tr_type *a, const tr_type *b) {
    if (a->kind == TR_STRING) return a->bytes == b->bytes;
    if (a->bytes != b->bytes || a->count != b->count) return false;
    if (a->kind == TR_ARRAY) return b->kind == TR_ARRAY && same_layout(a->element, b->element);
    if (a->kind != TR_RECORD || b->kind != TR_RECORD)
        return tr_nc_code(a->kind) == tr_nc_code(b->kind);
    for (int i = 0; i < a->count; i++) {
        const tr_member *x = &a->members[i], *y = &b->members[i];
        if (x->offset != y->offset || strcmp(x->name, y->name) != 0 ||
            !same_layout(x->type, y->type))
            return false;
    }
    return true;
}

static bool has_type(tr_nc_dataset *set, const tr_nc_variable *found, const tr_type *type) {
    if (type->kind != TR_RECORD) return found->code == tr_nc_code(type->kind);
    const tr_type *stored = NULL;
    set->library->describe_compound(found->group, found->code, &set->schema_pool, &stored);
    return stored && same_layout(type, stored);
}

static tr_status check_existing(tr_nc_dataset *set, const tr_variable *variable,
                                const tr_nc_variable *found, tr_error *err) {
    layout wanted;
    lay_out(set, variable, &wanted);
    bool appending = tr_nc_has_records(set, variable);
    const char *differs = found->ndims != wanted.ndims ? "number of dimensions" : NULL;
    if (appending && !found->unlimited) differs = "first dimension, which is not unlimited";
    if (tr_variable_is_fixed(variable) && found->unlimited && found->shape[0] > 0)
        differs = "first dimension, that of the records, which `once` leaves out";
    for (int d = appending; !differs && d < wanted.ndims; d++)
        if (found->shape[d] != wanted.lengths[d] && !grows(variable, d)) differs = "shape";
    if (!has_type(set, found, variable->type)) differs = "type";
    if (!differs) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "'%s' is in the file with another %s; write it as it is there, under another "
                   "name, or to a new file",
                   variable->name, differs);
}

/* Remembers the variable, with an id of -1 if it is still to be made. */
static tr_status check_variable(tr_nc_dataset *set, const tr_variable *variable, size_t number,
                                tr_error *err) {
    int64_t bytes = tr_element_count(variable->rank, variable->shape) * variable->type->bytes;
    tr_status rc =
        tr_nc_check_variable(set->format, variable->name, variable->type->kind, bytes, err);
    if (rc == TR_OK) rc = check_dimensions(set, variable, err);
    if (rc == TR_OK)
        rc = tr_nc_check_attributes(set, variable, variable->attributes, variable->attribute_count,
                                    err);
    if (rc != TR_OK) return rc;
    if (variable->compress.codec && variable->compress.codec != TR_CODEC_STORED &&
        set->format != TR_NETCDF4)
        return tr_fail(err, TR_ERR_VALUE,
                       "'%s' cannot be compressed in %s; remove `compress`, or use netCDF-4",
                       variable->name, tr_nc_format_name(set->format));
    tr_nc_variable found;
    rc = tr_nc_find(set, variable->name, &found, err);
    if (rc == TR_OK) rc = check_existing(set, variable, &found, err);
    if (rc != TR_OK && rc != TR_ERR_NOT_FOUND) return rc;
    if (rc == TR_ERR_NOT_FOUND) found.id = -1;
    found.text = variable->type->kind == TR_STRING;
    found.record_bytes = variable->type->bytes;
    return tr_nc_remember(set, number, &found, err);
}

/* Records that the core counted along another dimension would be misplaced. */
static tr_status check_record_dimension(const tr_nc_dataset *set, tr_error *err) {
    if (!set->record_dimension) return TR_OK;
    int id;
    int64_t length = 0;
    bool unlimited = set->records == 0;
    char name[TR_NC_MAX_NAME + 1];
    if (set->library->inq_dimid(set->id, set->record_dimension, &id) == 0)
        set->library->inq_dim(set->id, id, name, &length, &unlimited);
    if (unlimited) return tr_nc_check_name("dimension", set->record_dimension, err);
    return tr_fail(err, TR_ERR_VALUE,
                   "the file's unlimited dimension is not '%s'; see `ncdump -h`, and set "
                   "`append.dimension`",
                   set->record_dimension);
}

int tr_nc_enter_define_mode(tr_nc_dataset *set) {
    int status = set->defining ? 0 : set->library->redef(set->id);
    set->defining = status == 0;
    return status;
}

static tr_status find_dimension(tr_nc_dataset *set, int group, const char *variable,
                                const layout *wanted, int d, int *id, tr_error *err) {
    const char *name = wanted->names[d];
    int64_t length = wanted->lengths[d];
    if (set->library->inq_dimid(group, name, id) != 0) {
        int status = set->library->def_dim(group, name, length, id);
        set->added_bytes += tr_nc_entry_bytes(name);
        if (status && length == 0 && set->format != TR_NETCDF4 && !set->record_dimension)
            return fail_empty(set, variable, err);
        return tr_nc_result(set, status, "define the dimension", name, err);
    }
    tr_nc_dimension stored = {0};
    int status = tr_nc_describe_dimension(set, group, *id, &stored);
    length = stored.length;
    if (status || length == wanted->lengths[d] ||
        (d == 0 && set->record_dimension && wanted->lengths[d] == 0) ||
        (stored.unlimited && wanted->lengths[d] == 0))
        return tr_nc_result(set, status, "describe the dimension", name, err);
    return tr_fail(err, TR_ERR_VALUE,
                   "the dimension '%s' has length %" PRId64 " in '%s' and %" PRId64
                   " elsewhere in the file; give one of them another name in `dimensions`",
                   name, wanted->lengths[d], variable, length);
}

static tr_status put_conventions(tr_nc_dataset *set, const tr_variable *variable,
                                 const tr_nc_variable *made, tr_error *err) {
    static const tr_type word = {.kind = TR_STRING, .bytes = 4, .alignment = 1};
    tr_attribute attribute = {.name = "_FillValue", .type = variable->type, .data = variable->fill};
    if (variable->type->kind == TR_BOOL) /* What xarray needs to give booleans back. */
        attribute = (tr_attribute){.name = "dtype", .type = &word, .data = "bool"};
    return attribute.data && !made->text && variable->type->kind != TR_RECORD
               ? tr_nc_put_attribute(set, made, &attribute, err)
               : TR_OK;
}

static tr_status make_compound(tr_nc_dataset *set, const tr_variable *variable, const char *leaf,
                               tr_nc_variable *made, tr_error *err) {
    char name[TR_NC_MAX_NAME + 1];
    (void)snprintf(name, sizeof name, variable->type_name ? "%s" : "%.250s_type",
                   variable->type_name ? variable->type_name : leaf);
    made->record_bytes = variable->type->bytes;
    int status = set->library->define_compound(made->group, name, variable->type, &made->code);
    if (status || has_type(set, made, variable->type))
        return tr_nc_result(set, status, "define the type", name, err);
    return tr_fail(err, TR_ERR_VALUE,
                   "the file has another type called '%s'; give that of '%s' another name", name,
                   variable->name);
}

static tr_status make_variable(tr_nc_dataset *set, const tr_variable *variable,
                               tr_nc_variable *made, tr_error *err) {
    layout wanted;
    lay_out(set, variable, &wanted);
    *made = (tr_nc_variable){.code = tr_nc_code(variable->type->kind),
                             .ndims = wanted.ndims,
                             .unlimited = wanted.ndims > 0 && wanted.lengths[0] == 0,
                             .text = variable->type->kind == TR_STRING,
                             .is_new = true};
    memcpy(made->shape, wanted.lengths, (size_t)wanted.ndims * sizeof *made->shape);
    int dimensions[TR_NC_MAX_DIMS];
    tr_status rc = tr_nc_result(set, tr_nc_enter_define_mode(set), "add", variable->name, err);
    const char *leaf = "";
    if (rc == TR_OK)
        rc = tr_nc_result(set, tr_nc_parent(set, variable->name, true, &made->group, &leaf),
                          "define", variable->name, err);
    /* PDI keeps a dimension in the variable's group. */
    int home = variable->flags & TR_VARIABLE_ADAPTS ? made->group : set->id;
    for (int d = 0; rc == TR_OK && d < wanted.ndims; d++)
        rc = find_dimension(set, home, variable->name, &wanted, d, &dimensions[d], err);
    if (rc == TR_OK && variable->type->kind == TR_RECORD)
        rc = make_compound(set, variable, leaf, made, err);
    if (rc != TR_OK) return rc;
    int status =
        set->library->def_var(made->group, leaf, made->code, made->ndims, dimensions, &made->id);
    set->added_bytes += 2 * tr_nc_entry_bytes(leaf) + made->ndims * (int64_t)sizeof(int64_t);
    set->added_variables++;
    if (!status && set->format == TR_NETCDF4) status = set->library->arrange(made, variable);
    rc = tr_nc_result(set, status, "define", variable->name, err);
    return rc == TR_OK ? put_conventions(set, variable, made, err) : rc;
}

static int compare_series(const void *left, const void *right) {
    const tr_nc_variable *a = left, *b = right; /* A series starts with its variable. */
    return a->group != b->group ? (a->group > b->group) - (a->group < b->group) : a->id - b->id;
}

static tr_status find_gaps(tr_nc_dataset *set, size_t count, tr_error *err) {
    tr_status rc = tr_nc_list_series(set, err);
    if (rc != TR_OK || set->series_count == 0) return rc;
    qsort(set->series, set->series_count, sizeof *set->series, compare_series);
    for (size_t i = 0; i < count; i++) {
        tr_nc_series *series = bsearch(&set->variables[i], set->series, set->series_count,
                                       sizeof *series, compare_series);
        if (!series) continue;
        series->present = true;
        series->number = i;
        series->gap_end = set->variables[i].is_new ? set->records : 0;
    }
    for (tr_nc_series *s = set->series; s < set->series + set->series_count; s++)
        if (tr_nc_type(s->variable.code))
            tr_nc_fill_value(set, &s->variable, &s->fill);
        else
            s->present = true; /* Only netCDF-4 has such types, and it fills them itself. */
    return TR_OK;
}

/* Entering define mode is collective, and a rank that fails later could not tell whether the others
 * will. So several writers always enter it, and what follows needs no other rank. */
static tr_status begin_together(tr_nc_dataset *set, MPI_Comm writers, tr_status rc, tr_error *err) {
    if (writers == MPI_COMM_NULL) return rc;
    rc = tr_agree(writers, rc, err);
    return rc == TR_OK ? tr_nc_result(set, tr_nc_enter_define_mode(set), "change", "/", err) : rc;
}

static tr_status apply(tr_nc_dataset *set, const tr_schema *schema, MPI_Comm writers,
                       tr_error *err) {
    tr_pool_free(&set->schema_pool);
    set->series_count = 0;
    set->added_bytes = set->added_variables = 0;
    tr_status rc = check_record_dimension(set, err);
    for (size_t i = 0; rc == TR_OK && i < schema->variable_count; i++)
        rc = check_variable(set, &schema->variables[i], i, err);
    if (rc == TR_OK)
        rc = tr_nc_check_attributes(set, NULL, schema->attributes, schema->attribute_count, err);
    rc = begin_together(set, writers, rc, err);
    for (size_t i = 0; rc == TR_OK && i < schema->variable_count; i++) {
        const tr_variable *variable = &schema->variables[i];
        if (set->variables[i].id < 0) rc = make_variable(set, variable, &set->variables[i], err);
        for (size_t a = 0; rc == TR_OK && a < variable->attribute_count; a++)
            rc = tr_nc_put_attribute(set, &set->variables[i], &variable->attributes[a], err);
    }
    for (size_t a = 0; rc == TR_OK && a < schema->attribute_count; a++)
        rc = tr_nc_put_attribute(set, NULL, &schema->attributes[a], err);
    return rc == TR_OK && set->record_dimension ? find_gaps(set, schema->variable_count, err) : rc;
}

tr_status tr_nc_define(tr_nc_dataset *set, const tr_schema *schema, MPI_Comm writers,
                       tr_error *err) {
    tr_status rc = schema->repeated ? TR_OK : apply(set, schema, writers, err);
    for (size_t i = 0; i < set->series_count; i++) {
        tr_nc_series *series = &set->series[i];
        if (series->present && !schema->repeated) continue;
        series->gap_first = set->records;
        series->gap_end = set->records + !series->present;
    }
    return rc;
}
