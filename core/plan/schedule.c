#include "plan/schedule.h"

#include <stdlib.h>

static int64_t address_of(const tr_region *region, int64_t index) {
    int64_t inside = index - region->indices.first;
    return region->address + (inside - inside % region->grain) * region->element_bytes;
}

static void add_slice(tr_schedule *s, const tr_region *region, const tr_selection *selection,
                      const tr_stripe *stripe, tr_range positions, int64_t origin) {
    int64_t bytes = region->element_bytes;
    int count = s->pass.aggregators.count;
    tr_slice slice = {
        .round = stripe->round,
        .step = (stripe->aggregator - s->first_aggregator + count) % count,
        .aggregator = stripe->aggregator,
        .variable = region->variable,
        .selection = selection,
        .positions = positions,
        .element_bytes = bytes,
        .origin = origin,
        .bytes = {origin + tr_selection_index(selection, positions.first) * bytes,
                  origin + (tr_selection_index(selection, positions.end - 1) + 1) * bytes}};
    tr_message_append(&s->slices, &slice, sizeof slice);
}

/* It goes from one selected element to the next, so stripes that have none cost nothing. */
static void cut_region(tr_schedule *s, const tr_region *region, int owner,
                       const tr_selection *selection) {
    const tr_domains *domains = &s->pass.domains;
    tr_range left = tr_selection_within(selection, region->indices);
    for (int64_t least = 0; left.first < left.end && !s->slices.failed;) {
        int64_t address = address_of(region, tr_selection_index(selection, left.first)), origin;
        tr_stripe stripe = tr_domains_locate(domains, owner, tr_max(least, address));
        tr_range indices = tr_stripe_indices(domains, &stripe, region, &origin);
        tr_range positions = {left.first, tr_selection_below(selection, indices.end)};
        add_slice(s, region, selection, &stripe, positions, origin);
        least = stripe.addresses.end;
        bool straddles = domains->splits && address_of(region, indices.end) > least;
        left.first = straddles ? tr_selection_below(selection, indices.end - 1) : positions.end;
    }
}

static void cut_selection(tr_schedule *s, const tr_region *region, int owner,
                          const tr_selection *selection) {
    if (s->pass.dealing != TR_DEAL_SHARES) {
        cut_region(s, region, owner, selection);
        return;
    }
    for (tr_range left = tr_selection_within(selection, region->indices); left.first < left.end;) {
        owner = tr_pass_share_of(&s->pass, region, tr_selection_index(selection, left.first));
        tr_region share = tr_pass_share(&s->pass, region, owner);
        cut_region(s, &share, owner, selection);
        left.first = tr_selection_below(selection, share.indices.end);
    }
}

static int by_window(const void *x, const void *y) {
    const tr_slice *a = x, *b = y;
    if (a->round != b->round) return tr_compare(a->round, b->round);
    if (a->step != b->step) return a->step - b->step;
    return tr_compare(a->bytes.first, b->bytes.first);
}

static tr_range hull(tr_range a, tr_range b) {
    return (tr_range){tr_min(a.first, b.first), tr_max(a.end, b.end)};
}

static tr_contribution contribution_from(const tr_schedule *s, size_t first) {
    const tr_slice *slices = TR_ITEMS(s->slices, tr_slice), *slice = slices + first;
    const tr_slice *end = slices + TR_ITEM_COUNT(s->slices, tr_slice);
    tr_contribution c = {.destination = tr_aggregator_rank(&s->pass.aggregators, slice->aggregator),
                         .source = s->rank,
                         .id = (int)TR_ITEM_COUNT(s->outgoing, tr_contribution),
                         .step = slice->step,
                         .round = slice->round,
                         .bytes = slice->bytes};
    c.via = c.destination;
    for (; slice < end && slice->round == c.round && slice->step == c.step; slice++) {
        if (c.destination != s->rank) c.list_bytes += tr_list_encode(slice, NULL);
        c.data_bytes += tr_slice_data_bytes(slice);
        c.payload_bytes += tr_length(slice->positions) * slice->element_bytes;
        c.bytes = hull(c.bytes, slice->bytes);
    }
    c.members = (tr_range){(int64_t)first, slice - slices};
    return c;
}

