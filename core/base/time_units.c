/* The units of a time axis, as CF and UDUNITS write them. */
#include "base/calendar.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static bool is_word(const char *text, size_t length, const char *word) {
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

double tr_unit_seconds(const char *name, size_t length) {
    static const struct {
        const char *word, *abbreviation, *symbol;
        double seconds;
    } units[] = {{"microsecond", "usec", "us", 1e-6},
                 {"millisecond", "msec", "ms", 1e-3},
                 {"second", "sec", "s", 1},
                 {"minute", "min", "min", 60},
                 {"hour", "hr", "h", 3600},
                 {"day", "day", "d", TR_DAY_SECONDS},
                 {"week", "week", "week", 7 * TR_DAY_SECONDS}};
    size_t singular = length - (length > 2 && (name[length - 1] | 0x20) == 's');
    for (size_t i = 0; i < TR_COUNT(units); i++)
        if (is_word(name, singular, units[i].word) ||
            is_word(name, singular, units[i].abbreviation) ||
            is_word(name, length, units[i].symbol))
            return units[i].seconds;
    return 0;
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool skip(const char **at, const char *word) {
    bool found = strncasecmp(*at, word, strlen(word)) == 0;
    if (found) *at += strlen(word);
    return found;
}

static void skip_blanks(const char **at) { *at += strspn(*at, " \t"); }

/* -1 unless there are 1 to `most` digits. */
static int take_number(const char **at, int most) {
    int value = is_digit(**at) ? 0 : -1;
    for (; most > 0 && is_digit(**at); most--) value = 10 * value + *(*at)++ - '0';
    return value;
}

/* The number after `mark`, or `absent` without the mark. */
static int take_after(const char **at, const char *mark, int absent) {
    return skip(at, mark) ? take_number(at, 2) : absent;
}

static bool take_time_of_day(const char **at, double *second) {
    *second = 0;
    skip_blanks(at);
    if (!skip(at, "T") && !is_digit(**at)) return true;
    int hours = take_number(at, 2), minutes = take_after(at, ":", 0),
        seconds = take_after(at, ":", 0);
    *second = 3600 * hours + 60 * minutes + seconds;
    double scale = 1;
    if (skip(at, "."))
        while (is_digit(**at)) *second += (*(*at)++ - '0') / (scale *= 10);
    return hours >= 0 && hours < 24 && minutes >= 0 && minutes < 60 && seconds >= 0 && seconds < 60;
}

static bool take_zone(const char **at, double *second) {
    skip_blanks(at);
    if (!skip(at, "Z") && !skip(at, "UTC")) skip(at, "GMT");
    if (!**at || **at == ' ') return true;
    int sign = skip(at, "-") ? -1 : 1;
    if (sign > 0) skip(at, "+");
    int hours = take_number(at, 2),
        minutes = is_digit(**at) ? take_number(at, 2) : take_after(at, ":", 0);
    *second -= sign * (3600 * hours + 60 * minutes);
    return hours >= 0 && hours < 24 && minutes >= 0 && minutes < 60;
}

static tr_status place_reference(tr_time_axis *axis, tr_date date, tr_error *err) {
    const tr_calendar *calendar = &axis->calendar;
    bool is_month = date.month >= 1 && date.month <= TR_MONTHS;
    axis->day = is_month ? tr_day_of_date(calendar, date) : 0;
    tr_date same = tr_date_of_day(calendar, axis->day);
    if (!is_month || same.year != date.year || same.month != date.month || same.day != date.day)
        return tr_fail(err, TR_ERR_VALUE,
                       "the calendar has no such date; check `units` and `calendar`");
    if (date.year < 1 &&
        (calendar->kind == TR_CALENDAR_STANDARD || calendar->kind == TR_CALENDAR_JULIAN))
        return tr_fail(err, TR_ERR_VALUE,
                       "this calendar begins with year 1; use a later date, or `calendar: "
                       "proleptic_gregorian`");
    double days = floor(axis->second / (double)TR_DAY_SECONDS);
    axis->day += (int64_t)days;
    axis->second -= days * (double)TR_DAY_SECONDS;
    return TR_OK;
}

tr_status tr_time_axis_parse(const char *units, tr_time_axis *axis, tr_error *err) {
    const char *at = units;
    skip_blanks(&at);
    size_t length = strcspn(at, " \t");
    axis->unit_seconds = tr_unit_seconds(at, length);
    if (strncasecmp(at, "month", 5) == 0 || strncasecmp(at, "year", 4) == 0)
        return tr_fail(err, TR_ERR_VALUE,
                       "readers disagree on how long a month or a year is; count the time in days");
    at += length;
    skip_blanks(&at);
    bool sound = axis->unit_seconds > 0 && skip(&at, "since");
    skip_blanks(&at);
    int sign = skip(&at, "-") ? -1 : 1, year = take_number(&at, 7);
    tr_date date = {.year = (int64_t)sign * year};
    date.month = take_after(&at, "-", -1);
    date.day = take_after(&at, "-", -1);
    sound = sound && year >= 0 && date.month >= 0 && date.day >= 0 &&
            take_time_of_day(&at, &axis->second) && take_zone(&at, &axis->second);
    skip_blanks(&at);
    if (sound && !*at) return place_reference(axis, date, err);
    return tr_fail(err, TR_ERR_VALUE,
                   "'%.100s' are no units of time; write them as 'days since 2000-01-01' or "
                   "'seconds since 1850-01-01 12:00:00'",
                   units);
}
