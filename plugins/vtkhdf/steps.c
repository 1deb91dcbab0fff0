/* Defining a write. In a time series, VTK finds a step's rows through tables in the group Steps.
 * They have an entry for each step, so they are more variables with records. */
#include "vtkhdf/vtkhdf.h"

#include <stdio.h>
#include <stdlib.h>

typedef enum { ROWS, FIRST_ROW, ROW_COUNT, STEP } content;

typedef struct table {
    char name[VTK_PATH_BYTES];
    size_t source; /* The variable that it describes. */
    content column;
} table;

/* The core's schema, followed by the tables. */
typedef struct layout {
    tr_schema schema;
    tr_variable *variables;
    tr_attribute *attributes;
    const tr_attribute *type;
    size_t given;
    table *tables;
    char (*names)[VTK_PATH_BYTES]; /* Of the given variables that are stored under another. */
} layout;

enum { MOST_TABLES = 3 }; /* For one variable. */

static void refuse_name(h5_calls *calls, const char *name) {
    h5_refuse(calls, TR_ERR_VALUE, "the name '%.60s...' is too long; shorten it with `as`", name);
}

static void add_table(h5_calls *calls, layout *l, size_t source, content column, const char *group,
                      int level_length, const char *level, const char *leaf) {
    static const int64_t three = sizeof(vtk_rows) / sizeof(int64_t);
    table *t = &l->tables[l->schema.variable_count - l->given];
    *t = (table){.source = source, .column = column};
    if (snprintf(t->name, sizeof t->name, "%s%.*s%s", group, level_length, level, leaf) >=
        (int)sizeof t->name)
        refuse_name(calls, leaf);
    l->variables[l->schema.variable_count++] = (tr_variable){
        .name = t->name, .type = tr_scalar_type(TR_INT64), .rank = column == ROWS, .shape = &three};
}

static void add_tables(h5_calls *calls, layout *l, size_t source) {
    static const struct {
        const char *dataset, *table;
        content column;
    } geometry[] = {{"NumberOfPoints", "PartOffsets", FIRST_ROW},
                    {"NumberOfPoints", "NumberOfParts", ROW_COUNT},
                    {"Points", "PointOffsets", FIRST_ROW},
                    {"Types", "CellOffsets", FIRST_ROW},
                    {"Connectivity", "ConnectivityIdOffsets", FIRST_ROW},
                    {"AMRBox", "AMRBoxOffsets", FIRST_ROW},
                    {"AMRBox", "NumberOfAMRBoxes", ROW_COUNT}};
    const tr_variable *v = &l->variables[source];
    const char *path = vtk_after(v->name, VTK_ROOT);
    bool ragged = v->flags & TR_VARIABLE_RAGGED;
    if (!path || !(ragged || vtk_after(path, "FieldData/"))) return;
    if (ragged) add_table(calls, l, source, ROWS, VTK_ROWS, 0, "", path);
    const char *leaf = vtk_after(path, "Level") ? strchr(path, '/') + 1 : path;
    int level_length = (int)(leaf - path), group_length = (int)strcspn(leaf, "/");
    for (size_t i = 0; i < sizeof geometry / sizeof *geometry; i++)
        if (strcmp(leaf, geometry[i].dataset) == 0)
            add_table(calls, l, source, geometry[i].column, VTK_ROOT "Steps/", level_length, path,
                      geometry[i].table);
    if (!leaf[group_length]) return;
    char offsets[VTK_PATH_BYTES]; /* PointData/u has PointDataOffsets/u. */
    (void)snprintf(offsets, sizeof offsets, "%.*sOffsets%s", group_length, leaf,
                   leaf + group_length);
    add_table(calls, l, source, ragged ? FIRST_ROW : STEP, VTK_ROOT "Steps/", level_length, path,
              offsets);
}

static void move_image_array(h5_calls *calls, layout *l, size_t number) {
    const char *path = vtk_after(l->variables[number].name, VTK_ROOT);
    if (!l->type || strncmp(l->type->data, "ImageData", (size_t)l->type->type->bytes) != 0 ||
        !path || !(vtk_after(path, "PointData/") || vtk_after(path, "CellData/")))
        return;
    if (snprintf(l->names[number], VTK_PATH_BYTES, VTK_SERIES "%s", path) >= VTK_PATH_BYTES)
        refuse_name(calls, path);
    l->variables[number].name = l->names[number];
}

