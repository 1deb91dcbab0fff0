/* A pass: variables that are dealt to the aggregators together, and the windows that follow. A
 * *window* is what one aggregator has in its collective buffer in one round. */
#ifndef TR_PLAN_PASS_H
#define TR_PLAN_PASS_H

#include "plan/aggregators.h"
#include "plan/domains.h"

typedef enum {
    TR_DEAL_ADDRESSES, /* By file domains. */
    /* Each variable over all aggregators, since a library's collective call is for one variable. */
    TR_DEAL_SHARES,
    TR_DEAL_SUBSETS, /* An aggregator gets the elements of the ranks that follow it. */
    TR_DEAL_SUBFILES /* It gets those of its subfile. */
} tr_dealing;

typedef struct tr_pass {
    tr_dealing dealing;
    tr_domains domains;
    tr_aggregators aggregators;
    size_t region_count;
    tr_region *regions; /* None is empty. */
} tr_pass;

/* Give the regions their addresses, and complete the domains. */
void tr_pass_lay_out(tr_pass *pass);

/* The aggregator that has element `index` of a region that is dealt in shares, and its share. */
int tr_pass_share_of(const tr_pass *pass, const tr_region *region, int64_t index);
tr_region tr_pass_share(const tr_pass *pass, const tr_region *region, int aggregator);

/* The elements of one region that lie side by side in a window. */
typedef struct tr_window_part {
    const tr_region *region;
    tr_range indices;
    int64_t origin;     /* Where in the buffer index 0 would lie. */
    int64_t head, tail; /* The bytes of the first and the last element that lie in other stripes. */
} tr_window_part;

typedef struct tr_window_walk {
    const tr_pass *pass;
    int aggregator;
    int64_t round, stripes;
    tr_stripe stripe;
    size_t region;
} tr_window_walk;

/* Visits the parts of this rank's window, in the order in which they lie in the buffer. */
tr_window_walk tr_window_begin(const tr_pass *pass, int aggregator, int64_t round);
bool tr_window_next(tr_window_walk *walk, tr_window_part *part);

#endif
