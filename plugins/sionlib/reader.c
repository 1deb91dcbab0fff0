/* Every reader has the index, and opens the tasks that hold what it wants. So the readers need not
 * be as many as the writers. */
#include "sionlib/file.h"
#include "support/files.h"

#include <stdlib.h>
#include <string.h>

enum { SIEVE_BYTES = 256 * 1024, SHORT_RUN_BYTES = 16 * 1024, MOST_BROADCAST_BYTES = 1 << 30 };

typedef struct finding {
    tr_sion_path path;
    int tasks;
    int64_t index_bytes;
} finding;

/* On rank 0. */
static tr_status find_index(sionlib_file *file, const char *path, finding *found, tr_error *err) {
    tr_sion_input *in = &file->input;
    sionlib_footer footer = {0};
    int64_t footer_bytes = sizeof footer;
    tr_status rc = tr_sion_find(path, &found->path, &found->tasks, err);
    if (rc == TR_OK) rc = tr_sion_open(in, &found->path, 0, err);
    if (rc == TR_OK && in->bytes >= footer_bytes)
        rc = tr_sion_read(in, in->bytes - footer_bytes, &footer, footer_bytes, err);
    return rc == TR_OK ? sionlib_index_length(&footer, in->bytes, &found->index_bytes, err) : rc;
}

static void broadcast(MPI_Comm comm, void *data, int64_t bytes) {
    for (int64_t done = 0, part; comm != MPI_COMM_NULL && done < bytes; done += part) {
        part = bytes - done < MOST_BROADCAST_BYTES ? bytes - done : MOST_BROADCAST_BYTES;
        MPI_Bcast((char *)data + done, (int)part, MPI_BYTE, 0, comm);
    }
}

tr_status sionlib_load(sionlib_file *file, const char *path, tr_error *err) {
    finding found = {0};
    tr_status rc = file->rank == 0 ? find_index(file, path, &found, err) : TR_OK;
    rc = tr_agree(file->comm, rc, err);
    if (rc != TR_OK) return rc;
    broadcast(file->comm, &found, sizeof found);
    file->path = found.path;
    file->index.tasks = found.tasks;
    char *bytes = malloc((size_t)found.index_bytes + 1);
    if (!bytes)
        rc = tr_pool_exhausted(err);
    else if (file->rank == 0)
        rc = tr_sion_read(&file->input, file->input.bytes - found.index_bytes, bytes,
                          found.index_bytes, err);
    rc = tr_agree(file->comm, rc, err);
    if (rc == TR_OK) {
        broadcast(file->comm, bytes, found.index_bytes);
        rc = sionlib_index_parse(bytes, (size_t)found.index_bytes, &file->index, err);
        rc = tr_agree(file->comm, rc, err);
    }
    free(bytes);
    return rc;
}

tr_status sionlib_inquire(void *opened, const char *name, size_t number, tr_stored *stored,
                          tr_error *err) {
    sionlib_file *file = opened;
    tr_raw_description *description = &file->index.description;
    const tr_raw_variable *found = tr_raw_find(description, name);
    if (!found)
        return tr_fail(err, TR_ERR_NOT_FOUND, "the file has no variable '%s'; name it with `as`",
                       name);
    for (; file->place_count <= number; file->place_count++) {
        size_t *grown = tr_pool_grow(&file->pool, file->places, file->place_count, sizeof *grown);
        if (!grown) return tr_pool_exhausted(err);
        file->places = grown;
    }
    file->places[number] = (size_t)(found - description->variables);
    *stored = tr_raw_stored(description, found);
    return TR_OK;
}

/* The place of the box that is being read. It only moves forward. */
typedef struct reading {
    sionlib_file *file;
    size_t variable;
    int task;
    size_t first, box; /* The task's first box, and the one at `offset`. */
    int64_t offset;    /* -1 until it is known. */
} reading;

static const tr_decomposition *decomposition_of(const sionlib_index *index, size_t variable) {
    return &index->decompositions[index->decompositions[variable].model];
}

