#include "plan/domains.h"

#include <stdlib.h>

enum { PAGE_BYTES = 4096, SMALLEST_ALIGNED_BYTES = 65536 };

static int by_address(const void *a, const void *b) {
    return tr_compare(((const tr_region *)a)->address, ((const tr_region *)b)->address);
}

/* Only whole cycles are taken out, so that each address stays on its OST. */
static void lay_out_cyclic(tr_domains *d, tr_region *regions, size_t count) {
    qsort(regions, count, sizeof *regions, by_address);
    int64_t cycle = d->unit_bytes * d->stripe_count;
    int64_t removed = regions->address / d->unit_bytes * d->unit_bytes;
    d->first_target = removed / d->unit_bytes % d->stripe_count;
    for (tr_region *r = regions; r < regions + count; r++) {
        removed += tr_max(0, r->address - removed - d->span) / cycle * cycle;
        r->address -= removed;
        d->span = tr_max(d->span, r->address + tr_region_bytes(r));
    }
}

bool tr_domains_aligns(const tr_domains *d, const tr_region *r) {
    return r->address >= 0 && tr_region_bytes(r) >= tr_max(d->unit_bytes, SMALLEST_ALIGNED_BYTES);
}

static void lay_out_contiguous(tr_domains *d, tr_region *regions, size_t count) {
    int64_t unit = d->unit_bytes;
    for (tr_region *r = regions; r < regions + count; r++) {
        bool aligned = tr_domains_aligns(d, r);
        r->address = d->span + (aligned ? (r->address % unit - d->span % unit + unit) % unit : 0);
        d->span = r->address + tr_region_bytes(r);
    }
}

void tr_domains_allow(tr_domains *d, const tr_region *r) {
    int64_t bytes = r->grain * r->element_bytes;
    bool cut = r->address % bytes || d->buffer_bytes % bytes ||
               (d->kind != TR_DOMAINS_OWNED && d->unit_bytes % bytes);
    if (cut) d->margin_bytes = tr_max(d->margin_bytes, tr_round_up(bytes, PAGE_BYTES));
    d->span = tr_max(d->span, r->address + tr_region_bytes(r));
}

void tr_domains_lay_out(tr_domains *d, tr_region *regions, size_t count) {
    if (d->kind != TR_DOMAINS_OWNED && d->buffer_bytes > d->unit_bytes)
        d->buffer_bytes -= d->buffer_bytes % d->unit_bytes;
    if (count > 0 && d->kind == TR_DOMAINS_CYCLIC) lay_out_cyclic(d, regions, count);
    if (d->kind == TR_DOMAINS_CONTIGUOUS) lay_out_contiguous(d, regions, count);
    for (size_t i = 0; i < count; i++) tr_domains_allow(d, &regions[i]);
    /* An element that reached into the next stripe would give that OST a second writer. */
    d->splits = d->kind == TR_DOMAINS_CYCLIC && d->margin_bytes == PAGE_BYTES;
}

static int64_t unit_count(const tr_domains *d) { return tr_divide_up(d->span, d->unit_bytes); }

/* Lustre locks extents on each OST, so two writers of one OST take the lock from each other.
 * Dealing the stripes by OST prevents that: with 8 OSTs and 4 aggregators, aggregator 1 owns OSTs 1
 * and 5. With 16 aggregators, two neighbours share each OST, and each takes one half of the file,
 * as in Liao's group-cyclic partitioning. */
static int64_t writers_an_ost(const tr_domains *d) { return d->aggregators / d->stripe_count; }

/* With at most one writer an OST: how many of the OSTs below `ost` are the aggregator's. */
static int64_t osts_below(const tr_domains *d, int aggregator, int64_t ost) {
    return (ost - aggregator + d->aggregators - 1) / d->aggregators;
}

/* Likewise of the file's stripes below `stripe`, counted from the start of a cycle. */
static int64_t stripes_below(const tr_domains *d, int aggregator, int64_t stripe) {
    return stripe / d->stripe_count * osts_below(d, aggregator, d->stripe_count) +
           osts_below(d, aggregator, stripe % d->stripe_count);
}

/* With several writers an OST: the cycles of one of them, counted from address 0. */
static tr_range cycles_of(const tr_domains *d, int64_t writer) {
    int64_t cycles = tr_divide_up(unit_count(d), d->stripe_count), writers = writers_an_ost(d);
    return (tr_range){tr_share_start(cycles, writers, writer),
                      tr_share_start(cycles, writers, writer + 1)};
}

/* A domain is a list of pieces of one length: its stripes if it is cyclic, and otherwise one. */
typedef struct pieces {
    int64_t count, bytes;
} pieces;

static int64_t piece_address(const tr_domains *d, int aggregator, int64_t piece) {
    if (d->kind == TR_DOMAINS_OWNED) return 0;
    if (d->kind == TR_DOMAINS_CONTIGUOUS)
        return tr_share_start(unit_count(d), d->aggregators, aggregator) * d->unit_bytes;
    int64_t targets = d->stripe_count, writers = writers_an_ost(d);
    if (writers > 1) {
        int64_t in_cycle = (aggregator / writers - d->first_target + targets) % targets;
        return ((cycles_of(d, aggregator % writers).first + piece) * targets + in_cycle) *
               d->unit_bytes;
    }
    int64_t own = osts_below(d, aggregator, targets);
    piece += osts_below(d, aggregator, d->first_target);
    return (piece / own * targets + piece % own * d->aggregators + aggregator - d->first_target) *
           d->unit_bytes;
}

