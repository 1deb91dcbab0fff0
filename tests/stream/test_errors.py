"""Every rank gets the same error, the earlier file is intact, and the handle still works."""

import fcntl

import h5py
import numpy as np
import pytest
from harness import Job, Status, needs_plugin
from harness.launch import is_mpich, skip_unless_mpiio_may_fail
from harness.rows import files_in, share_out, stored, strategy, values

ONE = np.int64(1)


class Trial:
    """A job that has written step 0 to out/u.h5, and must be able to write again at the end."""

    def __init__(self, directory, path, ranks=3, count=4, stream=(), **more):
        self.job, self.directory, self.count = Job(directory, ranks), directory, count
        out = {"file": "out/u.h5", "path": path}
        self.job.init(
            strategy(save=out, bad=out | dict(stream), after=out | {"file": "after.h5"}, **more)
        )
        self.u = share_out(self.job, count)
        self.job.write("save", u=self.u(0))

    def finish(self, others=()):
        share_out(self.job, self.count)
        self.job.write("after", u=self.u(9))
        self.job.finalize()
        result = self.job.run()
        size = self.count * self.job.ranks
        assert files_in(self.directory) == sorted(["after.h5", "out/u.h5", *others])
        assert np.array_equal(stored(self.directory / "out/u.h5"), values(size, 0))
        assert np.array_equal(stored(self.directory / "after.h5"), values(size, 9))
        return result


def test_boxes_and_sizes_that_are_wrong(tmp_path, path):
    trial = Trial(tmp_path, path)

    def refused(match, **metadata):
        trial.job.metadata(**metadata)
        trial.job.write("bad", u=trial.u(1), fails=Status.VALUE, match=["stream 'bad'", *match])
        share_out(trial.job, 4)

    refused(["'u'", "ranks 1 and 2 overlap at [7]"], first=lambda rank: ONE * [0, 4, 7][rank])
    refused(["ranks 0 and 1 overlap at [0]"], first=ONE * 0)
    refused(["rank 2's box", "dimension 0", "starts at 8", "size is 10"], whole=ONE * 10)
    refused(["rank 0's box", "starts at -1"], first=lambda rank: ONE * (4 * rank - 1))
    refused(["rank 0's box"], first=ONE * (2**63 - 2))
    refused(["the size -1"], whole=-ONE)
    refused(["overflows 64 bits"], whole=ONE * 2**62)
    refused(["ranks 0 and 2 disagree on the shape"], whole=lambda rank: ONE * [12, 12, 13][rank])
    result = trial.finish()
    assert result.stderr.count("overlap at [7]") == 1


def test_expressions_that_fail(tmp_path, path):
    named = {"file": "out/u$(6 / $divisor).h5", "path": path}
    trial = Trial(
        tmp_path,
        path,
        metadata={"divisor": "int", "tag": "string"},
        stream={"when": "6 / $divisor"},
        named=named,
        tagged={"file": "out/$tag", "backend": "hdf5", "path": path},
    )
    job, u = trial.job, trial.u(1)
    for event in "bad", "named":
        job.write(event, u=u, fails=Status.VALUE, match="'divisor' was never exposed")
    job.expose("divisor", 1, on=[0, 2])
    job.write("bad", u=u, fails=Status.VALUE, match=["rank 1", "'divisor' was never exposed"])
    for divisors in [0, 0, 0], [1, 1, 0]:
        job.expose("divisor", divisors.__getitem__)
        for event in "bad", "named":
            job.write(event, u=u, fails=Status.VALUE, match="division by zero")
    job.expose("divisor", lambda rank: 1 + rank)
    job.write("named", u=u, fails=Status.VALUE, match="ranks 0 and 1 disagree on the file's name")
    for tag, status, words in [
        ("", Status.VALUE, "names no file"),
        ("x" * 5000, Status.VALUE, "too long"),
        ("x" * 300, Status.IO, "File name too long"),
        ("u.h5/below.h5", Status.IO, "Not a directory"),
        ("../out", Status.IO, "not a regular file"),
    ]:
        job.write("tagged", tag=tag, u=u, fails=status, match=words)
    trial.finish()


