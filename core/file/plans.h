/* The plans that an access keeps, so that a steady write or read makes none. */
#ifndef TR_FILE_PLANS_H
#define TR_FILE_PLANS_H

#include "twophase/plan.h"

typedef struct tr_cached_plan {
    uint64_t key; /* The same on all ranks, which therefore all hit or all miss. */
    tr_plan plan;
    tr_message maps; /* Those that its selections point into. */
} tr_cached_plan;

/* The plan with this key, which moves to the front of the `count` that are kept; or NULL. */
tr_cached_plan *tr_plans_find(tr_cached_plan **plans, size_t count, uint64_t key);
/* Put a plan at the front, and drop the last. */
void tr_plans_add(tr_cached_plan **plans, size_t count, tr_cached_plan *plan);
void tr_cached_plan_clear(tr_cached_plan *plan);
void tr_cached_plan_free(tr_cached_plan *plan);

#endif