static int64_t elements_in_task(const tr_decomposition *d, int task) {
    size_t first = 0;
    int64_t elements = 0;
    for (int earlier = 0; earlier < task; earlier++) first += (size_t)d->counts[earlier];
    for (int i = 0; i < d->counts[task]; i++)
        elements += tr_box_elements(&d->all, first + (size_t)i);
    return elements;
}

/* Where a variable begins in a task. Most variables have the decomposition of the one before. */
static int64_t offset_in_task(const sionlib_index *index, size_t variable, int task) {
    int64_t offset = 0, elements = 0;
    for (size_t i = 0; i < variable; i++) {
        if (i == 0 || decomposition_of(index, i) != decomposition_of(index, i - 1))
            elements = elements_in_task(decomposition_of(index, i), task);
        offset += elements * index->description.variables[i].type->bytes;
    }
    return offset;
}

static tr_status go_to_box(reading *r, size_t box, tr_error *err) {
    sionlib_file *file = r->file;
    const tr_decomposition *d = decomposition_of(&file->index, r->variable);
    for (; box >= r->first + (size_t)d->counts[r->task]; r->offset = -1)
        r->first += (size_t)d->counts[r->task++];
    if (r->offset < 0) {
        r->offset = offset_in_task(&file->index, r->variable, r->task);
        r->box = r->first;
    }
    int64_t element_bytes = file->index.description.variables[r->variable].type->bytes;
    for (; r->box < box; r->box++) r->offset += tr_box_elements(&d->all, r->box) * element_bytes;
    if (file->input.task != r->task) file->sieve_bytes = 0;
    return tr_sion_open(&file->input, &file->path, r->task, err);
}

static tr_status fetch(void *context, size_t box, int64_t offset, void *to, int64_t bytes,
                       tr_error *err) {
    reading *r = context;
    sionlib_file *file = r->file;
    tr_status rc = go_to_box(r, box, err);
    if (rc != TR_OK) return rc;
    offset += r->offset;
    int64_t left = file->input.bytes - offset;
    if (bytes > SHORT_RUN_BYTES || bytes > left)
        return tr_sion_read(&file->input, offset, to, bytes, err);
    if (offset < file->sieve_offset || offset + bytes > file->sieve_offset + file->sieve_bytes) {
        if (!file->sieve) file->sieve = TR_POOL_NEW(&file->pool, char, SIEVE_BYTES);
        if (!file->sieve) return tr_pool_exhausted(err);
        int64_t length = left < SIEVE_BYTES ? left : SIEVE_BYTES;
        rc = tr_sion_read(&file->input, offset, file->sieve, length, err);
        file->sieve_offset = offset;
        file->sieve_bytes = rc == TR_OK ? length : 0;
    }
    if (rc == TR_OK) memcpy(to, file->sieve + (offset - file->sieve_offset), (size_t)bytes);
    return rc;
}

static tr_status read_variable(sionlib_file *file, const tr_blocks *blocks, tr_error *err) {
    reading r = {.file = file, .variable = file->places[blocks->variable], .offset = -1};
    const tr_raw_variable *variable = &file->index.description.variables[r.variable];
    tr_box_source source = {.boxes = &decomposition_of(&file->index, r.variable)->all,
                            .element_bytes = variable->type->bytes,
                            .fetch = fetch,
                            .context = &r};
    tr_boxes wanted;
    tr_status rc =
        tr_boxes_of_read(&wanted, variable->ndims, blocks) ? TR_OK : tr_pool_exhausted(err);
    if (rc == TR_OK && wanted.count && source.element_bytes) {
        if (tr_boxes_elements(source.boxes) < tr_element_count(variable->ndims, variable->shape))
            tr_raw_set_missing(variable, blocks->data, tr_boxes_elements(&wanted));
        rc = tr_boxes_read(&source, &wanted, blocks->data, err);
    }
    free(wanted.rows);
    return rc == TR_OK ? rc : tr_fail_within(err, "'%s'", variable->name);
}

tr_status sionlib_read(void *opened, const tr_blocks *blocks, size_t count, tr_error *err) {
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < count; i++) rc = read_variable(opened, &blocks[i], err);
    return rc;
}
