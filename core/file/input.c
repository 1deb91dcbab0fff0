#include "file/input.h"

#include "base/error.h"
#include "file/discovery.h"
#include "file/items.h"
#include "file/method.h"
#include "file/report.h"
#include "file/serialize.h"
#include "file/subfile_folder.h"
#include "filter/digest.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* How rank 0's message begins. */
typedef struct head {
    tr_discovery found;
    tr_striping striping;
    bool unreachable; /* By the direct path. */
    bool has_parts;
} head;

static tr_status choose_record(const tr_request *request, const tr_variable *variable,
                               tr_inquiry *found, tr_error *err) {
    tr_stored *stored = &found->stored;
    const char *name = variable->name;
    /* A mesh's steps all point to what is stored once. */
    bool one_record = tr_variable_is_fixed(variable) ? stored->varies : request->one_record;
    int64_t wanted = request->one_record ? request->record : -1;
    found->record = -1;
    if (!one_record && stored->varies)
        return tr_fail(err, TR_ERR_VALUE,
                       "the shape of '%s' changes from record to record; choose one with `record`",
                       name);
    if (!one_record) return TR_OK;
    int64_t records =
        stored->rank > 0 && (stored->appended || !stored->parts.count) ? stored->shape[0] : 0;
    found->record = wanted < 0 ? records + wanted : wanted;
    if (found->record < 0 || found->record >= records)
        return tr_fail(err, TR_ERR_NOT_FOUND,
                       "'%s' has %" PRId64 " records, so no record %" PRId64 "; check `record`",
                       name, records, wanted);
    memmove(stored->shape, stored->shape + 1, (size_t)--stored->rank * sizeof *stored->shape);
    memmove((void *)stored->dimensions, (const void *)(stored->dimensions + 1),
            (size_t)stored->rank * sizeof *stored->dimensions);
    return TR_OK;
}

static void put_inquiry(tr_message *message, const tr_inquiry *found) {
    const tr_stored *stored = &found->stored;
    tr_message_put(message, stored->rank << 1 | stored->appended);
    tr_message_put(message, found->record);
    for (int d = 0; d < stored->rank; d++) {
        tr_message_put(message, stored->shape[d]);
        tr_message_put_text(message, stored->dimensions[d]);
    }
    tr_message_put_bytes(message, found->packed ? &found->packing : NULL, sizeof found->packing);
    tr_message_put_type(message, stored->type);
}

static void get_inquiry(tr_message *message, tr_arena *arena, tr_inquiry *found) {
    tr_stored *stored = &found->stored;
    int64_t first = tr_message_get(message);
    stored->rank = (int)(first >> 1);
    stored->appended = first & 1;
    found->record = tr_message_get(message);
    for (int d = 0; d < stored->rank; d++) {
        stored->shape[d] = tr_message_get(message);
        stored->dimensions[d] = tr_message_get_bytes(message);
    }
    const tr_packing *packing = tr_message_get_bytes(message);
    found->packed = packing;
    if (packing) found->packing = *packing;
    stored->type = tr_message_get_type(message, arena);
}

/* Variables usually have the parts of the one before, which are then not sent again. */
static void put_parts(tr_message *message, const tr_parts *parts, int ndims, uint64_t *last) {
    uint64_t digest = (uint64_t)ndims + 1;
    for (const tr_part *p = parts->parts; p < parts->parts + parts->count; p++)
        digest = tr_mix_all(
            tr_mix_all(tr_digest(digest, p->file, strlen(p->file)), p->start, (size_t)ndims),
            p->size, (size_t)ndims);
    tr_message_put(message, digest == *last ? -1 : (int64_t)parts->count);
    for (const tr_part *p = parts->parts; digest != *last && p < parts->parts + parts->count; p++) {
        tr_message_put_text(message, p->file);
        tr_message_put_bytes(message, p->start, (size_t)ndims * sizeof *p->start);
        tr_message_put_bytes(message, p->size, (size_t)ndims * sizeof *p->size);
    }
    *last = digest;
}

