#include "file/regions.h"

#include "base/error.h"
#include "file/method.h"

#include <string.h>

/* A library is given whole chunks where a slab of them is no larger than this. */
#define LARGEST_SLAB_BYTES (64 * TR_MIB)
/* A smaller share of a variable is not worth a library's call. */
#define LEAST_SHARE_BYTES (4 * TR_KIB)

static bool is_direct(const tr_passes *p) { return !p->choice.library_because; }

static bool is_chunked(const tr_passes *p, const tr_item *item) {
    return item->variable.compress.codec && is_direct(p);
}

/* A chunk may be left out only where no older one would then show. */
static bool is_trimmed(const tr_passes *p, const tr_item *item) {
    const tr_file_access *a = p->access;
    const tr_variable *v = &item->variable;
    return v->flags & TR_VARIABLE_SPARSE && is_chunked(p, item) && !a->settings.reading &&
           !p->tiles && tr_access_traits(a) & TR_OMITS_CHUNKS &&
           (p->is_new || (a->settings.record_dimension && !tr_variable_is_fixed(v)));
}

static tr_range hull_of(const tr_passes *p, const tr_item *item) {
    return is_trimmed(p, item) ? item->coverage.hull : tr_item_hull(p->access, item);
}

static bool writes_shards(const tr_passes *p) {
    return tr_access_traits(p->access) & TR_KEEPS_SHARDS && !p->access->settings.reading;
}

/* TR_PASS_KINDS for an item that has nothing to move. */
static tr_pass_kind pass_of_data(const tr_passes *p, const tr_item *item) {
    const tr_choice *choice = &p->choice;
    if (item->decomp.kind == TR_DECOMP_SIZES ||
        (p->skips_fixed && tr_variable_is_fixed(&item->variable)) ||
        p->request->locations[item->number].is_stored ||
        tr_length(hull_of(p, item)) * item->variable.type->bytes == 0)
        return TR_PASS_KINDS;
    if (is_chunked(p, item)) return TR_PASS_CHUNKS;
    if (p->tiles) return TR_PASS_REST;
    if (choice->method != TR_METHOD_BOX && tr_item_needs_aggregators(p->access, item))
        return TR_PASS_REST;
    if (choice->method == TR_METHOD_NONE) return TR_PASS_INDEPENDENT;
    /* Two items of one variable would have the same addresses. */
    return item->repeats && choice->domains.kind == TR_DOMAINS_CYCLIC ? TR_PASS_REST
                                                                      : TR_PASS_CHOSEN;
}

bool tr_pass_has(const tr_passes *p, tr_pass_kind kind, const tr_item *item) {
    tr_pass_kind own = pass_of_data(p, item);
    if (kind != TR_PASS_GAPS) return own == kind;
    return own <= TR_PASS_CHOSEN && p->choice.method != TR_METHOD_BOX &&
           tr_item_gaps(p->access, item) == TR_GAPS_FILLED;
}

tr_pass tr_pass_of(const tr_passes *p, tr_pass_kind kind) {
    tr_pass pass = {.domains = tr_choice_unplaced(&p->choice),
                    .aggregators = tr_choice_aggregators(p->access, &p->choice)};
    if (p->tiles)
        pass.dealing = p->choice.subfiles ? TR_DEAL_SUBFILES : TR_DEAL_ADDRESSES;
    else if (kind == TR_PASS_CHOSEN && p->choice.method == TR_METHOD_SUBSET)
        pass.dealing = TR_DEAL_SUBSETS;
    else if (!is_direct(p) || writes_shards(p))
        pass.dealing = TR_DEAL_SHARES;
    else if (kind == TR_PASS_CHOSEN)
        pass.domains = p->choice.domains;
    return pass;
}

