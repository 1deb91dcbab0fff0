"""Windows against cftime, and their values against xarray and cdo, with restarts at random."""

import datetime
import itertools
import random

import cftime
import numpy as np
import pytest
import xarray
from harness import needs_plugin
from harness.launch import first_few

from periods.model import FILL, Model, check_record, field, load, reader, strategy

pytestmark = [needs_plugin("pnetcdf"), needs_plugin("netcdf")]
CALENDARS = [
    "standard",
    "gregorian",
    "proleptic_gregorian",
    "julian",
    "noleap",
    "365_day",
    "all_leap",
    "366_day",
    "360_day",
]
# Each has its length in months or in hours, and a typical step in hours.
PERIODS = {
    "6 hours": (0, 6, 1),
    "1 day": (0, 24, 4),
    "5 days": (0, 120, 24),
    "1 month": (1, 0, 120),
    "3 months": (3, 0, 360),
    "1 year": (12, 0, 1200),
}
UNIT_HOURS = {"seconds": 1 / 3600, "minutes": 1 / 60, "hours": 1, "days": 24}
ORIGINS = [
    "1582-09-01",
    "1899-11-20 06:00:00",
    "2000-1-1",
    "0001-01-01T00:00:00Z",
    "2099-12-05 12:00",
]


def edges(period, units, calendar):
    """The windows' ends, from before the origin on."""
    months, hours, _ = PERIODS[period]
    origin = cftime.num2date(0, units, calendar).replace(hour=0)
    for n in itertools.count():
        if months:
            date = origin.replace(
                year=origin.year + n * months // 12, month=n * months % 12 + 1, day=1
            )
        else:
            date = origin + datetime.timedelta(hours=n * hours)
        yield float(cftime.date2num(date, units, calendar))


@pytest.mark.parametrize("seed", first_few(range(18), 4))
def test_a_run_in_pieces_has_the_windows_of_cftime_and_the_bits_of_a_whole_run(tmp_path, seed):
    pick = random.Random(seed)
    calendar, period, unit = (
        CALENDARS[seed % 9],
        pick.choice(list(PERIODS)),
        pick.choice(list(UNIT_HOURS)),
    )
    units = f"{unit} since {pick.choice(ORIGINS)}"
    lengths = [PERIODS[period][2] * pick.choice([0.75, 1, 1.5]) for _ in range(40)]
    lengths = np.array(lengths) * 3600 / round(3600 * UNIT_HOURS[unit])
    times = np.cumsum(lengths) + lengths[0] * pick.randrange(20)
    suffix, how = pick.choice([("nc", {}), ("nc", {"compress": "deflate"}), ("h5", {})])
    how |= pick.choice([{}, {"async": "thread"}])
    name = "out/${period.year:04d}-${period.month:02d}." + suffix
    keys = strategy(
        {"units": units, "calendar": calendar, "step": "$dt"}, period=period, file=name, **how
    )

    def run(folder, ranks, first, last, save=None):
        (tmp_path / folder).mkdir(exist_ok=True)
        model = Model(tmp_path / folder, ranks).start(keys)
        restored = model.restore()
        for step in range(first, last):
            model.step(step, times[step], lengths[step])
            if step == save:
                model.event("save")
        result = model.kill() if save and pick.random() < 0.5 else model.end()
        assert restored.arrays[0] == first - 1
        assert "kept as" not in result.stderr

    run("whole", 2, 0, 40)
    first, second = sorted(pick.sample(range(1, 35), 2))
    run("pieces", pick.randint(1, 4), 0, first + pick.randint(1, 5), save=first)
    run("pieces", pick.randint(1, 4), first + 1, second + pick.randint(1, 5), save=second)
    run("pieces", pick.randint(1, 4), second + 1, 40)

    files = sorted((tmp_path / "whole/out").iterdir())
    assert [f.name for f in sorted((tmp_path / "pieces/out").glob(f"*.{suffix}"))] == [
        f.name for f in files
    ]
    stored = load(*files, engine="netcdf4")
    xarray.testing.assert_identical(
        stored, load(*sorted((tmp_path / "pieces/out").glob(f"*.{suffix}")), engine="netcdf4")
    )
    record, names = 0, set()
    for start, end in itertools.pairwise(edges(period, units, calendar)):
        if start >= times[-1] * (1 - 1e-12):
            break
        steps = np.flatnonzero((times > start + 1e-9) & (times <= end + 1e-9))
        if len(steps) == 0:
            continue
        bounds = [max(start, times[0] - lengths[0]), min(end, times[-1])]
        np.testing.assert_allclose(stored.time_bnds[record], bounds, rtol=1e-12, atol=1e-9)
        np.testing.assert_allclose(stored.time[record], np.mean(bounds), rtol=1e-12)
        check_record(stored, record, steps, lengths[steps])
        date = cftime.num2date(start, units, calendar)
        names.add(f"{date.year:04d}-{date.month:02d}.{suffix}")
        record += 1
    assert (record, names) == (stored.sizes["time"], {f.name for f in files})


@pytest.mark.parametrize("calendar", ["standard", "noleap", "all_leap", "360_day"])
def test_monthly_statistics_are_those_of_cdo(tmp_path, calendar):
    cdo = reader("cdo")
    keys = strategy({"units": "days since 1999-12-01", "calendar": calendar}, period="1 month")
    keys["streams"]["all"] = {"on_event": "step", "file": "all.nc", "append": True, "write": "u"}
    model = Model(tmp_path, 3).start(keys)
    for step in range(60):
        model.step(step, 2 * step + 0.5)
    model.end()
    stored = load(tmp_path / "out.nc")
    for name in ["mean", "sum", "min", "max"]:
        cdo("-s", "--double", f"mon{name}", tmp_path / "all.nc", tmp_path / f"{name}.nc")
        np.testing.assert_allclose(stored[name], load(tmp_path / f"{name}.nc").u, rtol=1e-13)
    assert cdo("-s", "showmon", tmp_path / "out.nc").split() == ["12", "1", "2", "3"]


