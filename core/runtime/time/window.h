/* Which window a stream's samples belong to, and what span of time each record covers. Local, and
 * the same on all of the stream's ranks, since they have the same clock. */
#ifndef TR_RUNTIME_TIME_WINDOW_H
#define TR_RUNTIME_TIME_WINDOW_H

#include "base/period.h"

typedef struct tr_sample_time {
    double now;
    double step; /* 0 if it is not known. */
} tr_sample_time;

/* Checkpoints store it as a row of doubles, so that is a format. Zeroed, nothing has been sampled.
 */
typedef struct tr_time_window {
    double period_unit, period_count, axis_digest; /* What the rest is counted in. */
    double taken;                                  /* All samples so far. */
    double last, spacing;   /* The last one's time, and its distance from the one before, or 0. */
    double samples, weight; /* In the open window. With no samples, none is open. */
    double start, end;      /* In the calendar, if the period follows it. */
    double lower; /* Where its samples begin to cover it; NaN until a second one tells their
                     spacing. */
} tr_time_window;

typedef struct tr_bounds {
    double lower, upper; /* What the samples cover. */
    double start;        /* Of the whole window. */
} tr_bounds;

typedef struct tr_windowing {
    tr_period period;
    const tr_time_axis *axis; /* NULL without a clock. */
} tr_windowing;

/* Take a time that misses a window's end only by rounding errors for that end. */
void tr_window_snap(const tr_time_window *window, const tr_windowing *by, tr_sample_time *time);
/* Where this sample's step begins if samples are missing before it; otherwise the last one's time.
 */
double tr_window_resumes(const tr_time_window *window, tr_sample_time time);
/* Whether the open window ends before this sample, which is later than the last. It is then closed.
 */
bool tr_window_ends_before(tr_time_window *window, const tr_windowing *by, tr_sample_time time,
                           tr_bounds *bounds);
/* Count the sample. Returns whether it ends its window, which is then closed. */
bool tr_window_add(tr_time_window *window, const tr_windowing *by, tr_sample_time time,
                   double weight, tr_bounds *bounds);
/* Close the open window at its last sample. */
tr_bounds tr_window_cut(tr_time_window *window, const tr_windowing *by);

#endif
