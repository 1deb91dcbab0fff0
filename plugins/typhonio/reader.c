#include "support/files.h"
#include "typhonio/file.h"

#include <stdlib.h>
#include <string.h>

/* The one variable of one state that is open. */
typedef struct tio_cursor {
    tio_calls *calls;
    TIO_File_t file;
    const tr_raw_variable *variable;
    int64_t record;
    TIO_Object_t state, owner, object; /* The owner is a mesh, or the group of scalars. */
    tio_name mesh;
    tio_folding folding;
    tr_boxes chunks; /* None if the state lacks the variable. */
    char *cache;     /* A chunk of which only a part was wanted. */
    size_t cached;
} tio_cursor;

static void close_owner(tio_cursor *c) {
    if (c->owner != TIO_NULL)
        (*c->mesh.text ? TIO_Close_Mesh : TIO_Close_Vargroup)(c->file, c->owner);
    c->owner = TIO_NULL;
}

static void close_object(tio_cursor *c) {
    if (c->object != TIO_NULL)
        (*c->mesh.text ? TIO_Close_Quant : TIO_Close_Variable)(c->file, c->object);
    c->object = TIO_NULL;
    c->variable = NULL;
    free(c->cache);
    c->cache = NULL;
    free(c->chunks.rows);
    c->chunks = (tr_boxes){0};
}

static void close_state(tio_cursor *c) {
    close_object(c);
    close_owner(c);
    if (c->state != TIO_NULL) TIO_Close_State(c->file, c->state);
    c->state = TIO_NULL;
}

static bool has(const tio_cursor *c, TIO_Object_t parent, const char *name) {
    bool found = parent != TIO_NULL && TIO_CheckObject(c->file, parent, name) == TIO_SUCCESS;
    TIO_Get_Error(TIO_SUCCESS, NULL); /* Which frees TyphonIO's notes of a failure. */
    return found;
}

/* The description and TyphonIO's objects must agree, since the buffers are sized by the first. */
static void add_chunk(tio_cursor *c, const int64_t *start, const int64_t *size) {
    for (int d = 0; d < c->folding.ndims; d++)
        if (start[d] < 0 || size[d] < 1 || size[d] > c->folding.shape[d] - start[d])
            tio_check(c->calls, TIO_ERR_OBJECT_OPEN);
    if (tio_ok(c->calls) && !tr_boxes_append(&c->chunks, start, size))
        c->calls->h5.status = tr_pool_exhausted(c->calls->h5.err);
}

static void open_scalar(tio_cursor *c, const char *name) {
    close_owner(c);
    c->mesh = (tio_name){""};
    TIO_Dims_t ndims;
    TIO_Size_t sizes[TIO_MAXDIMS] = {0};
    if (has(c, c->state, TIO_SCALARS) &&
        tio_check(c->calls, TIO_Open_Vargroup(c->file, c->state, TIO_SCALARS, &c->owner)) &&
        has(c, c->owner, name) &&
        tio_check(c->calls, TIO_Open_Variable(c->file, c->owner, name, &c->object, NULL, &ndims,
                                              sizes, NULL)))
        add_chunk(c, (int64_t[3]){0}, (int64_t[3]){ndims == TIO_1D ? (int64_t)sizes[0] : 0});
}

static void list_chunks(tio_cursor *c) {
    int ndims = c->folding.ndims;
    TIO_Size_t count = 0;
    tio_check(c->calls, TIO_Get_nchunks(c->file, c->owner, &count));
    for (TIO_Size_t i = 0; tio_ok(c->calls) && i < count; i++) {
        TIO_Size_t low[3] = {0}, high[3] = {0};
        TIO_Dims_t stored = TIO_DIMS_NULL;
        tio_check(c->calls,
                  ndims == 1 ? TIO_Get_Point_Chunk(c->file, c->owner, i, &stored, low, high, NULL)
                             : TIO_Get_Quad_Chunk(c->file, c->owner, i, &stored, low, high, &low[1],
                                                  &high[1], &low[2], &high[2], NULL, NULL));
        if ((int)stored != (ndims == 1 ? 0 : ndims)) tio_check(c->calls, TIO_ERR_OBJECT_OPEN);
        int64_t start[3] = {0}, size[3] = {0};
        for (int d = 0; d < ndims; d++) {
            start[d] = (int64_t)low[ndims - 1 - d];
            size[d] = (int64_t)(high[ndims - 1 - d] - low[ndims - 1 - d]) + (ndims == 1);
        }
        add_chunk(c, start, size);
    }
}

