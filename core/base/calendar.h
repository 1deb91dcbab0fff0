/* The calendars of the CF conventions, and a time axis: units since a date in one of them. */
#ifndef TR_BASE_CALENDAR_H
#define TR_BASE_CALENDAR_H

#include <tailrace/types.h>

enum { TR_MONTHS = 12, TR_DAY_SECONDS = 86400 };

typedef enum {
    TR_CALENDAR_STANDARD, /* Julian until 1582-10-04, and Gregorian from the next day, 1582-10-15.
                           */
    TR_CALENDAR_GREGORIAN,
    TR_CALENDAR_JULIAN,
    TR_CALENDAR_TAI,
    TR_CALENDAR_UTC,  /* Gregorian, and the time axis counts leap seconds. */
    TR_CALENDAR_NONE, /* The date never changes. */
    TR_CALENDAR_BY_MONTHS
} tr_calendar_kind;

typedef struct tr_calendar {
    tr_calendar_kind kind;
    int month_days[TR_MONTHS]; /* In a common year. */
    /* With TR_CALENDAR_BY_MONTHS, that month has one more day in every fourth year from
     * `leap_year`. 0 is for no leap years. */
    int leap_month;
    int64_t leap_year;
} tr_calendar;

typedef struct tr_date {
    int64_t year;
    int month, day, hour;
} tr_date;

/* Ends with NULL. */
extern const char *const tr_calendar_names[];
/* False if CF has no calendar of that name, in any case. */
bool tr_calendar_named(const char *name, tr_calendar *calendar);

/* Days count on without a gap, from an origin that depends on the calendar. */
int64_t tr_day_of_date(const tr_calendar *calendar, tr_date date);
tr_date tr_date_of_day(const tr_calendar *calendar, int64_t day);

typedef struct tr_time_axis {
    tr_calendar calendar;
    double unit_seconds;
    int64_t day; /* The reference time, in UTC: its day, and the seconds since that began. */
    double second;
} tr_time_axis;

/* Read units such as "days since 2000-01-01 12:00", for the calendar that `axis` has. */
tr_status tr_time_axis_parse(const char *units, tr_time_axis *axis, tr_error *err);
/* The seconds in the unit of that name, or 0. */
double tr_unit_seconds(const char *name, size_t length);
/* The time on the axis that is `seconds` after the reference day began, leap seconds aside. */
double tr_time_at(const tr_time_axis *axis, int64_t seconds);
tr_date tr_date_at(const tr_time_axis *axis, double time);

/* Rounds down, also below zero. */
static inline int64_t tr_divide_down(int64_t a, int64_t b) { return a / b - (a % b < 0); }

#endif