/* The item as one region, whatever its place in the file. */
static tr_region region_of(const tr_passes *p, tr_pass_kind kind, tr_dealing dealing,
                           const tr_item *item) {
    const tr_variable *v = &item->variable;
    tr_region r = {.variable = (size_t)(item - p->request->items),
                   .indices = hull_of(p, item),
                   .element_bytes = v->type->bytes,
                   .grain = kind == TR_PASS_CHUNKS ? tr_product(v->rank, v->compress.chunk) : 1,
                   .address = -1,
                   .gaps = tr_item_gaps(p->access, item),
                   .may_overlap = tr_item_may_overlap(p->access, item)};
    bool writing = !p->access->settings.reading;
    if (p->tiles) {
        const tr_stored_tiles *tiles = &p->tiles[item->number];
        r.indices = (tr_range){0, tr_round_up(tiles->size, r.grain)};
        r.own_end =
            tiles->own_size < r.grain ? tiles->own_size : tr_round_up(tiles->own_size, r.grain);
        if (writing && r.gaps == TR_GAPS_NONE && !item->coverage.tiles) r.gaps = TR_GAPS_KEPT;
    } else if (kind == TR_PASS_CHUNKS) {
        r.indices = tr_chunks_hull(v->rank, v->shape, v->compress.chunk, r.indices);
        if (writes_shards(p)) r.shard = p->request->locations[item->number].shard_chunks * r.grain;
        if (r.shard) r.indices.first -= r.indices.first % r.shard;
    } else if (dealing == TR_DEAL_SUBSETS) {
        if (writing) r.gaps = TR_GAPS_KEPT;
    } else if (dealing == TR_DEAL_SHARES) {
        int64_t slab = v->compress.chunk ? tr_chunks_slab(v->rank, v->shape, v->compress.chunk) : 0;
        bool whole_chunks =
            slab > 0 && slab * r.element_bytes <= LARGEST_SLAB_BYTES && item->coverage.tiles;
        r.grain = whole_chunks ? slab : tr_max(1, LEAST_SHARE_BYTES / r.element_bytes);
    }
    if (kind == TR_PASS_CHUNKS && writing) /* Chunks reach past the edges. */
        r.gaps = is_trimmed(p, item) ? TR_GAPS_TRIMMED : TR_GAPS_FILLED;
    return r;
}

/* Calls `visit` for each region of the pass. Cyclic domains have one for each extent. */
static void visit_regions(const tr_passes *p, tr_pass_kind kind, const tr_pass *pass,
                          void (*visit)(void *context, const tr_region *region), void *context) {
    bool placed = kind == TR_PASS_CHOSEN && pass->dealing == TR_DEAL_ADDRESSES;
    TR_EACH_ITEM(item, p->request) {
        if (!tr_pass_has(p, kind, item)) continue;
        tr_region whole = region_of(p, kind, pass->dealing, item);
        const tr_location *location = &p->request->locations[item->number];
        if (!placed) visit(context, &whole);
        for (size_t i = 0; placed && i < location->count; i++) {
            const tr_extent *e = &location->extents[i];
            tr_region r = whole;
            r.indices = (tr_range){tr_max(e->first, r.indices.first),
                                   tr_min(e->first + e->count, r.indices.end)};
            r.address = e->offset + (r.indices.first - e->first) * r.element_bytes;
            if (tr_length(r.indices) <= 0) continue;
            if (pass->domains.kind != TR_DOMAINS_CYCLIC) r.indices.end = whole.indices.end;
            visit(context, &r);
            if (pass->domains.kind != TR_DOMAINS_CYCLIC) break;
        }
    }
}

/* Equal for two items if, and only if, they have the same selections in their stored order. */
static uint64_t selections_key(const tr_passes *p, tr_pass_kind kind, const tr_item *item) {
    if (p->tiles) return tr_mix(item->coverage.signature, (int64_t)p->tiles[item->number].digest);
    return tr_mix_all(item->coverage.signature,
                      kind == TR_PASS_CHUNKS ? item->variable.compress.chunk : NULL,
                      (size_t)item->variable.rank);
}

typedef struct keying {
    const tr_passes *passes;
    tr_pass_kind kind;
    const tr_domains *domains;
    uint64_t key;
    int64_t origin; /* The start of the first region's stripe cycle. */
} keying;

static void add_to_key(void *context, const tr_region *r) {
    keying *k = context;
    const tr_domains *d = k->domains;
    int64_t place = tr_domains_aligns(d, r) ? r->address % d->unit_bytes : 0;
    if (d->kind == TR_DOMAINS_CYCLIC) {
        if (k->origin < 0) k->origin = r->address - r->address % (d->unit_bytes * d->stripe_count);
        place = r->address - k->origin;
    }
    const int64_t facts[] = {(int64_t)r->variable,
                             r->indices.first,
                             r->indices.end,
                             r->element_bytes,
                             r->grain,
                             r->shard,
                             r->gaps,
                             place};
    k->key += selections_key(k->passes, k->kind, &k->passes->request->items[r->variable]);
    k->key = tr_mix_all(k->key, facts, TR_COUNT(facts));
}