def bounds_of(tmp_path, clock, times, dt=1.0, **stream):
    model = Model(tmp_path, 1).start(strategy(clock, **stream))
    for step, time in enumerate(times):
        model.step(step, time, dt)
    model.end()
    return load(tmp_path / "out.nc").time_bnds.values.tolist()


def test_utc_counts_its_leap_seconds_and_tai_does_not(tmp_path):
    for calendar, length in [("utc", 86401), ("tai", 86400)]:
        (tmp_path / calendar).mkdir()
        clock = {"units": "seconds since 2016-12-31", "calendar": calendar, "step": "$dt"}
        found = bounds_of(tmp_path / calendar, clock, [43200, 86400, 129600], 43200, period="1 day")
        assert found == [[0, length], [length, 129600]]


def test_a_calendar_of_ones_own_has_its_months_and_leap_years(tmp_path):
    lengths = [34, 31, 32, 30, 29, 27, 28, 28, 28, 32, 32, 34]
    clock = {
        "units": "days since 3-1-1",
        "calendar": "126 kyr B.P.",
        "month_lengths": lengths,
        "leap_year": 8,
        "leap_month": 3,
    }
    found = bounds_of(tmp_path, clock, range(10, 500, 10), period="month")
    assert [end for _, end in found[:-1]] == np.cumsum([*lengths, 34, 31, 33]).tolist()
    attributes = load(tmp_path / "out.nc").time.attrs
    assert (
        attributes["month_lengths"].tolist(),
        attributes["leap_year"],
        attributes["leap_month"],
    ) == (lengths, 8, 3)


def test_without_a_calendar_days_pass_and_the_date_stays(tmp_path):
    clock = {"units": "hours since 1-7-15 0:0:0", "calendar": "none"}
    name = "${period.month}-${period.day}/../out.nc"
    assert bounds_of(tmp_path, clock, range(12, 60, 12), period="day", file=name) == [
        [0, 24],
        [24, 48],
    ]
    assert [path.name for path in tmp_path.glob("7-*")] == ["7-15"]


def test_days_end_at_midnight_in_utc_whatever_the_zone_of_the_units(tmp_path):
    clock = {"units": "hours since 2000-01-01 20:00 -6:00"}
    assert bounds_of(tmp_path, clock, range(2, 30, 2), period="day") == [[0, 22], [22, 28]]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("step", [{}, {"step": "$dt"}])
def test_a_clock_that_adds_up_its_steps_still_ends_each_day(tmp_path, dtype, step):
    times = np.cumsum(np.full(72, 1 / 24, dtype), dtype=dtype)
    assert times[23] != 1 or times[47] != 2
    found = bounds_of(
        tmp_path, {"units": "days since 2000-01-01"} | step, times, 1 / 24, period="1 day"
    )
    assert found == [[0, 1], [1, 2], [2, 3]]
    for day in range(3):
        check_record(load(tmp_path / "out.nc"), day, range(24 * day, 24 * day + 24))


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([12, 18, 24, 30], [[6, 24], [24, 30]]),
        ([0, 6, 12], [[-6, 0], [0, 12]]),
        ([6, 12, 42, 48, 54], [[0, 12], [36, 48], [48, 54]]),
        ([6, 12, 18, 24, 102, 108], [[0, 24], [96, 108]]),
    ],
    ids=["late start", "initial state", "pause", "days left out"],
)
@pytest.mark.parametrize("step", [{}, {"step": "$dt"}])
def test_a_partial_window_says_what_it_covers(tmp_path, times, expected, step):
    clock = {"units": "hours since 2000-01-01"} | step
    assert bounds_of(tmp_path, clock, times, 6, period="1 day") == expected


def test_a_period_of_steps_needs_no_clock(tmp_path):
    assert bounds_of(tmp_path, None, range(7), period={"steps": 3}) == [[0, 3], [3, 6], [6, 7]]
    check_record(load(tmp_path / "out.nc"), 1, range(3, 6))
    (tmp_path / "out.nc").unlink()
    keyed = bounds_of(tmp_path, None, range(10, 50, 10), period={"steps": 2}, append={"key": "t"})
    assert keyed == [[0, 20], [20, 40]]


def test_units_and_calendar_may_come_from_the_model(tmp_path):
    keys = strategy({"units": "days since $origin", "calendar": "$kind"}, period="1 month")
    keys["metadata"] |= {"origin": "string", "kind": "string"}
    model = Model(tmp_path, 2).start(keys)
    model.metadata(origin="2001-02-01  ", kind="NOLEAP")
    model.advance(range(1, 4), 14)
    model.end()
    stored = xarray.load_dataset(tmp_path / "out.nc")
    assert stored.time_bnds.values[0, 1] == cftime.DatetimeNoLeap(2001, 3, 1)


def test_a_stream_that_only_appends_gets_the_time_of_each_record(tmp_path):
    model = Model(tmp_path, 2).start(
        strategy({"units": "days since 2000-01-01"}, append=True, write="u", file="out.h5")
    )
    model.advance(range(3))
    model.end()
    stored = xarray.load_dataset(tmp_path / "out.h5", engine="netcdf4")
    assert stored.time.dt.day.values.tolist() == [1, 2, 3]
    assert dict(stored.u.sizes) == {"time": 3, "y": 6, "x": 5}
    np.testing.assert_array_equal(stored.u[2].fillna(FILL), field(2))
