"""Open windows in checkpoints, and what may have changed between two jobs."""

import h5py
import numpy as np
import pytest
from harness import Job, Status, needs_plugin

from periods.model import FILL, SHAPE, Model, check_record, field, load, strategy

pytestmark = [needs_plugin("pnetcdf"), needs_plugin("netcdf")]
CLOCK = {"units": "days since 2000-01-01", "step": "$dt"}


def weekly(clock=(), top=(), **stream):
    return strategy(CLOCK | dict(clock), top, **{"period": "7 days"} | stream)


def save_at(tmp_path, keys, step, ranks=2):
    model = Model(tmp_path, ranks).start(keys)
    model.advance(range(1, step + 1))
    model.event("save")
    model.end()


def resume(tmp_path, keys, steps, ranks=3):
    model = Model(tmp_path, ranks).start(keys)
    model.restore()
    model.advance(steps)
    return model.end().stderr, load(tmp_path / "out.nc")


@pytest.mark.parametrize(
    "level",
    [{"backend": "pnetcdf"}, {"backend": "mpiio"}, {"files": 2}, {"compress": "deflate"}, None],
)
@pytest.mark.parametrize("background", ["off", "thread"])
def test_the_partial_record_of_one_job_is_completed_by_the_next(tmp_path, level, background):
    keys = weekly()
    state = keys["checkpoints"]["state"]
    state["levels"] = {"global": {"dir": "saves"} | level} if level else {"local": {"dir": "local"}}
    state["async"] = background
    save_at(tmp_path, keys, 10)
    assert load(tmp_path / "out.nc").time_bnds.values.tolist() == [[0, 7], [7, 10]]
    log, stored = resume(tmp_path, keys, range(10, 15), 3 if level else 2)
    assert stored.time_bnds.values.tolist() == [[0, 7], [7, 14]]
    check_record(stored, 1, range(8, 15))
    assert "warn" not in log


def test_a_job_that_takes_no_sample_leaves_the_file_alone(tmp_path):
    model = Model(tmp_path, 2).start(weekly())
    model.advance(range(1, 4))
    model.event("save")
    model.advance(range(4, 16))
    model.end()
    assert resume(tmp_path, weekly(), [])[1].sizes["time"] == 3


def test_a_run_may_go_back_to_its_own_checkpoint(tmp_path):
    model = Model(tmp_path, 2).start(weekly())
    model.advance(range(1, 4))
    model.event("save")
    model.advance(range(4, 16))
    model.restore()
    model.advance(range(4, 8))
    model.end()
    stored = load(tmp_path / "out.nc")
    assert stored.time_bnds.values.tolist() == [[0, 7]]
    check_record(stored, 0, range(1, 8))


def test_without_a_checkpoint_two_jobs_leave_two_partial_records(tmp_path):
    keys = weekly()
    del keys["checkpoints"]
    save_at(tmp_path, keys, 3)
    _, stored = resume(tmp_path, keys, range(4, 8))
    assert stored.time_bnds.values.tolist() == [[0, 3], [3, 7]]


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        (
            weekly(period="1 month"),
            ["3 samples", "the period 7 days, and now it is 1 month", "put that back"],
        ),
        (weekly({"calendar": "noleap"}), ["`units` or `calendar`"]),
        (weekly({"units": "hours since 2000-01-01"}), ["`units` or `calendar`"]),
    ],
)
def test_an_open_window_is_not_continued_in_other_terms(tmp_path, changed, words):
    save_at(tmp_path, weekly(), 10)
    model = Model(tmp_path, 2).start(changed)
    model.restore(fails=Status.VALUE, match=["stream 'out'", *words])
    model.end()
    _, stored = resume(tmp_path, weekly({"units": "days since 2000-01-01"}), range(11, 15))
    check_record(stored, 1, range(8, 15))


def test_a_period_may_change_where_one_ends(tmp_path):
    save_at(tmp_path, weekly(), 7)
    log, stored = resume(tmp_path, weekly(period="5 days"), range(8, 16))
    assert stored.time_bnds.values.tolist() == [[0, 7], [7, 10], [10, 15]]
    assert "the period 7 days, and now it is 5 days" in log


def test_a_reduction_that_is_added_in_mid_window_begins_with_the_next(tmp_path):
    save_at(tmp_path, weekly(write={"u": {"as": "mean", "reduce": "mean"}}), 10)
    log, stored = resume(tmp_path, weekly(), range(11, 22))
    assert "no samples of 'u'" in log
    assert stored["max"][1].isnull().all()
    assert stored["mean"][1].notnull().any()
    check_record(stored, 2, range(15, 22))


