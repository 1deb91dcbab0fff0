#include "plan/pass.h"

static int64_t unit_of(const tr_region *region) {
    return region->shard ? region->shard : region->grain;
}

static int64_t units_of(const tr_region *region) {
    return tr_divide_up(tr_length(region->indices), unit_of(region));
}

int tr_pass_share_of(const tr_pass *pass, const tr_region *region, int64_t index) {
    int count = pass->aggregators.count;
    int64_t share =
        tr_share_of(units_of(region), count, (index - region->indices.first) / unit_of(region));
    return (int)((share + region->first_aggregator) % count);
}

tr_region tr_pass_share(const tr_pass *pass, const tr_region *region, int aggregator) {
    tr_region share = *region;
    if (pass->dealing != TR_DEAL_SHARES) return share;
    int count = pass->aggregators.count;
    int number = (aggregator - region->first_aggregator + count) % count;
    int64_t *bounds[] = {&share.indices.first, &share.indices.end};
    for (int i = 0; i < 2; i++) {
        int64_t units = tr_share_start(units_of(region), count, number + i);
        *bounds[i] = tr_min(region->indices.first + units * unit_of(region), region->indices.end);
    }
    return share;
}

void tr_pass_lay_out(tr_pass *pass) {
    if (pass->dealing == TR_DEAL_ADDRESSES) {
        tr_domains_lay_out(&pass->domains, pass->regions, pass->region_count);
        return;
    }
    pass->domains.kind = TR_DOMAINS_OWNED;
    int64_t shards = 0;
    for (tr_region *r = pass->regions; r < pass->regions + pass->region_count; r++) {
        r->address = pass->domains.span;
        /* Otherwise the first aggregator would have every variable of one shard. */
        r->first_aggregator = (int)(shards % pass->aggregators.count);
        if (r->shard) shards += units_of(r);
        tr_region largest = tr_pass_share(pass, r, r->first_aggregator);
        tr_domains_allow(&pass->domains, &largest);
    }
}

tr_window_walk tr_window_begin(const tr_pass *pass, int aggregator, int64_t round) {
    return (tr_window_walk){
        .pass = pass, .aggregator = aggregator, .round = round, .region = pass->region_count};
}

/* The next region that may lie in the window, or NULL. */
static const tr_region *next_region(tr_window_walk *walk) {
    const tr_pass *pass = walk->pass;
    if (walk->region < pass->region_count &&
        pass->regions[walk->region].address < walk->stripe.addresses.end)
        return &pass->regions[walk->region++];
    if (pass->region_count == 0 || !tr_domains_stripe(&pass->domains, walk->aggregator, walk->round,
                                                      walk->stripes++, &walk->stripe))
        return NULL;
    walk->region = tr_last_at_most(&pass->regions->address, sizeof(tr_region), pass->region_count,
                                   walk->stripe.addresses.first);
    return &pass->regions[walk->region++];
}

bool tr_window_next(tr_window_walk *walk, tr_window_part *part) {
    const tr_pass *pass = walk->pass;
    for (const tr_region *region; (region = next_region(walk));) {
        tr_region own = tr_pass_share(pass, region, walk->aggregator);
        if (pass->dealing == TR_DEAL_SUBFILES) own.indices.end = own.own_end;
        *part = (tr_window_part){.region = region};
        part->indices = tr_stripe_indices(&pass->domains, &walk->stripe, &own, &part->origin);
        if (tr_length(part->indices) <= 0) continue;
        if (!pass->domains.splits) return true;
        int64_t first = walk->stripe.buffer_offset, end = first + tr_length(walk->stripe.addresses);
        part->head = tr_max(0, first - part->origin - part->indices.first * own.element_bytes);
        part->tail = tr_max(0, part->origin + part->indices.end * own.element_bytes - end);
        return true;
    }
    return false;
}
