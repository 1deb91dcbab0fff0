"""Which file a stream writes, with which ranks, and what becomes of one that is there."""

import h5py
import numpy as np
from harness import Job, Status
from harness.rows import DECLARATIONS, files_in, share_out, stored, strategy, values


def test_what_exists_decides(tmp_path, path):
    def saving(name, exists, **more):
        return {"write": {"u": {"as": name}}, "file": "u.h5", "exists": exists, "path": path} | more

    job = Job(tmp_path, 2)
    job.init(
        strategy(
            create=saving("a", "error", attributes={"kept": 1, "changed": 1}),
            extend=saving("group/b", "extend", attributes={"changed": "two", "group/note": 3}),
            update=saving("a", "update"),
            inside=saving("a/below", "extend"),
            group=saving("group", "update"),
            records=saving("a", "extend", append=True),
            other=saving("a", "update") | {"write": {"u": {"as": "a", "type": "float"}}},
        )
    )
    u = share_out(job, 3)
    job.write("create", u=u(0))
    job.write("create", u=u(9), fails=Status.IO, match=["u.h5", "`exists: error`"])
    job.write("extend", u=u(1))
    job.write("extend", u=u(9), fails=Status.IO, match=["'group/b'", "`exists: update`"])
    job.write("update", u=u(2))
    job.write("inside", u=u(9), fails=Status.IO, match="'a/below'")
    job.write("group", u=u(9), fails=Status.IO, match="'group'")
    job.write("records", u=u(9), fails=Status.VALUE, match="not as records")
    job.write("other", u=u(9), fails=Status.VALUE, match="a type other than float")
    job.write("update", u=share_out(job, 4)(9), fails=Status.VALUE, match="its shape differs")
    job.finalize()
    job.run()
    assert files_in(tmp_path) == ["u.h5"]
    with h5py.File(tmp_path / "u.h5") as file:
        assert np.array_equal(file["a"], values(6, 2))
        assert np.array_equal(file["group/b"], values(6, 1))
        assert dict(file.attrs) == {"kept": 1, "changed": "two"}
        assert dict(file["group"].attrs) == {"note": 3}


def test_fifty_reruns_replace_the_file_that_a_link_points_to(tmp_path):
    (tmp_path / "scratch").mkdir()
    (tmp_path / "u.h5").symlink_to("scratch/u.h5")
    job = Job(tmp_path, 2)
    for run in range(50):
        job.init(strategy(save={"file": "u.h5", "path": ["direct", "library"][run % 2]}))
        job.write("save", u=share_out(job, 3)(run))
        job.finalize()
    job.run()
    assert (tmp_path / "u.h5").is_symlink() and files_in(tmp_path / "scratch") == ["u.h5"]
    assert np.array_equal(stored(tmp_path / "scratch/u.h5"), values(6, 49))


def test_appending_moves_on_to_the_file_that_the_name_gives(tmp_path, path):
    job = Job(tmp_path, 2)
    keys = {"file": "day$($step / 3).h5", "path": path}
    job.init(
        strategy(
            save={"write": ["step", "u"], "append": {"key": "step"}} | keys,
            load={"read": "u", "record": -1} | keys,
        )
    )
    u, reads = share_out(job, 2), []
    for step in range(7):
        job.write("save", step=step, u=u(step))
        reads.append(job.read("load", u=np.zeros(2))["u"])
    job.finalize()
    job.run()
    assert files_in(tmp_path) == ["day0.h5", "day1.h5", "day2.h5"]
    days = [list(stored(tmp_path / f"day{day}.h5", "step")) for day in range(3)]
    assert days == [[0, 1, 2], [3, 4, 5], [6]]
    assert all(np.array_equal(read.arrays[1], u(step)(1)) for step, read in enumerate(reads))


