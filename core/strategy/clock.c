/* The clock, streams' periods, and what those ask of other keys. */
#include "base/type.h"
#include "strategy/compiler.h"
#include "strategy/expr_tree.h"
#include "strategy/type_spec.h"

#include <string.h>

tr_status tr_clock_axis(const tr_clock_spec *clock, const char *units, const char *calendar,
                        tr_time_axis *axis, tr_error *err) {
    if (clock->own_calendar)
        axis->calendar = *clock->own_calendar;
    else if (!tr_calendar_named(calendar ? calendar : "standard", &axis->calendar))
        return tr_fail(err, TR_ERR_VALUE,
                       "CF has no calendar '%.60s'; use one such as standard, noleap or 360_day, "
                       "or add `month_lengths`",
                       calendar);
    return tr_time_axis_parse(units, axis, err);
}

tr_status tr_period_check(tr_period period, const tr_time_axis *axis, tr_error *err) {
    if (period.unit != TR_PERIOD_MONTHS || axis->calendar.kind != TR_CALENDAR_NONE) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "the calendar `none` has no months or years; give the period in days");
}

static const char *constant_text(const tr_expr *expr) {
    return expr && expr->op == TR_OP_STRING ? expr->text : NULL;
}

static const tr_calendar *compile_own_calendar(tr_compiler *c, const tr_node *node,
                                               const tr_setting *settings) {
    const tr_setting *lengths = tr_setting_at(settings, "month_lengths"),
                     *leap_year = tr_setting_at(settings, "leap_year");
    if (!lengths->given && (leap_year->given || tr_node_get(node, "leap_month")))
        tr_error_at(c, tr_node_near(node, leap_year->given ? "leap_year" : "leap_month"),
                    "conflict",
                    "this describes a calendar of your own; add `month_lengths`, or remove it");
    if (!lengths->given) return NULL;
    if (lengths->count != TR_MONTHS)
        tr_error_at(c, tr_node_near(node, "month_lengths"), "bad-value",
                    "give the days of each of 12 months");
    tr_calendar *calendar = TR_KEEP(c, tr_calendar, 1), known;
    const char *name = constant_text(tr_setting_at(settings, "calendar")->expr);
    if (name && tr_calendar_named(name, &known))
        tr_error_at(c, tr_node_near(node, "calendar"), "conflict",
                    "readers know that calendar, and would ignore `month_lengths`; give yours "
                    "another name");
    calendar->kind = TR_CALENDAR_BY_MONTHS;
    calendar->leap_year = leap_year->integer;
    calendar->leap_month =
        leap_year->given ? (int)tr_setting_at(settings, "leap_month")->integer : 0;
    for (size_t m = 0; m < TR_MONTHS; m++)
        calendar->month_days[m] =
            m < lengths->count && lengths->items[m].text ? (int)lengths->items[m].integer : 1;
    return calendar;
}

static void check_axis(tr_compiler *c, const tr_node *node) {
    const tr_clock_spec *clock = &c->strategy->clock;
    const char *units = constant_text(clock->units), *name = constant_text(clock->calendar);
    tr_time_axis *axis = TR_SCRATCH(c, tr_time_axis, 1);
    tr_error err;
    if (name && !clock->own_calendar && !tr_calendar_named(name, &axis->calendar)) {
        tr_guess guess = {.word = name};
        for (const char *const *known = tr_calendar_names; *known; known++)
            tr_guess_offer(&guess, *known);
        tr_unknown(c, tr_node_get(node, "calendar"), "bad-value", "calendar", &guess,
                   TR_TEXT(c, "use %s; or add `month_lengths`", tr_join(c, tr_calendar_names)));
    } else if (units && (name || !clock->calendar)) {
        if (tr_clock_axis(clock, units, name, axis, &err) == TR_OK)
            c->axis = axis;
        else
            tr_error_at(c, tr_node_get(node, "units"), "bad-value", "%s", err.message);
    }
}

void tr_compile_clock(tr_compiler *c, const tr_node *node) {
    const tr_setting *settings = tr_setting_at(c->strategy->settings, "clock");
    if (!node) return;
    c->strategy->clock = (tr_clock_spec){.now = tr_setting_at(settings, "now")->expr,
                                         .units = tr_setting_at(settings, "units")->expr,
                                         .calendar = tr_setting_at(settings, "calendar")->expr,
                                         .step = tr_setting_at(settings, "step")->expr,
                                         .own_calendar = compile_own_calendar(c, node, settings)};
    for (size_t i = 0; i < settings->count; i++)
        if (tr_expr_reads(settings->items[i].expr) & (TR_READS_RANK | TR_READS_PERIOD))
            tr_error_at(c, tr_node_near(node, settings->items[i].key), "rank-dependent",
                        "the clock must be the same for all ranks and streams; make it of the "
                        "model's metadata");
    if (tr_node_count(node) == 0)
        tr_error_at(c, node, "missing-key", "the clock is empty; give it `now` and `units`");
    else if (c->strategy->clock.now && !(tr_expr_reads(c->strategy->clock.now) & TR_READS_SYMBOL))
        tr_error_at(c, tr_node_near(node, "now"), "bad-value",
                    "this clock never moves; name the model's time, as in $t");
    check_axis(c, node);
}

