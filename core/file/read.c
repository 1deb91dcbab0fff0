#include "file/read.h"

#include "base/error.h"
#include "file/analysis.h"
#include "file/chunk_reader.h"
#include "file/consistency.h"
#include "file/direct_driver.h"
#include "file/items.h"
#include "file/library_driver.h"
#include "file/matching.h"
#include "file/method.h"
#include "file/replicate.h"
#include "file/shard_driver.h"
#include "file/subfile_reader.h"

typedef struct reading {
    tr_request *request;
    tr_input input;
    tr_passes passes;
    tr_subfile_reader subfiles;
    int64_t *records;     /* For the library. */
    tr_operand *replicas; /* For tr_replicate(). */
    bool risky;           /* Some values may not fit their memory. */
    bool on_gpu;          /* Some rank's memory is a GPU's, so any copy to it may fail. */
} reading;

/* Local. All that can fail before any data moves. */
static tr_status prepare(reading *r, bool *changed, tr_error *err) {
    tr_file_access *a = r->input.access;
    const tr_request *request = r->request;
    r->records = TR_NEW(request->arena, int64_t, request->item_count);
    tr_status rc = r->records ? tr_input_unpack(&r->input, request, err) : tr_fail_memory(err);
    if (rc == TR_OK) rc = tr_input_match(&r->input, request, &r->risky, err);
    for (size_t i = 0; rc == TR_OK && i < request->item_count; i++)
        r->records[i] = r->input.inquiries[i].record;
    if (rc == TR_OK && r->input.has_parts)
        rc = tr_subfile_reader_begin(&r->subfiles, &r->input, request, err);
    if (rc == TR_OK) rc = tr_replicate_prepare(a, request, &r->replicas, err);
    return rc == TR_OK ? tr_analysis_prepare(a, request, changed, err) : rc;
}

static tr_status plan(reading *r, tr_error *err) {
    tr_file_access *a = r->input.access;
    bool changed = false;
    tr_stats_enter(a->stats, TR_PHASE_PLAN);
    tr_status rc = prepare(r, &changed, err);
    TR_EACH_ITEM(item, r->request) r->on_gpu |= item->view.device != NULL;
    for (size_t i = 0; i < r->request->attribute_request_count; i++)
        r->on_gpu |= r->request->attribute_requests[i].view.device != NULL;
    int64_t votes[] = {rc != TR_OK, changed, r->risky, r->on_gpu};
    tr_group_max(a->group, votes, TR_COUNT(votes));
    if (votes[0] || rc != TR_OK) return tr_group_agree(a->group, rc, err);
    r->request->changed = votes[1];
    r->risky = votes[2];
    r->on_gpu = votes[3];
    rc = tr_analysis_update(a, r->request, err);
    if (rc != TR_OK) return rc;
    tr_workload work = tr_request_workload(a, r->request);
    if (r->input.has_parts) work.aggregated_bytes = work.bytes;
    r->passes =
        (tr_passes){.access = a,
                    .request = r->request,
                    .choice = tr_access_rechoose(a, &r->input.choice, work, r->input.striping),
                    .tiles = r->subfiles.tiles};
    return tr_passes_plan(&r->passes, TR_OK, err);
}

/* These return this rank's own status, and whether it has `touched` the file. */
static tr_status read_directly(reading *r, bool *touched, tr_error *err) {
    tr_storage storage =
        tr_choice_storage(r->input.access, &r->passes.choice, r->request->path, "the file");
    if (r->input.access->settings.checksums)
        tr_data_checksum_observe(&r->input.access->checksum, &storage);
    tr_direct_driver direct = tr_direct_driver_make(r->request, &storage, NULL, false);
    tr_chunk_reader chunks = {.storage = &storage, .tables = r->input.chunks};
    const tr_plan *chunked = r->passes.plans[TR_PASS_CHUNKS];
    bool decodes = chunked && chunked->schedule.aggregator >= 0;
    tr_status rc = decodes ? tr_chunk_reader_begin(&chunks, &r->passes, err) : TR_OK;
    rc = tr_passes_run(&r->passes, &direct.driver, decodes ? &chunks.driver : NULL, rc, err);
    *touched = storage.used;
    tr_error ignored; /* Nothing was written, so nothing can be lost. */
    tr_storage_close(&storage, &ignored);
    tr_chunk_reader_free(&chunks);
    return rc;
}

