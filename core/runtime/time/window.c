#include "runtime/time/window.h"

#include <float.h>
#include <math.h>

static bool follows_calendar(const tr_windowing *by) { return tr_period_needs_clock(by->period); }

/* What summing steps may have cost a time, which in a float is far more than in a double. */
static double tolerance(const tr_time_window *w, tr_sample_time time) {
    double step = time.step > 0 ? time.step : w->taken > 0 ? fabs(time.now - w->last) : INFINITY;
    bool is_float = fabs(time.now) < FLT_MAX && (float)time.now == time.now;
    return time.now == floor(time.now)
               ? 0
               : fmin((is_float ? 0x1p-21 : 1e-9) * fabs(time.now), step / 100);
}

void tr_window_snap(const tr_time_window *w, const tr_windowing *by, tr_sample_time *time) {
    if (!follows_calendar(by)) return;
    double slack = tolerance(w, *time), end = w->end;
    if (w->taken == 0 || time->now > end + slack)
        end = tr_window_start(by->axis, by->period,
                              tr_window_holding(by->axis, by->period, time->now - slack) + 1);
    if (fabs(time->now - end) <= slack) time->now = end;
}

/* Whether no sample seems to be missing between the last one and this. */
static bool continues(const tr_time_window *w, tr_sample_time time) {
    double expected = fmax(time.step, w->spacing);
    return w->taken > 0 && (expected == 0 || time.now - w->last <= 1.5 * expected);
}

double tr_window_resumes(const tr_time_window *w, tr_sample_time time) {
    double reach = time.step > 0 ? time.step : w->spacing;
    return w->taken > 0 && reach > 0 && time.now - w->last > 1.5 * reach ? time.now - reach
                                                                         : w->last;
}

/* Where the sample at `now` begins to count, if it stands for the `reach` before it. */
static double reach_back(const tr_time_window *w, const tr_windowing *by, double now,
                         double reach) {
    return follows_calendar(by) && now - reach < w->start + reach / 100 ? w->start : now - reach;
}

static tr_bounds close_at(tr_time_window *w, const tr_windowing *by, double upper) {
    double lower = isnan(w->lower) ? w->last : w->lower;
    w->samples = w->weight = 0;
    return (tr_bounds){lower, upper, follows_calendar(by) ? w->start : lower};
}

bool tr_window_ends_before(tr_time_window *w, const tr_windowing *by, tr_sample_time time,
                           tr_bounds *bounds) {
    if (w->samples == 0) return false;
    if (isnan(w->lower)) w->lower = reach_back(w, by, w->last, time.now - w->last);
    if (follows_calendar(by) ? time.now <= w->end : w->samples < (double)by->period.count)
        return false;
    bool is_whole = follows_calendar(by) && continues(w, time) &&
                    tr_window_start(by->axis, by->period,
                                    tr_window_holding(by->axis, by->period, time.now)) == w->end;
    *bounds = close_at(w, by, is_whole ? w->end : w->last);
    return true;
}

static void open_window(tr_time_window *w, const tr_windowing *by, tr_sample_time time) {
    if (follows_calendar(by)) {
        int64_t number = tr_window_holding(by->axis, by->period, time.now);
        w->start = tr_window_start(by->axis, by->period, number);
        w->end = tr_window_start(by->axis, by->period, number + 1);
    }
    double reach = time.step > 0 ? time.step : w->spacing;
    if (continues(w, time))
        w->lower = follows_calendar(by) ? fmax(w->start, w->last) : w->last;
    else
        w->lower = reach > 0 ? reach_back(w, by, time.now, reach) : NAN;
}

bool tr_window_add(tr_time_window *w, const tr_windowing *by, tr_sample_time time, double weight,
                   tr_bounds *bounds) {
    if (w->samples == 0) open_window(w, by, time);
    w->spacing = w->taken > 0 ? time.now - w->last : 0;
    w->last = time.now;
    w->taken++;
    w->samples++;
    w->weight += weight;
    bool ends = follows_calendar(by) ? time.now == w->end : w->samples >= (double)by->period.count;
    if (!ends || isnan(w->lower)) return false;
    *bounds = close_at(w, by, time.now);
    return true;
}

tr_bounds tr_window_cut(tr_time_window *w, const tr_windowing *by) {
    return close_at(w, by, w->last);
}
