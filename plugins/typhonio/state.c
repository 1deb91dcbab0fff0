#include "typhonio/state.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct creation {
    tio_calls *calls;
    const tio_handle *file;
    const tio_contents *contents;
    int64_t record;
    TIO_Object_t state;
} creation;

static const tr_attribute *find(const tr_attribute *attributes, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (attributes[i].rank == 0 && strcmp(attributes[i].name, name) == 0) return &attributes[i];
    return NULL;
}

static double file_number(const tr_schema *schema, const char *name, double absent) {
    const tr_attribute *found = find(schema->attributes, schema->attribute_count, name);
    union {
        int32_t int32;
        int64_t int64;
        uint32_t uint32;
        uint64_t uint64;
        float float32;
        double float64;
    } value;
    if (!found || found->type->bytes > (int64_t)sizeof value) return absent;
    memcpy(&value, found->data, (size_t)found->type->bytes);
    switch (found->type->kind) {
    case TR_INT32: return value.int32;
    case TR_INT64: return (double)value.int64;
    case TR_UINT32: return value.uint32;
    case TR_UINT64: return (double)value.uint64;
    case TR_FLOAT32: return value.float32;
    case TR_FLOAT64: return value.float64;
    default: return absent;
    }
}

/* Text that TyphonIO has no room for is only in the description. */
static tio_name label(const char *text, size_t most_bytes) {
    tio_name name = {""};
    size_t length = text ? strnlen(text, most_bytes) : 0;
    if (length > 0 && length < sizeof name.text) memcpy(name.text, text, length);
    return name;
}

static tio_name units_of(const tr_variable *variable) {
    const tr_attribute *units = find(variable->attributes, variable->attribute_count, "units");
    bool is_text = units && units->type->kind == TR_STRING;
    return label(is_text ? units->data : NULL, is_text ? (size_t)units->type->bytes : 0);
}

static const char *name_of(const tr_variable *variable) {
    return variable->name + (*variable->name == '/');
}

static bool is_first_rank(const creation *c) {
    int rank = 0;
    if (c->contents->comm != MPI_COMM_NULL) MPI_Comm_rank(c->contents->comm, &rank);
    return rank == 0;
}

/* All ranks make the same objects, or none goes on. */
static bool go_on(const creation *c) { return h5_agree(&c->calls->h5, c->contents->comm); }

/* A variable of one dimension, which the rank that has `data` writes. */
static void put_variable(const creation *c, TIO_Object_t parent, const char *name, TIO_Data_t type,
                         int64_t count, const char *units, const void *data) {
    TIO_Object_t variable;
    TIO_t result = TIO_Create_Variable(c->file->id, parent, name, &variable, type, TIO_1D,
                                       (TIO_Size_t[]){(TIO_Size_t)count}, units);
    if (tio_check(c->calls, result) && data)
        tio_check(c->calls, TIO_Write_Variable(c->file->id, variable, type, data));
    if (result == TIO_SUCCESS) tio_check(c->calls, TIO_Close_Variable(c->file->id, variable));
}

static const tr_decomposition *decomposition_of(const creation *c, size_t i) {
    return &c->contents->decompositions[c->contents->decompositions[i].model];
}

/* A variable of which nothing is written is only in the description. */
static bool belongs(const creation *c, size_t i) {
    bool once = c->contents->appends && tr_variable_is_fixed(&c->contents->schema->variables[i]);
    return once == (c->record == TIO_RECORD_ONCE) && decomposition_of(c, i)->all.count > 0;
}

static void put_scalars(const creation *c) {
    const tio_contents *all = c->contents;
    TIO_Object_t group = TIO_NULL;
    for (size_t i = 0; i < all->schema->variable_count; i++) {
        const tr_variable *variable = &all->schema->variables[i];
        if (variable->rank > 0 || !belongs(c, i)) continue;
        if (group == TIO_NULL)
            tio_check(c->calls, TIO_Create_Vargroup(c->file->id, c->state, TIO_SCALARS, &group));
        if (!go_on(c)) return;
        put_variable(c, group, name_of(variable), all->foldings[i].type, all->foldings[i].shape[0],
                     units_of(variable).text, all->values ? all->values[i].data : NULL);
        if (!all->values)
            all->offsets[i] = tio_offset_of(c->file, c->record, NULL, name_of(variable));
    }
    if (group != TIO_NULL) tio_check(c->calls, TIO_Close_Vargroup(c->file->id, group));
}