def test_a_named_communicator_shares_a_file_among_its_ranks(tmp_path, path):
    job = Job(tmp_path, 4)
    keys = {"communicator": "$team", "file": "team${step}.h5", "path": path}
    job.init(
        strategy(
            metadata={"team": "MPI_Comm"},
            data={"own": {"type": "int", "global": "per_rank"}},
            save={"write": "own", "append": True} | keys,
            load={"read": "own", "record": 0} | keys,
        )
    )
    job.write("save", step=0, own=0, fails=Status.VALUE, match="'team' was never exposed")
    for teams in [0, 1, 0, 1], [2, 2, 2, -1], [0, 1, 0, 1]:
        job.call("split", "team", number=teams.__getitem__)
        job.write("save", step=teams.__getitem__, own=lambda rank: 10 + rank)
    read = job.read("load", own=0)["own"]
    job.finalize()
    job.run()
    assert [stored(tmp_path / name, "own").tolist() for name in files_in(tmp_path)] == [
        [[10, 12], [10, 12]],
        [[11, 13], [11, 13]],
        [[10, 11, 12]],
    ]
    assert read.arrays == {0: 10, 1: 11, 2: 12, 3: 13}


def test_a_rank_alone_needs_no_other_and_fails_alone(tmp_path):
    job = Job(tmp_path, 2)
    job.init(strategy(save={"communicator": "self", "file": "${tr.rank}/u.h5"}))
    u = share_out(job, 3)
    (tmp_path / "0").touch()
    job.call("share", "u", u(1), number=2)
    job.event("save", on=[1])
    job.event("save", on=[0], fails=Status.IO, match="0/u.h5")
    job.call("reclaim", "u")
    job.finalize()
    job.run()
    assert np.array_equal(stored(tmp_path / "1/u.h5"), values(6, 1)[3:])


def test_the_null_backend_checks_and_counts_but_touches_no_file(tmp_path):
    job = Job(tmp_path, 3)
    keys = {"backend": "null", "file": "out/u.h5", "rearrange": {"method": "box"}}
    keyed = {"write": ["step", "u"], "append": {"key": "step"}}
    job.init(strategy(top={"report": "report.json"}, save=keys | keyed, bare={"backend": "null"}))
    u = share_out(job, 4)
    for step in 0, 1, 2, 1:
        job.write("save", step=step, u=u())
    job.write("bare", u=u())
    job.write("bare", first=np.int64(0), u=u(), fails=Status.VALUE, match="overlap")
    job.finalize()
    job.run()
    streams = job.report()["streams"]
    assert [(s["count"], s["bytes"]) for s in streams.values()] == [(4, 4 * 100), (1, 96)]
    assert [entry.name for entry in sorted(tmp_path.iterdir())] == [".job", "report.json"]


def test_a_record_that_only_some_datasets_got_is_dropped(tmp_path, path):
    """As a kill on the library path may leave it."""

    def append(steps):
        job = Job(tmp_path, 2)
        keys = {"write": ["step", "u"], "file": "u.h5", "append": {"key": "step"}, "path": path}
        job.init(strategy(save=keys))
        u = share_out(job, 2)
        for step in steps:
            job.write("save", step=step, u=u(step))
        job.finalize()
        job.run()

    append(range(3))
    with h5py.File(tmp_path / "u.h5", "r+") as file:
        file["u"].resize(2, axis=0)
    append([5])
    assert list(stored(tmp_path / "u.h5", "step")) == [0, 1, 5]
    assert np.array_equal(stored(tmp_path / "u.h5"), [values(4, step) for step in (0, 1, 5)])


def test_a_file_with_fill_that_the_library_began_is_rewound_and_continued_directly(tmp_path):
    def run(path, steps, run):
        job = Job(tmp_path, 2)
        keys = {"file": "u.h5", "write": ["step", "u"], "append": {"key": "step"}, "path": path}
        job.init(strategy(data={"u": DECLARATIONS["data"]["u"] | {"fill": -1}}, save=keys))
        u = share_out(job, 600)
        for step in steps:
            job.write("save", step=step, u=u(step + run))
        job.finalize()
        job.run()

    run("library", range(6), 0)
    with h5py.File(tmp_path / "u.h5", "a") as file:  # The dropped records then leave a hole.
        file["last"] = np.ones(5000)
    run("direct", range(2, 9), 100)
    expected = [values(1200, step + 100 * (step >= 2)) for step in range(9)]
    assert np.array_equal(stored(tmp_path / "u.h5"), expected)
