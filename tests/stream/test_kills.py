"""SIGKILL at each system call that a write makes on its files."""

import re
import shutil
from collections import Counter

import h5py
import numpy as np
import pytest
from harness import Job
from harness.rows import files_in, share_out, stored, strategy, values

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")

# A kill before any other call leaves what a kill before the next of these would.
CHANGES = "open|creat|write|trunc|allocate|sync|rename|link|mkdir|close"


def tracer(directory, *more):
    """Only calls on the stream's files are counted, so that MPI's own do not shift the count."""
    names = ["out", "out/u.h5", "out/u.h5.partial", "out/u.h5.journal", "out/u.h5.backup-1", "mark"]
    names.append("out/u.h5.writing")
    paths = [word for name in names for path in (name, directory / name) for word in ("-P", path)]
    return ["strace", "-qq", "-o", directory / ".job/trace", *paths, *more]


def kills(directory, prepared, script, ranks, rank):
    """Run `script` on a copy of `prepared` once for each call after its mark, killed there."""

    def run(name, *injection):
        folder = directory / name
        shutil.copytree(prepared / "out", folder / "out")
        job = Job(folder, ranks)
        script(job)
        result = job.run(dies=bool(injection), wrap={rank: tracer(folder, *injection)})
        assert (result.returncode != 0) == bool(injection)
        return folder

    seen, marked, points = Counter(), False, []
    for line in (run("whole") / ".job/trace").read_text().splitlines():
        call = line.partition("(")[0]
        seen[call] += 1
        marked |= '"mark"' in line
        if marked and re.search(CHANGES, call) and call.isidentifier():
            points.append((call, seen[call]))
    assert len(points) >= 2
    for call, number in points:
        print("killed at", call, number)
        yield run(f"{call}-{number}", "-e", f"inject={call}:signal=KILL:when={number}")


