#include "file/passes.h"

#include "base/error.h"
#include "file/regions.h"
#include "file/report.h"
#include "twophase/exchange.h"
#include "twophase/independent.h"

#include <stdlib.h>

static tr_transfer_state transfer_of(const tr_passes *p, tr_status status, tr_error *err) {
    tr_file_access *a = p->access;
    return (tr_transfer_state){.group = a->group,
                               .purpose = a->settings.reading ? TR_READING : TR_WRITING,
                               .operands = p->request->operands,
                               .buffers = &a->context->buffers,
                               .stats = a->stats,
                               .status = status,
                               .err = err};
}

static tr_status make_plan(tr_passes *p, tr_pass_kind kind, uint64_t key, tr_status rc,
                           tr_error *err) {
    tr_cached_plan made = {.key = key}, *kept = malloc(sizeof made);
    const tr_selections *selections = NULL;
    if (rc == TR_OK)
        rc = kept ? tr_pass_describe(p, kind, &made, &selections, err) : tr_fail_memory(err);
    tr_transfer_state t = transfer_of(p, rc, err);
    if (kind == TR_PASS_GAPS) t.purpose = TR_FILLING;
    tr_plan_build(&made.plan, selections, p->choice.max_pending, &t);
    if (t.status != TR_OK || !kept) {
        tr_cached_plan_clear(&made);
        free(kept);
        return t.status;
    }
    *kept = made;
    tr_plans_add(p->access->plans, TR_MOST_PLANS, kept);
    p->plans[kind] = &kept->plan;
    return TR_OK;
}

static void report(const tr_passes *p) {
    const tr_domains *largest = NULL;
    for (int kind = 0; kind < TR_PASS_KINDS; kind++) {
        const tr_domains *d = p->plans[kind] ? &p->plans[kind]->schedule.pass.domains : NULL;
        if (d && kind != TR_PASS_GAPS && (!largest || d->span > largest->span)) largest = d;
    }
    bool counts = largest && p->choice.method != TR_METHOD_NONE && p->access->group->rank == 0;
    tr_report_transfer(p->access, &p->choice, largest ? largest->kind : p->choice.domains.kind,
                       counts ? tr_domains_rounds(largest) : 0);
}

tr_status tr_passes_plan(tr_passes *p, tr_status status, tr_error *err) {
    tr_stats_enter(p->access->stats, TR_PHASE_PLAN);
    TR_EACH_ITEM(item, p->request) {
        for (tr_pass_kind kind = 0; kind < TR_PASS_KINDS; kind++)
            p->used[kind] = p->used[kind] || tr_pass_has(p, kind, item);
    }
    for (tr_pass_kind kind = TR_PASS_CHOSEN; kind < TR_PASS_KINDS; kind++) {
        if (!p->used[kind]) continue;
        uint64_t key = tr_pass_key(p, kind);
        const tr_cached_plan *found = tr_plans_find(p->access->plans, TR_MOST_PLANS, key);
        p->plans[kind] = found ? &found->plan : NULL;
        tr_status rc = found ? TR_OK : make_plan(p, kind, key, status, err);
        if (rc != TR_OK) return rc;
    }
    report(p);
    return TR_OK;
}

static __attribute__((noinline)) void run_independent(const tr_passes *p, tr_transfer_state *t) {
    int64_t own_bytes = 0, largest = 1;
    TR_EACH_ITEM(item, p->request) {
        if (!tr_pass_has(p, TR_PASS_INDEPENDENT, item)) continue;
        own_bytes += item->view.size * item->variable.type->bytes;
        largest = tr_max(largest, item->variable.type->bytes);
    }
    tr_independent pass;
    tr_independent_begin(&pass, t,
                         tr_max(largest, tr_min(own_bytes, p->choice.domains.buffer_bytes)));
    TR_EACH_ITEM(item, p->request) {
        if (!tr_pass_has(p, TR_PASS_INDEPENDENT, item)) continue;
        tr_decomp_walk walk = tr_decomp_begin(&item->decomp, item->variable.rank,
                                              item->variable.shape, t->group->rank);
        while (tr_decomp_next(&walk))
            tr_independent_add(&pass, (size_t)(item - p->request->items), &walk.selection);
    }
    tr_independent_end(&pass);
}

tr_status tr_passes_run(const tr_passes *p, tr_driver *plain, tr_driver *chunks, tr_status status,
                        tr_error *err) {
    tr_transfer_state t = transfer_of(p, status, err);
    for (int kind = 0; kind < TR_PASS_KINDS; kind++) {
        if (t.purpose != TR_READING) t.purpose = kind == TR_PASS_GAPS ? TR_FILLING : TR_WRITING;
        t.driver = kind == TR_PASS_CHUNKS ? chunks : plain;
        if (p->plans[kind])
            tr_exchange_run(p->plans[kind], &t);
        else if (p->used[kind] && t.driver)
            run_independent(p, &t);
    }
    return t.status;
}
