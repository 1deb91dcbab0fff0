#include "file/consistency.h"

#include "base/error.h"
#include "file/analysis.h"
#include "file/coarsen.h"
#include "file/items.h"
#include "file/serialize.h"
#include "file/subset.h"
#include "filter/digest.h"

#include <string.h>

tr_status tr_item_digest(tr_file_access *a, const tr_item *item, uint64_t *digest, tr_error *err) {
    tr_pages *pages = &a->context->buffers.window;
    tr_packer packer = tr_packer_make(&item->view, item->variable.type, 0);
    int64_t bytes = packer.stored->bytes, step = tr_max(1, 64 * TR_KIB / tr_max(1, bytes));
    tr_status rc = tr_pages_reserve(pages, step * bytes, err);
    for (int64_t done = 0; rc == TR_OK && done < item->view.size; done += step) {
        int64_t count = tr_min(step, item->view.size - done);
        rc = tr_packer_copy(&packer, TR_PACK, done, count, pages->data, err);
        *digest = tr_digest(*digest, pages->data, (size_t)(count * bytes));
    }
    return rc;
}

/* What ranks must agree on, in the order in which a difference is looked for. */
typedef enum { NAME, SHAPE, TYPE, DESCRIPTION, VALUES, ASPECTS } aspect;

static tr_status digest_item(tr_file_access *a, const tr_item *item, uint64_t digests[ASPECTS],
                             tr_error *err) {
    tr_variable variable = item->variable;
    tr_message *message = &a->message;
    int skipped = item->decomp.kind == TR_DECOMP_CONCATENATED;
    memset(digests, 0, ASPECTS * sizeof *digests);
    digests[NAME] = tr_digest(item->decomp.kind, variable.name, strlen(variable.name));
    if (variable.shape && !variable.unlimited)
        digests[SHAPE] = tr_digest(0, variable.shape + skipped,
                                   (size_t)(variable.rank - skipped) * sizeof(int64_t));
    digests[SHAPE] += tr_subset_digest(item->subset);
    if (a->settings.reading) return TR_OK;
    tr_message_clear(message);
    tr_message_put_type(message, variable.type);
    digests[TYPE] = tr_digest(0, message->data, message->size);
    variable.shape = NULL;
    tr_message_put_variable(message, &variable);
    if (message->failed) return tr_fail_memory(err);
    digests[DESCRIPTION] = tr_digest(0, message->data, message->size);
    return item->decomp.kind == TR_DECOMP_REPLICATED
               ? tr_item_digest(a, item, &digests[VALUES], err)
               : TR_OK;
}

static tr_status digest_file(tr_file_access *a, const tr_request *request,
                             uint64_t digests[ASPECTS], tr_error *err) {
    tr_message_clear(&a->message);
    tr_message_put_attributes(&a->message, request->attributes, request->attribute_count);
    if (a->message.failed) return tr_fail_memory(err);
    digests[0] = tr_digest(0, request->path, strlen(request->path));
    digests[1] = tr_digest(request->attribute_request_count, &request->item_count,
                           sizeof request->item_count);
    digests[2] = tr_digest(0, a->message.data, a->message.size);
    digests[3] = (uint64_t)request->record;
    digests[4] = 0;
    return TR_OK;
}

/* The first aspect in which a rank differs from rank 0, and the lowest such rank; or ASPECTS. */
static int first_difference(const tr_group *group, const uint64_t mine[ASPECTS], int *rank) {
    uint64_t first[ASPECTS];
    int64_t differing[ASPECTS];
    memcpy(first, mine, sizeof first);
    tr_group_broadcast(group, first, sizeof first);
    for (int i = 0; i < ASPECTS; i++)
        differing[i] = first[i] == mine[i] ? 0 : group->size - group->rank;
    tr_group_max(group, differing, ASPECTS);
    int found = 0;
    while (found < ASPECTS && !differing[found]) found++;
    *rank = found < ASPECTS ? group->size - (int)differing[found] : 0;
    return found;
}

