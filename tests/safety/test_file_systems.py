"""File systems that differ from a local disk, as a mock plays them."""

import errno
import fcntl
import shutil

import numpy as np
import pytest
from harness import CLUSTER, Job, preload
from harness.rows import share_out, stored, strategy, values

from safety.formats import History, formats

NFS, FUSE = "0x6969", "0x65735546"


@formats(
    "hdf5-direct",
    "hdf5-library",
    "netcdf-direct",
    "pnetcdf-direct",
    "mpiio-direct",
    "adios2",
    large=("zarr",),
)
@pytest.mark.parametrize("code", [524, errno.ENOTSUP])
def test_appends_need_no_locks(tmp_path, variant, code):
    history = History(variant)
    job = Job(tmp_path, 2, env=preload("file_system_mock") | {"MOCK_FLOCK": str(code)})
    history.session(job, range(3))
    history.session(job, range(3, 5))
    job.run()
    assert history.steps_in(tmp_path / "out") == list(range(5))


@formats("hdf5-direct", "netcdf-direct", "pnetcdf-direct", "mpiio-direct")
def test_a_viewer_on_nfs_holds_up_no_append(tmp_path, variant):
    history = History(variant, 80_000)
    options = {"env": preload("file_system_mock") | {"MOCK_MAGIC": NFS}, "nodes": 2, "timeout": 30}
    first, second = Job(tmp_path, 2, **options), Job(tmp_path, 2, **options)
    history.session(first, [0], "shared")
    first.run()
    history.session(second, [1, 2], "shared")
    with (tmp_path / "shared" / history.name).open() as viewer:
        fcntl.flock(viewer, fcntl.LOCK_SH)
        fcntl.lockf(viewer, fcntl.LOCK_SH)  # Which is what NFS makes of HDF5's flock().
        second.run()
    assert history.steps_in(tmp_path / "shared") == [0, 1, 2]


@formats("hdf5-direct")
@pytest.mark.parametrize(("magic", "kind"), [(NFS, "nfs"), (FUSE, "daos")])
@pytest.mark.parametrize("link", [None, "folder", "file"])
def test_the_kind_is_that_of_the_real_target(tmp_path, variant, magic, kind, link):
    history, shared = History(variant), tmp_path / "shared"
    shared.mkdir()
    if link == "folder":
        (tmp_path / "out").symlink_to(shared)
    if link == "file":
        (tmp_path / "out").mkdir()
        (tmp_path / "out/u.h5").symlink_to(shared / "u.h5")
    (tmp_path / "mounts").write_text(f"/dev/a / ext4 rw 0 0\ndfuse {shared} fuse.daos rw 0 0\n")
    mock = {"MOCK_MAGIC": magic, "MOCK_MOUNTS": str(tmp_path / "mounts")}
    job = Job(tmp_path, 2, env=preload("file_system_mock") | mock)
    history.begin(job, "out" if link else "shared", top={"report": "report.json"})(0)
    job.finalize()
    job.run()
    effective = job.report()["streams"]["save"]["effective"]
    assert effective["filesystem"] == kind
    assert effective["transport"] == ("mpiio" if kind == "daos" else "posix")
    assert history.steps_in(shared) == [0]


@pytest.mark.skipif(bool(CLUSTER) or not shutil.which("strace"), reason="needs strace, on one host")
def test_a_directory_that_another_node_is_still_making_is_waited_for(tmp_path):
    (tmp_path / "shared").mkdir()
    job = Job(tmp_path, None, env=preload("file_system_mock") | {"MOCK_MAGIC": FUSE})
    job.init(strategy(save={"file": "shared/u.h5"}))
    job.write("save", u=share_out(job, 600)())
    job.finalize()
    draft = ["-P", "shared/u.h5.partial", "-e", "inject=openat:error=ENOENT:when=1..3"]
    job.run(wrap={0: ["strace", "-o", tmp_path / "trace", *draft]})
    assert "O_CREAT" in next(
        line for line in (tmp_path / "trace").read_text().splitlines() if "INJECTED" in line
    )
    assert np.array_equal(stored(tmp_path / "shared/u.h5"), values(600))


@pytest.mark.parametrize("code", [errno.EEXIST, 0])
def test_a_directory_that_the_server_takes_back_is_made_again(tmp_path, code):
    """GlusterFS does so when two nodes make it at once."""
    (tmp_path / "shared").mkdir()
    mock = {"MOCK_MAGIC": FUSE, "MOCK_MKDIR": str(code)}
    job = Job(tmp_path, 2, env=preload("file_system_mock") | mock)
    levels = {"local": {"dir": "shared/saves"}}
    top = {
        "checkpoints": {"state": {"data": ["step"], "save_on": "keep", "levels": levels}},
        "logging": {"level": "info", "file": "shared/logs/run.log"},
        "staging": {"dir": "shared/staging"},
    }
    job.init(strategy(save={"file": "shared/a/b/u.h5", "async": "thread"}, top=top))
    job.write("save", u=share_out(job, 600)())
    job.write("keep", step=1)
    job.finalize()
    job.run()
    assert np.array_equal(stored(tmp_path / "shared/a/b/u.h5"), values(1200))
    (save,) = (tmp_path / "shared/saves").glob("*.local")
    assert {path.name for path in save.iterdir()} >= {"data-0", "data-1", "manifest"}
    assert "save 1 is committed" in (tmp_path / "shared/logs/run.log").read_text()
