/* Open windows in checkpoints. A stream's window is the variable window.STREAM, and each reduction
 * window.STREAM.NAME.REDUCE: the sums themselves, distributed as their variable is. */
#include "runtime/time/sampler.h"

#include "base/type.h"

#include <math.h>
#include <string.h>

enum { WINDOW_NUMBERS = sizeof(tr_time_window) / sizeof(double) };

/* Every format allows what is left of a name. */
static const char *escape(tr_arena *arena, const char *name) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    char *escaped = TR_NEW(arena, char, 3 * strlen(name) + 1);
    for (char *to = escaped; to && *name; name++)
        to += sprintf(to, strchr(plain, *name) ? "%c" : "+%02X", (unsigned char)*name);
    return escaped;
}

tr_status tr_sampler_name(tr_sampler *s, tr_error *err) {
    static const char *const reductions[] = {"last", "mean", "sum", "min", "max"},
                             *const parts[] = {"", ".missed", ".weight"};
    tr_arena *arena = &s->io->arena;
    const char *stream = escape(arena, s->spec->name);
    s->name = stream ? tr_arena_printf(arena, "window.%s", stream) : NULL;
    s->gap_name = s->name ? tr_arena_printf(arena, "%s.gap", s->name) : NULL;
    bool named = s->gap_name;
    for (tr_sampled *v = s->variables; named && v < s->variables + s->count; v++) {
        const tr_transfer *transfer = v->transfer;
        int twins = 0;
        for (const tr_transfer *t = s->spec->transfers; t < transfer; t++)
            twins += t->slot == transfer->slot && t->reduce == transfer->reduce;
        const char *symbol = escape(arena, s->io->slots[transfer->slot]->text);
        for (int part = 0; part < TR_PARTS; part++) {
            /* With a precision of 0, the number 0 has no digits. */
            v->names[part] = symbol
                                 ? tr_arena_printf(arena, "%s.%s.%s%.0d%s", s->name, symbol,
                                                   reductions[transfer->reduce], twins, parts[part])
                                 : NULL;
            named &= v->names[part] != NULL;
        }
    }
    return named ? TR_OK : tr_fail_memory(err);
}

size_t tr_samplers_most_items(const tr_io *io) {
    size_t count = 0;
    for (const tr_sampler *s = io->samplers; s; s = s->next) count += 2 + TR_PARTS * s->count;
    return count;
}

static bool is_saved(const tr_sampled *v) { return !v->transfer->once && !v->transfer->attribute; }

/* Such samples mean nothing on other ranks, and are saved as each rank's own bytes. */
static bool is_per_rank(const tr_sampler *s, const tr_sampled *v) {
    return s->spec->ranks != TR_RANKS_WORLD ||
           s->io->strategy->symbols[v->transfer->slot].global.kind == TR_GLOBAL_PER_RANK;
}

/* As the strategy declares it now, which needs no buffer. */
static tr_status place_as_declared(const tr_sampler *s, const tr_sampled *v, tr_item *item,
                                   tr_error *err) {
    tr_io *io = s->io;
    tr_shape *shape = NULL;
    tr_status rc = tr_name_shape(io, io->slots[v->transfer->slot], &shape, err);
    if (rc != TR_OK) return rc;
    tr_value value = {.type = shape->type};
    while (value.type->kind == TR_POINTER) value.type = value.type->element;
    return tr_item_place(io, v->transfer, value, &io->world, s->spec->ranks != TR_RANKS_SELF, item,
                         err);
}

/* A restore goes by the metadata, which a regrid may have changed since the last sample. */
static bool is_outdated(const tr_sampler *s, const tr_sampled *v) {
    tr_item item;
    tr_error unknown;
    if (place_as_declared(s, v, &item, &unknown) != TR_OK) return false;
    return is_per_rank(s, v) ? item.view.size != v->samples.accumulator.size
                             : tr_place_digest(&item) != v->samples.digest;
}

