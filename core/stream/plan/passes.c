#include "stream/plan/passes.h"

#include "base/error.h"
#include "stream/plan/post.h"

#include <stdlib.h>
#include <string.h>

enum { RUN_WORDS = sizeof(tr_run) / sizeof(int64_t) };

static int64_t elements_in(const tr_load *load, int64_t bytes) {
    return tr_max(1, bytes / tr_max(1, load->element_bytes));
}

/* One part, for this rank alone. Every rank cuts the largest, so that all agree on the rounds. */
static tr_partition own_partition(const tr_policy *policy, const tr_load *load, int64_t size) {
    int64_t window = elements_in(load, policy->buffer_bytes), largest = size;
    tr_group_max(policy->group, &largest, 1);
    tr_demand demand = {.end = largest,
                        .unit = load->unit ? load->unit : window,
                        .period = load->unit ? load->period : largest,
                        .window = window,
                        .variables = load->variables,
                        .io_ranks = 1};
    return tr_partition_shorten(tr_partition_make(demand), size);
}

tr_pass tr_pass_alone(const tr_policy *policy, const tr_load *load, tr_selection where) {
    return (tr_pass){.where = where, .partition = own_partition(policy, load, where.size)};
}

/* The part of this rank's selection within `range`, as its I/O rank needs to know it. A letter
 * points at the runs themselves; the entry after the last gives that one's length. */
static tr_letter describe(const tr_selection *mine, const int64_t *box, int peer, tr_range range) {
    if (!mine->runs) return (tr_letter){peer, 2 * (int64_t)mine->rank, box};
    size_t first = tr_selection_run_at(mine, tr_selection_below(mine, range.first));
    size_t last = tr_selection_run_at(mine, tr_selection_below(mine, range.end) - 1);
    return (tr_letter){peer, (int64_t)(last - first + 2) * RUN_WORDS, &mine->runs[first].index};
}

static const int64_t *box_words(const tr_selection *mine, tr_arena *arena) {
    int64_t *words = TR_NEW(arena, int64_t, 2 * mine->rank);
    for (int d = 0; words && !mine->runs && d < mine->rank; d++) {
        words[d] = mine->start ? mine->start[d] : 0;
        words[mine->rank + d] = mine->count[d];
    }
    return words;
}

/* Send the letters, and take the senders of those that arrive as suppliers. */
static tr_status introduce(const tr_policy *policy, const tr_selection *mine, tr_status rc,
                           const tr_letter *sent, tr_arena *arena, tr_pass *pass, tr_error *err) {
    tr_letter *letters = NULL;
    rc = tr_post(policy->group, rc, sent, pass->route_count, arena, &letters, &pass->supplier_count,
                 err);
    if (rc != TR_OK) return rc;
    pass->suppliers = TR_NEW(arena, tr_supplier, pass->supplier_count);
    for (size_t i = 0; pass->suppliers && i < pass->supplier_count; i++) {
        const int64_t *text = letters[i].text;
        pass->suppliers[i].rank = letters[i].peer;
        pass->suppliers[i].selection =
            mine->runs ? tr_selection_runs(mine->rank, mine->shape, (const tr_run *)text,
                                           (size_t)(letters[i].words / RUN_WORDS - 1))
                       : tr_selection_box(mine->rank, mine->shape, text, text + mine->rank);
    }
    return tr_group_agree(policy->group, pass->suppliers ? TR_OK : tr_fail_memory(err), err);
}

static int rank_of(const tr_policy *policy, const tr_partition *partition, int team, int part) {
    return policy->io_ranks[policy->whole_parts ? part : tr_partition_owner(partition, team, part)];
}

/* Ranks rise with teams and parts, so this one's can be found by halving. */
static void find_own_part(const tr_policy *policy, tr_pass *pass) {
    const tr_partition *p = &pass->partition;
    for (int low = 0, high = p->teams * p->parts; low < high;) {
        int middle = low + (high - low) / 2, team = middle / p->parts, part = middle % p->parts;
        int rank = rank_of(policy, p, team, part);
        if (rank == policy->group->rank) {
            pass->team = team;
            pass->part = part;
            return;
        }
        if (rank < policy->group->rank)
            low = middle + 1;
        else
            high = middle;
    }
}

tr_status tr_pass_box(const tr_policy *policy, const tr_load *load, tr_range extent,
                      tr_arena *arena, tr_pass *pass, tr_error *err) {
    const tr_selection *mine = &load->selection;
    *pass = (tr_pass){.where = tr_selection_box(mine->rank, mine->shape, NULL, mine->shape),
                      .part = -1};
    int64_t unit = load->part_unit
                       ? load->part_unit
                       : elements_in(load, tr_min(policy->unit_bytes, policy->buffer_bytes));
    const tr_partition partition = pass->partition =
        tr_partition_make((tr_demand){.first = extent.first,
                                      .end = extent.end,
                                      .unit = load->unit ? load->unit : unit,
                                      .period = load->unit ? load->period : pass->where.size,
                                      .window = elements_in(load, policy->buffer_bytes),
                                      .variables = load->variables,
                                      .io_ranks = policy->io_count,
                                      .teams = policy->teams});
    find_own_part(policy, pass);

    size_t routes = 0;
    for (int part = -1; (part = tr_partition_next(&partition, mine, part)) >= 0;)
        routes += (size_t)partition.teams;
    pass->routes = TR_NEW(arena, tr_route, routes);
    tr_letter *letters = TR_NEW(arena, tr_letter, routes);
    const int64_t *box = box_words(mine, arena);
    tr_status rc = pass->routes && letters && box ? TR_OK : tr_fail_memory(err);
    for (int part = -1; rc == TR_OK && (part = tr_partition_next(&partition, mine, part)) >= 0;)
        for (int team = 0; team < partition.teams; team++) {
            int peer = rank_of(policy, &partition, team, part);
            letters[pass->route_count] =
                describe(mine, box, peer, tr_partition_part(&partition, part));
            pass->routes[pass->route_count++] =
                (tr_route){.rank = peer, .team = team, .part = part};
        }
    return introduce(policy, mine, rc, letters, arena, pass, err);
}

