/* Reading the model's clock. */
#include "runtime/time/sampler.h"

#include "base/type.h"
#include "runtime/device.h"

#include <math.h>
#include <string.h>

/* Fortran pads its strings. */
static tr_status evaluate_text(tr_io *io, const tr_expr *expr, const char **text, tr_error *err) {
    const char *padded = NULL;
    tr_status rc = expr ? tr_expr_text(expr, &io->scope, &io->request_arena, &padded, err) : TR_OK;
    if (rc != TR_OK || !padded) return rc;
    size_t length = strlen(padded);
    while (length > 0 && padded[length - 1] == ' ') length--;
    *text = tr_arena_printf(&io->arena, "%.*s", (int)length, padded);
    return *text ? TR_OK : tr_fail_memory(err);
}

tr_status tr_clock_resolve(tr_sampler *s, tr_error *err) {
    const tr_clock_spec *clock = &s->io->strategy->clock;
    if (!clock->now || s->by.axis) return TR_OK;
    tr_status rc = evaluate_text(s->io, clock->units, &s->units, err);
    if (rc == TR_OK) rc = evaluate_text(s->io, clock->calendar, &s->calendar, err);
    if (rc == TR_OK) rc = tr_clock_axis(clock, s->units, s->calendar, &s->axis, err);
    if (rc == TR_OK) rc = tr_period_check(s->by.period, &s->axis, err);
    if (rc == TR_OK) s->by.axis = &s->axis;
    return rc == TR_OK ? rc : tr_fail_within(err, "the clock");
}

static tr_status read_key(tr_io *io, tr_name *name, double *now, tr_error *err) {
    tr_value value = {0};
    tr_status rc = tr_name_host_value(io, name, TR_FOR_EXPRESSION, &value, err);
    if (rc != TR_OK) return rc;
    if (!value.data || !tr_kind_is_integer_or_real(value.type->kind))
        return tr_fail(err, TR_ERR_VALUE, "the key '%s' is not a single number; choose another",
                       name->text);
    return tr_convert((tr_row){(char *)now, tr_scalar_type(TR_FLOAT64), 0},
                      (tr_row){value.data, value.type, 0}, 1, 0, err);
}

tr_status tr_clock_read(tr_sampler *s, tr_sample_time *time, tr_error *err) {
    tr_io *io = s->io;
    const tr_clock_spec *clock = &io->strategy->clock;
    *time = (tr_sample_time){0};
    tr_status rc = tr_clock_resolve(s, err);
    if (rc != TR_OK) return rc;
    if (clock->now)
        rc = tr_expr_real(clock->now, &io->scope, &time->now, err);
    else if (s->spec->key_slot >= 0)
        rc = read_key(io, io->slots[s->spec->key_slot], &time->now, err);
    else
        *time = (tr_sample_time){s->window.taken + 1, 1};
    bool weighs = clock->step && s->by.period.unit;
    if (rc == TR_OK && weighs) rc = tr_expr_real(clock->step, &io->scope, &time->step, err);
    if (rc != TR_OK) return rc;
    if (!isfinite(time->now) ||
        (s->by.axis && fabs(time->now) > TR_FURTHEST_SECONDS / s->axis.unit_seconds))
        return tr_fail(err, TR_ERR_VALUE,
                       "the time is %g, which is no date; check the clock's `now` and `units`",
                       time->now);
    if (weighs && !(isfinite(time->step) && time->step > 0))
        return tr_fail(err, TR_ERR_VALUE,
                       "the clock's `step` is %g; expose the length of the step that has just "
                       "ended, or leave out the initial state with `when`",
                       time->step);
    return TR_OK;
}

/* Never 0, and small enough for a double. Other spellings of the same axis give the same. */
static double digest_axis(const tr_sampler *s) {
    const tr_time_axis *axis = s->by.axis;
    if (!axis) return s->spec->key_slot < 0 ? 1 : 2;
    const tr_calendar *calendar = &axis->calendar;
    const int64_t facts[] = {calendar->kind,
                             calendar->leap_month,
                             calendar->leap_year,
                             axis->day,
                             llround(axis->unit_seconds * 1e6),
                             llround(axis->second * 1e6)};
    uint64_t digest = tr_mix_all(0, facts, TR_COUNT(facts));
    for (int m = 0; m < TR_MONTHS; m++) digest = tr_mix(digest, calendar->month_days[m]);
    return (double)(digest >> 12) + 3;
}

tr_status tr_clock_stamp(tr_sampler *s, tr_error *err) {
    tr_time_window *w = &s->window, old = *w;
    tr_period before = {(tr_period_unit)w->period_unit, (int64_t)w->period_count},
              period = s->by.period;
    w->period_unit = period.unit;
    w->period_count = (double)period.count;
    if (s->by.axis || !s->io->strategy->clock.now) w->axis_digest = digest_axis(s);
    bool other_period = before.unit != period.unit || before.count != period.count;
    bool other_axis = w->axis_digest != old.axis_digest;
    if (old.taken == 0 || !(other_period || other_axis)) return TR_OK;
    *w = (tr_time_window){w->period_unit, w->period_count, w->axis_digest, .taken = 0};
    if (!other_axis) w->taken = old.taken;
    w->last = old.last;
    w->start = w->end = old.last;
    tr_sampled_clear(s);
    if (other_axis) s->repeats_from = INFINITY;
    char change[120] = "another clock, `units` or `calendar`";
    if (!other_axis)
        (void)snprintf(change, sizeof change, "the period %s, and now it is %s",
                       tr_period_show(before).text, tr_period_show(period).text);
    if (old.samples > 0)
        return tr_fail(err, TR_ERR_VALUE,
                       "the checkpoint holds %.0f samples of an unfinished record, which were "
                       "taken with %s; put that back, or give the stream another name and file",
                       old.samples, change);
    if (s->io->world.rank == 0)
        tr_log(s->io, TR_LOG_WARN, "'%s': the checkpoint was saved with %s", s->spec->name, change);
    return TR_OK;
}