static tr_status begin_as_declared(const tr_sampler *s, const tr_sampled *v, tr_samples *samples,
                                   tr_error *err) {
    tr_item item;
    tr_status rc = place_as_declared(s, v, &item, err);
    if (rc != TR_OK) return rc;
    rc = tr_samples_begin(s, v->transfer, &item, samples, err);
    const tr_accumulator *a = &samples->accumulator;
    /* A restore passes over the entries that a map skips, and a rank without samples saves zeros.
     */
    if (rc == TR_OK && (item.decomp.map || is_per_rank(s, v))) {
        memset(a->values.data, 0, (size_t)(a->size * a->type->bytes));
        if (tr_accumulator_counts_missed(a))
            memset(a->missed.data, 0, (size_t)(a->size * a->type->bytes));
    }
    if (rc != TR_OK) tr_samples_free(samples);
    return rc;
}

/* A row of `size` values that is each rank's own. NULL when memory runs out. */
static tr_item *add_row(tr_request *request, const char *name, void *data, const tr_type *type,
                        int64_t size) {
    int64_t *numbers = TR_NEW(request->arena, int64_t, 2);
    if (!numbers) return NULL;
    tr_item *item = &request->items[request->item_count++];
    *item = (tr_item){.symbol = name,
                      .variable = {.name = name, .type = type, .rank = 1, .shape = numbers},
                      .view = tr_view_dense(data, type, size, numbers)};
    return item;
}

static tr_item *add_part(const tr_sampler *s, const tr_sampled *v, tr_samples *samples, int part,
                         tr_request *request) {
    tr_accumulator *a = &samples->accumulator;
    if (part == TR_PART_WEIGHT)
        return add_row(request, v->names[part], &a->weight, tr_scalar_type(TR_FLOAT64), 1);
    char *data = part == TR_PART_MISSED ? a->missed.data : a->values.data;
    if (is_per_rank(s, v))
        return add_row(request, v->names[part], data, tr_scalar_type(TR_UINT8),
                       data ? a->size * a->type->bytes : 0);
    tr_item *item = add_row(request, v->names[part], data, a->type, a->size);
    if (!item) return NULL;
    item->decomp = samples->place.decomp;
    item->variable.rank = samples->place.variable.rank;
    item->variable.shape = samples->place.variable.shape;
    item->variable.flags = samples->place.variable.flags & TR_VARIABLE_SPARSE;
    /* With a fill value, a gap between the ranks' parts is known to be meant. */
    if (!tr_kind_is_integer_or_real(a->type->kind) || item->decomp.kind == TR_DECOMP_REPLICATED)
        return item;
    item->variable.fill = TR_NEW(request->arena, char, a->type->bytes);
    return item->variable.fill ? item : NULL;
}

static int64_t *votes_of(const tr_sampler *s, const tr_sampled *v) {
    return s->votes + 1 + TR_PARTS * (v - s->variables);
}

static void reduce_votes(const tr_sampler *s) {
    if (s->count) tr_group_max(&s->io->world, s->votes, 1 + TR_PARTS * s->count);
}

static bool save_variable(const tr_sampler *s, tr_sampled *v, tr_request *request) {
    const int64_t *votes = votes_of(s, v);
    tr_accumulator *a = &v->samples.accumulator;
    tr_error unknown; /* A rank outside the stream's communicator then saves nothing. */
    if (votes[TR_PART_VALUES] && a->weight == 0 &&
        begin_as_declared(s, v, &v->samples, &unknown) != TR_OK) {
        tr_samples_free(&v->samples);
        if (!is_per_rank(s, v)) return false;
    }
    if (votes[TR_PART_MISSED] && a->missed.data) tr_accumulator_keep_missed(a);
    for (int part = 0; part < TR_PARTS; part++)
        if (votes[part] && !add_part(s, v, &v->samples, part, request)) return false;
    return true;
}

