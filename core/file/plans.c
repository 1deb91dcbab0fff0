#include "file/plans.h"

#include "plan/map.h"

#include <stdlib.h>

static void move_to_front(tr_cached_plan **plans, size_t from, tr_cached_plan *plan) {
    for (; from > 0; from--) plans[from] = plans[from - 1];
    plans[0] = plan;
}

tr_cached_plan *tr_plans_find(tr_cached_plan **plans, size_t count, uint64_t key) {
    for (size_t i = 0; i < count && plans[i]; i++) {
        if (plans[i]->key != key) continue;
        move_to_front(plans, i, plans[i]);
        return plans[0];
    }
    return NULL;
}

void tr_plans_add(tr_cached_plan **plans, size_t count, tr_cached_plan *plan) {
    tr_cached_plan_free(plans[count - 1]);
    move_to_front(plans, count - 1, plan);
}

void tr_cached_plan_clear(tr_cached_plan *plan) {
    for (size_t i = 0; i < TR_ITEM_COUNT(plan->maps, tr_map *); i++)
        tr_map_drop(TR_ITEMS(plan->maps, tr_map *)[i]);
    tr_message_free(&plan->maps);
    tr_plan_free(&plan->plan);
}

void tr_cached_plan_free(tr_cached_plan *plan) {
    if (plan) tr_cached_plan_clear(plan);
    free(plan);
}
