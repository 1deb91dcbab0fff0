/* Items with the same decomposition on all ranks share a plan, and travel together. Plans are kept
 * for as long as some item follows them. */
#include "stream/state.h"

#include "base/error.h"

#include <inttypes.h>
#include <string.h>

static uint64_t digest_dims(uint64_t seed, int rank, const int64_t *dims) {
    return tr_digest(seed, dims, dims ? (size_t)rank * sizeof *dims : 0);
}

static uint64_t digest_selection(const tr_item *item) {
    const tr_variable *variable = &item->variable;
    uint64_t digest =
        digest_dims(item->map ? item->map->digest : 0, variable->rank, variable->shape);
    digest = digest_dims(digest, variable->rank, item->start);
    return digest_dims(digest, variable->rank, item->count);
}

uint64_t tr_item_digest(const tr_item *item) {
    const tr_variable *variable = &item->variable;
    int64_t facts[] = {item->spread, item->partial, variable->type->bytes, variable->fill != NULL,
                       variable->compress.codec};
    uint64_t digest = digest_dims(digest_selection(item), variable->rank, variable->compress.chunk);
    return tr_digest(digest, facts, sizeof facts);
}

int64_t tr_request_bytes(const tr_stream *stream, const tr_request *request) {
    int64_t bytes = 0;
    for (const tr_item *item = request->items; item < request->items + request->item_count;
         item++) {
        if (item->spread == TR_SPREAD_SIZES ||
            (item->spread == TR_SPREAD_REPLICATED && stream->group->rank != 0))
            continue;
        bytes += (item->map ? item->map->runs[item->map->run_count].position : item->view.size) *
                 item->variable.type->bytes;
    }
    return bytes;
}

static tr_load load_of(const tr_stream *stream, const tr_item *item) {
    static const tr_run nothing = {0};
    const tr_variable *variable = &item->variable;
    const tr_stream_config *config = &stream->config;
    tr_load load = {.map = item->map,
                    .element_bytes = variable->type->bytes,
                    .part_unit = item->part_unit,
                    .replicated = item->spread == TR_SPREAD_REPLICATED};
    if (item->map)
        load.selection = tr_selection_runs(variable->rank, variable->shape, item->map->runs,
                                           item->map->run_count);
    else if (load.replicated && stream->group->rank != 0)
        load.selection = tr_selection_runs(variable->rank, variable->shape, &nothing, 0);
    else
        load.selection = tr_selection_box(variable->rank, variable->shape, item->start,
                                          item->count ? item->count : variable->shape);
    if (variable->compress.codec && !item->partial)
        tr_site_chunk_unit(stream, variable, &load.unit, &load.period);
    /* Gaps are left as holes only in a plain file. A record or a chunk is always written whole. */
    load.fills =
        !config->reading && !item->partial &&
        (variable->fill || config->record_dimension || variable->compress.codec || stream->split);
    return load;
}

static tr_policy policy_of(const tr_stream *stream, bool direct) {
    const tr_stream_config *config = &stream->config;
    int64_t unit_bytes = tr_site_unit_bytes(stream);
    bool striped = stream->filesystem.kind != TR_FS_LOCAL;
    int io_count = stream->one_writer ? 1 : stream->io_count;
    bool teams = direct && !stream->split;
    return (tr_policy){
        .group = stream->group,
        .io_ranks = stream->io_ranks,
        .io_count = io_count,
        .method = stream->one_writer ? TR_METHOD_AUTO : config->method,
        .buffer_bytes = tr_site_buffer_bytes(stream),
        /* Without teams, only small units spread small variables over the I/O ranks. */
        .unit_bytes = teams || (striped && !stream->split) ? unit_bytes : TR_SMALL_UNIT_BYTES,
        .long_bytes = striped ? 4 * unit_bytes : 256 * TR_KIB,
        .reading = config->reading,
        .overlaps = config->lenient && !stream->split && !config->record_dimension,
        .teams = teams,
        .any_rank =
            io_count == stream->group->size || (direct && !config->io_ranks && !config->stride),
        .keeps_blocks = stream->backend->traits & TR_KEEPS_BLOCKS,
        .whole_parts = stream->split};
}