void tr_schedule_cut(tr_schedule *s, const tr_selections *selections, tr_message *records) {
    const tr_pass *pass = &s->pass;
    int subset = tr_aggregator_before(&pass->aggregators, s->rank);
    const tr_topology *topology = pass->aggregators.topology;
    s->first_aggregator = (int)((int64_t)tr_topology_node(topology, s->rank) *
                                pass->aggregators.count / topology->nodes);
    s->aggregator = tr_aggregator_index(&pass->aggregators, s->rank);
    for (size_t r = 0; r < pass->region_count; r++) {
        const tr_selections *own = &selections[pass->regions[r].variable];
        for (size_t i = 0; i < own->count; i++)
            cut_selection(s, &pass->regions[r],
                          pass->dealing == TR_DEAL_SUBFILES ? own->items[i].part : subset,
                          &own->items[i].selection);
    }
    size_t count = TR_ITEM_COUNT(s->slices, tr_slice);
    if (count) qsort(s->slices.data, count, sizeof(tr_slice), by_window);
    for (size_t first = 0; first < count;) {
        tr_contribution c = contribution_from(s, first);
        tr_message_append(&s->outgoing, &c, sizeof c);
        if (c.destination != s->rank) tr_message_append(records, &c, sizeof c);
        first = (size_t)c.members.end;
    }
}

/* An aggregator's own contribution comes first. */
static int by_step(const void *x, const void *y, void *context) {
    const tr_contribution *a = x, *b = y;
    int rank = *(const int *)context;
    bool a_own = a->source == rank && a->destination == rank,
         b_own = b->source == rank && b->destination == rank;
    if (a->round != b->round) return tr_compare(a->round, b->round);
    if (a_own != b_own) return b_own - a_own;
    if (a->step != b->step) return a->step - b->step;
    return a->source != b->source ? a->source - b->source : a->id - b->id;
}

static void sort(tr_schedule *s, tr_message *contributions) {
    if (contributions->size)
        qsort_r(contributions->data, TR_ITEM_COUNT(*contributions, tr_contribution),
                sizeof(tr_contribution), by_step, &s->rank);
}

/* Ranks that read the same elements, or very short pieces, may not fit in one message. */
static bool absorb(tr_contribution *all, const tr_contribution *next, int64_t most_bytes) {
    if (next->round != all->round || next->destination != all->destination ||
        all->list_bytes + all->data_bytes + next->list_bytes + next->data_bytes > most_bytes)
        return false;
    all->list_bytes += next->list_bytes;
    all->data_bytes += next->data_bytes;
    all->payload_bytes += next->payload_bytes;
    all->bytes = hull(all->bytes, next->bytes);
    return true;
}

void tr_schedule_join(tr_schedule *s, tr_message *records) {
    const tr_topology *topology = s->pass.aggregators.topology;
    if (s->pass.dealing == TR_DEAL_SUBSETS || topology->nodes == 1) return;
    sort(s, records);
    tr_contribution *all = TR_ITEMS(*records, tr_contribution);
    size_t count = TR_ITEM_COUNT(*records, tr_contribution), kept = 0;
    int node = tr_topology_node(topology, s->rank);
    int64_t most_bytes = tr_min(TR_GIB, tr_max(4 * TR_MIB, 2 * s->pass.domains.buffer_bytes));
    for (size_t first = 0, end; first < count; first = end) {
        tr_contribution c = all[first];
        bool remote = tr_topology_node(topology, c.destination) != node;
        for (end = first + 1; remote && end < count && absorb(&c, &all[end], most_bytes);) end++;
        if (end - first > 1) {
            c.source = s->rank;
            c.is_joined = true;
            c.id = (int)TR_ITEM_COUNT(s->joined, tr_contribution);
            c.members.first = (int64_t)TR_ITEM_COUNT(s->members, tr_contribution);
            c.members.end = c.members.first + (int64_t)(end - first);
            tr_message_append(&s->members, &all[first], (end - first) * sizeof c);
            tr_message_append(&s->joined, &c, sizeof c);
        }
        all[kept++] = c;
    }
    records->size = kept * sizeof *all;
    for (size_t i = 0; i < TR_ITEM_COUNT(s->members, tr_contribution); i++) {
        tr_contribution notice = TR_ITEMS(s->members, tr_contribution)[i];
        notice.destination = notice.source;
        notice.via = s->rank;
        tr_message_append(records, &notice, sizeof notice);
    }
}