def test_a_clock_that_runs_backwards_is_refused_and_costs_nothing(tmp_path):
    model = Model(tmp_path, 2).start(weekly())
    model.advance(range(1, 4))
    model.step(99, 2, fails=Status.VALUE, match="run backwards, from 3 to 2")
    model.step(99, 3, fails=Status.VALUE, match="stood still at 3")
    model.advance(range(4, 8))
    model.event("save")
    model.end()
    check_record(load(tmp_path / "out.nc"), 0, range(1, 8))
    model = Model(tmp_path, 2).start(weekly())
    model.restore()
    model.step(1, 1, fails=Status.VALUE, match=["from 7 in the checkpoint to 1", "`data`"])
    model.end()


def test_a_sample_that_fails_on_one_rank_costs_its_record_and_no_other(tmp_path):
    model = Model(tmp_path, 2).start(weekly())
    model.advance(range(1, 3))
    model.metadata(t=3.0)
    with model.transaction("step", fails=...):
        model.expose("u", field(3)[:3], on=[0])
    failed = model.steps[-1]
    model.advance(range(4, 7))
    model.step(
        7, 7, fails=Status.VALUE, match=["rank 1", "one of its samples failed", "not shared"]
    )
    model.advance(range(8, 15))
    model.end()
    assert failed.statuses == {0: Status.OK, 1: Status.VALUE}
    stored = load(tmp_path / "out.nc")
    assert stored.time_bnds.values.tolist() == [[7, 14]]
    check_record(stored, 0, range(8, 15))


def test_after_a_failed_sample_a_restart_begins_a_partial_record(tmp_path):
    model = Model(tmp_path, 2).start(weekly())
    model.advance(range(1, 3))
    model.metadata(t=3.0)
    model.event("step", fails=Status.VALUE, match="not shared")
    model.event("save")
    model.kill()
    _, stored = resume(tmp_path, weekly(), range(4, 8))
    assert stored.time_bnds.values.tolist() == [[3, 7]]
    check_record(stored, 0, range(4, 8))


def test_a_decomposition_changes_only_between_windows(tmp_path):
    model = Model(tmp_path, 2).start(weekly())
    model.advance(range(1, 8))
    for cuts, steps in [([0, 2, 6], range(8, 16)), ([0, 4, 6], [])]:
        model.cuts = cuts
        model.metadata(first=cuts.__getitem__, rows=lambda r, c=cuts: c[r + 1] - c[r])
        model.advance(steps)
    model.step(16, 16, fails=Status.VALUE, match="changed within a period")
    model.finalize(fails=Status.VALUE, match="one of its samples failed")
    model.run()
    check_record(load(tmp_path / "out.nc"), 1, range(8, 15))


def test_sizes_must_be_known_to_restore_an_open_window(tmp_path):
    save_at(tmp_path, weekly(), 10)
    model = Model(tmp_path, 2)
    model.init(weekly())
    model.restore(fails=Status.VALUE, match=["size of 'u'", "expose the metadata"])
    model.end()


def test_a_variable_with_a_condition_has_its_own_weight(tmp_path):
    write = {
        "u": [
            {"as": "mean", "reduce": "mean", "when": "$step % 2 = 0"},
            {"as": "max", "reduce": "max", "when": "$step > 11"},
        ]
    }
    save_at(tmp_path, weekly(write=write), 10)
    _, stored = resume(tmp_path, weekly(write=write), range(11, 15))
    masked = np.ma.masked_equal([field(step) for step in range(15)], FILL)
    np.testing.assert_allclose(
        stored["mean"][1], masked[8::2].mean(axis=0).filled(np.nan), rtol=1e-14
    )
    np.testing.assert_array_equal(stored["max"][1], masked[12:].max(axis=0).filled(np.nan))


