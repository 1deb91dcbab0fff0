#include "base/period.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Whether `text` is the word or its plural, and blanks at most. */
static bool names(const char *text, const char *word) {
    if (strncasecmp(text, word, strlen(word)) != 0) return false;
    text += strlen(word);
    text += (*text | 0x20) == 's';
    return !text[strspn(text, " ")];
}

tr_status tr_period_parse(const char *text, tr_period *period, tr_error *err) {
    enum { MOST = 100000000 };
    char *unit = (char *)text;
    int64_t count = *text >= '0' && *text <= '9' ? strtoll(text, &unit, 10) : 1;
    unit += strspn(unit, " ");
    size_t length = strcspn(unit, " ");
    double seconds = names(unit + length, "") ? tr_unit_seconds(unit, length) : 0;
    bool years = names(unit, "year") || names(unit, "yr") || names(unit, "y");
    bool months = names(unit, "month") || names(unit, "mo");
    if (count < 1 || count > MOST || !(seconds >= 1 || years || months || names(unit, "step")))
        return tr_fail(err, TR_ERR_VALUE,
                       "'%.60s' is no period; give a whole number of seconds, minutes, hours, "
                       "days, months or years, as in '6 hours', or {steps: 10}",
                       text);
    *period = seconds >= 1      ? (tr_period){TR_PERIOD_SECONDS, count * (int64_t)seconds}
              : years || months ? (tr_period){TR_PERIOD_MONTHS, count * (years ? TR_MONTHS : 1)}
                                : (tr_period){TR_PERIOD_STEPS, count};
    return TR_OK;
}

tr_period_text tr_period_show(tr_period period) {
    static const struct {
        tr_period_unit unit;
        int64_t count;
        const char *name;
    } units[] = {{TR_PERIOD_MONTHS, TR_MONTHS, "year"},
                 {TR_PERIOD_MONTHS, 1, "month"},
                 {TR_PERIOD_SECONDS, TR_DAY_SECONDS, "day"},
                 {TR_PERIOD_SECONDS, 3600, "hour"},
                 {TR_PERIOD_SECONDS, 60, "minute"},
                 {TR_PERIOD_SECONDS, 1, "second"},
                 {TR_PERIOD_STEPS, 1, "step"}};
    tr_period_text shown = {"none"};
    for (size_t i = TR_COUNT(units); i-- > 0;)
        if (units[i].unit == period.unit && period.count % units[i].count == 0)
            (void)snprintf(shown.text, sizeof shown.text, "%" PRId64 " %s%s",
                           period.count / units[i].count, units[i].name,
                           period.count == units[i].count ? "" : "s");
    return shown;
}

double tr_window_start(const tr_time_axis *axis, tr_period period, int64_t number) {
    int64_t count = number * period.count;
    if (period.unit == TR_PERIOD_SECONDS) return tr_time_at(axis, count);
    int64_t years = tr_divide_down(count, TR_MONTHS);
    tr_date first = {.year = tr_date_of_day(&axis->calendar, axis->day).year + years,
                     .month = (int)(count - years * TR_MONTHS) + 1,
                     .day = 1};
    return tr_time_at(axis, (tr_day_of_date(&axis->calendar, first) - axis->day) * TR_DAY_SECONDS);
}

int64_t tr_window_holding(const tr_time_axis *axis, tr_period period, double time) {
    int64_t count = (int64_t)floor(time * axis->unit_seconds + axis->second);
    if (period.unit == TR_PERIOD_MONTHS) {
        tr_date date = tr_date_at(axis, time);
        count = (date.year - tr_date_of_day(&axis->calendar, axis->day).year) * TR_MONTHS +
                date.month - 1;
    }
    int64_t number = tr_divide_down(count, period.count);
    while (tr_window_start(axis, period, number) < time) number++;
    while (tr_window_start(axis, period, number) >= time) number--;
    return number;
}
