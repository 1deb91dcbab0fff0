#include "base/calendar.h"

#include <math.h>
#include <string.h>
#include <strings.h>

const char *const tr_calendar_names[] = {"standard", "gregorian", "proleptic_gregorian",
                                         "julian",   "tai",       "utc",
                                         "none",     "noleap",    "365_day",
                                         "all_leap", "366_day",   "360_day",
                                         NULL};

bool tr_calendar_named(const char *name, tr_calendar *calendar) {
    static const tr_calendar_kind kinds[] = {
        TR_CALENDAR_STANDARD, TR_CALENDAR_STANDARD, TR_CALENDAR_GREGORIAN, TR_CALENDAR_JULIAN,
        TR_CALENDAR_TAI,      TR_CALENDAR_UTC,      TR_CALENDAR_NONE};
    size_t i = 0;
    while (tr_calendar_names[i] && strcasecmp(tr_calendar_names[i], name) != 0) i++;
    const char *known = tr_calendar_names[i];
    if (!known) return false;
    *calendar = (tr_calendar){.kind = i < TR_COUNT(kinds) ? kinds[i] : TR_CALENDAR_BY_MONTHS,
                              .month_days = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}};
    if (strcmp(known, "all_leap") == 0 || strcmp(known, "366_day") == 0) calendar->month_days[1]++;
    for (int m = 0; strcmp(known, "360_day") == 0 && m < TR_MONTHS; m++)
        calendar->month_days[m] = 30;
    return true;
}

static bool is_julian(const tr_calendar *calendar, tr_date date) {
    return calendar->kind == TR_CALENDAR_JULIAN ||
           (calendar->kind == TR_CALENDAR_STANDARD &&
            (date.year * 100 + date.month) * 100 + date.day < 15821015);
}

/* Counted from year 0, for the start of the date's month. */
static int64_t leap_days_before(const tr_calendar *calendar, tr_date date) {
    if (calendar->kind == TR_CALENDAR_BY_MONTHS)
        return calendar->leap_month
                   ? tr_divide_down(
                         date.year - (date.month <= calendar->leap_month) - calendar->leap_year, 4)
                   : 0;
    int64_t years = date.year - (date.month <= 2), days = tr_divide_down(years, 4);
    /* The two calendars agree in the third century. */
    return is_julian(calendar, date)
               ? days - 2
               : days - tr_divide_down(years, 100) + tr_divide_down(years, 400);
}

static int64_t days_before_month(const tr_calendar *calendar, int month) {
    int64_t days = 0;
    for (int m = 1; m < month; m++) days += calendar->month_days[m - 1];
    return days;
}

int64_t tr_day_of_date(const tr_calendar *calendar, tr_date date) {
    return date.year * days_before_month(calendar, TR_MONTHS + 1) +
           leap_days_before(calendar, date) + days_before_month(calendar, date.month) + date.day;
}

tr_date tr_date_of_day(const tr_calendar *calendar, int64_t day) {
    enum { CYCLE = 400 }; /* Years. */
    tr_date date = {.year = 2000, .month = 1, .day = 1};
    int64_t first = tr_day_of_date(calendar, date);
    int64_t cycle_days = tr_day_of_date(calendar, (tr_date){date.year + CYCLE, 1, 1, 0}) - first;
    date.year += (day - first) * CYCLE / cycle_days;
    while (tr_day_of_date(calendar, date) <= day) date.year++;
    while (tr_day_of_date(calendar, date) > day) date.year--;
    for (date.month = TR_MONTHS; tr_day_of_date(calendar, date) > day;) date.month--;
    date.day += (int)(day - tr_day_of_date(calendar, date));
    if (calendar->kind == TR_CALENDAR_STANDARD && date.year == 1582 && date.month == 10 &&
        date.day > 4)
        date.day += 10;
    return date;
}

/* The months that followed a leap second, from the IERS's Bulletin C. */
static const int after_leap_second[] = {197207, 197301, 197401, 197501, 197601, 197701, 197801,
                                        197901, 198001, 198107, 198207, 198307, 198507, 198801,
                                        199001, 199101, 199207, 199307, 199407, 199601, 199707,
                                        199901, 200601, 200901, 201207, 201507, 201701};

static int64_t leap_seconds_before(const tr_calendar *calendar, int64_t day) {
    if (calendar->kind != TR_CALENDAR_UTC) return 0;
    tr_date date = tr_date_of_day(calendar, day);
    size_t count = 0;
    while (count < TR_COUNT(after_leap_second) &&
           after_leap_second[count] <= date.year * 100 + date.month)
        count++;
    return (int64_t)count;
}

double tr_time_at(const tr_time_axis *axis, int64_t seconds) {
    seconds +=
        leap_seconds_before(&axis->calendar, axis->day + tr_divide_down(seconds, TR_DAY_SECONDS)) -
        leap_seconds_before(&axis->calendar, axis->day);
    return ((double)seconds - axis->second) / axis->unit_seconds;
}

tr_date tr_date_at(const tr_time_axis *axis, double time) {
    enum { HOUR = 3600 };
    int64_t hours = (int64_t)floor((time * axis->unit_seconds + axis->second) / (double)HOUR) + 1;
    while (tr_time_at(axis, hours * HOUR) > time) hours--;
    int64_t days = tr_divide_down(hours, 24);
    tr_date date = tr_date_of_day(&axis->calendar,
                                  axis->day + (axis->calendar.kind == TR_CALENDAR_NONE ? 0 : days));
    date.hour = (int)(hours - 24 * days);
    return date;
}