/* The coordinates are the indices of the cells' edges. */
static void put_coordinates(const creation *c, TIO_Object_t mesh, int64_t longest) {
    long long *indices = h5_allocate(&c->calls->h5, (size_t)longest + 1, sizeof *indices);
    for (int64_t i = 0; indices && i <= longest; i++) indices[i] = i;
    if (indices)
        tio_check(c->calls,
                  TIO_Write_QuadMesh_All(c->file->id, mesh, TIO_LLONG, indices, indices, indices));
    free(indices);
}

/* TyphonIO counts a quad mesh and its chunks in nodes, and lists the fastest dimension first. */
static TIO_Object_t make_quad_mesh(const creation *c, const char *name, size_t model) {
    const tr_variable *variable = &c->contents->schema->variables[model];
    const tio_folding *f = &c->contents->foldings[model];
    const tr_boxes *chunks = &decomposition_of(c, model)->all;
    TIO_Size_t nodes[3] = {0};
    tio_name labels[3] = {0};
    int64_t longest = 0;
    for (int axis = 0; axis < f->ndims; axis++) {
        int64_t cells = f->shape[f->ndims - 1 - axis];
        nodes[axis] = (TIO_Size_t)cells + 1;
        longest = cells > longest ? cells : longest;
        if (variable->dimensions && (axis < 2 || variable->rank == 3))
            labels[axis] = label(variable->dimensions[variable->rank - 1 - axis], TIO_STRLEN);
    }
    TIO_Object_t mesh = TIO_NULL;
    tio_check(c->calls,
              TIO_Create_Mesh(c->file->id, c->state, name, &mesh, TIO_MESH_QUAD_COLINEAR,
                              TIO_COORD_CARTESIAN, TIO_FALSE, "", 1, TIO_DATATYPE_NULL,
                              longest < INT_MAX ? TIO_INT : TIO_LLONG, (TIO_Dims_t)f->ndims,
                              nodes[0], nodes[1], nodes[2], 0, chunks->count, "", "", "",
                              labels[0].text, labels[1].text, labels[2].text));
    if (!go_on(c)) return mesh;
    for (size_t i = 0; i < chunks->count; i++) {
        TIO_Size_t low[3] = {0}, high[3] = {0};
        for (int axis = 0; axis < f->ndims; axis++) {
            low[axis] = (TIO_Size_t)tr_box_start(chunks, i)[f->ndims - 1 - axis];
            high[axis] = low[axis] + (TIO_Size_t)tr_box_size(chunks, i)[f->ndims - 1 - axis];
        }
        tio_check(c->calls, TIO_Set_Quad_Chunk(c->file->id, mesh, i, (TIO_Dims_t)f->ndims, low[0],
                                               high[0], low[1], high[1], low[2], high[2], 0, 0));
    }
    if (tio_ok(c->calls) && is_first_rank(c)) put_coordinates(c, mesh, longest);
    return mesh;
}

/* Points without coordinates, which would take as much room as the values. */
static TIO_Object_t make_point_mesh(const creation *c, const char *name, size_t model) {
    const tr_boxes *chunks = &decomposition_of(c, model)->all;
    TIO_Object_t mesh = TIO_NULL;
    tio_check(c->calls,
              TIO_Create_Mesh(c->file->id, c->state, name, &mesh, TIO_MESH_POINT,
                              TIO_COORD_CARTESIAN, TIO_FALSE, "", 1, TIO_DATATYPE_NULL, TIO_INT,
                              TIO_0D, (TIO_Size_t)c->contents->foldings[model].shape[0], 0, 0, 0,
                              chunks->count, "", "", "", "", "", ""));
    if (!go_on(c)) return mesh;
    for (size_t i = 0; i < chunks->count; i++) {
        TIO_Size_t first = (TIO_Size_t)*tr_box_start(chunks, i);
        tio_check(c->calls,
                  TIO_Set_Point_Chunk(c->file->id, mesh, i, TIO_0D, first,
                                      first + (TIO_Size_t)*tr_box_size(chunks, i) - 1, 0));
    }
    return mesh;
}