/* Most arrays are on the mesh of the one before. */
static void open_array(tio_cursor *c, const char *name) {
    TIO_Size_t count = 0;
    bool found = *c->mesh.text && has(c, c->owner, name);
    if (!found) tio_check(c->calls, TIO_List_Meshes(c->file, c->state, &count, NULL));
    for (TIO_Size_t i = 0; !found && i < count; i++) {
        close_owner(c);
        if (!tio_check(c->calls,
                       TIO_Open_Mesh_idx(c->file, c->state, i, c->mesh.text, &c->owner, NULL, NULL,
                                         NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
                                         NULL, NULL, NULL, NULL, NULL, NULL, NULL)))
            return;
        found = has(c, c->owner, name);
    }
    if (found && tio_check(c->calls, TIO_Open_Quant(c->file, c->owner, name, &c->object, NULL, NULL,
                                                    NULL, NULL, NULL)))
        list_chunks(c);
}

static const int64_t *shape_in(tio_calls *calls, tio_file *file, tio_slot *slot, int64_t record) {
    const tr_raw_variable *variable = slot->variable;
    if (!variable->varies) return variable->shape;
    if (slot->record == record) return slot->shape;
    tr_raw_description then;
    close_state(file->cursor);
    tio_load_description(calls, &file->handle, (tio_states){.records = record + 1}, &then);
    const tr_raw_variable *found = tr_raw_find(&then, variable->name);
    if (!found || found->ndims != variable->ndims) found = variable;
    memcpy(slot->shape, found->shape, (size_t)variable->ndims * sizeof *slot->shape);
    slot->record = tio_ok(calls) ? record : -1;
    tr_pool_free(&then.pool);
    return slot->shape;
}

static tio_cursor *seek(tio_calls *calls, tio_file *file, tio_slot *slot, int64_t record) {
    tio_cursor *c = file->cursor;
    const tr_raw_variable *variable = slot->variable;
    const int64_t *shape = shape_in(calls, file, slot, record);
    c->calls = calls;
    c->folding = tio_fold(variable->type, variable->ndims, shape);
    if (c->variable == variable && c->record == record) return c;
    (c->record == record ? close_object : close_state)(c);
    c->record = record;
    c->chunks.ndims = c->folding.ndims;
    if (c->state == TIO_NULL)
        tio_check(calls, TIO_Open_State(c->file, tio_state_name(record).text, &c->state, NULL, NULL,
                                        NULL));
    if (tio_ok(calls)) (variable->ndims ? open_array : open_scalar)(c, variable->name);
    if (tio_ok(calls)) c->variable = variable;
    return c;
}

tr_status tio_begin_reading(tio_file *file, tr_error *err) {
    tio_cursor *c = file->cursor = TR_POOL_NEW(&file->pool, tio_cursor, 1);
    if (!c) return tr_pool_exhausted(err);
    c->state = c->owner = c->object = TIO_NULL;
    tr_open alone = {.path = file->how.path, .mode = TR_OPEN_READ, .comm = MPI_COMM_NULL};
    tio_calls calls;
    tio_begin(&calls, NULL, "open the file", err);
    if (tio_open(&calls, &alone, NULL, &file->handle))
        file->states = tio_list_states(&calls, &file->handle);
    tio_load_description(&calls, &file->handle, file->states, &file->description);
    c->file = file->handle.id;
    return tio_end(&calls);
}

void tio_end_reading(tio_file *file) {
    tio_calls calls;
    tr_error ignored; /* Nothing was written, so nothing can be lost. */
    tio_begin(&calls, &file->handle, "close the file", &ignored);
    if (file->cursor) close_state(file->cursor);
    tio_close(&calls, &file->handle);
    tio_end(&calls);
}