void tr_compile_period(tr_compiler *c, const tr_node *node, tr_stream_spec *stream) {
    const tr_setting *length = tr_setting_at(stream->settings, "period.length"),
                     *steps = tr_setting_at(stream->settings, "period.steps");
    const tr_node *at = tr_node_get(node, "period");
    if (!at) return;
    /* After an error the stream still counts as one with a period, so that no others follow. */
    stream->period = (tr_period){TR_PERIOD_STEPS, steps->text ? steps->integer : 1};
    tr_error err;
    if (length->given == steps->given && (length->given || at->count == 0))
        tr_error_at(c, at, "bad-value", "give a length such as '1 month', or else {steps: 10}");
    else if (length->text && (tr_period_parse(length->text, &stream->period, &err) != TR_OK ||
                              (c->axis && tr_period_check(stream->period, c->axis, &err) != TR_OK)))
        tr_error_at(c, at, "bad-value", "%s", err.message);
    else if (tr_period_needs_clock(stream->period) && !c->has_clock)
        tr_error_at(c, at, "missing-key",
                    "this period needs the model's time; add `clock: {now: $t, units: days since "
                    "2000-01-01}` at the top level, or use {steps: 10}");
}

typedef struct checker {
    tr_compiler *c;
    const tr_stream_spec *stream;
    const char *data; /* A name under `data` that an expression has read. */
} checker;

static void conflict(const checker *k, bool found, const tr_node *node, const char *key,
                     const char *message) {
    if (found) tr_error_at(k->c, tr_node_near(node, key), "conflict", "%s", message);
}

static void note_data(int slot, void *context) {
    checker *k = context;
    if (!k->c->strategy->symbols[slot].metadata) k->data = k->c->strategy->symbols[slot].name;
}

/* What is evaluated when a record is written, which for the last one is in tr_finalize(). */
static void check_late(checker *k, const tr_expr *expr, const tr_node *node, const char *key) {
    k->data = NULL;
    if (k->stream->period.unit) tr_expr_slots(expr, note_data, k);
    if (k->data)
        tr_error_at(k->c, tr_node_near(node, key), "conflict",
                    "this is evaluated when a period ends, and '%s' may not be shared then; "
                    "declare it under `metadata`",
                    k->data);
    conflict(k, tr_expr_reads(expr) & TR_READS_PERIOD && !(k->stream->timed && k->c->has_clock),
             node, key,
             "${period...} is the date of a record; it needs a `clock`, and a stream with `period` "
             "or `append`");
}

static void check_late_attributes(checker *k, const tr_setting *attributes, const tr_node *node) {
    for (size_t i = 0; i < attributes->count; i++) {
        check_late(k, attributes->items[i].expr, node, "attributes");
        check_late(k, attributes->items[i].key_expr, node, "attributes");
    }
}

static void check_condition(const checker *k, const tr_expr *when, const tr_node *node) {
    conflict(k, tr_expr_reads(when) & TR_READS_PERIOD, node, "when",
             "${period...} is known only once a record is written; use the model's own time here");
}

static void check_once(const checker *k, const tr_node *node, const tr_transfer *transfer) {
    const tr_stream_spec *stream = k->stream;
    conflict(k, tr_node_get(node, "reduce"), node, "reduce",
             "a variable that is written `once` is not reduced; remove one of the two");
    conflict(k, stream->key_transfer == transfer - stream->transfers, node, "once",
             "every record needs its key; remove `once`");
    if (!stream->append && !stream->record && !transfer->precision)
        tr_warning_at(k->c, tr_node_near(node, "once"), "no-effect",
                      "`once` has no effect in a stream without records; remove it");
}

/* One that is named as its dimension is a coordinate in netCDF, and these are by custom. */
static bool is_coordinate(const tr_symbol *symbol, const char *name) {
    static const char *const usual[] = {"lon", "lat", "longitude", "latitude"};
    if (tr_file_ndims(symbol) != 1) return false;
    if (symbol->dimension_count == 1)
        return symbol->dimensions[0] && strcmp(symbol->dimensions[0], name) == 0;
    for (size_t i = 0; symbol->global.kind <= TR_GLOBAL_BOX && i < TR_COUNT(usual); i++)
        if (strcmp(usual[i], name) == 0) return true;
    return false;
}