static bool has_table(const layout *l, const char *name) {
    for (size_t k = 0; k < l->schema.variable_count - l->given; k++)
        if (strcmp(l->tables[k].name, name) == 0) return true;
    return false;
}

/* Field data that this step leaves out points at its own empty record, and not at the first. */
static void continue_field_tables(h5_calls *calls, const h5_file *file, layout *l) {
    for (size_t i = 0; i < file->dataset_count; i++) {
        const char *name = file->datasets[i]->name;
        if (vtk_after(name, VTK_ROOT "Steps/FieldDataOffsets/") && !has_table(l, name))
            add_table(calls, l, 0, STEP, "", 0, "", name);
    }
}

static tr_status lay_out(const h5_file *file, const tr_schema *schema, layout *l, tr_error *err) {
    h5_calls calls = h5_begin(err, "lay out the mesh", NULL);
    size_t given = schema->variable_count, tables = MOST_TABLES * given + 1 + file->dataset_count;
    *l = (layout){.variables = h5_allocate(&calls, given + tables, sizeof *l->variables),
                  .attributes = h5_allocate(&calls, schema->attribute_count + 1, sizeof *l->type),
                  .tables = h5_allocate(&calls, tables, sizeof *l->tables),
                  .names = h5_allocate(&calls, given + 1, sizeof *l->names),
                  .given = given};
    if (!l->variables || !l->attributes || !l->tables || !l->names) return h5_end(&calls);
    l->schema = (tr_schema){given, l->variables, 0, l->attributes, schema->repeated};
    memcpy(l->variables, schema->variables, given * sizeof *l->variables);
    for (const tr_attribute *a = schema->attributes;
         a < schema->attributes + schema->attribute_count; a++)
        if (strcmp(a->name, VTK_ROOT "Type") == 0)
            l->type = a;
        else
            l->attributes[l->schema.attribute_count++] = *a;
    if (!l->type) h5_refuse(&calls, TR_ERR_VALUE, "it has none; add `mesh`, or use .h5");
    bool has_times = false;
    for (size_t i = 0; file->how.record_dimension && i < given; i++) {
        add_tables(&calls, l, i);
        move_image_array(&calls, l, i);
        has_times |= strcmp(l->variables[i].name, VTK_ROOT "Steps/Values") == 0;
    }
    if (file->how.record_dimension && !has_times)
        add_table(&calls, l, 0, STEP, VTK_ROOT "Steps/", 0, "", "Values");
    if (file->how.record_dimension) continue_field_tables(&calls, file, l);
    return h5_end(&calls);
}

static h5_dataset *find_dataset(const h5_file *file, const char *name) {
    for (size_t i = 0; i < file->dataset_count; i++)
        if (strcmp(file->datasets[i]->name, name) == 0) return file->datasets[i];
    return NULL;
}

/* VTK expects every array in every step, and would show another step's rows. */
static tr_status check_arrays(const h5_file *file, const layout *l, tr_error *err) {
    static const char remedy[] = "VTK needs the same arrays in every step, so share them all, or "
                                 "append to a new file";
    size_t count = l->schema.variable_count - l->given;
    for (size_t i = 0; i < file->dataset_count; i++) {
        const char *name = file->datasets[i]->name;
        if (vtk_after(name, VTK_ROWS) && !has_table(l, name))
            return tr_fail(err, TR_ERR_VALUE, "this step lacks the file's '%s'; %s",
                           vtk_after(name, VTK_ROWS), remedy);
    }
    for (const table *t = l->tables; file->how.records > 0 && t < l->tables + count; t++)
        if (t->column == ROWS && !find_dataset(file, t->name))
            return tr_fail(err, TR_ERR_VALUE, "the file's steps lack '%s'; %s",
                           vtk_after(t->name, VTK_ROWS), remedy);
    return TR_OK;
}

/* Rows with the digest of the last step's are not stored again. */
static tr_status place_rows(h5_file *file, const tr_variable *v, h5_dataset *dataset, hid_t rows,
                            tr_error *err) {
    h5_calls calls = h5_begin(err, "extend", v->name);
    vtk_rows last = {0};
    if (v->digest && file->how.records > 0)
        last = vtk_read_rows(&calls, rows, file->how.records - 1);
    dataset->is_stored =
        v->digest && (uint64_t)last.digest == v->digest && last.count == v->shape[0];
    dataset->first_row = last.first;
    dataset->rows = last.count;
    if (h5_agree(&calls, file->how.comm) && !dataset->is_stored)
        h5_add_rows(&calls, file, dataset, v->shape[0]);
    return tr_agree(file->how.comm, h5_end(&calls), err);
}