static void get_parts(tr_message *message, tr_arena *arena, tr_parts *last) {
    int64_t count = tr_message_get(message);
    if (count < 0) return;
    tr_part *parts = tr_message_allocate(message, arena, (size_t)count, sizeof *parts);
    for (int64_t i = 0; parts && i < count; i++) {
        parts[i].file = tr_message_get_bytes(message);
        parts[i].start = tr_message_get_bytes(message);
        parts[i].size = tr_message_get_bytes(message);
    }
    *last = (tr_parts){.count = (size_t)count, .parts = parts};
}

typedef struct asking {
    tr_input *input;
    const tr_request *request;
    head head;
    tr_subfile_table table;
    uint64_t last_parts;
    size_t parts_seen;
    int64_t end; /* Of the last extent. */
} asking;

/* Through the index, a missing subfile would read as zeros. */
static tr_status find_subfiles(asking *q, const char *name, tr_parts *parts, tr_error *err) {
    const tr_file_access *a = q->input->access;
    tr_status rc = tr_subfile_table_follow(&q->table, a, q->request->path, name, parts, err);
    for (size_t k = 0; rc == TR_OK && parts->count > q->parts_seen && k < parts->count; k++) {
        tr_path path;
        if (k == 0 || strcmp(parts->parts[k].file, parts->parts[k - 1].file) != 0)
            rc = tr_subfile_find(a, q->request->path, parts->parts[k].file, &path, err);
    }
    q->parts_seen = parts->count > q->parts_seen ? parts->count : q->parts_seen;
    q->head.has_parts |= parts->count > 0;
    return rc;
}

static tr_status locate(asking *q, size_t i, const tr_inquiry *found, tr_location *location,
                        tr_error *err) {
    tr_input *input = q->input;
    tr_status rc = input->access->backend->locate(input->file, i, found->record, location, err);
    if (rc != TR_OK) return rc;
    if (location->count)
        q->end = tr_max(q->end, location->extents[location->count - 1].offset +
                                    location->extents[location->count - 1].count *
                                        found->stored.type->bytes);
    const tr_compression *how = &location->compress;
    if (how->codec && tr_product(found->stored.rank, how->chunk) * found->stored.type->bytes >
                          TR_LARGEST_CHUNK_BYTES)
        location->known = false;
    q->head.unreachable |= !location->known;
    if (input->access->settings.checksums)
        tr_data_checksum_locate(&input->access->checksum, location, found->stored.type->bytes);
    if (!how->codec) return TR_OK;
    tr_arena *arena = q->request->arena;
    tr_chunk_table *table = &input->chunks[i];
    table->count = location->chunk_count;
    table->chunks = tr_arena_copy(arena, location->chunks, table->count * sizeof(tr_chunk));
    if (location->chunk_numbers)
        table->numbers =
            tr_arena_copy(arena, location->chunk_numbers, table->count * sizeof(int64_t));
    return table->chunks && (table->numbers || !location->chunk_numbers) ? TR_OK
                                                                         : tr_fail_memory(err);
}

static tr_status ask_item(asking *q, size_t i, tr_error *err) {
    tr_input *input = q->input;
    const tr_file_access *a = input->access;
    const tr_item *item = &q->request->items[i];
    const char *name = item->variable.name;
    tr_inquiry found = {0};
    tr_location location = {0};
    tr_status rc = a->backend->inquire(input->file, name, i, &found.stored, err);
    int part_ndims = found.stored.rank - found.stored.appended;
    if (rc == TR_OK) rc = choose_record(q->request, &item->variable, &found, err);
    if (rc == TR_OK && found.stored.varies)
        rc = a->backend->record_shape(input->file, i, found.record, found.stored.shape, err);
    if (rc == TR_OK && !a->settings.lenient && found.stored.rank == item->variable.rank)
        rc = tr_dimensions_check(&item->variable, found.stored.dimensions, err);
    if (rc == TR_OK && item->physical)
        found.packed =
            tr_packing_read(a->backend, input->file, name, found.stored.type, &found.packing);
    if (rc != TR_OK || input->openers->rank != 0) return rc;
    rc = find_subfiles(q, name, &found.stored.parts, err);
    if (rc == TR_OK && !input->choice.library_because && item->decomp.kind != TR_DECOMP_SIZES &&
        !found.stored.parts.count)
        rc = locate(q, i, &found, &location, err);
    if (rc != TR_OK) return rc;
    put_inquiry(&input->access->message, &found);
    put_parts(&input->access->message, &found.stored.parts, part_ndims, &q->last_parts);
    tr_message_put_location(&input->access->message, &location, found.stored.rank,
                            found.stored.type->bytes);
    return TR_OK;
}

