"""The sizes of selections, of coarsened arrays and of blocks."""

import pytest
from strategies import site

from tailrace_configurator.advice.advise import advise
from tailrace_configurator.check import check
from tailrace_configurator.strategy.compiler import StrategyText
from tailrace_configurator.strategy.job import Job
from tailrace_configurator.workloads.from_strategy import stream_workload

DATA = """\
metadata:
  k: int
  t: double
  count: int
  starts: {type: array, subtype: int, size: [$count, 2]}
  sizes: {type: array, subtype: int, size: [$count, 2]}
data:
  u: {type: array, subtype: double, size: [25, 50], global: {size: [100, 100], start: [0, 0]}}
  mask: {type: array, subtype: int8, size: [25, 50], global: {size: [100, 100], start: [0, 0]}}
  rows: {type: array, subtype: float, size: [10, 3], global: concatenate}
  each: {type: array, subtype: float, size: 6, global: per_rank}
  table: {type: array, subtype: double, size: 10}
  patches:
    {type: blocks, subtype: float, count: $count, starts: starts, sizes: sizes, ghost: 2,
     global: {size: [100, 100]}}
clock: {now: $t, units: days since 2000-01-01}
"""


def source(write, keys=""):
    stream = f"{{on_event: e, file: out.h5, write: {{{write}}}, {keys}}}"
    return StrategyText(f"{DATA}streams: {{s: {stream}}}\n")


def eight_ranks(**values):
    return Job(nodes=2, ranks_per_node=4, values=values)


def planned(write, keys="", **values):
    checked = check(source(write, keys), site(), eight_ranks(**values))
    assert [found for found in checked.findings if found.severity != "note"] == []
    return checked.plan


@pytest.mark.parametrize(
    ("write", "size"),
    [
        ("u: {select: {start: [7, 0], size: [1, 100]}}", 100 * 8),
        ("u: {select: {start: [10, 1], stride: [4, 2]}}", 23 * 50 * 8),
        ("u: {select: {size: [$k, $k]}, type: float}", 3 * 3 * 4),
        ("u: {coarsen: [3, 2]}", 34 * 50 * 8),
        ("u: {select: {stride: [3, 1]}, coarsen: [4, 100]}", 9 * 8),
        ("mask: {coarsen: [10, 10]}", 100 * 8),
        ("mask: {coarsen: [10, 10], type: float}", 100 * 4),
        ("rows: {select: {stride: [7, 1]}}", 12 * 3 * 4),
        ("each: {coarsen: [8, 2]}", 3 * 4),
        ("table: {select: {start: 4}}", 6 * 8),
        ("patches: {coarsen: [2, 2]}", 50 * 50 * 4),
    ],
)
def test_a_write_has_the_size_of_what_is_left(write, size):
    assert planned(write, k="3").streams[0].bytes == size


def test_a_rank_that_works_alone_selects_from_its_own_array():
    text = source("u: {select: {stride: [5, 5]}}", "communicator: self").text
    plan = check(StrategyText(text.replace("out.h5", "'o${k}.h5'")), site(), eight_ranks()).plan
    assert plan.streams[0].bytes == 8 * (5 * 10 * 8)


def test_a_selection_of_unknown_size_asks_for_its_value():
    plan = planned("u: {select: {size: [$k, 1]}}")
    assert (plan.streams[0].bytes, plan.missing_values) == (None, ["k"])


@pytest.mark.parametrize(
    ("write", "k", "words"),
    [
        ("u: {select: {start: [$k, 0]}}", "100", "starts at 100 and spans 1, outside 100"),
        ("u: {select: {start: [$k, 0]}}", "-1", "negative"),
        ("u: {coarsen: [$k, 1]}", "0", "at least 1"),
    ],
)
def test_a_selection_that_the_job_would_refuse_is_an_error(write, k, words):
    findings = check(source(write), site(), eight_ranks(k=k)).findings
    (found,) = [found for found in findings if found.severity == "error"]
    assert words in found.message


def test_a_period_accumulates_the_whole_array():
    (output,) = planned("u: {reduce: mean, coarsen: [10, 10]}", "period: 1 day").streams
    assert (output.bytes, output.accumulator_bytes_per_node) == (100 * 8, 4 * 25 * 50 * 8)


@pytest.mark.parametrize(
    ("values", "size"),
    [
        ({}, 100 * 100 * 4),
        ({"count": "2"}, 100 * 100 * 4),
        ({"count": "2", "sizes": "4,5,10,10"}, 8 * (20 + 100) * 4),
        ({"count": "1", "sizes": "50,50"}, 100 * 100 * 4),
    ],
)
def test_blocks_have_their_own_size_and_at_most_that_of_their_array(values, size):
    plan = planned("patches: {}", **values)
    assert (plan.streams[0].bytes, plan.missing_values) == (size, [])


@pytest.mark.parametrize(
    ("write", "size", "access"),
    [("patches: {}", 40_000, 4096), ("u: {coarsen: [5, 5]}", 3_200, 80)],
)
def test_tuning_and_advice_take_the_stored_size(write, size, access):
    (output,) = planned(write).streams
    (stream,) = stream_workload(output, output.bytes, 8, 0).streams.values()
    assert (stream.size, stream.decomposition, stream.access) == (size, "interleaved", access)
    advised = StrategyText(advise(source(write), site(), eight_ranks()).text)
    assert check(advised, site(), eight_ranks()).plan.streams[0].bytes == size