/* A variable's table of rows comes before its others. */
static tr_status write_entry(h5_file *file, const layout *l, size_t number, tr_error *err) {
    const table *t = &l->tables[number - l->given];
    const tr_variable *source = &l->variables[t->source];
    h5_dataset *dataset = file->variables[t->source];
    if (t->column == ROWS && place_rows(file, source, dataset, file->variables[number]->id, err))
        return err->status;
    int64_t values[] = {dataset->first_row, dataset->rows, (int64_t)source->digest};
    if (t->column == ROW_COUNT) values[0] = dataset->rows;
    if (t->column == STEP) values[0] = file->how.records;
    int rank = 0;
    if (file->how.comm != MPI_COMM_NULL) MPI_Comm_rank(file->how.comm, &rank);
    const tr_blocks entry = {.variable = number,
                             .count = rank == 0,
                             .starts = &(int64_t){0},
                             .sizes = l->variables[number].shape,
                             .data = values};
    return tr_agree(file->how.comm, h5_write(file, &entry, 1, err), err);
}

static tr_status count_steps(h5_file *file, int64_t steps, bool may_differ, tr_error *err) {
    tr_status rc = vtk_write_step_count(file, steps, err);
    return rc == TR_OK && (may_differ || steps <= 2) ? vtk_show_images(file, steps, err) : rc;
}

/* With one step left, VTK would take the rows of the dropped ones for more of that step. */
static tr_status drop_rows(h5_file *file, const h5_dataset *rows, tr_error *err) {
    char name[VTK_PATH_BYTES];
    (void)snprintf(name, sizeof name, "%s%s", vtk_is_image(file) ? VTK_SERIES : VTK_ROOT,
                   vtk_after(rows->name, VTK_ROWS));
    h5_calls calls = h5_begin(err, "drop the last steps of", name);
    vtk_rows last = {0};
    if (file->how.records > 0) last = vtk_read_rows(&calls, rows->id, file->how.records - 1);
    h5_dataset *dataset = find_dataset(file, name);
    if (!dataset) dataset = h5_adopt(&calls, file, name, H5Dopen2(file->id, name, H5P_DEFAULT));
    if (dataset) {
        h5_read_layout(&calls, dataset);
        dataset->appended = false;
        dataset->ragged = true;
        dataset->known_record = -1;
        dataset->shape[0] = (hsize_t)(last.first + last.count);
        if (calls.status == TR_OK) h5_check(&calls, H5Dset_extent(dataset->id, dataset->shape));
    }
    return tr_agree(file->how.comm, h5_end(&calls), err);
}

static tr_status drop_steps(h5_file *file, tr_error *err) {
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < file->dataset_count; i++)
        if (vtk_after(file->datasets[i]->name, VTK_ROWS))
            rc = drop_rows(file, file->datasets[i], err);
    return rc == TR_OK ? count_steps(file, file->how.records, true, err) : rc;
}

static tr_status define(h5_file *file, const layout *l, const tr_schema *given, tr_error *err) {
    tr_status rc = TR_OK;
    if (file->how.mode == TR_OPEN_UPDATE && !given->repeated) {
        rc = vtk_check_header(file, given, err);
        rc = tr_agree(file->how.comm, rc == TR_OK ? check_arrays(file, l, err) : rc, err);
    }
    file->on_rewind = drop_steps;
    if (rc == TR_OK) rc = h5_define(file, &l->schema, err);
    if (rc == TR_OK && !given->repeated) rc = vtk_write_type(file, l->type, err);
    for (size_t i = l->given; rc == TR_OK && i < l->schema.variable_count; i++)
        rc = write_entry(file, l, i, err);
    return rc == TR_OK && file->how.record_dimension
               ? count_steps(file, file->how.records + 1, !given->repeated, err)
               : rc;
}

tr_status vtk_define(void *handle, const tr_schema *schema, tr_error *err) {
    h5_file *file = handle;
    tr_schema given = *schema;
    given.repeated &= !file->released;
    layout l = {0};
    tr_status rc = h5_revive(file, err);
    if (rc == TR_OK) rc = tr_agree(file->how.comm, lay_out(file, &given, &l, err), err);
    if (rc == TR_OK) rc = define(file, &l, &given, err);
    free(l.variables);
    free(l.attributes);
    free(l.tables);
    free((void *)l.names);
    return h5_cause(file, rc, err);
}
