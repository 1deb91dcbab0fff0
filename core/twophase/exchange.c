#include "twophase/exchange.h"

#include "twophase/round.h"

/* The next request that is complete. This rank's own copy fills the first wait. */
static int await(tr_round *r, bool *own_left, MPI_Status *status) {
    int count = r->node.first_slot + r->node.slots, request, done = 0;
    if (*own_left) MPI_Testany(count, r->plan->requests, &request, &done, status);
    if (*own_left && !done) tr_window_copy_own(&r->open);
    *own_left = *own_left && done;
    if (!done) MPI_Waitany(count, r->plan->requests, &request, status);
    tr_order_memory();
    return request;
}

static void exchange(tr_round *r) {
    bool own_left = r->open.window;
    for (;;) {
        tr_aggregator_advance(r);
        tr_leader_advance(r);
        tr_source_advance(r);
        if (!r->source.current && !r->leader.current && !r->window.pending) break;
        MPI_Status status;
        int request = await(r, &own_left, &status), bytes = 0;
        if (request >= TR_FIRST_SLOT && !r->plan->slots[request].answering)
            MPI_Get_count(&status, MPI_BYTE, &bytes);
        if (request <= TR_SOURCE_IN) tr_source_completed(r, request);
        if (request >= TR_FIRST_SLOT) tr_collector_completed(r, request, bytes);
    }
    if (own_left) tr_window_copy_own(&r->open);
}

static void open_window(tr_round *r, const tr_window *window) {
    const tr_plan *plan = r->plan;
    const tr_contribution *incoming = TR_ITEMS(plan->schedule.incoming, tr_contribution);
    r->open = (tr_open_window){.transfer = r->transfer,
                               .schedule = &plan->schedule,
                               .window = window,
                               .blocks = plan->blocks,
                               .selections = plan->selections};
    if (window) tr_window_open(&r->open);
    if (!window || tr_length(window->incoming) == 0) return;
    r->window.next = incoming + window->incoming.first;
    r->window.end = incoming + window->incoming.end;
    r->window.next += r->window.next->source == plan->schedule.rank;
}

static void play(tr_round *r, const tr_window *window, bool in_lockstep) {
    tr_transfer_state *t = r->transfer;
    open_window(r, window);
    if (!window && in_lockstep && t->purpose == TR_READING) tr_transfer_blocks(t, NULL, 0);
    exchange(r);
    if (window) tr_window_close(&r->open);
    if (!window && in_lockstep && t->purpose != TR_READING) tr_transfer_blocks(t, NULL, 0);
}

static tr_sender sender_of(const tr_message *contributions) {
    const tr_contribution *all = TR_ITEMS(*contributions, tr_contribution);
    return (tr_sender){.next = all,
                       .end = all ? all + TR_ITEM_COUNT(*contributions, tr_contribution) : NULL};
}

static int64_t next_round_of(const tr_sender *sender) {
    return sender->next < sender->end ? sender->next->round : INT64_MAX;
}

/* The first round from `round` on in which an aggregator may have a window. */
static int64_t next_busy(const tr_plan *plan, int64_t round) {
    if (!plan->busy) return round;
    int64_t mark = round / plan->rounds_a_mark;
    while (mark < TR_BUSY_MARKS && !(plan->busy[mark / 64] >> mark % 64 & 1)) mark++;
    return tr_max(round, mark * plan->rounds_a_mark);
}

void tr_exchange_run(const tr_plan *plan, tr_transfer_state *t) {
    const tr_schedule *s = &plan->schedule;
    tr_round r = {.plan = plan,
                  .transfer = t,
                  .source = sender_of(&s->outgoing),
                  .leader = sender_of(&s->joined),
                  .window = {.first_slot = TR_FIRST_SLOT,
                             .slots = plan->aggregator_slots,
                             .buffer = t->buffers->receive.data},
                  .node = {.first_slot = TR_FIRST_SLOT + plan->aggregator_slots,
                           .slots = plan->leader_slots}};
    /* The subsets do not depend on one another, so each goes at its own pace. */
    bool in_lockstep = t->driver && t->driver->lockstep && s->aggregator >= 0 &&
                       s->pass.dealing != TR_DEAL_SUBSETS;
    int64_t common_rounds = in_lockstep ? tr_domains_rounds(&s->pass.domains) : 0;
    const tr_window *windows = TR_ITEMS(s->windows, tr_window);
    size_t next = 0, count = TR_ITEM_COUNT(s->windows, tr_window);
    tr_stats_enter(t->stats, TR_PHASE_REARRANGE);
    for (;; r.number++) {
        if (r.number < common_rounds) r.number = next_busy(plan, r.number);
        if (r.number >= common_rounds)
            r.number = tr_min(next < count ? windows[next].round : INT64_MAX,
                              tr_min(next_round_of(&r.source), next_round_of(&r.leader)));
        if (r.number == INT64_MAX) break;
        bool has_window = next < count && windows[next].round == r.number;
        play(&r, has_window ? &windows[next++] : NULL, in_lockstep);
    }
    tr_transfer_finish(t);
}