static tr_status ask_attribute(asking *q, const tr_attribute_request *wanted, tr_error *err) {
    const tr_backend *backend = q->input->access->backend;
    if (!backend->read_attribute)
        return tr_fail(err, TR_ERR_PLUGIN,
                       "this backend cannot read attributes; remove `attributes`");
    tr_attribute attribute = {0};
    tr_status rc =
        backend->read_attribute(q->input->file, wanted->object, wanted->name, &attribute, err);
    if (rc == TR_OK) tr_message_put_attributes(&q->input->access->message, &attribute, 1);
    return rc;
}

/* Collective over the openers, who agree after each of the backend's calls. */
static tr_status ask(asking *q, tr_error *err) {
    tr_input *input = q->input;
    const tr_request *request = q->request;
    input->chunks = TR_NEW(request->arena, tr_chunk_table, request->item_count);
    tr_status rc = tr_group_agree(input->openers, input->chunks ? TR_OK : tr_fail_memory(err), err);
    for (size_t i = 0; rc == TR_OK && i < request->item_count; i++)
        rc = tr_group_agree(input->openers, ask_item(q, i, err), err);
    for (size_t i = 0; rc == TR_OK && i < request->attribute_request_count; i++)
        rc = tr_group_agree(input->openers, ask_attribute(q, &request->attribute_requests[i], err),
                            err);
    tr_subfile_table_close(&q->table);
    tr_layout layout;
    q->head.striping = tr_access_striping(input->access);
    if (rc == TR_OK && input->openers->rank == 0 &&
        input->access->filesystem.kind == TR_FS_LUSTRE &&
        tr_lustre_striping(request->path, tr_max(0, q->end - 1), &layout))
        q->head.striping = (tr_striping){layout.stripe_count, layout.stripe_bytes};
    return rc;
}

static tr_status open_file(tr_input *input, const char *path, tr_error *err) {
    tr_file_access *a = input->access;
    const tr_group *openers = input->openers;
    tr_status rc = TR_OK;
    struct stat facts;
    if (openers->rank == 0 && !(tr_access_traits(a) & TR_IS_DIRECTORY) && stat(path, &facts) == 0 &&
        S_ISDIR(facts.st_mode))
        rc = tr_fail_system(err, EISDIR, "open", "the file");
    rc = tr_group_follow(openers, rc, err);
    if (rc == TR_OK) rc = tr_openers_check(openers, path, R_OK, err);
    tr_open how = tr_choice_open(a, &input->choice, openers, path, TR_OPEN_READ);
    void *file = NULL;
    if (rc == TR_OK) rc = tr_group_agree(openers, a->backend->open(&how, &file, err), err);
    if (rc != TR_OK) return rc;
    input->file = file;
    tr_report_opened(a, &input->choice, openers, path, 0);
    return TR_OK;
}

void tr_input_close(tr_input *input) {
    tr_error ignored; /* Nothing was written, so nothing can be lost. */
    if (input->file) input->access->backend->close(input->file, &ignored);
    input->file = NULL;
}

/* The library's ranks are chosen before the shapes are known, so only the size can count. */
static tr_choice choose(const tr_file_access *a, const tr_request *request,
                        const char *needs_library) {
    tr_workload guess = {.reading = true,
                         .needs_library = needs_library,
                         .bytes = request->total_bytes,
                         .distributed_bytes = request->total_bytes,
                         .pieces = a->group->size};
    return tr_access_choose(a, &guess, tr_access_striping(a));
}