uint64_t tr_pass_key(const tr_passes *p, tr_pass_kind kind) {
    tr_pass pass = tr_pass_of(p, kind);
    const tr_domains *d = &pass.domains;
    const int64_t facts[] = {kind,
                             pass.dealing,
                             d->kind,
                             d->aggregators,
                             d->unit_bytes,
                             d->stripe_count,
                             d->buffer_bytes,
                             pass.aggregators.nodes,
                             pass.aggregators.stride};
    keying k = {p, kind, d, tr_mix_all(0, facts, TR_COUNT(facts)), -1};
    visit_regions(p, kind, &pass, add_to_key, &k);
    return k.key;
}

static const int64_t *keep(tr_message *list, tr_arena *arena, const int64_t *numbers, int count) {
    int64_t *kept = numbers ? tr_message_allocate(list, arena, (size_t)count, sizeof *kept) : NULL;
    return kept ? memcpy(kept, numbers, (size_t)count * sizeof *kept) : NULL;
}

static void *keep_list(tr_message *list, tr_arena *arena) {
    void *kept = tr_message_allocate(list, arena, list->size, 1);
    if (kept && list->size) memcpy(kept, list->data, list->size);
    return kept;
}

/* The plan outlives the request and the file, so all that a selection points to is copied. */
static tr_selections select_item(const tr_passes *p, tr_pass_kind kind, const tr_item *item,
                                 tr_cached_plan *cached, tr_message *found) {
    const tr_variable *v = &item->variable;
    tr_arena *arena = &cached->plan.arena;
    found->size = 0;
    for (tr_decomp_walk walk =
             tr_decomp_begin(&item->decomp, v->rank, v->shape, p->access->group->rank);
         tr_decomp_next(&walk);) {
        if (p->tiles)
            tr_tiling_select(&p->tiles[item->number].tiling, &walk.selection, arena, found);
        else if (kind == TR_PASS_CHUNKS)
            tr_chunks_select(v->compress.chunk, &walk.selection, arena, found);
        else
            tr_message_append(found, &(tr_tiled){0, walk.selection}, sizeof(tr_tiled));
    }
    size_t count = TR_ITEM_COUNT(*found, tr_tiled);
    for (size_t i = 0; i < count; i++) {
        tr_selection *s = &TR_ITEMS(*found, tr_tiled)[i].selection;
        const int64_t **arrays[] = {&s->shape, &s->start, &s->count, &s->local_shape};
        for (size_t k = 0; k < TR_COUNT(arrays); k++)
            *arrays[k] = keep(found, arena, *arrays[k], s->ndims);
    }
    if (item->decomp.map)
        tr_message_append(&cached->maps, (const void *)&item->decomp.map, sizeof(tr_map *));
    if (!cached->maps.failed) tr_map_hold(item->decomp.map);
    found->failed |= cached->maps.failed;
    return (tr_selections){count, keep_list(found, arena)};
}

static void add_region(void *context, const tr_region *region) {
    tr_message_append(context, region, sizeof *region);
}

tr_status tr_pass_describe(const tr_passes *p, tr_pass_kind kind, tr_cached_plan *cached,
                           const tr_selections **selections, tr_error *err) {
    const tr_request *request = p->request;
    tr_arena *arena = &cached->plan.arena;
    tr_pass *pass = &cached->plan.schedule.pass;
    tr_message list = {0};
    *pass = tr_pass_of(p, kind);
    visit_regions(p, kind, pass, add_region, &list);
    pass->region_count = TR_ITEM_COUNT(list, tr_region);
    pass->regions = keep_list(&list, arena);
    tr_selections *all = tr_message_allocate(&list, arena, request->item_count, sizeof *all);
    uint64_t *keys = tr_message_allocate(&list, arena, request->item_count, sizeof *keys);
    for (size_t i = 0; !list.failed && i < request->item_count; i++) {
        if (!tr_pass_has(p, kind, &request->items[i])) continue;
        keys[i] = selections_key(p, kind, &request->items[i]);
        size_t same = 0;
        while (keys[same] != keys[i]) same++;
        all[i] = same < i ? all[same] : select_item(p, kind, &request->items[i], cached, &list);
    }
    *selections = all;
    tr_status rc = list.failed ? tr_fail_memory(err) : TR_OK;
    tr_message_free(&list);
    return rc;
}