/* Equal for two items if, and only if, they can share a plan; the same on every rank. */
static void sign(const tr_stream *stream, const tr_request *request, int64_t *signatures) {
    for (size_t i = 0; i < request->item_count; i++) {
        const tr_item *item = &request->items[i];
        if (item->spread == TR_SPREAD_SIZES) continue;
        tr_load load = load_of(stream, item);
        int64_t facts[] = {stream->group->rank, load.replicated,   load.fills,    load.unit,
                           load.period,         item->map != NULL, load.part_unit};
        signatures[i] = (int64_t)tr_digest(digest_selection(item), facts, sizeof facts);
    }
    tr_group_sum(stream->group, signatures, request->item_count);
}

/* Put the items that have the signature of `first` in a convoy; `signatures` marks them as taken.
 */
static tr_status gather(const tr_stream *stream, const tr_request *request, int64_t *signatures,
                        size_t first, tr_arena *arena, tr_convoy *convoy, tr_error *err) {
    tr_load *load = &convoy->plan.load;
    int64_t signature = signatures[first];
    *load = load_of(stream, &request->items[first]);
    for (size_t i = first; i < request->item_count; i++)
        load->variables += signatures[i] == signature;
    size_t *item = convoy->items = TR_NEW(arena, size_t, load->variables);
    if (!item) return tr_fail_memory(err);
    for (size_t i = first; i < request->item_count; i++) {
        if (signatures[i] != signature) continue;
        load->element_bytes = tr_max(load->element_bytes, request->items[i].variable.type->bytes);
        signatures[i] = 0;
        *item++ = i;
    }
    int64_t facts[] = {signature, load->variables, load->element_bytes};
    convoy->signature = tr_digest(0, facts, sizeof facts);
    return TR_OK;
}

static bool reuse(tr_stream *stream, tr_convoy *convoy) {
    for (tr_convoy *old = stream->convoys; old < stream->convoys + stream->convoy_count; old++) {
        if (old->signature != convoy->signature) continue;
        convoy->plan = old->plan;
        *old = (tr_convoy){0};
        return true;
    }
    return false;
}

static void report(tr_stream *stream, const tr_request *request) {
    static const char *const methods[] = {"auto", "box", "subset", "none"};
    const tr_plan *largest = NULL;
    double most = -1;
    for (const tr_convoy *c = stream->convoys; c < stream->convoys + stream->convoy_count; c++) {
        const tr_load *load = &c->plan.load;
        const tr_item *item = &request->items[c->items[0]];
        double size = (double)tr_product(load->selection.rank, load->selection.shape) *
                      (double)load->variables;
        if (load->replicated) size = 0;
        if (size > most) largest = &c->plan;
        if (size > most) most = size;
        if (c->plan.unowned > 0 && !item->variable.fill && !item->partial &&
            stream->tally->count == 0 && stream->config.exists != TR_EXISTS_UPDATE)
            tr_stream_warn(stream,
                           "no rank owns %" PRId64 " elements of '%s', which will read as 0; "
                           "give it a `fill` if the gap is meant",
                           c->plan.unowned, item->symbol);
    }
    if (!largest) return;
    tr_tally_text(stream->tally, "rearrange.method", methods[largest->method]);
    tr_tally_number(stream->tally, "rearrange.buffer", tr_site_buffer_bytes(stream));
    tr_tally_number(stream->tally, "rearrange.plans", (int64_t)stream->convoy_count);
    if (stream->config.method != TR_METHOD_AUTO && largest->method != stream->config.method &&
        most > 0 && !stream->one_writer)
        tr_stream_note(stream, "rearrange.method", "%s",
                       largest->method == TR_METHOD_BOX
                           ? "compressed and split files need the box method"
                           : "the box method would overwrite the gaps between the boxes");
}

