/* Periods, and the windows that they cut a time axis into. */
#ifndef TR_BASE_PERIOD_H
#define TR_BASE_PERIOD_H

#include "base/calendar.h"

/* Checkpoints store these numbers. */
typedef enum {
    TR_PERIOD_NONE,
    TR_PERIOD_STEPS,
    TR_PERIOD_SECONDS,
    TR_PERIOD_MONTHS
} tr_period_unit;

typedef struct tr_period {
    tr_period_unit unit;
    int64_t count;
} tr_period;

static inline bool tr_period_needs_clock(tr_period period) {
    return period.unit >= TR_PERIOD_SECONDS;
}

/* Read a length such as "6 hours", "1 month" or "year". */
tr_status tr_period_parse(const char *text, tr_period *period, tr_error *err);

typedef struct tr_period_text {
    char text[40];
} tr_period_text;

tr_period_text tr_period_show(tr_period period);

/* Times further than this from the reference are not placed in the calendar. It is 30 million
 * years. */
#define TR_FURTHEST_SECONDS 1e15

/* Windows are numbered from the midnight before the reference time, or for months and years from
 * the January before it. Window `number` is (start(number), start(number + 1)]. */
double tr_window_start(const tr_time_axis *axis, tr_period period, int64_t number);
int64_t tr_window_holding(const tr_time_axis *axis, tr_period period, double time);

#endif
