#include "plan/pass.h"

static int64_t grains_of(const tr_region *region) {
    return tr_divide_up(tr_length(region->indices), region->grain);
}

int tr_pass_share_of(const tr_pass *pass, const tr_region *region, int64_t index) {
    return (int)tr_share_of(grains_of(region), pass->aggregators.count,
                            (index - region->indices.first) / region->grain);
}

tr_region tr_pass_share(const tr_pass *pass, const tr_region *region, int aggregator) {
    tr_region share = *region;
    if (pass->dealing != TR_DEAL_SHARES) return share;
    int64_t *bounds[] = {&share.indices.first, &share.indices.end};
    for (int i = 0; i < 2; i++) {
        int64_t grains = tr_share_start(grains_of(region), pass->aggregators.count, aggregator + i);
        *bounds[i] = tr_min(region->indices.first + grains * region->grain, region->indices.end);
    }
    return share;
}

void tr_pass_lay_out(tr_pass *pass) {
    if (pass->dealing == TR_DEAL_ADDRESSES) {
        tr_domains_lay_out(&pass->domains, pass->regions, pass->region_count);
        return;
    }
    pass->domains.kind = TR_DOMAINS_OWNED;
    for (size_t i = 0; i < pass->region_count; i++) {
        pass->regions[i].address = pass->domains.span;
        tr_region largest = tr_pass_share(pass, &pass->regions[i], 0);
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