static void check_coordinate(const checker *k, const tr_node *node, const tr_transfer *transfer) {
    const char *name = tr_stored_name(k->c->strategy, transfer);
    bool is_meant = tr_node_get(node, "once") || tr_node_get(node, "reduce") || transfer->attribute;
    if (k->stream->append && !k->stream->reading && !is_meant &&
        is_coordinate(&k->c->strategy->symbols[transfer->slot], name))
        tr_warning_at(k->c, node, "coordinate-in-records",
                      "'%s' is a coordinate, and would be stored in every record; give it `once: "
                      "true`, or `once: false` if it changes",
                      name);
}

static void check_sampled(checker *k, const tr_node *node, const tr_transfer *transfer) {
    const tr_symbol *symbol = &k->c->strategy->symbols[transfer->slot];
    tr_kind kind = tr_type_spec_element(symbol->type);
    const char *name = tr_stored_name(k->c->strategy, transfer),
               *time = k->stream->record_dimension;
    if (time && !transfer->attribute && strncmp(name, time, strlen(time)) == 0 &&
        (!name[strlen(time)] || strcmp(name + strlen(time), "_bnds") == 0))
        tr_error_at(k->c, tr_node_near(node, "as"), "duplicate-variable",
                    "a stream with a `period` writes '%s' itself; leave it out, or give it another "
                    "name with `as`",
                    name);
    if (transfer->reduce != TR_REDUCE_LAST && symbol->type && kind != TR_POINTER &&
        !tr_kind_is_integer_or_real(kind))
        tr_error_at(k->c, tr_node_near(node, "reduce"), "bad-type",
                    "only integers and real numbers are reduced, and '%s' is a %s; remove `reduce`",
                    symbol->name, tr_kind_name(kind));
    conflict(k, transfer->attribute && !symbol->metadata, node, "attribute",
             "an attribute is written when a period ends; declare its value under `metadata`");
    bool is_open = !symbol->type || (symbol->type->kind == TR_STRING && !symbol->type->bytes &&
                                     !(symbol->type->fixed && symbol->type->fixed->bytes >= 0));
    if (is_open && !transfer->once && !transfer->attribute &&
        tr_setting_at(k->c->strategy->settings, "checkpoints")->given)
        tr_error_at(k->c, node, "bad-type",
                    "a restart needs the type and size of '%s' before it is shared; declare them",
                    symbol->name);
    check_late(k, symbol->fill, k->c->declarations[transfer->slot].node, "fill");
}

static void check_transfer(checker *k, const tr_node *node, const tr_transfer *transfer) {
    const tr_declaration *declared = &k->c->declarations[transfer->slot];
    if (transfer->once)
        check_once(k, node, transfer);
    else if (!k->stream->period.unit)
        conflict(k, transfer->reduce != TR_REDUCE_LAST, node, "reduce",
                 "`reduce` works on the samples of a period; give the stream one, as in `period: 1 "
                 "day`");
    if (k->stream->period.unit) check_sampled(k, node, transfer);
    check_coordinate(k, node, transfer);
    check_condition(k, transfer->when, node);
    check_late(k, transfer->as, node, "as");
    check_late_attributes(k, transfer->attributes, node);
    if (k->stream->period.unit)
        check_late_attributes(k, declared->symbol->attributes, declared->node);
}

void tr_check_times(tr_compiler *c, const tr_node *node, const tr_stream_spec *stream,
                    const tr_list *transfers) {
    checker k = {c, stream, NULL};
    const tr_setting *append = tr_setting_at(stream->settings, "append");
    if (stream->period.unit) {
        conflict(&k, stream->reading, node, "period",
                 "`period` is for writing; choose what to read with `record`");
        conflict(&k, append->given && !append->integer, node, "append",
                 "a stream with a `period` appends; remove this key");
        if (stream->key_slot >= 0 && c->has_clock)
            tr_warning_at(c, tr_node_near(node, "append.key"), "no-effect",
                          "the clock orders this stream's records; remove `key`");
    }
    check_condition(&k, stream->when, node);
    check_late(&k, stream->file, node, "file");
    check_late_attributes(&k, tr_setting_at(stream->settings, "attributes"), node);
    bool has_records = stream->timed || stream->transfer_count == 0;
    for (size_t i = 0; i < stream->transfer_count; i++) {
        check_transfer(&k, transfers->items[i], &stream->transfers[i]);
        has_records |= !stream->transfers[i].once;
    }
    conflict(&k, stream->append && !has_records, node, "append",
             "every variable is written `once`, so there is nothing to append; remove `append` and "
             "`once`");
}
