#include "file/shard_driver.h"

#include "base/error.h"
#include "plan/tiling.h"

#include <stdlib.h>

/* A block of chunks, with all that writing it needs. */
typedef struct chunks {
    tr_block block;
    int64_t size, element_bytes;
    const void *fill, *description;
    bool compressed;
} chunks;

/* In the background, where the request is gone: copies of the data and of what describes it. */
typedef struct tr_shard_job {
    struct tr_shard_job *next;
    tr_shard_driver *driver;
    chunks chunks;
    tr_pages data;
    int64_t charged_bytes;
    max_align_t copies[];
} job;

static const tr_shard_store *calls_of(const tr_shard_driver *d) {
    return d->access->backend->shards;
}

static tr_status move(tr_shard_driver *d, const chunks *c, tr_error *err) {
    const tr_shard_store *calls = calls_of(d);
    tr_status rc = d->store ? TR_OK : calls->open(&d->how, &d->store, err);
    for (int64_t done = 0; rc == TR_OK && done < tr_length(c->block.positions); done += c->size) {
        char *data = c->block.data + done * c->element_bytes;
        int64_t number = (c->block.positions.first + done) / c->size, stored = 0;
        if (d->how.mode == TR_OPEN_READ)
            rc = calls->get(d->store, c->description, number, data, err);
        else if (!c->block.trimmed || !tr_elements_are(data, c->size, c->fill, c->element_bytes))
            rc = calls->put(d->store, c->description, number, data, &stored, err);
        if (!stored || !c->compressed) continue;
        d->raw_bytes += c->size * c->element_bytes;
        d->stored_bytes += stored;
    }
    return rc;
}

static tr_status run_job(void *context, tr_error *err) {
    job *j = context;
    tr_status rc = move(j->driver, &j->chunks, err);
    tr_pages_free(&j->data);
    return rc;
}

static tr_status hand_over(tr_shard_driver *d, const chunks *c, size_t description_bytes,
                           tr_error *err) {
    job *j = calloc(1, sizeof *j + description_bytes + (size_t)c->element_bytes);
    if (!j) return tr_fail_memory(err);
    int64_t bytes = tr_length(c->block.positions) * c->element_bytes;
    *j = (job){.next = d->jobs, .driver = d, .chunks = *c, .charged_bytes = tr_pages_size(bytes)};
    d->jobs = j;
    tr_queue_charge(d->queued->queue, j->charged_bytes);
    j->chunks.description = memcpy(j->copies, c->description, description_bytes);
    if (c->fill)
        j->chunks.fill =
            memcpy((char *)j->copies + description_bytes, c->fill, (size_t)c->element_bytes);
    tr_status rc = tr_pages_reserve(&j->data, bytes, err);
    if (rc != TR_OK) return rc;
    j->chunks.block.data = memcpy(j->data.data, c->block.data, (size_t)bytes);
    return tr_queue_run(d->queued, run_job, j, err);
}

static tr_status transfer(tr_driver *driver, const tr_block *blocks, size_t count, tr_error *err) {
    tr_shard_driver *d = (tr_shard_driver *)driver;
    for (const tr_block *block = blocks; block < blocks + count; block++) {
        const tr_variable *v = &d->request->items[block->operand].variable;
        const tr_location *location = &d->request->locations[block->variable];
        chunks c = {.block = *block,
                    .size = tr_product(v->rank, v->compress.chunk),
                    .element_bytes = v->type->bytes,
                    .fill = v->fill,
                    .description = location->description,
                    .compressed = v->compress.codec != TR_CODEC_STORED};
        if ((d->queued ? hand_over(d, &c, location->description_bytes, err) : move(d, &c, err)) !=
            TR_OK)
            return tr_fail_within(err, "'%s'", v->name);
    }
    return TR_OK;
}

static tr_status close_store(void *context, tr_error *err) {
    tr_shard_driver *d = context;
    void *store = d->store;
    d->store = NULL;
    return store ? calls_of(d)->close(store, err) : TR_OK;
}

static tr_status finish(tr_driver *driver, tr_error *err) {
    tr_shard_driver *d = (tr_shard_driver *)driver;
    return d->queued ? tr_queue_run(d->queued, close_store, d, err) : close_store(d, err);
}

void tr_shard_driver_begin(tr_shard_driver *d, const tr_file_access *access,
                           const tr_request *request, tr_open how, tr_queue_request *queued) {
    how.synchronous = !tr_fs_is_coherent(access->filesystem.kind);
    *d = (tr_shard_driver){.driver = {.transfer = transfer, .finish = finish},
                           .access = access,
                           .request = request,
                           .how = how,
                           .queued = queued};
}

void tr_shard_driver_end(tr_shard_driver *d) {
    if (!d->access) return;
    tr_error ignored; /* It is open only after a failure. */
    close_store(d, &ignored);
    for (job *j; (j = d->jobs); free(j)) {
        d->jobs = j->next;
        tr_queue_charge(d->queued->queue, -j->charged_bytes);
        tr_pages_free(&j->data);
    }
    d->access->stats->raw_bytes += d->raw_bytes;
    d->access->stats->compressed_bytes += d->stored_bytes;
    *d = (tr_shard_driver){0};
}