static tr_status read_shards(reading *r, bool *touched, tr_error *err) {
    const char *path = r->request->path;
    tr_shard_driver shards;
    tr_shard_driver_begin(&shards, r->input.access, r->request,
                          (tr_open){.path = path, .name = path, .mode = TR_OPEN_READ}, NULL);
    tr_status rc = tr_passes_run(&r->passes, NULL, &shards.driver, TR_OK, err);
    *touched = shards.driver.used;
    tr_shard_driver_end(&shards);
    return rc;
}

static tr_status read_through_library(reading *r, bool *touched, tr_error *err) {
    const tr_input *input = &r->input;
    *touched = input->openers;
    if (!input->openers) return tr_passes_run(&r->passes, NULL, NULL, TR_OK, err);
    tr_library_driver library =
        tr_library_driver_make(input->access, r->request, input->file, input->openers);
    library.records = r->records;
    tr_status rc = tr_passes_run(&r->passes, &library.driver, NULL, TR_OK, err);
    tr_arena_free(&library.arena);
    return rc;
}

static tr_status read_subfiles(reading *r, bool *touched, tr_error *err) {
    tr_status rc = tr_passes_run(&r->passes, &r->subfiles.driver, NULL, TR_OK, err);
    *touched = r->subfiles.driver.used;
    tr_subfile_reader_close(&r->subfiles);
    return rc;
}

static tr_status move(reading *r, unsigned how, tr_error *err) {
    tr_file_access *a = r->input.access;
    bool touched = false;
    tr_items_bind(r->request, how);
    tr_status rc = r->input.has_parts                      ? read_subfiles(r, &touched, err)
                   : r->passes.choice.library_because      ? read_through_library(r, &touched, err)
                   : tr_access_traits(a) & TR_KEEPS_SHARDS ? read_shards(r, &touched, err)
                                                           : read_directly(r, &touched, err);
    tr_total all = {touched, rc != TR_OK};
    tr_group_total(a->group, &all, 1);
    if (all.max || rc != TR_OK) return tr_group_agree(a->group, rc, err);
    if (a->group->rank == 0) tr_stats_number(a->stats, "rearrange.io_ranks", tr_max(1, all.sum));
    return TR_OK;
}

/* On the host none of this fails, since the conversions have been tried. */
static tr_status distribute(reading *r, tr_error *err) {
    const tr_file_access *a = r->input.access;
    tr_status rc = tr_replicate(a, r->request, r->replicas, err);
    if (rc == TR_OK) rc = tr_input_deliver(&r->input, r->request, 0, err);
    return r->on_gpu ? tr_group_agree(a->group, rc, err) : rc;
}

tr_status tr_request_read(tr_file_access *a, tr_request *request, tr_status rc, tr_error *err) {
    tr_stats_enter(a->stats, TR_PHASE_PLAN);
    rc = tr_request_check(a, request, rc, err);
    if (rc != TR_OK) return rc;
    reading r = {.request = request, .input.access = a};
    rc = tr_input_open(&r.input, request, err);
    if (rc == TR_OK) rc = plan(&r, err);
    if (rc == TR_OK && r.risky) rc = move(&r, TR_CONVERT_EXACTLY | TR_CONVERT_DRY, err);
    if (rc == TR_OK) rc = move(&r, TR_CONVERT_EXACTLY, err);
    if (rc == TR_OK) rc = distribute(&r, err);
    tr_stats_enter(a->stats, TR_PHASE_CLOSE);
    tr_input_close(&r.input);
    return rc == TR_OK ? rc : tr_fail_within(err, "%s", request->path);
}