/* Ranks agree on what there is to save, since each must name the same variables. */
static void vote_on_saving(tr_sampler *s) {
    enum { OUTDATED = 2 };
    s->votes[0] = s->failure.status != TR_OK;
    for (tr_sampled *v = s->variables; v < s->variables + s->count; v++) {
        const tr_accumulator *a = &v->samples.accumulator;
        int64_t *votes = votes_of(s, v);
        votes[TR_PART_VALUES] = is_saved(v) && a->weight > 0;
        votes[TR_PART_MISSED] = votes[TR_PART_VALUES] && a->has_missed;
        votes[TR_PART_WEIGHT] =
            is_saved(v) && v->transfer->when && !v->left_out && s->window.samples > 0;
        if (votes[TR_PART_VALUES] && is_outdated(s, v)) votes[TR_PART_VALUES] = OUTDATED;
    }
    reduce_votes(s);
    /* A restart then goes on as if the variable had not been in the strategy. */
    for (tr_sampled *v = s->variables; v < s->variables + s->count; v++)
        if (votes_of(s, v)[TR_PART_VALUES] == OUTDATED)
            memset(votes_of(s, v), 0, TR_PARTS * sizeof *s->votes);
}

tr_status tr_samplers_save(tr_io *io, tr_request *request, tr_status rc, tr_error *err) {
    for (tr_sampler *s = io->samplers; s; s = s->next) {
        vote_on_saving(s);
        if (rc != TR_OK) continue;
        /* After a failed sample, a restart begins a partial record. */
        bool failed = s->votes[0];
        tr_time_window *window = tr_arena_copy(request->arena, &s->window, sizeof *window);
        if (window && failed) window->samples = window->weight = 0;
        bool added =
            window && add_row(request, s->name, window, tr_scalar_type(TR_FLOAT64), WINDOW_NUMBERS);
        if (added && !failed && s->count)
            added = add_row(request, s->gap_name, &s->gap, tr_scalar_type(TR_FLOAT64), 1);
        for (size_t i = 0; added && !failed && i < s->count; i++)
            added = save_variable(s, &s->variables[i], request);
        if (!added) rc = tr_fail_memory(err);
    }
    return rc;
}

static bool offer_variable(const tr_sampler *s, tr_sampled *v, tr_request *request) {
    const tr_symbol *symbol = &s->io->strategy->symbols[v->transfer->slot];
    bool placed = is_per_rank(s, v) || !votes_of(s, v)[TR_PART_VALUES];
    const bool wanted[TR_PARTS] = {
        placed, placed && symbol->fill && v->transfer->reduce == TR_REDUCE_MEAN, v->transfer->when};
    v->unplaced |= !placed;
    for (int part = 0; part < TR_PARTS; part++) {
        tr_item *item = wanted[part] ? add_part(s, v, &v->restored, part, request) : NULL;
        if (item) item->found = &v->found[part];
        if (wanted[part] && !item) return false;
    }
    return true;
}

tr_status tr_samplers_offer(tr_io *io, tr_request *request, tr_status rc, tr_error *err) {
    for (tr_sampler *s = io->samplers; s; s = s->next) {
        for (tr_sampled *v = s->variables; v < s->variables + s->count; v++) {
            tr_error unknown; /* It matters only if the checkpoint has samples of it. */
            memset(v->found, 0, sizeof v->found);
            v->unplaced = is_saved(v) && begin_as_declared(s, v, &v->restored, &unknown) != TR_OK;
            votes_of(s, v)[TR_PART_VALUES] = v->unplaced;
        }
        reduce_votes(s);
        s->found = s->found_gap = false;
        if (rc != TR_OK) continue;
        tr_item *item =
            add_row(request, s->name, &s->restored, tr_scalar_type(TR_FLOAT64), WINDOW_NUMBERS);
        if (item) item->found = &s->found;
        if (item && s->count) {
            item = add_row(request, s->gap_name, &s->restored_gap, tr_scalar_type(TR_FLOAT64), 1);
            if (item) item->found = &s->found_gap;
        }
        bool added = item;
        for (tr_sampled *v = s->variables; added && v < s->variables + s->count; v++)
            added = !is_saved(v) || offer_variable(s, v, request);
        if (!added) rc = tr_fail_memory(err);
    }
    return rc;
}

