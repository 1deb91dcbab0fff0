"""Many steps without growth, and sizes past 32 bits."""

import h5py
import numpy as np
import pytest
import yaml
from harness import BUILD, SANITIZED, Job, launch, needs_plugin
from harness.rows import stored, strategy, values

GIB = 1 << 30


def long_run(directory, steps, size_bytes, ranks=2, **stream):
    """Returns the heap's usual growth a step, and the growth in files and in MPI handles.

    MPI enlarges its pools now and then, but a leak shows in every tenth of the run.
    """
    load = {"read": "u"} | {k: v for k, v in stream.items() if k in ("file", "path", "backend")}
    if "append" in stream:
        load["record"] = -1
    (directory / "run.yaml").write_text(yaml.safe_dump(strategy(save=stream, load=load)))
    command = [BUILD / "bin/tailrace-long-run", "run.yaml", steps, size_bytes]
    uncached = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}  # Or freed memory counts as held.
    launch(command, directory, ranks, env=uncached, timeout=300 + steps / 30)
    if steps == 1:
        return None
    held = np.array([np.loadtxt(directory / f"held-{rank}") for rank in range(ranks)])
    print(held.transpose(2, 0, 1).astype(int))
    heap = np.median(np.diff(held[:, :, 0]), axis=1).max() * 10 / steps
    return heap, *np.ptp(held[:, :, 1:], axis=1).max(0)


def large(*arguments):
    return pytest.param(*arguments, marks=pytest.mark.large)


@pytest.mark.parametrize(
    ("path", "steps"), [("direct", 200), large("direct", 3000), large("library", 3000)]
)
def test_a_file_a_step_holds_on_to_nothing(tmp_path, path, steps):
    heap, *handles = long_run(tmp_path, steps, 56, file="out/${step}.h5", path=path)
    assert handles == [0, 0, 0]
    # Parallel HDF5 1.14 on MPICH 5.0 keeps 131 bytes for each file, also without Tailrace.
    assert heap < 8 + 131 * (path == "library") or SANITIZED
    assert len(list((tmp_path / "out").iterdir())) == steps
    for step in range(0, steps, 37):
        assert np.array_equal(stored(tmp_path / f"out/{step}.h5"), values(8, step))


@pytest.mark.large
@pytest.mark.parametrize(
    ("backend", "library_bytes"),
    [
        pytest.param(backend, kept, marks=needs_plugin(backend))
        for backend, kept in {
            "pnetcdf": 0,
            "netcdf": 268,
            "mpiio": 0,
            "adios2": 0,
            "zarr": 0,
            "typhonio": 268,
            "sionlib": 268,
        }.items()
    ],
)
def test_three_thousand_files_of_each_other_format(tmp_path, backend, library_bytes):
    heap, *handles = long_run(tmp_path, 3000, 56, file="out/${step}", path="auto", backend=backend)
    assert handles == [0, 0, 0]
    # MPICH 5.0 keeps 0, 134 or 268 bytes a file, from run to run; with netCDF alone, up to 464.
    assert heap < 8 + library_bytes or SANITIZED
    assert len({path.stem for path in (tmp_path / "out").iterdir()}) == 3000


@pytest.mark.parametrize(
    ("path", "steps", "size"),
    [
        ("direct", 1000, 8),
        large("direct", 100_000, 8),
        large("direct", 100_000, 512),
        large("library", 10_000, 8),
    ],
)
def test_appending_holds_on_to_nothing(tmp_path, path, steps, size):
    stream = {"write": ["step", "u"], "file": "u.h5", "append": {"key": "step"}, "path": path}
    heap, *handles = long_run(tmp_path, steps, 8 * (size - 1), **stream)
    assert handles == [0, 0, 0]
    assert heap < 8 or SANITIZED
    with h5py.File(tmp_path / "u.h5") as file:
        assert np.array_equal(file["step"], np.arange(steps))
        assert np.array_equal(file["u"][:, -1], size - 1 + 1000.0 * np.arange(steps))
    (tmp_path / "u.h5").unlink()


@pytest.mark.large
@pytest.mark.parametrize(
    ("size_bytes", "stream"),
    [
        (2 * GIB + 8, {"path": "direct"}),
        (2 * GIB + 8, {"path": "direct", "transport": "mpiio", "rearrange": {"method": "none"}}),
        (2 * GIB + 8, {"path": "direct", "append": True, "durable": True}),
        (2 * GIB + 8, {"path": "library"}),
        (2 * GIB - 8, {"path": "direct", "rearrange": {"method": "none"}}),
        (2 * GIB - 8, {"path": "library", "rearrange": {"method": "none"}}),
    ],
)
def test_two_gibibytes_from_one_rank(tmp_path, size_bytes, stream):
    try:
        long_run(tmp_path, 1, size_bytes, file="u.h5", **stream)
        with h5py.File(tmp_path / "u.h5") as file:
            size, record = size_bytes // 8 + 1, (0,) * ("append" in stream)
            assert file["u"].size == size
            for first in range(0, size, 1 << 24):
                end = min(size, first + (1 << 24))
                assert np.array_equal(file["u"][*record, first:end], np.arange(first, end))
    finally:
        (tmp_path / "u.h5").unlink(missing_ok=True)


def test_a_block_past_four_billion_elements_of_a_sparse_file(tmp_path, path):
    job, far = Job(tmp_path, 2), 2**32 + 5
    placed = {"u": {"into": {"shape": "$step * 65536 + 64", "start": "$step * 65536 + 5"}}}
    keys = {"file": "u.h5", "path": path}
    job.init(strategy(save={"write": placed} | keys, load={"read": placed} | keys))
    job.metadata(step=65536, count=np.int64(4), first=lambda r: np.int64(4 * r), whole=np.int64(8))
    job.write("save", u=lambda rank: values(8, 1)[4 * rank :][:4])
    read = job.read("load", u=np.zeros(4))["u"]
    job.finalize()
    try:
        job.run()
        assert np.array_equal(np.r_[read.arrays[0], read.arrays[1]], values(8, 1))
        with h5py.File(tmp_path / "u.h5") as file:
            assert np.array_equal(file["u"][far - 1 : far + 9], [0, *values(8, 1), 0])
    finally:
        (tmp_path / "u.h5").unlink(missing_ok=True)