def test_a_share_that_fails_on_one_rank_fails_the_event_on_all(tmp_path, path):
    never = {"write": {"u": {"when": "$step > 5"}}, "file": "never.h5"}
    trial = Trial(tmp_path, path, never=never)
    job = trial.job
    job.expose("step", 0)
    job.expose("count", lambda rank: ONE * [4, 2**62, 4][rank])
    with job.transaction("bad", fails=Status.VALUE, match=["rank 1", "'u'", "overflows"]):
        job.expose("u", trial.u(1), fails=...)
    share_out(job, 4)
    with job.transaction("bad", fails=Status.VALUE, match=["rank 2", "'u'", "NULL"]):
        job.expose("u", lambda rank: None if rank == 2 else trial.u(1)(rank), fails=...)
    with job.transaction("bad", fails=Status.VALUE, match=["rank 0", "'u' is not shared"]):
        job.expose("u", trial.u(1), on=[1, 2])
    with job.transaction("bad", fails=Status.STATE, match=["rank 1", "not shared for output"]):
        job.expose("u", trial.u(1), on=[0, 2])
        job.load("u", trial.u(1), on=[1])
    job.call("share", "u", trial.u(1), number=2, on=[0, 1])
    job.call("share", "u", number=2, on=[2], fails=Status.VALUE)
    job.event("bad", fails=Status.VALUE, match=["rank 2", "NULL"])
    job.call("reclaim", "u", on=[0, 1])

    # The other ranks select no variable and send nothing, so this one must not wait for them.
    job.call("begin", "never")
    job.expose("u", lambda rank: None if rank == 1 else trial.u(1)(rank), fails=...)
    job.call("end", on=[0, 2])
    job.call("end", on=[1], fails=Status.VALUE, match="NULL")
    trial.finish()


def test_values_that_differ_or_do_not_fit(tmp_path, path):
    trial = Trial(
        tmp_path,
        path,
        data={"origin": "double"},
        stream={"write": {"u": {"type": "int8"}}},
        once={"write": ["u", "origin"], "file": "out/u.h5", "path": path},
        labelled={"attributes": {"origin": "$origin"}, "file": "out/u.h5", "path": path},
    )
    job = trial.job
    job.write(
        "bad",
        u=lambda rank: np.full(4, 100.0 * rank),
        fails=Status.VALUE,
        match=["rank 2", "'u'", "200 does not fit in int8"],
    )
    for event, words in ("once", "the value of 'origin'"), ("labelled", "the file's attributes"):
        match = f"ranks 0 and 2 disagree on {words}"
        job.write(
            event, u=trial.u(1), origin=lambda r: r // 2 * 1.0, fails=Status.VALUE, match=match
        )
    trial.finish()


def test_a_failed_read_leaves_the_buffer_alone(tmp_path, path):
    def reader(file, **transfer):
        return {"read": {"u": transfer}, "file": file, "path": path}

    (tmp_path / "text.h5").write_text("not HDF5\n" * 500)
    trial = Trial(
        tmp_path,
        path,
        load=reader("out/u.h5"),
        missing=reader("out/none.h5"),
        folder=reader("out") | {"backend": "hdf5"},
        text=reader("text.h5"),
        unnamed=reader("out/u.h5", **{"as": "no/such"}),
        late=reader("out/u.h5") | {"record": 12},
    )
    job, blank = trial.job, np.full(4, -1.0)
    reads = [
        job.read("missing", u=blank, fails=Status.NOT_FOUND, match=["out/none.h5", "No such file"]),
        job.read("folder", u=blank, fails=Status.IO, match=["out", "directory"]),
        job.read("text", u=blank, fails=Status.CORRUPT, match=["text.h5", "not HDF5"]),
        job.read("unnamed", u=blank, fails=Status.NOT_FOUND, match="'no/such'"),
        job.read("late", u=blank, fails=Status.NOT_FOUND, match="no record 12"),
    ]
    job.write("load", u=blank, fails=Status.STATE, match="not shared for input")
    job.expose("whole", ONE * 13)
    reads.append(job.read("load", u=blank, fails=Status.VALUE, match=["'u'", "[12]", "[13]"]))
    trial.finish(others=["text.h5"])
    for read in reads:
        assert all(np.array_equal(array, blank) for array in read["u"].arrays.values())


@pytest.mark.parametrize("count", [20_000, 200_000])
def test_a_full_disk(tmp_path, path, count):
    skip_unless_mpiio_may_fail(path)
    trial = Trial(tmp_path, path, count=count)
    for on, limit in ([0, 1, 2], 100_000), ([0], 100_000), ([0, 1, 2], 50):
        trial.job.call("limit", number=limit, on=on)
        trial.job.write("bad", u=trial.u(1), fails=Status.IO, match=["out/u.h5", "File too large"])
        trial.job.call("limit")
    trial.finish()


def test_a_failure_that_mpi_cannot_hold_back_ends_the_job(tmp_path):
    if is_mpich():
        pytest.skip("MPICH holds it back, and every rank gets the error")
    job = Job(tmp_path, 2)
    job.init(strategy(save={"file": "u.h5", "path": "library", "rearrange": {"method": "none"}}))
    u = share_out(job, 20_000)
    job.write("save", u=u(0))
    job.call("limit", number=50, on=[0])
    job.write("save", u=u(1), fails=...)
    assert "MPI-IO failed" in job.run(dies=True, timeout=30).stderr
    assert np.array_equal(stored(tmp_path / "u.h5"), values(40_000, 0))


