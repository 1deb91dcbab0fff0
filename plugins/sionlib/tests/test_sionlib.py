"""SIONlib's tasks and physical files. tests/conformance has what all backends share."""

import shutil

import numpy as np
import pytest
from conformance.site_readers import sion, sion_tasks, sion_tool
from files.calls import CREATE, READ, Calls
from harness import Job, Status, has_plugin, preload
from harness.rows import files_in, share_out, strategy, values

pytestmark = pytest.mark.skipif(
    not has_plugin("sionlib"), reason="SIONlib was not found (SIONLIB_ROOT)"
)


def test_a_task_holds_its_ranks_boxes_and_any_rank_count_reads_them(tmp_path):
    grid = np.arange(24).reshape(4, 6)
    boxes = [[((0, 0), (2, 2))], [((0, 2), (2, 4)), ((3, 0), (1, 6))], [((2, 0), (1, 6))]]
    calls = Calls(tmp_path, 3)
    calls.open("a.sion", CREATE)
    calls.define("u", grid.shape)
    calls.put("u", grid, calls.boxes(grid.shape, boxes))
    calls.complete("close")
    calls.run()
    tasks = sion_tasks(tmp_path / "a.sion")
    assert list(np.frombuffer(tasks[1], np.float32)) == [*grid[:2, 2:].flat, *grid[3]]
    assert list(np.frombuffer(tasks[2], np.float32)) == list(grid[2])
    assert np.array_equal(sion(tmp_path / "a.sion").values["u"], grid)

    calls = Calls(tmp_path, 2)
    columns = [[((0, first), (4, 1)) for first in range(rank, 6, 2)] for rank in range(2)]
    calls.open("a.sion", READ)
    calls.inquire("u", shape=[4, 6])
    calls.get("u", grid, calls.boxes(grid.shape, columns))
    calls.complete("close")
    calls.run()


def test_fewer_physical_files_replace_more_and_a_missing_one_is_named(tmp_path):
    job = Job(tmp_path, 3)
    streams = {f"in{files}": {"file": "u.sion", "files": files} for files in (2, 3)}
    job.init(strategy(load={"file": "copy/u.sion", "read": ["u"]}, **streams))
    u = share_out(job, 100)
    job.write("in3", u=u(1))
    job.shell("mkdir copy && cp u.sion u.sion.000001 copy")
    job.read("load", u=u(9), fails=Status.CORRUPT, match=["u.sion.000002", "missing"])
    job.write("in2", u=u(2))
    job.finalize()
    job.run()
    assert [name for name in files_in(tmp_path) if "/" not in name] == ["u.sion", "u.sion.000001"]
    assert "number of files: 2" in " ".join(sion_tool("siondump", tmp_path / "u.sion").split())
    assert np.array_equal(sion(tmp_path / "u.sion").values["u"], values(300, 2))


def test_a_kill_never_leaves_a_mixture_of_old_and_new_physical_files(tmp_path):
    def play(folder, step, kill_at=None):
        job = Job(folder, 2, env=preload("faults"))
        job.init(strategy(save={"file": "out/u.sion", "files": 2}))
        u = share_out(job, 100)
        job.call("mark", f"fault:change:{kill_at or 1_000_000}:0", on=[0])
        job.write("save", u=u(step))
        job.call("mark", "fault:off", on=[0])
        job.finalize()
        job.run(dies=bool(kill_at))

    def replace(name, kill_at=None):
        shutil.copytree(tmp_path / "out", tmp_path / name / "out")
        play(tmp_path / name, 2, kill_at)

    play(tmp_path, 1)
    replace("whole")
    changes = range(1, int((tmp_path / "whole/.job/faults").read_text().split()[0]) + 1)
    job, reads = Job(tmp_path, None), []
    job.init(strategy(load={"file": "$step/out/u.sion", "read": ["u"]}))
    u = share_out(job, 200)
    for change in changes:
        replace(str(change), change)
        job.expose("step", change)
        reads.append(job.read("load", u=u(9))["u"])
    job.finalize()
    job.run()
    steps = [int(read.arrays[0][0] // 1000) for read in reads]
    assert steps == sorted(steps) and set(steps) == {1, 2}
    for step, read in zip(steps, reads, strict=True):
        assert np.array_equal(read.arrays[0], values(200, step))


@pytest.mark.parametrize("keys", [{"append": True}, {"exists": "update"}, {"compress": "zstd"}])
def test_what_a_container_cannot_hold_is_refused_at_init(tmp_path, keys):
    job = Job(tmp_path, None)
    job.init(
        strategy(save={"file": "u.sion"} | keys), fails=Status.STRATEGY, match=["sionlib", "hdf5"]
    )
    job.run()
