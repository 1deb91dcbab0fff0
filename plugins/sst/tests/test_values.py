"""What ADIOS2's own reader finds in the steps."""

import numpy as np
import pytest
from harness import Job, needs_plugin

pytestmark = needs_plugin("sst")

WHOLE = np.arange(24.0).reshape(4, 6)
LIVE = {
    "on_event": "save",
    "file": "live",
    "backend": "adios2",
    "options": {"engine": "sst", "interface": "lo", "wait_for_readers": 1, "when_full": "block"},
}


def array(size, subtype="double", **more):
    return {"type": "array", "subtype": subtype, "size": size} | more


def test_every_decomposition_arrives_whole(tmp_path, readers):
    reader, job = readers.start(), Job(tmp_path, 2)
    box = {"global": {"size": [4, 6], "start": [0, "$first"]}}
    data = {
        "box": array([4, 3], **box),
        "ghosts": array([6, 5], subsize=[4, 3], start=[1, 1], **box),
        "mapped": array(11, fill=-1, **{"global": {"size": [4, 6], "map": "cells"}}),
        "rows": array(["$count", 2], "int64", **{"global": "concatenate"}),
        "each": {"type": "int", "global": "per_rank"},
        "title": "string",
    }
    metadata = {"first": "int", "count": "int", "cells": array(11, "int64"), "step": "int"}
    write = {name: None for name in [*data, "step"]}
    write["box"] = [{}, {"as": "single", "type": "float"}]
    streams = {"live": LIVE | {"write": write}}
    job.init({"metadata": metadata, "data": data, "streams": streams, "report": "report.json"})
    cells = np.random.default_rng(1).permutation(24)
    maps, unowned = cells[:22].reshape(2, 11), cells[22:]
    counts = [(3, 1), (0, 5), (0, 0), (2, 2)]

    def rows(step):
        return np.arange(2 * sum(counts[step])).reshape(-1, 2) + 100 * step

    job.metadata(first=lambda rank: 3 * rank, cells=lambda rank: maps[rank])
    for step, count in enumerate(counts):
        halves = np.hsplit(WHOLE + step, 2)
        job.metadata(step=step, count=count.__getitem__)
        job.write(
            "save",
            box=halves.__getitem__,
            ghosts=[np.pad(half, 1, constant_values=-7) for half in halves].__getitem__,
            mapped=(WHOLE + step).ravel()[maps].__getitem__,
            rows=np.split(rows(step), [count[0]]).__getitem__,
            each=[step, 10 + step].__getitem__,
            title="step" + "!" * step,
        )
        job.flush()
    job.finalize()
    job.run()
    assert reader.numbers() == [0, 1, 2, 3]
    for step, got in enumerate(reader.steps()):
        for name in "box", "ghosts", "single":
            assert np.array_equal(got[name], WHOLE + step)
        assert got["single"].dtype == np.float32
        assert np.array_equal(got["mapped"], np.where(np.isin(WHOLE, unowned), -1, WHOLE + step))
        assert np.array_equal(got["rows"], rows(step))
        assert list(got["each"]) == [step, 10 + step]
        assert (got["step"], got["title"]) == (step, "step" + "!" * step)
    assert job.report()["streams"]["live"]["effective"]["dropped_steps"] == 0


def test_blocks_selections_and_coarsened_arrays_arrive(tmp_path, readers):
    reader, job = readers.start(), Job(tmp_path, 2)
    table = array(["$count", 2], "int64")
    patches = {"type": "blocks", "subtype": "double", "count": "$count", "ghost": 1}
    patches |= {"starts": "starts", "sizes": "sizes", "global": {"size": [4, 6]}, "fill": -1}
    data = {
        "u": array([4, 3], **{"global": {"size": [4, 6], "start": [0, "$first"]}}),
        "patches": patches,
    }
    write = {
        "u": [
            {"as": "part", "select": {"start": [1, 1], "stride": [2, 2]}},
            {"as": "corner", "select": {"size": [2, 2]}},
            {"as": "coarse", "coarsen": [2, 2]},
        ],
        "patches": None,
    }
    metadata = {"first": "int", "count": "int", "starts": table, "sizes": table}
    job.init({"metadata": metadata, "data": data, "streams": {"live": LIVE | {"write": write}}})
    starts = [[(0, 0), (2, 3)], [(0, 3)]]
    job.metadata(
        first=lambda rank: 3 * rank,
        count=lambda rank: len(starts[rank]),
        starts=lambda rank: np.array(starts[rank]),
        sizes=lambda rank: np.array([(2, 3)] * len(starts[rank])),
    )
    with job.transaction("save"):
        job.expose("u", np.hsplit(WHOLE, 2).__getitem__)
        job.call("blocks", "patches", lambda rank: np.arange(len(starts[rank])) * 4 * 5 * 8)
        job.expose(
            "patches",
            lambda rank: [np.pad(WHOLE[y : y + 2, x : x + 3], 1) for y, x in starts[rank]],
        )
    job.finalize()
    job.run()
    (got,) = reader.steps()
    assert np.array_equal(got["part"], WHOLE[1::2, 1::2])
    assert np.array_equal(got["corner"], WHOLE[:2, :2])
    assert np.array_equal(got["coarse"], WHOLE.reshape(2, 2, 3, 2).mean((1, 3)))
    expected = WHOLE.copy()
    expected[2:, :3] = 0  # No block is there, so the reader's buffer stays as it was.
    assert got["attributes"]["patches/_FillValue"] == -1
    assert np.array_equal(got["patches"], expected)


@pytest.mark.large
@pytest.mark.parametrize("ranks", [None, 2])
def test_each_period_is_a_step_with_what_is_written_once(tmp_path, readers, ranks):
    reader, job = readers.start(), Job(tmp_path, ranks)
    write = {"lon": {"once": True}, "u": {"reduce": "mean"}}
    job.init(
        {
            "metadata": {"t": "double"},
            "data": {"lon": array(3), "u": array(3)},
            "clock": {"now": "$t", "units": "hours since 2000-01-01"},
            "streams": {"live": LIVE | {"write": write, "period": "2 hours"}},
        }
    )
    for hour in range(1, 7):
        job.write("save", t=float(hour), lon=WHOLE[0, :3], u=np.full(3, 10.0 * hour))
    job.finalize()
    job.run()
    steps = reader.steps()
    assert [list(got["u"]) for got in steps] == [[15] * 3, [35] * 3, [55] * 3]
    assert [list(got["lon"]) for got in steps] == [[0, 1, 2]] * 3
    assert [got["time"] for got in steps] == [1, 3, 5]
    assert [list(got["time_bnds"]) for got in steps] == [[0, 2], [2, 4], [4, 6]]