static tr_status adopt_variable(tr_sampler *s, tr_sampled *v, tr_error *err) {
    const char *name = s->io->slots[v->transfer->slot]->text;
    tr_accumulator *a = &v->restored.accumulator;
    bool was_sampled = !v->transfer->when || v->found[TR_PART_WEIGHT];
    double weight = v->transfer->when                       ? a->weight
                    : v->transfer->reduce == TR_REDUCE_MEAN ? s->window.weight
                                                            : s->window.samples;
    if (was_sampled && weight == 0) return TR_OK;
    if (was_sampled && v->unplaced)
        return tr_fail(
            err, TR_ERR_VALUE,
            "the checkpoint holds an unfinished record, and the size of '%s' is not known yet; "
            "before the restore, expose the metadata that its type and its `global` read",
            name);
    /* The last sample is the same without those before it. */
    v->left_out =
        !(was_sampled && v->found[TR_PART_VALUES]) && v->transfer->reduce != TR_REDUCE_LAST;
    if (!was_sampled || !v->found[TR_PART_VALUES]) return TR_OK;
    a->weight = weight;
    a->has_missed = v->found[TR_PART_MISSED];
    tr_samples older = v->samples;
    v->samples = v->restored;
    v->restored = older;
    return TR_OK;
}

static tr_status adopt_variables(tr_sampler *s, tr_error *err) {
    size_t left_out = 0, kept = 0;
    tr_status rc = TR_OK;
    for (tr_sampled *v = s->variables; rc == TR_OK && v < s->variables + s->count; v++) {
        if (is_saved(v)) rc = adopt_variable(s, v, err);
        left_out += v->left_out;
        kept += v->samples.accumulator.weight > 0;
    }
    if (rc == TR_OK && (kept > 0 || left_out == 0)) {
        for (const tr_sampled *v = s->variables; v < s->variables + s->count; v++)
            if (v->left_out && s->io->world.rank == 0)
                tr_log(s->io, TR_LOG_WARN,
                       "'%s': the checkpoint has no samples of '%s', so the unfinished record goes "
                       "without it",
                       s->spec->name, s->io->slots[v->transfer->slot]->text);
        return rc;
    }
    if (rc == TR_OK && s->io->world.rank == 0)
        tr_log(s->io, TR_LOG_WARN,
               "'%s': the checkpoint has no samples that suit this job, so the next record is a "
               "partial one",
               s->spec->name);
    s->window.samples = s->window.weight = 0;
    tr_sampled_clear(s);
    return rc;
}

static tr_status adopt(tr_sampler *s, const tr_action *checkpoint, tr_error *err) {
    /* Where a run begins from several checkpoints, the latest counts. */
    if (s->restored_by && s->restored_by != checkpoint && !s->sampled &&
        s->restored.taken <= s->window.taken)
        return TR_OK;
    tr_sampled_clear(s);
    s->window = s->restored;
    s->gap = s->found_gap ? s->restored_gap : 0;
    s->restored_by = checkpoint;
    s->sampled = false;
    s->repeats_from = s->window.taken > 0 ? s->window.last : -INFINITY;
    tr_error later; /* The first sample then compares the units. */
    (void)tr_clock_resolve(s, &later);
    tr_status rc = tr_clock_stamp(s, err);
    if (rc == TR_OK && s->window.samples > 0) rc = adopt_variables(s, err);
    return rc == TR_OK ? rc : tr_fail_within(err, "stream '%s'", s->spec->name);
}

tr_status tr_samplers_adopt(tr_io *io, const tr_action *checkpoint, bool has, tr_error *err) {
    tr_status rc = TR_OK;
    for (tr_sampler *s = io->samplers; s; s = s->next) {
        if (has && s->found) TR_ALSO(rc, err, adopt(s, checkpoint, next));
        for (size_t i = 0; i < s->count; i++) tr_samples_free(&s->variables[i].restored);
    }
    return has && io->samplers ? tr_group_agree(&io->world, rc, err) : rc;
}