/* A window that no rank contributes to counts only if it has gaps to fill. */
static size_t add_window(tr_schedule *s, int64_t round, size_t first) {
    const tr_contribution *all = TR_ITEMS(s->incoming, tr_contribution);
    size_t count = TR_ITEM_COUNT(s->incoming, tr_contribution), end = first;
    tr_window window = {.round = round, .bytes = {INT64_MAX, 0}};
    int64_t missing = 0;
    for (; end < count && all[end].round == round; end++) {
        window.bytes = hull(window.bytes, all[end].bytes);
        missing -= all[end].payload_bytes;
    }
    window.incoming = (tr_range){(int64_t)first, (int64_t)end};
    window.bytes.first = tr_min(window.bytes.first, window.bytes.end);
    bool fills = false, may_overlap = false;
    tr_window_walk walk = tr_window_begin(&s->pass, s->aggregator, round);
    for (tr_window_part part; tr_window_next(&walk, &part); window.parts++) {
        missing += tr_length(part.indices) * part.region->element_bytes;
        window.sparse |= part.region->gaps == TR_GAPS_KEPT;
        fills |= part.region->gaps == TR_GAPS_FILLED;
        may_overlap |= part.region->may_overlap;
    }
    window.complete = missing == 0 && !window.sparse && !may_overlap;
    if (fills || end > first) tr_message_append(&s->windows, &window, sizeof window);
    return end;
}

static void take_notices(tr_schedule *s) {
    tr_contribution *all = TR_ITEMS(s->incoming, tr_contribution);
    size_t kept = 0;
    for (size_t i = 0; i < TR_ITEM_COUNT(s->incoming, tr_contribution); i++)
        if (all[i].source == s->rank)
            TR_ITEMS(s->outgoing, tr_contribution)[all[i].id].via = all[i].via;
        else
            all[kept++] = all[i];
    s->incoming.size = kept * sizeof *all;
}

void tr_schedule_receive(tr_schedule *s) {
    if (s->outgoing.failed) return;
    take_notices(s);
    if (s->aggregator < 0) return;
    const tr_contribution *own = TR_ITEMS(s->outgoing, tr_contribution);
    for (size_t i = 0; i < TR_ITEM_COUNT(s->outgoing, tr_contribution); i++)
        if (own[i].destination == s->rank) tr_message_append(&s->incoming, &own[i], sizeof *own);
    sort(s, &s->incoming);
    bool fills = false;
    for (size_t r = 0; r < s->pass.region_count; r++)
        fills |= s->pass.regions[r].gaps == TR_GAPS_FILLED;
    int64_t rounds = fills ? tr_domains_rounds_of(&s->pass.domains, s->aggregator) : 0;
    size_t next = 0;
    for (int64_t round = 0; round < rounds; round++) next = add_window(s, round, next);
    while (next < TR_ITEM_COUNT(s->incoming, tr_contribution))
        next = add_window(s, TR_ITEMS(s->incoming, tr_contribution)[next].round, next);
}

bool tr_schedule_failed(const tr_schedule *s) {
    return s->slices.failed || s->outgoing.failed || s->members.failed || s->joined.failed ||
           s->incoming.failed || s->windows.failed;
}

void tr_schedule_free(tr_schedule *s) {
    tr_message *arrays[] = {&s->slices, &s->outgoing, &s->members,
                            &s->joined, &s->incoming, &s->windows};
    for (size_t i = 0; i < TR_COUNT(arrays); i++) tr_message_free(arrays[i]);
}