def test_maps_and_scalars_are_dealt_to_other_ranks(tmp_path):
    size = int(np.prod(SHAPE))
    keys = weekly()
    keys["metadata"]["map"] = {"type": "array", "subtype": "int64", "size": "$rows"}
    keys["data"]["u"] |= {"size": "$rows", "global": {"size": list(SHAPE), "map": "map"}}
    keys["streams"]["out"]["write"] |= {"step": [{"reduce": "mean"}, {"as": "last"}]}
    for ranks, steps in [(2, range(1, 5)), (3, range(5, 8))]:
        maps = np.array_split(np.random.default_rng(ranks).permutation(size), ranks)
        maps = [np.append(own, -1) for own in maps]
        model = Model(tmp_path, ranks)
        model.init(keys)
        model.metadata(rows=lambda r, m=maps: len(m[r]), map=maps.__getitem__, dt=1.0)
        model.restore()
        for step in steps:
            model.metadata(t=float(step), step=step)
            model.write("step", u=lambda r, s=step, m=maps: field(s).ravel()[m[r]])
        model.event("save")
        model.end()
    stored = load(tmp_path / "out.nc")
    check_record(stored, 0, range(1, 8))
    assert (stored["step"].item(), stored["last"].item()) == (4, 7)


@pytest.mark.parametrize(("ranks", "bounds"), [(2, [[0, 7]]), (3, [[0, 4], [4, 7]])])
def test_a_file_for_each_rank_continues_only_on_as_many_ranks(tmp_path, ranks, bounds):
    keys = weekly(communicator="self", file="${tr.rank}/out.nc")
    keys["data"]["u"] = {"type": "array", "subtype": "double", "size": list(SHAPE), "fill": FILL}
    for count, steps in [(2, range(1, 5)), (ranks, range(5, 8))]:
        model = Model(tmp_path, count).start(keys)
        model.restore()
        for step in steps:
            model.metadata(t=float(step), dt=1.0, step=step)
            model.write("step", u=lambda r, s=step: field(s + 100 * r))
        model.event("save")
        model.end()
    stored = load(tmp_path / "1/out.nc")
    assert stored.time_bnds.values.tolist() == bounds
    check_record(stored, -1, range(101 + bounds[-1][0], 108))


def test_servers_write_records_and_save_windows(tmp_path):
    keys = weekly(top={"servers": {"per_node": 1}}, compress="deflate", **{"async": "server"})
    keys["checkpoints"]["state"]["async"] = "server"
    for ranks, steps in [(3, range(1, 11)), (4, range(11, 15))]:
        model = Model(tmp_path, ranks, nodes=1).start(keys, clients=ranks - 1)
        model.restore()
        model.advance(steps)
        model.event("save")
        model.end()
    check_record(load(tmp_path / "out.nc"), 1, range(8, 15))
    effective = model.report()["streams"]["out"]["effective"]
    assert effective["async"] == "server"
    assert effective["compress"]["ratio"] > 0


def test_a_gap_before_a_restart_still_shows_in_its_record(tmp_path):
    model = Model(tmp_path, 2).start(weekly())
    model.advance([1, 4])
    model.event("save")
    model.end()
    _, stored = resume(tmp_path, weekly(), [5, 7], 2)
    assert stored.time_bnds.values.tolist() == [[0, 7]]
    assert stored.time_missing.values.tolist() == [3]
    check_record(stored, 0, [1, 4, 5, 7])


@pytest.mark.parametrize("level", ["local", "global"])
def test_a_resize_between_a_sample_and_a_save_spoils_neither_restore_nor_record(tmp_path, level):
    reductions = [{"as": name, "reduce": name} for name in ("last", "mean")]
    keys = {
        "metadata": {"n": "int"},
        "data": {
            "x": {"type": "array", "subtype": "double", "size": "$n", "global": "concatenate"}
        },
        "streams": {
            "s": {
                "on_event": "go",
                "file": "x.h5",
                "period": {"steps": 2},
                "write": {"x": reductions},
            }
        },
        "checkpoints": {
            "c": {
                "data": ["x"],
                "save_on": "save",
                "restore_on": "back",
                "levels": {level: {"dir": "d"}},
            }
        },
    }
    job = Job(tmp_path, 2)
    job.init(keys)
    job.write("go", n=3, x=np.full(3, 10.0))
    job.write("save", n=4, x=np.full(4, 7.0))
    job.finalize()
    job.shell("rm x.h5")
    job.init(keys)
    job.metadata(n=4)
    restored = job.read("back", x=np.zeros(4))["x"]
    job.write("go", x=np.full(4, 10.0))
    job.finalize()
    assert "the next record is a partial one" in job.run().stderr
    assert restored.arrays[1].tolist() == [7] * 4
    with h5py.File(tmp_path / "x.h5") as file:
        assert file["mean"][()].tolist() == file["last"][()].tolist() == [[10] * 8]