tr_status tr_convoys_update(tr_stream *stream, const tr_request *request, bool stale, bool direct,
                            tr_error *err) {
    if (stream->split) tr_part_units_keep(stream, request);
    if (direct != stream->planned_direct) tr_convoys_free(stream);
    if (!stale && stream->convoys) return TR_OK;
    tr_arena arena = {0};
    size_t count = 0, built = 0;
    int64_t *signatures = TR_NEW(&arena, int64_t, request->item_count);
    tr_convoy *convoys = TR_NEW(&arena, tr_convoy, request->item_count);
    tr_status rc =
        tr_group_agree(stream->group, signatures && convoys ? TR_OK : tr_fail_memory(err), err);
    if (rc == TR_OK) sign(stream, request, signatures);
    for (size_t i = 0; rc == TR_OK && i < request->item_count; i++)
        if (signatures[i])
            rc = gather(stream, request, signatures, i, &arena, &convoys[count++], err);
    rc = tr_group_agree(stream->group, rc, err);
    tr_policy policy = policy_of(stream, direct);
    for (; rc == TR_OK && built < count; built++) {
        tr_convoy *convoy = &convoys[built];
        tr_load load = convoy->plan.load;
        if (reuse(stream, convoy)) continue;
        rc = tr_plan_build(&policy, &load, &convoy->plan, err);
        if (rc != TR_OK) tr_fail_within(err, "'%s'", request->items[convoy->items[0]].symbol);
        tr_tally_number(stream->tally, "rearrange.plans_built", ++stream->plans_built);
    }
    tr_convoys_free(stream);
    stream->convoys = convoys;
    stream->convoy_count = built;
    stream->convoy_arena = arena;
    if (rc != TR_OK) {
        tr_convoys_free(stream);
        return rc;
    }
    stream->planned = stream->planning;
    stream->planned_direct = direct;
    report(stream, request);
    return TR_OK;
}

static tr_status prepare(tr_stream *stream, const tr_request *request, const tr_convoy *convoy,
                         unsigned how, tr_move *move, tr_error *err) {
    tr_cargo *cargo = TR_NEW(request->arena, tr_cargo, convoy->plan.load.variables);
    if (!cargo) return tr_fail_memory(err);
    for (int64_t v = 0; v < convoy->plan.load.variables; v++) {
        const tr_item *item = &request->items[convoy->items[v]];
        cargo[v] = (tr_cargo){.variable = item->number,
                              .name = item->symbol,
                              .packer = tr_packer_make(&item->view, item->variable.type, how),
                              .fill = item->variable.fill,
                              .given_away = item->given_away};
    }
    *move = (tr_move){.group = stream->group,
                      .plan = &convoy->plan,
                      .cargo = cargo,
                      .reading = stream->config.reading,
                      .max_pending = stream->config.max_pending,
                      .workspace = &stream->services->workspace,
                      .tally = stream->tally};
    return tr_move_prepare(move, request->arena, err);
}

tr_status tr_convoys_prepare(tr_stream *stream, const tr_request *request, unsigned how,
                             tr_move **moves, tr_error *err) {
    *moves = TR_NEW(request->arena, tr_move, stream->convoy_count);
    tr_status rc = *moves ? TR_OK : tr_fail_memory(err);
    for (size_t i = 0; rc == TR_OK && i < stream->convoy_count; i++)
        rc = prepare(stream, request, &stream->convoys[i], how, &(*moves)[i], err);
    return rc;
}

void tr_convoys_free(tr_stream *stream) {
    for (size_t i = 0; i < stream->convoy_count; i++) tr_plan_free(&stream->convoys[i].plan);
    tr_arena_free(&stream->convoy_arena);
    stream->convoys = NULL;
    stream->convoy_count = 0;
    stream->planned = 0;
}