class History:
    def __init__(self, size, **stream):
        keyed = {"write": ["step", "u"], "file": "out/u.h5", "append": {"key": "step"}}
        self.size, self.stream = size, keyed | stream

    def begin(self, job, folder="."):
        job.init(strategy(save=self.stream | {"file": f"{folder}/out/u.h5".removeprefix("./")}))
        u = share_out(job, self.size // (job.ranks or 1))
        return lambda step: job.write("save", step=step, u=u(step))

    def prepare(self, directory, steps):
        directory.mkdir()
        job = Job(directory, None)
        save = self.begin(job)
        for step in steps:
            save(step)
        job.finalize()
        job.run()
        return directory

    def steps_in(self, folder):
        """As h5py sees the file, which knows of no journal: the steps that both datasets have."""
        steps, u = stored(folder / "out/u.h5", "step"), stored(folder / "out/u.h5")
        steps = list(steps[: len(u)])
        assert np.array_equal(u[: len(steps)], [values(self.size, step) for step in steps])
        return steps

    def resume(self, directory, folders, step, backups=False):
        job = Job(directory, None)
        for folder in folders:
            self.begin(job, folder)(step)
            job.finalize()
        job.run()
        for folder in folders:
            names = [name for name in files_in(folder) if not (backups and ".backup-" in name)]
            assert names == ["out/u.h5"]
            assert len(stored(folder / "out/u.h5")) == len(stored(folder / "out/u.h5", "step"))


def large(*arguments):
    return pytest.param(*arguments, marks=pytest.mark.large)


@pytest.mark.parametrize(
    ("ranks", "rank", "path"),
    [(None, 0, "direct"), (2, 1, "direct"), large(2, 0, "direct")]
    + [large(2, rank, "library") for rank in (0, 1)],
)
def test_a_replaced_file_is_the_old_one_or_the_new(tmp_path, ranks, rank, path):
    (tmp_path / "before/out").mkdir(parents=True)
    with h5py.File(tmp_path / "before/out/u.h5", "w") as file:
        file["u"] = values(200_000, 0)

    def script(job, step=1, folder=""):
        job.init(strategy(save={"file": f"{folder}out/u.h5", "path": path, "durable": True}))
        u = share_out(job, 200_000 // (job.ranks or 1))
        job.call("mark", "mark")
        job.write("save", u=u(step))
        job.finalize()

    again, folders = Job(tmp_path, None), []
    for folder in kills(tmp_path, tmp_path / "before", script, ranks, rank):
        u = stored(folder / "out/u.h5")
        assert any(np.array_equal(u, values(200_000, step)) for step in (0, 1))
        script(again, 2, f"{folder}/")
        folders.append(folder)
    again.run()
    for folder in folders:
        assert files_in(folder) == ["out/u.h5"]
        assert np.array_equal(stored(folder / "out/u.h5"), values(200_000, 2))


# The 65th chunk splits the root of a dataset's B-tree, and the 122nd a leaf.
@pytest.mark.parametrize(
    ("ranks", "rank", "size", "records", "stream"),
    [
        (None, 0, 8, 3, {}),
        (None, 0, 600, 64, {}),
        (2, 1, 80_000, 2, {}),
        large(None, 0, 600, 121, {"durable": True}),
        large(None, 0, 600, 64, {"path": "library"}),
        large(None, 0, 600, 64, {"compress": "deflate"}),
        large(None, 0, 8, 1024, {"attributes": {"last": "step $step"}}),
        large(2, 0, 600, 64, {}),
        large(2, 0, 600, 64, {"transport": "mpiio"}),
    ],
)
def test_an_append_loses_its_own_record_at_most(tmp_path, ranks, rank, size, records, stream):
    history = History(size, **stream)
    prepared = history.prepare(tmp_path / "before", range(records - 1))

    def script(job):
        save = history.begin(job)
        save(records - 1)
        job.call("mark", "mark")
        save(records)
        job.finalize()

    folders = list(kills(tmp_path, prepared, script, ranks, rank))
    for folder in folders:
        assert history.steps_in(folder) in (list(range(records)), list(range(records + 1)))
    history.resume(tmp_path, folders, records + 1)
    for folder in folders:
        steps = history.steps_in(folder)
        assert steps in ([*range(records), records + 1], list(range(records + 2)))


@pytest.mark.parametrize(("records", "key"), [(6, 3), large(70, 60), large(130, 3)])
def test_a_restart_keeps_the_records_below_its_key(tmp_path, records, key):
    history = History(600)
    prepared = history.prepare(tmp_path / "before", range(records))

    def script(job):
        job.call("mark", "mark")
        history.begin(job)(key)
        job.finalize()

    folders = list(kills(tmp_path, prepared, script, None, 0))
    for folder in folders:
        with h5py.File(folder / "out/u.h5") as file:
            assert np.array_equal(file["u"][:key], [values(600, step) for step in range(key)])
    # No checkpoint restored the key, so the records that go are kept aside.
    history.resume(tmp_path, folders, key, backups=True)
    for folder in folders:
        assert list(stored(folder / "out/u.h5.backup-1", "step")) == list(range(records))
    assert all(history.steps_in(folder) == list(range(key + 1)) for folder in folders)


def test_a_kill_between_appends_loses_nothing(tmp_path, path):
    history, job = History(600, path=path), Job(tmp_path, 2)
    save = history.begin(job)
    for step in range(4):
        save(step)
    job.call("barrier")
    job.call("kill")
    assert job.run(dies=True).returncode != 0
    assert history.steps_in(tmp_path) == [0, 1, 2, 3]
    history.resume(tmp_path, [tmp_path], 4)
    assert history.steps_in(tmp_path) == [0, 1, 2, 3, 4]


def test_a_journal_is_not_applied_to_a_file_that_has_been_replaced(tmp_path):
    history = History(600)
    prepared = history.prepare(tmp_path / "before", range(64))
    other = history.prepare(tmp_path / "other", range(10, 90))
    job = Job(prepared, None)
    history.begin(job)(64)
    journal = ["-P", prepared / "out/u.h5.journal", "-e", "inject=pwrite64:signal=KILL:when=2"]
    job.run(dies=True, wrap={0: ["strace", "-o", "/dev/null", *journal]})
    assert (prepared / "out/u.h5.journal").read_bytes().startswith(b"TRJRNL1")
    shutil.copy(other / "out/u.h5", prepared / "out/u.h5")
    history.resume(tmp_path, [prepared], 90)
    assert history.steps_in(prepared) == list(range(10, 91))


@pytest.mark.parametrize("append", [False, True])
def test_a_durable_write_is_synced_by_each_rank_before_it_counts(tmp_path, path, append):
    job = Job(tmp_path, 2)
    stream = {"file": "out/u.h5", "durable": True, "append": append, "path": path}
    job.init(strategy(save=stream | {"rearrange": {"method": "none"}}))
    u = share_out(job, 100_000)
    for step in range(2):
        job.write("save", u=u(step))
        job.call("mark", "mark")
    job.finalize()
    traces = [tmp_path / f".job/trace{rank}" for rank in range(2)]
    job.run(wrap={rank: tracer(tmp_path, "-y", "-o", traces[rank]) for rank in range(2)})
    for rank, trace in enumerate(traces):
        for step, text in enumerate(trace.read_text().split('"mark"')[:2]):
            text = re.sub(r".*\.journal.*", "", text)
            calls = re.findall(r"^\w*(write|sync|rename)\w*\(.*?out(/u\.h5)?", text, re.M)
            events = " ".join(call if file else f"{call}-folder" for call, file in calls)
            named = rank == 0 and (step == 0 or not append)
            if rank == 1 and step == 1 and append and path == "library":
                assert events == ""  # One rank changes the file, through the journal.
                continue
            assert "write" in events
            assert events.endswith("sync rename sync-folder" if named else "sync"), events
