"""Split files whose subfiles hold boxes."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from conformance import readers
from harness import Job
from harness.grid import Grid, strategy

READERS = {".h5": readers.hdf5, ".bin": readers.raw, ".nc": readers.netcdf}
SAMPLES = Path(__file__).with_name("version1")
suffixes = pytest.mark.parametrize("suffix", [".h5", ".bin"])


def values_in(path):
    return READERS[path.suffix](path).values["u"]


@suffixes
def test_a_nodes_subfile_holds_what_its_own_ranks_have(tmp_path, suffix):
    job = Job(tmp_path, 4, nodes=2)
    name = f"a{suffix}"
    job.init(strategy(out={"file": name, "files": "per_node"}, back={"file": name, "read": "u"}))
    grid = Grid(job, (6, 8), (1, 4))
    grid.write("out")
    check = Grid(job, (6, 8), (4, 1)).read("back")
    job.finalize()
    job.run()
    check()
    assert np.array_equal(values_in(tmp_path / name), grid.whole())
    subfiles = sorted(tmp_path.glob(f"*/*{suffix}"))
    for subfile, own in zip(subfiles, np.hsplit(grid.whole(), 2), strict=True):
        assert np.array_equal(values_in(subfile), own.ravel())


@suffixes
@pytest.mark.parametrize("compress", [{}, {"compress": "deflate"}])
def test_an_append_leaves_the_table_of_many_boxes_alone(tmp_path, suffix, compress):
    if compress and suffix == ".bin":
        compress = {"path": "library"}
    names, name = [f"u{i}" for i in range(30)], f"a{suffix}"
    out = {"file": name, "files": "per_rank", "append": True} | compress
    back = {"file": name, "read": {"u": {"as": "u29"}}, "record": -1}
    out["write"] = [{"u": {"as": stored}} for stored in names]
    tables = []
    for run, ranks in enumerate([(2, 2), (4, 1)]):
        job = Job(tmp_path, 4, nodes=2)
        job.init(strategy(out=out | {"exists": "extend"}, back=back))
        grid = Grid(job, (6, 8), ranks)
        for step in (2 * run, 2 * run + 1):
            grid.write("out", step)
        check = grid.read("back", step)
        job.finalize()
        job.run()
        check()
        (table,) = tmp_path.glob(f"*/*table{suffix}")
        tables.append((table.stat().st_ino, table.stat().st_mtime_ns))
    assert tables[0] == tables[1]
    stored = READERS[suffix](tmp_path / name).values
    for variable in names:
        assert np.array_equal(stored[variable], [grid.whole(step) for step in range(4)])


SAMPLE_STREAMS = {
    "split.h5": {"files": 2},
    "split.bin": {"files": 2},
    "compressed.h5": {"files": 2, "compress": "deflate"},
    "shared.h5": {},
    "shared.bin": {},
    "shared.nc": {},
}


@pytest.mark.parametrize("name", SAMPLE_STREAMS)
def test_appended_files_of_version_1_are_read_and_continued(tmp_path, name):
    """Commit 6ed5251 wrote the samples, with two records each. Never write them again."""
    shutil.copytree(SAMPLES, tmp_path, dirs_exist_ok=True)
    job = Job(tmp_path, 4, nodes=2)
    out = {"file": name, "append": True, "exists": "extend"} | SAMPLE_STREAMS[name]
    job.init(strategy(out=out, back={"file": name, "read": "u", "record": -1}))
    grid = Grid(job, (29, 41), (2, 2))
    checks = [grid.read("back", 1)]
    grid.write("out", 2)
    checks.append(grid.read("back", 2))
    job.finalize()
    job.run()
    for check in checks:
        check()
    assert np.array_equal(values_in(tmp_path / name), [grid.whole(step) for step in range(3)])
