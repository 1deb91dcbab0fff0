"""What a transfer selects, where it lands, and what the rest of the variable holds."""

import h5py
import numpy as np
from harness import Job, Status
from harness.rows import files_in, share_out, stored, strategy, values


def array(size, subtype="double", **more):
    return {"type": "array", "subtype": subtype, "size": size} | more


def joined(step):
    return np.concatenate([step.arrays[rank] for rank in sorted(step.arrays)])


def test_gaps_read_as_zero_with_a_warning_or_as_the_fill_value(tmp_path, path):
    box = {"size": "$whole", "start": "$first"}
    job = Job(tmp_path, 2)
    job.init(
        strategy(
            data={"v": array("$count", fill=-1, **{"global": box})},
            once={"write": ["u", "v"], "file": "once.h5", "path": path},
            records={"write": ["u", "v"], "file": "records.h5", "append": True, "path": path},
        )
    )
    job.metadata(count=np.int64(2), first=lambda rank: np.int64(1 + 3 * rank), whole=np.int64(7))
    for event in "once", "records", "records":
        job.write(event, u=[5.0, 6.0], v=[7.0, 8.0])
    job.finalize()
    warnings = job.run().stderr.splitlines()
    assert len(warnings) == 2 and all("no rank owns 3 elements of 'u'" in w for w in warnings)
    u, v = [0, 5, 6, 0, 5, 6, 0], [-1, 7, 8, -1, 7, 8, -1]
    assert [stored(tmp_path / "once.h5", name).tolist() for name in "uv"] == [u, v]
    assert [stored(tmp_path / "records.h5", name).tolist() for name in "uv"] == [[u, u], [v, v]]


def test_a_gap_that_opens_in_a_later_write_is_told_of_once(tmp_path):
    job = Job(tmp_path, 2)
    job.init(strategy(records={"write": ["u"], "file": "records.h5", "append": True}))
    job.metadata(first=lambda rank: np.int64(2 * rank), whole=np.int64(4))
    for count in 2, 2, 1, 1:
        job.metadata(count=np.int64(count))
        job.write("records", u=[5.0, 6.0][:count])
    job.finalize()
    [warning] = job.run().stderr.splitlines()
    assert "no rank owns 2 elements of 'u', which will read as 0 in records.h5" in warning
    assert stored(tmp_path / "records.h5", "u").tolist() == [[5, 6, 5, 6]] * 2 + [[5, 0, 5, 0]] * 2


def test_memory_selects_a_block_that_keeps_its_global_place(tmp_path, path):
    inner = {"memory": {"start": 1, "size": 2}}
    transfers = {
        "u": inner,
        "halo": [
            {"as": "with_ghosts", "memory": {"start": [-1, -1], "size": [4, 5]}},
            {"as": "last_row", "memory": {"start": [1, 0]}},
        ],
    }
    keys = {"file": "u.h5", "path": path}
    job = Job(tmp_path, 2)
    job.init(
        strategy(
            data={"halo": array([4, 5], start=[1, 1], subsize=[2, 3])},
            save={"write": transfers} | keys,
            load={"read": {"u": inner}} | keys,
            outside={"write": {"u": {"memory": {"start": 3, "size": "$count"}}}} | keys,
        )
    )
    u, halo = share_out(job, 4), np.arange(20.0).reshape(4, 5)
    job.write("save", u=u(1), halo=halo)
    job.write("outside", u=u(1), fails=Status.VALUE, match=["'u'", "`memory` starts at 3"])
    read = job.read("load", u=np.full(4, -1.0))["u"]
    job.finalize()
    job.run()
    assert list(stored(tmp_path / "u.h5")) == [0, 1001, 1002, 0, 0, 1005, 1006, 0]
    assert list(joined(read)) == [-1, 1001, 1002, -1, -1, 1005, 1006, -1]
    assert np.array_equal(stored(tmp_path / "u.h5", "with_ghosts"), halo)
    assert stored(tmp_path / "u.h5", "last_row").tolist() == [[11, 12, 13]]


def test_into_places_data_and_leaves_the_rest_alone(tmp_path, path):
    row = {"into": {"shape": [3, 6], "start": ["$step", 1]}}
    own = {"as": "own", "into": {"shape": 6, "start": "3 * ${tr.rank}"}}
    halves = [{"as": "twice", "into": {"shape": 5, "start": start}} for start in (0, 3)]
    flat = array(["$step", 2], **{"global": {"size": [1, 2], "start": [0, 0]}})
    keys = {"file": "u.h5", "exists": "extend", "path": path}
    job = Job(tmp_path, 2)
    job.init(
        strategy(
            data={"pair": array(2), "filled": array(2, fill=1), "flat": flat},
            rows={"write": {"u": row}} | keys,
            own={"write": {"pair": own}} | keys,
            twice={"write": {"pair": halves}} | keys,
            flat={"write": {"flat": {"into": {"shape": 3, "start": 1}}}} | keys,
            filled={"write": {"filled": own}} | keys,
            load={"read": {"u": {"into": {"start": [2, 1]}}}, "file": "u.h5", "path": path},
        )
    )
    u = share_out(job, 2)
    for step in 2, 0:
        job.write("rows", step=step, u=u(step + 1))
    job.write("rows", step=3, u=u(), fails=Status.VALUE, match="outside the array in dimension 0")
    job.write("own", pair=lambda rank: [1.0 + rank] * 2)
    job.write("twice", pair=lambda rank: [4.0, rank], fails=Status.VALUE, match="disagree")
    job.write("twice", pair=[4.0, 5.0])
    job.write("flat", step=lambda rank: rank, flat=lambda rank: np.full((rank, 2), 8.0))
    job.write("filled", filled=[1.0, 2.0], fails=Status.VALUE, match=["`into`", "`fill`"])
    read = job.read("load", u=np.zeros(2))["u"]
    job.finalize()
    job.run()
    with h5py.File(tmp_path / "u.h5") as file:
        assert file["u"][()].tolist() == [[0, *values(4, 1), 0], [0] * 6, [0, *values(4, 3), 0]]
        assert list(file["own"]) == [1, 1, 0, 2, 2, 0]
        assert list(file["twice"]) == [4, 5, 0, 4, 5]
        assert list(file["flat"]) == [0, 8, 8]
    assert np.array_equal(joined(read), values(4, 3))


