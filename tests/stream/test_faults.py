"""Each allocation, and each call on a file, fails in turn on one rank."""

from dataclasses import dataclass

import h5py
import numpy as np
import pytest
from harness import Job, Status, Step, has_plugin, preload
from harness.launch import skip_unless_mpiio_may_fail
from harness.rows import files_in, share_out, stored, strategy, values

COUNT = 600
NEVER = 1_000_000
GATHERED = {"method": "box", "buffer": 4096}


@dataclass
class Fault:
    """The `number`th call of its kind fails on `rank`, with a handle and a folder of its own."""

    kind: str
    rank: int
    number: int
    outcome: Step = None

    def strike(self, job, event, verb, u):
        job.call("mark", f"fault:{self.kind}:{self.number}", on=[self.rank])
        with job.transaction(event, fails=...):
            share = job.call(verb, "u", u, fails=...)
        self.outcome = job.steps[-1]
        job.call("mark", "fault:off", on=[self.rank])
        return share

    @property
    def failed(self):
        return self.outcome.statuses[0] != Status.OK


def play(directory, faults, script):
    job = Job(directory, 2, env=preload("faults"), timeout=300)
    usages = []
    for fault in faults:
        script(job, fault)
        job.finalize()
        usages.append(job.usage())
    job.run()
    for rank in range(2):
        assert len({usage.arrays[rank][1] for usage in usages}) == 1, "a file stays open"
    notes = [line.split() for line in (job.work / "faults").read_text().splitlines()]
    (job.work / "faults").unlink()
    return notes


def sweep(directory, kind, rank, script):
    """Count the calls in one launch, and make each fail in a second. Returns the faults."""
    [(calls, _)] = play(directory, [Fault(kind, rank, NEVER)], script)
    faults = [Fault(kind, rank, number) for number in range(1, int(calls) + 1)]
    for fault, (_, function) in zip(faults, play(directory, faults, script), strict=True):
        step = fault.outcome
        print(fault.number, function, step.messages[0])
        assert step.statuses[0] == step.statuses[1] and step.messages[0] == step.messages[1]
        assert function != "passed" or not fault.failed
        if kind == "memory":
            assert step.statuses[0] in (Status.OK, Status.MEMORY)
        if function.startswith(("pwrite", "fsync", "fdatasync", "rename")):
            assert step.statuses[0] == Status.IO
    assert any(fault.failed for fault in faults)
    return faults


def sweeps(*quick, library="write", without=None):
    """MPI_File_open() and parallel HDF5's reads of a file that it is changing hang when a call
    fails on one rank, so writing on the library path has only its writes fail."""
    kinds = [("direct", "memory"), ("direct", "file"), ("library", "memory"), ("library", library)]
    cases = [(path, kind, rank) for path, kind in kinds for rank in (0, 1)]
    cases = [case for case in cases if case != without]
    return pytest.mark.parametrize(
        ("path", "kind", "rank"),
        [pytest.param(*case, marks=[pytest.mark.large] * (case not in quick)) for case in cases],
    )


def writing(path, fault, **more):
    transfers = {"step": {}, "u": {"attributes": {"units": "K"}}}
    stream = {"write": transfers, "file": f"{fault.number}/u.h5", "attributes": {"a/title": "t"}}
    return strategy(save=stream | {"path": path, "rearrange": GATHERED} | more)


@sweeps(
    ("direct", "memory", 0), ("direct", "file", 0), ("direct", "file", 1), ("library", "write", 0)
)
def test_replacing(tmp_path, path, kind, rank):
    if kind != "memory":
        skip_unless_mpiio_may_fail(path)

    def script(job, fault):
        folder = tmp_path / str(fault.number)
        folder.mkdir()
        with h5py.File(folder / "u.h5", "w") as file:
            file["u"] = values(2 * COUNT, 0)
        job.init(writing(path, fault, durable=kind != "memory"))
        u = share_out(job, COUNT)
        job.expose("step", 1)
        fault.strike(job, "save", "expose", u(1))
        job.shell(f"ln {fault.number}/u.h5 {fault.number}/then.h5")
        job.write("save", u=u(2))

    for fault in sweep(tmp_path, kind, rank, script):
        folder = tmp_path / str(fault.number)
        assert files_in(folder) == ["then.h5", "u.h5"]
        # Only the sync of the directory comes after the new file has its name.
        named = not fault.failed or f"cannot sync {fault.number}:" in fault.outcome.messages[0]
        assert np.array_equal(stored(folder / "then.h5"), values(2 * COUNT, named))
        assert np.array_equal(stored(folder / "u.h5"), values(2 * COUNT, 2))


