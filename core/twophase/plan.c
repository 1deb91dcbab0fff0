#include "twophase/plan.h"

#include "base/error.h"
#include "comm/route.h"
#include "comm/tags.h"
#include "twophase/marks.h"

#include <limits.h>

static int64_t message_bytes(const tr_contribution *c) { return c->list_bytes + c->data_bytes; }

static int64_t largest_message(const tr_message *contributions, int rank) {
    const tr_contribution *all = TR_ITEMS(*contributions, tr_contribution);
    int64_t bytes = 0;
    for (size_t i = 0; i < TR_ITEM_COUNT(*contributions, tr_contribution); i++)
        if (all[i].source != rank || all[i].destination != rank)
            bytes = tr_max(bytes, message_bytes(&all[i]));
    return bytes;
}

/* The most that any window of this rank has. */
typedef struct window_needs {
    int64_t contributions, message_bytes;
    size_t parts;
    bool sparse;
} window_needs;

static window_needs needs_of(const tr_schedule *s) {
    window_needs most = {0};
    const tr_contribution *all = TR_ITEMS(s->incoming, tr_contribution);
    for (size_t w = 0; w < TR_ITEM_COUNT(s->windows, tr_window); w++) {
        const tr_window *window = TR_ITEMS(s->windows, tr_window) + w;
        int64_t bytes = 0;
        for (int64_t i = window->incoming.first; i < window->incoming.end; i++)
            bytes += all[i].source == s->rank ? 0 : message_bytes(&all[i]);
        most.contributions = tr_max(most.contributions, tr_length(window->incoming));
        most.message_bytes = tr_max(most.message_bytes, bytes);
        most.parts = window->parts > most.parts ? window->parts : most.parts;
        most.sparse |= window->sparse;
    }
    return most;
}

static tr_status allocate_lists(tr_plan *plan, const window_needs *most, int max_pending,
                                tr_error *err) {
    const tr_schedule *s = &plan->schedule;
    size_t joined = TR_ITEM_COUNT(s->joined, tr_contribution);
    int64_t pending = tr_min(max_pending, TR_MOST_PENDING), members = 0;
    for (size_t i = 0; i < joined; i++)
        members = tr_max(members, tr_length(TR_ITEMS(s->joined, tr_contribution)[i].members));
    plan->aggregator_slots = (int)tr_min(pending, most->contributions);
    plan->leader_slots = (int)tr_min(pending, members);
    int requests = TR_FIRST_SLOT + plan->aggregator_slots + plan->leader_slots;
    plan->slots = TR_NEW(&plan->arena, tr_slot, requests);
    plan->requests = TR_NEW(&plan->arena, MPI_Request, requests);
    plan->blocks = TR_NEW(&plan->arena, tr_block, most->parts);
    plan->selections = TR_NEW(&plan->arena, tr_selection, most->sparse ? most->parts : 0);
    if (!plan->slots || !plan->requests || !plan->blocks || !plan->selections)
        return tr_fail_memory(err);
    for (int i = 0; i < requests; i++) plan->requests[i] = MPI_REQUEST_NULL;
    return TR_OK;
}

static tr_status fail_size(tr_error *err) {
    return tr_fail(err, TR_ERR_VALUE,
                   "a message or an element exceeds 2 GiB; lower `rearrange.buffer`, or make the "
                   "element an array");
}

static tr_status allocate(tr_plan *plan, int max_pending, const tr_transfer_state *t) {
    const tr_schedule *s = &plan->schedule;
    window_needs most = needs_of(s);
    most.sparse |= t->purpose == TR_FILLING;
    int64_t window_bytes = s->windows.size ? tr_domains_window_bytes(&s->pass.domains) : 0;
    int64_t send_bytes = largest_message(&s->outgoing, s->rank);
    if (tr_max(window_bytes, send_bytes) > INT_MAX) return fail_size(t->err);
    plan->node_bytes = largest_message(&s->joined, s->rank);
    plan->receive_bytes = tr_max(largest_message(&s->incoming, s->rank),
                                 tr_min(most.message_bytes, window_bytes + window_bytes / 8));
    tr_buffers *b = t->buffers;
    const struct {
        tr_pages *pages;
        int64_t bytes;
    } wanted[] = {{&b->window, t->purpose == TR_CHECKING ? 0 : window_bytes},
                  {&b->marks, most.sparse ? tr_round_up(window_bytes, 64) / 8 : 0},
                  {&b->send, send_bytes},
                  {&b->receive, plan->receive_bytes},
                  {&b->node, plan->node_bytes}};
    tr_status rc = allocate_lists(plan, &most, max_pending, t->err);
    for (size_t i = 0; rc == TR_OK && i < TR_COUNT(wanted); i++)
        if (wanted[i].bytes > 0) rc = tr_pages_reserve(wanted[i].pages, wanted[i].bytes, t->err);
    return rc;
}

static tr_status mark_busy_rounds(tr_plan *plan, tr_error *err) {
    const tr_schedule *s = &plan->schedule;
    bool trims = false;
    for (size_t i = 0; i < s->pass.region_count; i++)
        trims |= s->pass.regions[i].gaps == TR_GAPS_TRIMMED;
    if (!trims) return TR_OK;
    plan->busy = TR_NEW(&plan->arena, uint64_t, TR_BUSY_MARKS / 64);
    if (!plan->busy) return tr_fail_memory(err);
    plan->rounds_a_mark = tr_domains_rounds(&s->pass.domains) / TR_BUSY_MARKS + 1;
    for (size_t w = 0; w < TR_ITEM_COUNT(s->windows, tr_window); w++) {
        int64_t mark = TR_ITEMS(s->windows, tr_window)[w].round / plan->rounds_a_mark;
        tr_marks_set(plan->busy, mark, mark + 1);
    }
    return TR_OK;
}

void tr_plan_build(tr_plan *plan, const tr_selections *selections, int max_pending,
                   tr_transfer_state *t) {
    const tr_group *group = t->group;
    tr_schedule *s = &plan->schedule;
    s->rank = group->rank;
    if (t->status == TR_OK) {
        tr_pass_lay_out(&s->pass);
        tr_schedule_cut(s, selections, &s->incoming);
    }
    tr_route_gather(group, &s->incoming);
    if (t->status == TR_OK) tr_schedule_join(s, &s->incoming);
    tr_route_deliver(group, &s->incoming, sizeof(tr_contribution));
    if (t->status == TR_OK) {
        tr_schedule_receive(s);
        t->status = tr_schedule_failed(s) ? tr_fail_memory(t->err) : allocate(plan, max_pending, t);
    }
    if (t->status == TR_OK) t->status = mark_busy_rounds(plan, t->err);
    t->status = tr_group_agree(group, t->status, t->err);
    if (t->status == TR_OK && plan->busy) tr_group_or(group, plan->busy, TR_BUSY_MARKS / 64);
}

void tr_plan_free(tr_plan *plan) {
    tr_schedule_free(&plan->schedule);
    tr_arena_free(&plan->arena);
    *plan = (tr_plan){0};
}