def test_shapes_change_from_step_to_step_and_size_of_finds_them(tmp_path, path):
    keys = {"file": "u${step}.h5", "path": path}
    job = Job(tmp_path, 3)
    job.init(
        strategy(
            data={"rows": array(["$count", 2], **{"global": "concatenate"})},
            save={"write": ["u", "rows"]} | keys,
            measure={"read": {"whole": {"size_of": "u"}}} | keys,
            load={"read": "u"} | keys,
        )
    )
    splits, reads = [[2, 3, 1], [0, 0, 0], [0, 700, 0], [2, 3, 1], [1, 2, 3]], []
    for step, counts in enumerate(np.array(splits)):
        firsts, whole = np.cumsum(counts) - counts, values(counts.sum(), step)
        u = np.split(whole, firsts[1:])
        job.metadata(step=step, count=counts.__getitem__, first=firsts.__getitem__)
        job.metadata(whole=counts.sum())
        job.write("save", u=u.__getitem__, rows=lambda rank, u=u: np.c_[u[rank], -u[rank]])
        job.expose("whole", np.int64(-1))
        job.read("measure", whole=np.int64(-1))
        reads.append(job.read("load", u=lambda rank, u=u: 0 * u[rank])["u"])
    job.finalize()
    job.run()
    for step, read in enumerate(reads):
        whole = values(sum(splits[step]), step)
        assert np.array_equal(stored(tmp_path / f"u{step}.h5"), whole)
        assert np.array_equal(stored(tmp_path / f"u{step}.h5", "rows"), np.c_[whole, -whole])
        assert np.array_equal(joined(read), whole)


def test_a_read_that_would_lose_a_value_changes_nothing_on_any_rank(tmp_path, path):
    with h5py.File(tmp_path / "u.h5", "w") as file:
        file["whole"], file["fraction"] = values(4000), np.r_[values(3999), 0.5]
        file["huge"] = np.r_[values(3999), 1e300]
    box = {"global": {"size": 4000, "start": "2000 * ${tr.rank}"}}
    keys = {"file": "u.h5", "path": path, "rearrange": {"buffer": 4096}}
    job = Job(tmp_path, 2)
    job.init(
        strategy(
            metadata={"name": "string"},
            data={"short": array(2000, "int16", **box), "single": array(2000, "float", **box)},
            load={"read": {"short": {"as": "whole"}, "single": {"as": "$name"}}} | keys,
            exact={"read": {"short": {"as": "fraction"}}} | keys,
        )
    )
    short, single = np.full(2000, -1, "i2"), np.full(2000, -1, "f4")
    job.expose("name", "huge")
    refused = job.read("load", short=short, single=single, fails=Status.VALUE, match="e+300")
    inexact = job.read("exact", short=short, fails=Status.VALUE, match="0.5 does not fit in int16")
    job.expose("name", "fraction")
    read = job.read("load", short=short, single=single)
    job.finalize()
    job.run()
    assert all((joined(step) == -1).all() for step in [*refused.values(), inexact["short"]])
    assert np.array_equal(joined(read["short"]), values(4000))
    assert np.array_equal(joined(read["single"]), np.r_[values(3999), 0.5])


def test_a_record_that_leaves_a_variable_out_holds_zeros_not_older_data(tmp_path, path):
    def session(steps, written):
        keys = {"file": "u.h5", "append": {"key": "step"}, "path": path}
        transfers = {"step": {}, "u": {"when": "$wanted"}, "n": {"type": "int8"}}
        job.init(strategy(metadata={"wanted": "int"}, data=data, save={"write": transfers} | keys))
        u = share_out(job, 100)
        for step in steps:
            if step not in written:  # A failed attempt first, which does write `u`.
                job.write("save", step=step, wanted=1, u=u(7), n=999, fails=Status.VALUE)
            job.write("save", step=step, wanted=int(step in written), u=u(step + 1), n=0)
        job.finalize()

    job, data = Job(tmp_path, 2), {"n": {"type": "int", "global": "per_rank"}}
    session(range(12), range(12))
    session(range(3, 10), [5, 8])
    job.run()
    expected = [values(200, s + 1) * (s in (0, 1, 2, 5, 8)) for s in range(10)]
    assert np.array_equal(stored(tmp_path / "u.h5"), expected)
    assert files_in(tmp_path) == ["u.h5", "u.h5.backup-1"]
    assert list(stored(tmp_path / "u.h5.backup-1", "step")) == list(range(12))