static tr_status fail_values(const char *symbol, int rank, tr_error *err) {
    return tr_fail(err, TR_ERR_VALUE,
                   "ranks 0 and %d disagree on the value of '%s', which is stored once; give it "
                   "`global: per_rank`, or make it equal",
                   rank, symbol);
}

/* Only reached when the ranks are known to differ, so it may take its time. */
static tr_status explain(tr_file_access *a, const tr_request *request, tr_error *err) {
    static const char *const of_file[] = {"file's name", "variables that `when` selects",
                                          "file's attributes", "record", ""};
    static const char *const of_item[] = {"name in the file", "shape in the file", "type",
                                          "attributes, fill value or chunks"};
    uint64_t digests[ASPECTS] = {0};
    int rank;
    digest_file(a, request, digests, err);
    int found = first_difference(a->group, digests, &rank);
    if (found < ASPECTS)
        return tr_fail(err, TR_ERR_VALUE,
                       "ranks 0 and %d disagree on the %s; make it the same on all ranks, or use "
                       "`communicator: self`",
                       rank, of_file[found]);
    TR_EACH_ITEM(item, request) {
        digest_item(a, item, digests, err);
        found = first_difference(a->group, digests, &rank);
        if (found == VALUES && a->settings.lenient) continue;
        if (found == VALUES) fail_values(item->symbol, rank, err);
        if (found < VALUES)
            tr_fail(err, TR_ERR_VALUE,
                    "ranks 0 and %d disagree on the %s of '%s'; make it the same on all ranks%s",
                    rank, of_item[found], item->symbol,
                    item->decomp.kind == TR_DECOMP_REPLICATED
                        ? ", or say with `global` how it is distributed"
                        : "");
        if (found < ASPECTS) return tr_agree(a->group->comm, TR_ERR_VALUE, err);
    }
    return tr_fail(err, TR_ERR_STATE,
                   "ranks made different calls; run with TAILRACE_CHECK=1 to see where");
}

/* The digests that the ranks compare. */
typedef struct summary {
    uint64_t request;
    uint64_t values; /* Of replicated data, where that may differ. */
} summary;

static tr_status examine(tr_file_access *a, tr_request *request, summary *all, tr_error *err) {
    uint64_t digests[ASPECTS] = {0};
    bool alone = a->group->size == 1;
    tr_status rc = alone ? TR_OK : digest_file(a, request, digests, err);
    if (rc != TR_OK) return rc;
    all->request = tr_digest(0, digests, sizeof digests);
    TR_EACH_ITEM(item, request) {
        if (item->variable.shape && item->decomp.kind != TR_DECOMP_SIZES)
            rc = tr_item_check(a, item, err);
        if (rc == TR_OK && !alone) rc = digest_item(a, item, digests, err);
        if (rc != TR_OK) return tr_fail_within(err, "'%s'", item->symbol);
        if (a->settings.lenient) {
            all->values = tr_mix(all->values, (int64_t)digests[VALUES]);
            digests[VALUES] = 0;
        }
        if (!alone) all->request = tr_digest(all->request, digests, sizeof digests);
    }
    return TR_OK;
}

static void tell_of_difference(tr_file_access *a) {
    if (!a->told_of_difference)
        tr_access_warn(a, "ranks hold different values of a variable that is stored once, "
                          "and rank 0's are stored; give each rank its own selection");
    a->told_of_difference = true;
}

/* A placed item that all ranks place alike is stored once, so its values must be equal too. */
static tr_status resolve_placed(tr_file_access *a, tr_item *item, tr_error *err) {
    if (item->decomp.kind != TR_DECOMP_PLACED || !item->coverage.uniform || a->group->size == 1)
        return TR_OK;
    uint64_t digests[ASPECTS] = {0};
    int rank;
    tr_analysis_replicate(item);
    tr_status rc = tr_group_agree(a->group, tr_item_digest(a, item, digests, err), err);
    if (rc != TR_OK || first_difference(a->group, digests, &rank) == ASPECTS) return rc;
    if (!a->settings.lenient) return fail_values(item->symbol, rank, err);
    tell_of_difference(a);
    return TR_OK;
}