# On the library path only rank 0 writes to a file that is appended to.
@sweeps(("direct", "memory", 1), ("direct", "file", 0), without=("library", "write", 1))
def test_appending(tmp_path, path, kind, rank):
    if kind != "memory":
        skip_unless_mpiio_may_fail(path)

    def script(job, fault):
        job.init(writing(path, fault, append={"key": "step"}))
        u = share_out(job, COUNT)
        job.write("save", step=0, u=u(0))
        job.expose("step", 1)
        fault.strike(job, "save", "expose", u(1))
        job.write("save", step=2, u=u(2))

    for fault in sweep(tmp_path, kind, rank, script):
        folder = tmp_path / str(fault.number)
        assert files_in(folder) == ["u.h5"]
        steps = list(stored(folder / "u.h5", "step"))
        assert steps == [0, 1, 2] or (fault.failed and steps == [0, 2])
        assert np.array_equal(stored(folder / "u.h5"), [values(2 * COUNT, s) for s in steps])


@sweeps(("direct", "memory", 1), ("direct", "file", 1), library="file")
def test_reading(tmp_path, path, kind, rank):
    if kind != "memory":
        skip_unless_mpiio_may_fail(path)

    def script(job, fault):
        job.init(strategy(load={"read": "u", "file": "u.h5", "path": path, "rearrange": GATHERED}))
        u = share_out(job, COUNT)
        struck = fault.strike(job, "load", "import", u(0))
        reads[fault.number] = struck, job.read("load", u=u(0))["u"]

    with h5py.File(tmp_path / "u.h5", "w") as file:
        file["u"] = values(2 * COUNT, 1)
    reads = {}
    for fault in sweep(tmp_path, kind, rank, script):
        for step in reads[fault.number][fault.failed :]:
            assert np.array_equal(np.r_[step.arrays[0], step.arrays[1]], values(2 * COUNT, 1))


@pytest.mark.large
@pytest.mark.parametrize("rank", [0, 1])
@pytest.mark.parametrize(
    "settings",
    [
        {"compress": "deflate"},
        {"files": "per_rank"},
        {"async": "thread"},
        {"async": "thread", "compress": "zstd", "append": True},
        {"backend": "pnetcdf", "append": True},
        {"backend": "pnetcdf", "path": "library"},
        {"backend": "netcdf"},
        {"backend": "netcdf", "append": True},
        {"backend": "netcdf", "append": True, "options": {"format": "cdf5"}},
        {"backend": "mpiio", "path": "library"},
        {"backend": "adios2", "append": True},
        {"backend": "zarr", "append": True, "compress": "zstd"},
        {"backend": "zarr", "async": "thread"},
        {"backend": "mpiio", "append": True},
        {"backend": "mpiio", "files": "per_rank"},
    ],
    ids=lambda settings: "-".join(map(str, settings.values())),
)
def test_other_ways_of_writing_run_out_of_memory(tmp_path, settings, rank):
    backend = settings.get("backend", "hdf5")
    if not has_plugin(backend):
        pytest.skip(f"the {backend} plugin is not built")

    def script(job, fault):
        where = {"file": f"{fault.number}/u", "backend": backend}
        last = {"record": -1} if "append" in settings else {}
        job.init(
            strategy(save={"write": "u"} | where | settings, load={"read": "u"} | where | last)
        )
        u = share_out(job, COUNT)
        job.write("save", u=u(0))
        job.flush()
        fault.strike(job, "save", "expose", u(1))
        job.flush(fails=...)
        first = job.read("load", u=u(9))["u"]
        job.write("save", u=u(2))
        reads[fault.number] = first, job.read("load", u=u(9))["u"]

    reads = {}
    for fault in sweep(tmp_path, "memory", rank, script):
        first, second = (np.r_[step.arrays[0], step.arrays[1]] for step in reads[fault.number])
        assert any(np.array_equal(first, values(2 * COUNT, step)) for step in (0, 1))
        assert np.array_equal(second, values(2 * COUNT, 2))
