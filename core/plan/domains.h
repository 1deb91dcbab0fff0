/* File domains: which aggregator moves which bytes, in which round, and where they lie in its
 * collective buffer.
 *
 * All the variables of a pass form one range of *addresses*. An address is a file offset with the
 * large holes between the variables taken out, so it lies in its stripe as the offset does. */
#ifndef TR_PLAN_DOMAINS_H
#define TR_PLAN_DOMAINS_H

#include "base/arith.h"

#include <tailrace/types.h>

/* The first three are in the order of the choices of `rearrange.domains`. */
typedef enum {
    TR_DOMAINS_AUTO,
    TR_DOMAINS_CONTIGUOUS,
    TR_DOMAINS_CYCLIC,
    TR_DOMAINS_OWNED /* Each aggregator has all the addresses, for the elements that are its own. */
} tr_domains_kind;

/* What becomes of a region's elements that no rank has, in a write. */
typedef enum {
    TR_GAPS_NONE,
    TR_GAPS_FILLED,
    TR_GAPS_KEPT,   /* They are not written. */
    TR_GAPS_TRIMMED /* They are filled, but a grain that has nothing else is not written. */
} tr_gaps;

/* Elements of a variable that lie in one piece. */
typedef struct tr_region {
    size_t variable;
    tr_range indices;
    int64_t element_bytes;
    int64_t grain; /* Elements that stay together, such as a chunk's; counted from the first. */
    /* If it is dealt in shares: elements that go to one aggregator, if more than a grain must; and
     * the aggregator of its first share. */
    int64_t shard;
    int first_aggregator;
    int64_t address; /* Before tr_domains_lay_out(): its file offset, or -1. */
    int64_t own_end; /* In a subfile: the end of the indices of the one that this rank writes. */
    tr_gaps gaps;
    bool may_overlap; /* So a count of bytes does not tell whether a window is full. */
} tr_region;

static inline int64_t tr_region_bytes(const tr_region *region) {
    return tr_length(region->indices) * region->element_bytes;
}

typedef struct tr_domains {
    tr_domains_kind kind;
    int aggregators;
    int64_t unit_bytes;   /* A stripe. Contiguous domains begin at its multiples. */
    int64_t stripe_count; /* If cyclic. */
    int64_t buffer_bytes; /* Of a domain, in one round. */

    int64_t span;         /* The addresses in use. */
    int64_t first_target; /* The OST of address 0. */
    /* A grain belongs to the domain that has its first byte, and so reaches past that into a
     * margin. But with `splits`, both domains have it and each writes only its own bytes. */
    int64_t margin_bytes;
    bool splits;
} tr_domains;

/* The part of a domain that one round has of one stripe. */
typedef struct tr_stripe {
    int aggregator;
    int64_t round;
    tr_range addresses;
    int64_t buffer_offset;
} tr_stripe;

/* Give the regions their addresses, sort them by those, and complete `domains`, of which the first
 * five fields are set. Owned regions have their addresses already. */
void tr_domains_lay_out(tr_domains *domains, tr_region *regions, size_t count);
/* Whether contiguous domains keep the region's place in its stripe. Small regions are packed
 * instead. Their offsets then do not matter, so a schedule outlasts an append. */
bool tr_domains_aligns(const tr_domains *domains, const tr_region *region);
/* Widen the margin for a region that tr_domains_lay_out() is not given. */
void tr_domains_allow(tr_domains *domains, const tr_region *region);

/* How many rounds an aggregator's domain takes, and the most that any does. */
int64_t tr_domains_rounds_of(const tr_domains *domains, int aggregator);
int64_t tr_domains_rounds(const tr_domains *domains);
/* How many aggregators have a domain. */
int tr_domains_used(const tr_domains *domains);
/* The most stripes in a round, and the size of a collective buffer. */
int64_t tr_domains_stripes_a_round(const tr_domains *domains);
int64_t tr_domains_window_bytes(const tr_domains *domains);

/* The stripe that holds an address. `owner` counts only for owned domains. */
tr_stripe tr_domains_locate(const tr_domains *domains, int owner, int64_t address);
/* Stripe `number` of an aggregator's round; false if it has fewer. */
bool tr_domains_stripe(const tr_domains *domains, int aggregator, int64_t round, int64_t number,
                       tr_stripe *stripe);

/* The indices of a region that a stripe has, and where in the buffer index 0 would lie. */
tr_range tr_stripe_indices(const tr_domains *domains, const tr_stripe *stripe,
                           const tr_region *region, int64_t *origin);

#endif
