"""What the check says of clocks, periods, `once` and `precision`."""

import pytest
from strategies import MIB, content, job, site

from tailrace_configurator.advice.advise import advise
from tailrace_configurator.check import check, fix
from tailrace_configurator.strategy.compiler import StrategyText
from tailrace_configurator.strategy.summary import summarize

DATA = """\
metadata: {t: double, n: int64, lon: {type: array, subtype: double, size: 360, dimensions: [lon]}}
data:
  x: {type: array, subtype: float, size: $n, global: concatenate}
  count: {type: array, subtype: int16, size: $n, global: concatenate}
  name: {type: string, size: 8}
  open: any
"""
CLOCK = "clock: {now: $t, units: days since 2000-01-01}\n"
SAVES = "checkpoints: {c: {data: t, save_on: e, levels: {global: {dir: saves}}}}\n"


def text(keys, top=CLOCK, file="out.nc"):
    return StrategyText(f"{DATA}{top}streams:\n  s: {{on_event: e, file: '{file}', {keys}}}\n")


def clock(keys):
    return f"clock: {{now: $t, {keys}}}\n"


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (text("write: x, period: 1 month", ""), "add `clock:"),
        (text("write: x, period: 1.5 days"), "a whole number of"),
        (text("write: x, period: monthly"), "as in '6 hours'"),
        (text("write: x, period: 1 day, append: false"), "appends"),
        (text("read: x, period: 1 day"), "is for writing"),
        (text("write: {x: {reduce: mean}}"), "give the stream one"),
        (text("write: {x: {reduce: average}}, period: 1 day"), "mean"),
        (text("write: {name: {reduce: max}}, period: 1 day"), "only integers and real"),
        (text("write: {t: {as: time}}, period: 1 day"), "writes 'time' itself"),
        (text("write: open, period: 1 day", CLOCK + SAVES), "declare them"),
        (text("write: x, period: 1 day", file="${name}.nc"), "'name' may not be shared then"),
        (text("write: x", file="${period.year}.nc"), "with `period` or `append`"),
        (text("write: x, period: 1 day", file="${period.yaer}.nc"), "did you mean 'year'"),
        (text("write: {lon: {once: true}}, append: true", ""), "nothing to append"),
        (text("write: {count: {precision: {bits: 9}}}"), "only floating-point"),
        (text("write: x, precision: {bits: 9, digits: 3}"), "give one of"),
        (text("write: x, precision: {error: 0}"), "above 0"),
        (text("write: x", clock("units: days")), "days since 2000-01-01"),
        (text("write: x", clock("units: months since 2000-01-01")), "count the time in days"),
        (text("write: x", clock("units: days since 2001-02-29")), "no such date"),
        (text("write: x", clock("units: days since 1582-10-10")), "no such date"),
        (text("write: x", clock("units: days since 0000-01-01")), "begins with year 1"),
        (text("write: x", clock("units: d since 1-1-1, calendar: no_leap")), "'noleap'"),
        (
            text("write: x, period: year", clock("units: d since 1-1-1, calendar: none")),
            "no months",
        ),
    ],
)
def test_a_mistake_gets_one_error_with_its_remedy(source, words):
    errors = [f.message for f in check(source, None, job()).findings if f.severity == "error"]
    assert len(errors) == 1, errors
    assert words in errors[0]


@pytest.mark.parametrize(
    "write", ["[x, lon]", "lon", "{lon: , x: }", "{lon: {type: float}}", "{lon: [{}, {as: other}]}"]
)
def test_a_coordinate_in_every_record_is_found_and_fixed(write):
    mended, fixed, checked = fix(text(f"write: {write}, append: true"), None, job())
    assert [finding.rule for finding in fixed] == ["coordinate-in-records"]
    assert checked.faults == []
    once = [t.once for t in checked.plan.streams[0].transfers]
    assert once.count(True) == 1
    assert content(mended.text)["data"] == content(DATA)["data"]


@pytest.mark.parametrize(
    ("keys", "backend"),
    [
        ("write: x", "pnetcdf"),
        ("write: x, compress: false", "pnetcdf"),
        ("write: x, compress: deflate", "netcdf"),
        ("write: {x: {compress: zstd}}", "netcdf"),
        ("write: {x: {as: ocean/x}}", "netcdf"),
        ("write: {x: {as: 'x$($n / 2)'}}", "pnetcdf"),
        ("write: x, options: {format: netcdf4}", "netcdf"),
    ],
)
def test_a_netcdf_file_gets_the_format_that_its_stream_needs(keys, backend):
    assert check(text(keys), None, job()).plan.streams[0].backend == backend


def test_accumulators_count_in_memory_in_checkpoints_and_in_the_advice():
    write = (
        "{x: [{reduce: mean}, {as: high, reduce: max}], count: {reduce: sum}, lon: {once: true}}"
    )
    source, run = (
        text(f"write: {write}, period: 1 month", CLOCK + SAVES),
        job(2, 4, None, values={"n": str(MIB)}),
    )
    summary = summarize(check(source, site(), run).plan)
    (stream,), (saves,) = summary.streams, summary.checkpoints
    assert (stream.period, stream.bytes) == ("1 month", 8 * MIB * (4 + 4 + 8))
    assert stream.accumulators_per_node == 4 * (MIB * (8 + 4 + 8) + 360 * 8)
    assert stream.memory_per_node > stream.accumulators_per_node
    assert saves.bytes == 8 * (MIB * (8 + 4 + 8) + 8)
    assert "reductions take 80" in advise(source, site(), run).text