static pieces pieces_of(const tr_domains *d, int aggregator) {
    if (d->kind == TR_DOMAINS_OWNED) return (pieces){d->span > 0, d->span};
    if (d->kind == TR_DOMAINS_CONTIGUOUS) {
        int64_t bytes = piece_address(d, aggregator + 1, 0) - piece_address(d, aggregator, 0);
        return (pieces){bytes > 0, bytes};
    }
    int64_t writers = writers_an_ost(d), count = 0;
    if (writers > 1 && aggregator < writers * d->stripe_count) {
        count = tr_length(cycles_of(d, aggregator % writers));
        count -= count > 0 && piece_address(d, aggregator, count - 1) >= d->span;
    } else if (aggregator < d->stripe_count) {
        count = stripes_below(d, aggregator, d->first_target + unit_count(d)) -
                stripes_below(d, aggregator, d->first_target);
    }
    return (pieces){count, d->unit_bytes};
}

int64_t tr_domains_rounds_of(const tr_domains *d, int aggregator) {
    pieces own = pieces_of(d, aggregator);
    return tr_divide_up(own.count * own.bytes, d->buffer_bytes);
}

int64_t tr_domains_rounds(const tr_domains *d) {
    int64_t rounds = tr_domains_rounds_of(d, 0);
    for (int a = 1; d->kind == TR_DOMAINS_CYCLIC && a < d->aggregators; a++)
        rounds = tr_max(rounds, tr_domains_rounds_of(d, a));
    return rounds;
}

int tr_domains_used(const tr_domains *d) {
    int used = 0;
    for (int a = 0; a < d->aggregators; a++) used += pieces_of(d, a).count > 0;
    return used;
}

int64_t tr_domains_stripes_a_round(const tr_domains *d) {
    if (d->kind != TR_DOMAINS_CYCLIC) return 1;
    return tr_min(unit_count(d), tr_max(2, d->buffer_bytes / d->unit_bytes));
}

int64_t tr_domains_window_bytes(const tr_domains *d) {
    int64_t span =
        d->kind == TR_DOMAINS_CYCLIC ? unit_count(d) * d->unit_bytes : pieces_of(d, 0).bytes;
    return tr_min(span, d->buffer_bytes) +
           tr_domains_stripes_a_round(d) * (1 + d->splits) * d->margin_bytes;
}

static tr_stripe stripe_of(const tr_domains *d, int aggregator, int64_t round, int64_t piece,
                           int64_t piece_bytes) {
    int64_t window = round * d->buffer_bytes, start = piece * piece_bytes;
    int64_t first = tr_max(start, window),
            end = tr_min(start + piece_bytes, window + d->buffer_bytes);
    int64_t shift = piece_address(d, aggregator, piece) - start,
            number = piece - window / piece_bytes;
    return (tr_stripe){aggregator,
                       round,
                       {first + shift, end + shift},
                       first - window + (number * (1 + d->splits) + d->splits) * d->margin_bytes};
}

tr_stripe tr_domains_locate(const tr_domains *d, int owner, int64_t address) {
    int64_t unit = address / d->unit_bytes, piece = 0, aggregator = owner;
    if (d->kind == TR_DOMAINS_CONTIGUOUS)
        aggregator = tr_share_of(unit_count(d), d->aggregators, unit);
    if (d->kind == TR_DOMAINS_CYCLIC) {
        int64_t ost = (d->first_target + unit) % d->stripe_count, writers = writers_an_ost(d);
        if (writers > 1) {
            int64_t cycle = unit / d->stripe_count;
            int64_t writer = tr_share_of(cycles_of(d, writers - 1).end, writers, cycle);
            aggregator = ost * writers + writer;
            piece = cycle - cycles_of(d, writer).first;
        } else {
            aggregator = ost % d->aggregators;
            piece = stripes_below(d, (int)aggregator, d->first_target + unit) -
                    stripes_below(d, (int)aggregator, d->first_target);
        }
    }
    int64_t bytes =
        d->kind == TR_DOMAINS_CYCLIC ? d->unit_bytes : pieces_of(d, (int)aggregator).bytes;
    int64_t in_domain = piece * bytes + address - piece_address(d, (int)aggregator, piece);
    return stripe_of(d, (int)aggregator, in_domain / d->buffer_bytes, piece, bytes);
}

bool tr_domains_stripe(const tr_domains *d, int aggregator, int64_t round, int64_t number,
                       tr_stripe *stripe) {
    pieces own = pieces_of(d, aggregator);
    if (own.count == 0) return false;
    int64_t piece = round * d->buffer_bytes / own.bytes + number;
    if (piece >= own.count || piece * own.bytes >= (round + 1) * d->buffer_bytes) return false;
    *stripe = stripe_of(d, aggregator, round, piece, own.bytes);
    return true;
}

tr_range tr_stripe_indices(const tr_domains *d, const tr_stripe *stripe, const tr_region *r,
                           int64_t *origin) {
    int64_t grain_bytes = r->grain * r->element_bytes, from = stripe->addresses.first - r->address;
    int64_t first = tr_max(0, from), end = tr_max(0, stripe->addresses.end - r->address);
    *origin = stripe->buffer_offset - from - r->indices.first * r->element_bytes;
    first = (d->splits ? first / grain_bytes : tr_divide_up(first, grain_bytes)) * r->grain;
    end = tr_divide_up(end, grain_bytes) * r->grain;
    int64_t size = tr_length(r->indices);
    return (tr_range){r->indices.first + tr_min(first, size), r->indices.first + tr_min(end, size)};
}