def test_a_full_disk_costs_an_appended_file_only_the_new_record(tmp_path, path):
    job = Job(tmp_path, 2)
    job.init(strategy(save={"file": "u.h5", "append": True, "path": path}))
    u = share_out(job, 20_000)
    for step in range(5):
        job.call("limit", number=700_000 * (step == 2))
        job.write("save", u=u(step), fails=Status.IO if step == 2 else None)
    job.finalize()
    job.run()
    assert files_in(tmp_path) == ["u.h5"]
    assert np.array_equal(stored(tmp_path / "u.h5"), [values(40_000, s) for s in (0, 1, 3, 4)])


def test_an_unwritable_directory_and_an_unreadable_file(tmp_path, path):
    trial = Trial(
        tmp_path,
        path,
        below={"file": "out/new/u.h5", "path": path},
        update={"file": "out/u.h5", "exists": "update", "path": path},
        load={"read": "u", "file": "out/u.h5", "path": path},
    )
    job, denied = trial.job, "Permission denied"
    job.call("obey")
    job.shell("chmod 0 out/u.h5 && chmod 555 out")
    job.write("bad", u=trial.u(1), fails=Status.IO, match=["out/u.h5", denied, "permissions"])
    job.write("below", u=trial.u(1), fails=Status.IO, match=["out/new", denied])
    job.write("update", u=trial.u(1), fails=Status.IO, match=["out/u.h5", denied])
    job.read("load", u=trial.u(1), fails=Status.IO, match=["out/u.h5", denied])
    job.shell("chmod 755 out out/u.h5")
    trial.finish()


def test_two_writers_of_one_file(tmp_path):
    job = Job(tmp_path, None)
    appended = {"file": "u.h5", "append": True}
    job.init(strategy(first=appended, second=appended))
    u = share_out(job, 4)
    for step in range(2):
        job.write("first", u=u(step))
    job.write("second", u=u(7), fails=Status.IO, match="another stream or program is writing it")
    job.write("first", u=u(2))
    job.finalize()
    job.run()
    assert np.array_equal(stored(tmp_path / "u.h5"), [values(4, step) for step in range(3)])


@pytest.mark.parametrize("files", ["shared", "per_rank"])
def test_a_live_writers_draft_is_left_alone(tmp_path, files):
    (tmp_path / "u.h5.partial").write_text("half")
    job = Job(tmp_path, 2)
    job.init(strategy(save={"file": "u.h5", "files": files}))
    job.write("save", u=share_out(job, 4)(), fails=Status.IO, match="another writer is creating")
    job.finalize()
    with (tmp_path / "u.h5.writing").open("w") as claim:
        fcntl.flock(claim, fcntl.LOCK_EX)
        job.run()
    assert files_in(tmp_path) == ["u.h5.partial", "u.h5.writing"]
    assert (tmp_path / "u.h5.partial").read_text() == "half"


@pytest.mark.parametrize(
    ("backend", "path"),
    [
        pytest.param(backend, path, marks=needs_plugin(backend))
        for backend in ("hdf5", "netcdf", "pnetcdf", "mpiio")
        for path in ("auto", "library")
        if (backend, path) != ("netcdf", "library")  # There one rank writes it all.
    ],
)
def test_a_directory_that_one_rank_does_not_share(tmp_path, backend, path):
    (tmp_path / "other").mkdir()
    job = Job(tmp_path, 2)
    keys = {"backend": backend, "path": path, "rearrange": {"method": "none"}}
    old = keys | {"file": "old"}
    job.init(
        strategy(
            save=keys | {"file": "u"},
            old=old | {"file": str(tmp_path / "old")},
            load=old | {"read": ["u"]},
        )
    )
    u = share_out(job, 4)
    job.write("old", u=u())
    job.write("save", u=u(), fails=Status.IO, match=["rank 1", "all nodes share"])
    job.read("load", u=u(), fails=Status.IO, match=["rank 1", "all nodes share"])
    job.finalize()
    job.run(wrap={1: ["env", "-C", tmp_path / "other"]})
    assert [name for name in files_in(tmp_path) if not name.startswith("old")] == []


def test_chunks_of_a_huge_dataset_are_bounded(tmp_path):
    shape = [3 << 28]  # 6 GiB
    into = {"into": {"shape": shape, "start": [0]}}
    huge = {"file": "huge.h5", "compress": "deflate", "write": {"u": into}}
    too_large = huge | {"compress": {"codec": "deflate", "chunk": shape}}
    job = Job(tmp_path, 2)
    job.init(strategy(huge=huge, too_large=too_large))
    u = share_out(job, 4)
    job.write("too_large", u=u(), fails=Status.VALUE, match=["4 GiB", "`chunk`"])
    job.write("huge", u=u())
    job.finalize()
    job.run()
    with h5py.File(tmp_path / "huge.h5") as file:
        assert file["u"].chunks == (1 << 17,) and list(file["u"][:9]) == [*values(8), 0]