static tr_status complete_write(tr_file_access *a, tr_request *request, tr_error *err) {
    tr_status rc = tr_analysis_extend(a, request, err);
    if (rc == TR_OK) rc = tr_analysis_update(a, request, err);
    TR_EACH_ITEM(item, request) {
        if (rc == TR_OK) rc = resolve_placed(a, item, err);
    }
    if (rc != TR_OK) return rc;
    rc = tr_items_complete(a, request, err);
    return rc == TR_OK ? rc : tr_fail_within(err, "%s", request->path);
}

/* Room for what rank 0 will say of the file, so that one broadcast can carry it. */
static tr_status expect_reply(tr_file_access *a, const tr_request *request, size_t *bytes,
                              tr_error *err) {
    enum { HEAD_BYTES = 384, VARIABLE_BYTES = 40 };
    size_t estimate =
        HEAD_BYTES + (strlen(request->path) | 7) + 1 + VARIABLE_BYTES * request->item_count;
    *bytes = estimate > a->largest_bytes ? estimate : a->largest_bytes;
    return tr_group_expect(&a->message, *bytes, err);
}

static tr_status agree(tr_file_access *a, tr_request *request, tr_status rc, tr_error *err) {
    enum { FAILED, CHANGED, REQUEST, NOT_REQUEST, VALUE, NOT_VALUE, VOTES };
    summary own = {0};
    size_t expected = 0;
    bool changed = false;
    if (rc == TR_OK) rc = examine(a, request, &own, err);
    if (rc == TR_OK) rc = tr_items_prepare(a, request, err);
    if (rc == TR_OK && !a->settings.reading) rc = tr_analysis_prepare(a, request, &changed, err);
    if (rc == TR_OK) rc = expect_reply(a, request, &expected, err);
    tr_total votes[VOTES] = {
        [FAILED] = {rc == TR_OK ? tr_request_bytes(a, request) : 0, rc != TR_OK},
        [CHANGED].max = changed,
        [REQUEST].max = (int64_t)own.request,
        [NOT_REQUEST].max = ~(int64_t)own.request,
        [VALUE].max = (int64_t)own.values,
        [NOT_VALUE].max = ~(int64_t)own.values};
    tr_group_total(a->group, votes, VOTES);
    if (votes[FAILED].max || rc != TR_OK) return tr_group_agree(a->group, rc, err);
    if (votes[REQUEST].max != ~votes[NOT_REQUEST].max) return explain(a, request, err);
    if (votes[VALUE].max != ~votes[NOT_VALUE].max) tell_of_difference(a);
    a->expected_bytes = expected;
    request->total_bytes = votes[FAILED].sum;
    request->changed = votes[CHANGED].max;
    return TR_OK;
}

tr_status tr_request_check(tr_file_access *a, tr_request *request, tr_status rc, tr_error *err) {
    rc = agree(a, request, rc, err);
    if (rc != TR_OK) return rc;
    if (!a->settings.reading) return complete_write(a, request, err);
    tr_analysis_concatenate(a, request);
    return TR_OK;
}

static tr_status derive(const tr_file_access *a, tr_arena *arena, tr_item *item, tr_error *err) {
    tr_status rc = TR_OK;
    if (item->subset->selects) rc = tr_group_agree(a->group, tr_item_select(arena, item, err), err);
    if (rc != TR_OK || !item->subset->coarsens) return rc;
    /* An element with two owners would count twice, and leave no trace in the means. */
    rc = tr_analysis_refuse_overlap(a, item, err);
    return rc == TR_OK ? tr_item_coarsen(a->group, arena, item, err) : rc;
}

tr_status tr_request_derive(tr_file_access *a, tr_request *request, tr_status rc, tr_error *err) {
    rc = agree(a, request, rc, err);
    if (rc != TR_OK) return rc;
    tr_analysis_concatenate(a, request);
    TR_EACH_ITEM(item, request) {
        if (item->subset && derive(a, request->arena, item, err) != TR_OK)
            return tr_fail_within(err, "'%s'", item->symbol);
    }
    return TR_OK;
}