tr_status tio_inquire(void *opened, const char *name, size_t number, tr_stored *stored,
                      tr_error *err) {
    tio_file *file = opened;
    const tr_raw_variable *found = tr_raw_find(&file->description, name);
    if (!found)
        return tr_fail(err, TR_ERR_NOT_FOUND, "the file has no variable '%s'; name it with `as`",
                       name);
    for (; file->slot_count <= number; file->slot_count++) {
        tio_slot *grown = tr_pool_grow(&file->pool, file->slots, file->slot_count, sizeof *grown);
        if (!grown) return tr_pool_exhausted(err);
        file->slots = grown;
    }
    file->slots[number] = (tio_slot){.variable = found, .record = -1};
    *stored = tr_raw_stored(&file->description, found);
    return TR_OK;
}

tr_status tio_record_shape(void *opened, size_t number, int64_t record, int64_t *shape,
                           tr_error *err) {
    tio_file *file = opened;
    tio_slot *slot = &file->slots[number];
    tio_calls calls;
    tio_begin(&calls, &file->handle, "read the file", err);
    memcpy(shape, shape_in(&calls, file, slot, record),
           (size_t)slot->variable->ndims * sizeof *shape);
    return tio_end(&calls);
}

static bool has_records(const tio_file *file, const tr_raw_variable *variable) {
    return file->description.record_dimension && !variable->fixed;
}

/* The state of a variable that has no records. */
static int64_t only_state(const tr_raw_variable *variable) {
    return variable->fixed ? TIO_RECORD_ONCE : 0;
}

/* Whether the chunks are the whole array in C order. */
static bool is_in_order(const tio_cursor *c) {
    int64_t next = 0;
    for (size_t i = 0; i < c->chunks.count; i++) {
        const int64_t *start = tr_box_start(&c->chunks, i), *size = tr_box_size(&c->chunks, i);
        int64_t first = 0, last = 0;
        for (int d = 0; d < c->chunks.ndims; d++) {
            first = first * c->folding.shape[d] + start[d];
            last = last * c->folding.shape[d] + start[d] + size[d] - 1;
        }
        if (first != next || last + 1 - first != tr_box_elements(&c->chunks, i)) return false;
        next = last + 1;
    }
    return next == tr_element_count(c->folding.ndims, c->folding.shape);
}

tr_status tio_locate_stored(tio_file *file, size_t number, int64_t record, tr_location *location,
                            tr_error *err) {
    tio_slot *slot = &file->slots[number];
    const tr_raw_variable *variable = slot->variable;
    bool appended = has_records(file, variable);
    int64_t count = appended && record < 0 ? file->states.records : 1;
    free(file->extents);
    file->extents = calloc((size_t)count + 1, sizeof *file->extents);
    if (!file->extents) return tr_pool_exhausted(err);
    *location = (tr_location){.known = true, .count = (size_t)count, .extents = file->extents};
    tio_calls calls;
    tio_begin(&calls, &file->handle, "read the file", err);
    for (int64_t i = 0; location->known && i < count; i++) {
        int64_t state = !appended ? only_state(variable) : record < 0 ? i : record;
        const tio_cursor *c = seek(&calls, file, slot, state);
        const int64_t *shape = c->folding.given_shape;
        int64_t elements = tr_element_count(variable->ndims, shape), offset = 0;
        if (c->chunks.count)
            offset = tio_offset_of(&file->handle, state, variable->ndims ? c->mesh.text : NULL,
                                   variable->name);
        location->known = tio_ok(&calls) && offset >= 0 && is_in_order(c);
        /* Without records, `record` is an index in the first dimension. */
        if (!appended && record >= 0) {
            elements /= shape[0];
            offset += record * elements * variable->type->bytes;
        }
        file->extents[i] = (tr_extent){i * elements, elements, offset};
    }
    if (!location->known) *location = (tr_location){0};
    return tio_end(&calls);
}

static void read_chunk(const tio_cursor *c, size_t chunk, void *to) {
    TIO_Data_t type = c->folding.type;
    if (c->variable->ndims == 0)
        tio_check(c->calls, TIO_Read_Variable(c->file, c->object, type, to));
    else if (c->folding.ndims == 1)
        tio_check(c->calls, TIO_Read_PointQuant_Chunk(c->file, c->object, chunk,
                                                      TIO_XFER_INDEPENDENT, type, 0, NULL, to));
    else
        tio_check(c->calls,
                  TIO_Read_QuadQuant_Chunk(c->file, c->object, chunk, TIO_XFER_INDEPENDENT, type, 0,
                                           NULL, NULL, NULL, NULL, to, NULL, NULL));
}