/* Rank 0 looks where the file is in the same step, if it alone opens it and all nodes see it alike.
 */
static tr_status try_opening(tr_input *input, const tr_request *request, const char *needs_library,
                             head *told, tr_error *err) {
    tr_file_access *a = input->access;
    asking q = {.input = input, .request = request};
    bool apart = !a->discovered || tr_access_spans_caches(a) ||
                 choose(a, request, needs_library).library_because;
    tr_status rc = apart ? tr_discover(a, request->path, true, err) : TR_OK;
    q.head.found.filesystem = a->filesystem;
    if (!apart && a->group->rank == 0) q.head.found = tr_discovery_look(a, request->path, true);
    if (!q.head.found.is_news) a->filesystem = q.head.found.filesystem;
    if (a->group->rank == 0) tr_refresh(a, request->path);
    if (rc == TR_OK) rc = tr_refresh_others(a, request->path, err);
    input->choice = choose(a, request, needs_library);
    if (rc == TR_OK) rc = tr_choice_check(a, &input->choice, err);
    if (rc != TR_OK) return rc;
    input->openers = tr_choice_openers(a, &input->choice);
    tr_data_checksum_clear(&a->checksum);
    tr_message_clear(&a->message);
    tr_message_append(&a->message, &q.head, sizeof q.head);
    if (input->openers && !q.head.found.is_news) {
        rc = open_file(input, request->path, err);
        if (rc == TR_OK) rc = ask(&q, err);
    }
    memcpy(a->message.data, &q.head, sizeof q.head);
    rc = tr_group_share_expected(a->group, rc, &a->message, a->expected_bytes, err);
    if (rc == TR_OK) memcpy(told, a->message.data, sizeof *told);
    return rc;
}

tr_status tr_input_open(tr_input *input, const tr_request *request, tr_error *err) {
    tr_file_access *a = input->access;
    tr_stats_enter(a->stats, TR_PHASE_CREATE);
    for (const char *needs_library = NULL;; tr_input_close(input)) {
        head told;
        tr_status rc = try_opening(input, request, needs_library, &told, err);
        if (rc == TR_OK) rc = tr_discovery_adopt(a, request->path, &told.found, err);
        if (rc != TR_OK) return rc;
        if (a->message.size > a->largest_bytes) a->largest_bytes = a->message.size;
        input->striping = told.striping;
        input->has_parts = told.has_parts;
        if (told.unreachable && tr_access_traits(a) & TR_KEEPS_SHARDS)
            return tr_fail(err, TR_ERR_VALUE, "a chunk is larger than 512 MiB; rechunk the array");
        if (told.unreachable && !told.has_parts)
            needs_library = "the file's layout or compression needs the library";
        else if (!told.found.is_news)
            return TR_OK;
    }
}

tr_status tr_input_unpack(tr_input *input, const tr_request *request, tr_error *err) {
    tr_message *message = &input->access->message;
    tr_arena *arena = request->arena;
    message->cursor = sizeof(head);
    input->inquiries = tr_message_allocate(message, arena, request->item_count, sizeof(tr_inquiry));
    input->attributes = (const tr_attribute **)tr_message_allocate(
        message, arena, request->attribute_request_count, sizeof(void *));
    tr_parts parts = {0};
    for (size_t i = 0; !message->failed && i < request->item_count; i++) {
        get_inquiry(message, arena, &input->inquiries[i]);
        get_parts(message, arena, &parts);
        input->inquiries[i].stored.parts = parts;
        if (!message->failed) request->locations[i] = tr_message_get_location(message);
    }
    for (size_t i = 0, count; !message->failed && i < request->attribute_request_count; i++)
        input->attributes[i] = tr_message_get_attributes(message, arena, &count);
    return message->failed ? tr_fail_memory(err) : TR_OK;
}