/* A chunk lies in one piece in the file, so a collective transfer would gain nothing. */
static void write_chunks(const creation *c, TIO_Object_t quant, size_t i) {
    const tio_folding *f = &c->contents->foldings[i];
    const tr_boxes *own = &c->contents->chunks[i];
    const char *data = c->contents->values[i].data;
    for (size_t k = 0; tio_ok(c->calls) && k < own->count; k++) {
        TIO_Size_t chunk = (TIO_Size_t)decomposition_of(c, i)->first + k;
        tio_check(c->calls,
                  f->ndims == 1
                      ? TIO_Write_PointQuant_Chunk(c->file->id, quant, chunk, TIO_XFER_INDEPENDENT,
                                                   f->type, data)
                      : TIO_Write_QuadQuant_Chunk(c->file->id, quant, chunk, TIO_XFER_INDEPENDENT,
                                                  f->type, data, NULL));
        data += tr_box_elements(own, k) * f->number_bytes;
    }
}

static void put_quantity(const creation *c, TIO_Object_t mesh, const char *mesh_name, size_t i) {
    const tr_variable *variable = &c->contents->schema->variables[i];
    const tio_folding *f = &c->contents->foldings[i];
    TIO_Object_t quant;
    TIO_t result = TIO_Create_Quant(c->file->id, mesh, name_of(variable), &quant, f->type,
                                    f->ndims == 1 ? TIO_CENTRE_NODE : TIO_CENTRE_CELL,
                                    TIO_GHOSTS_NONE, TIO_FALSE, units_of(variable).text);
    if (tio_check(c->calls, result) && c->contents->values) write_chunks(c, quant, i);
    if (result == TIO_SUCCESS) tio_check(c->calls, TIO_Close_Quant(c->file->id, quant));
    if (!c->contents->values)
        c->contents->offsets[i] = tio_offset_of(c->file, c->record, mesh_name, name_of(variable));
}

/* Arrays of one decomposition are quantities on one mesh. */
static void put_arrays(const creation *c) {
    const tio_contents *all = c->contents;
    for (size_t model = 0, meshes = 0; model < all->schema->variable_count; model++) {
        TIO_Object_t mesh = TIO_NULL;
        tio_name name = {""};
        if (all->decompositions[model].model != model) continue;
        for (size_t i = model; i < all->schema->variable_count; i++) {
            if (all->decompositions[i].model != model || all->schema->variables[i].rank == 0 ||
                !belongs(c, i))
                continue;
            if (!*name.text && go_on(c)) {
                (void)snprintf(name.text, sizeof name.text, "mesh_%zu", meshes++);
                mesh = (all->foldings[i].ndims == 1 ? make_point_mesh
                                                    : make_quad_mesh)(c, name.text, i);
            }
            if (!go_on(c)) return;
            put_quantity(c, mesh, name.text, i);
        }
        if (mesh != TIO_NULL) tio_check(c->calls, TIO_Close_Mesh(c->file->id, mesh));
    }
}

void tio_create_state(tio_calls *calls, const tio_handle *file, int64_t record,
                      const tio_contents *contents) {
    creation c = {calls, file, contents, record, TIO_NULL};
    double number = record > 0 ? (double)record : 0;
    double step = file_number(contents->schema, "step", number);
    if (!go_on(&c)) return;
    tio_check(calls, TIO_Create_State(file->id, tio_state_name(record).text, &c.state,
                                      (TIO_Step_t)(step >= 0 && step < 0x1p63 ? step : number),
                                      file_number(contents->schema, "time", number), ""));
    if (go_on(&c))
        put_variable(&c, c.state, TIO_DESCRIPTION, TIO_UCHAR, contents->description_bytes, "",
                     contents->description);
    if (go_on(&c)) put_scalars(&c);
    if (go_on(&c)) put_arrays(&c);
    if (go_on(&c)) tio_check(calls, TIO_Close_State(file->id, c.state));
}