tr_status tr_select_spans(const tr_load *load, const tr_spans *spans, tr_arena *arena,
                          tr_selection *selection, tr_error *err) {
    tr_run *runs = tr_spans_runs(spans);
    const tr_run *kept =
        runs ? tr_arena_copy(arena, runs, (spans->count + 1) * sizeof *runs) : NULL;
    free(runs);
    if (!kept) return tr_fail_memory(err);
    *selection = tr_selection_runs(load->selection.rank, load->selection.shape, kept, spans->count);
    return TR_OK;
}

static bool list_spans(const tr_selection *selection, tr_spans *spans) {
    tr_walk walk;
    tr_walk_begin(&walk, selection, 0, selection->size);
    for (tr_span span; tr_walk_next(&walk, &span);)
        if (!tr_spans_add(spans, span)) return false;
    return true;
}

/* Everything that the suppliers own. Readers may overlap. */
static tr_status unite(const tr_load *load, const tr_pass *pass, tr_arena *arena, tr_selection *all,
                       tr_error *err) {
    tr_spans spans = {0};
    bool listed = true;
    for (size_t i = 0; listed && i < pass->supplier_count; i++)
        listed = list_spans(&pass->suppliers[i].selection, &spans);
    tr_status rc = listed && tr_spans_sort(&spans) ? TR_OK : tr_fail_memory(err);
    size_t kept = 0;
    for (size_t i = 0; rc == TR_OK && i < spans.count; i++) {
        tr_span span = spans.items[i], *last = &spans.items[kept ? kept - 1 : 0];
        if (kept && span.index <= last->index + last->count)
            last->count = tr_max(last->count, span.index + span.count - last->index);
        else
            spans.items[kept++] = span;
    }
    spans.count = kept;
    if (rc == TR_OK) rc = tr_select_spans(load, &spans, arena, all, err);
    tr_spans_free(&spans);
    return rc;
}

/* Count a supplier's indices within `where`, and write it a letter with its windows' cuts. */
static tr_status renumber(const tr_load *load, const tr_pass *pass, tr_supplier *supplier,
                          tr_arena *arena, tr_letter *letter, tr_error *err) {
    tr_spans spans = {0};
    int64_t windows = pass->partition.windows, *cuts = TR_NEW(arena, int64_t, windows + 1);
    tr_status rc = cuts && list_spans(&supplier->selection, &spans) ? TR_OK : tr_fail_memory(err);
    for (size_t i = 0; i < spans.count; i++)
        spans.items[i].index = tr_selection_below(&pass->where, spans.items[i].index);
    if (rc == TR_OK) rc = tr_select_spans(load, &spans, arena, &supplier->selection, err);
    for (int64_t w = 0; rc == TR_OK && w <= windows; w++)
        cuts[w] = tr_selection_below(&supplier->selection,
                                     tr_partition_window(&pass->partition, 0, w).first);
    *letter = (tr_letter){supplier->rank, windows + 1, cuts};
    tr_spans_free(&spans);
    return rc;
}

tr_status tr_pass_subset(const tr_policy *policy, const tr_load *load, tr_arena *arena,
                         tr_pass *pass, tr_error *err) {
    const tr_selection *mine = &load->selection;
    int leader = 0;
    for (int i = 0; i < policy->io_count && policy->io_ranks[i] <= policy->group->rank; i++)
        leader = policy->io_ranks[i];
    *pass = (tr_pass){.route_count = mine->size > 0, .routes = TR_NEW(arena, tr_route, 1)};
    const int64_t *box = box_words(mine, arena);
    tr_letter letter = {0};
    if (mine->size > 0) letter = describe(mine, box, leader, (tr_range){0, INT64_MAX});
    tr_status rc = box && pass->routes ? TR_OK : tr_fail_memory(err);
    rc = introduce(policy, mine, rc, &letter, arena, pass, err);
    if (rc != TR_OK) return rc;

    tr_letter *answers = TR_NEW(arena, tr_letter, pass->supplier_count), *answer = NULL;
    rc = answers ? unite(load, pass, arena, &pass->where, err) : tr_fail_memory(err);
    pass->partition = own_partition(policy, load, pass->where.size);
    for (size_t i = 0; rc == TR_OK && i < pass->supplier_count; i++)
        rc = renumber(load, pass, &pass->suppliers[i], arena, &answers[i], err);
    size_t answered = 0;
    rc = tr_post(policy->group, rc, answers, pass->supplier_count, arena, &answer, &answered, err);
    if (rc == TR_OK && answered && pass->routes)
        pass->routes[0] = (tr_route){.rank = leader, .cuts = answer->text};
    return rc;
}