static tr_status fetch(void *context, size_t chunk, int64_t offset, void *to, int64_t bytes,
                       tr_error *err) {
    (void)err;
    tio_cursor *c = context;
    int64_t chunk_bytes = tr_box_elements(&c->chunks, chunk) * c->folding.number_bytes;
    if (bytes == chunk_bytes) {
        read_chunk(c, chunk, to);
        return c->calls->h5.status;
    }
    if (!c->cache || c->cached != chunk) {
        free(c->cache);
        c->cache = h5_allocate(&c->calls->h5, (size_t)chunk_bytes, 1);
        if (c->cache) read_chunk(c, chunk, c->cache);
        c->cached = tio_ok(c->calls) ? chunk : SIZE_MAX;
    }
    if (c->cache) memcpy(to, c->cache + offset, (size_t)bytes);
    return c->calls->h5.status;
}

/* Returns where the data after these boxes goes. */
static char *read_boxes(tio_cursor *c, const tr_boxes *boxes, char *data) {
    tio_calls *calls = c->calls;
    tr_boxes wanted = {.ndims = c->folding.ndims};
    for (size_t i = 0; tio_ok(calls) && i < boxes->count; i++)
        if (!tio_fold_box(&c->folding, tr_box_start(boxes, i), tr_box_size(boxes, i), &wanted))
            calls->h5.status = tr_pool_exhausted(calls->h5.err);
    tr_box_source source = {&c->chunks, c->folding.number_bytes, fetch, c};
    if (tio_ok(calls) && wanted.count) {
        if (tr_boxes_elements(&c->chunks) < tr_element_count(wanted.ndims, c->folding.shape))
            tr_raw_set_missing(c->variable, data, tr_boxes_elements(boxes));
        tr_boxes_read(&source, &wanted, data, calls->h5.err);
        data += tr_boxes_elements(&wanted) * source.element_bytes;
    }
    free(wanted.rows);
    return data;
}

/* The boxes' first dimension counts records, and each of those is read from its own state. */
static void read_records(tio_calls *calls, tio_file *file, tio_slot *slot, const tr_boxes *boxes,
                         char *data) {
    tr_boxes within = {.ndims = boxes->ndims - 1};
    int64_t record = 0;
    for (size_t i = 0; i < boxes->count; i++) {
        const int64_t *start = tr_box_start(boxes, i), *size = tr_box_size(boxes, i);
        for (int64_t next = start[0]; tio_ok(calls) && next < start[0] + size[0]; next++) {
            if (within.count && next != record) {
                data = read_boxes(seek(calls, file, slot, record), &within, data);
                within.count = 0;
            }
            record = next;
            if (!tr_boxes_append(&within, start + 1, size + 1))
                calls->h5.status = tr_pool_exhausted(calls->h5.err);
        }
    }
    if (within.count && tio_ok(calls)) read_boxes(seek(calls, file, slot, record), &within, data);
    free(within.rows);
}

tr_status tio_read(void *opened, const tr_blocks *blocks, size_t count, tr_error *err) {
    tio_file *file = opened;
    tio_calls calls;
    tio_begin(&calls, &file->handle, "read", err);
    for (const tr_blocks *b = blocks; tio_ok(&calls) && b < blocks + count; b++) {
        tio_slot *slot = &file->slots[b->variable];
        bool appended = has_records(file, slot->variable);
        tr_boxes boxes;
        calls.h5.name = slot->variable->name;
        if (!tr_boxes_of_read(&boxes, slot->variable->ndims + appended, b))
            calls.h5.status = tr_pool_exhausted(err);
        else if (appended)
            read_records(&calls, file, slot, &boxes, b->data);
        else if (boxes.count)
            read_boxes(seek(&calls, file, slot, only_state(slot->variable)), &boxes, b->data);
        free(boxes.rows);
    }
    return tio_end(&calls);
}
