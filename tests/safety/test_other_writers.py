"""One writer does not destroy another's work, nor an earlier run's."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy as np
import pytest
from harness import Job, Status, preload
from harness.launch import first_few
from harness.rows import share_out, stored, strategy, values

from safety.formats import MAIN, History, formats

GRID = {"write": {"u": {"as": "x"}}}


@contextmanager
def paused(job, then, command=":"):
    """Run `job` up to here, and what `then` adds to it after the block."""
    scratch = TemporaryDirectory()  # A node of the cluster would remember that a name is missing.
    waiting, resumed = Path(scratch.name, "waiting"), Path(scratch.name, "resumed")
    job.shell(f"{command}; touch {waiting}; until [ -e {resumed} ]; do sleep 0.05; done")
    then()
    with scratch, ThreadPoolExecutor() as pool:
        running = pool.submit(job.run)
        while not (running.done() or waiting.exists()):
            time.sleep(0.05)
        try:
            yield
        finally:
            resumed.touch()
        running.result()


def checkpoint(data=("step",), **keys):
    state = {"data": list(data), "save_on": "keep", "restore_on": "restore"}
    return {"checkpoints": {"state": state | {"levels": {"local": {"dir": "saves"}}} | keys}}


@formats("hdf5-direct", "netcdf-direct", "pnetcdf-direct")
@pytest.mark.parametrize("before", [0, 1, 3])
def test_coordinates_and_records_share_a_file(tmp_path, variant, before):
    history, job = History(variant), Job(tmp_path, 2)
    for steps in range(5), range(5, 7):
        save = history.begin(job, grid=GRID)
        for step in steps:
            if step in (before, 5):
                job.write("grid", u=history.u(77))
            save(step)
        job.finalize()
    job.run()
    assert history.steps_in(tmp_path / "out") == list(range(7))
    found = variant.reader(tmp_path / "out" / history.name).values
    assert np.array_equal(found["x"], values(600, 77))


@formats()
def test_a_stream_does_not_replace_anothers_records(tmp_path, variant):
    history, job = History(variant), Job(tmp_path, 2)
    elsewhere = {"file": f"out/../out/{history.name}", "exists": "replace"}
    save = history.begin(job, grid=GRID | elsewhere)
    save(0)
    save(1)
    job.write("grid", u=history.u(), fails=Status.IO, match="would lose the records")
    save(2)
    job.finalize()
    job.run()
    assert history.steps_in(tmp_path / "out") == [0, 1, 2]


def test_a_clash_that_is_certain_is_found_in_the_strategy(tmp_path):
    job, both = Job(tmp_path, None), {"file": "u.h5", "on_event": "step"}
    text = strategy(save=both | {"append": True}, grid=both | GRID | {"exists": "replace"})
    job.init(text, fails=Status.STRATEGY, match="stream 'save' appends to this file")
    job.run()


@formats()
def test_a_second_job_may_not_append(tmp_path, variant):
    history = History(variant)
    first, second = Job(tmp_path, 2), Job(tmp_path, 2)
    save = history.begin(first)
    save(0)
    with paused(first, lambda: (save(1), first.finalize())):
        history.begin(second)(7, fails=Status.IO, match="another stream or program is writing")
        second.finalize()
        second.run()
    assert history.steps_in(tmp_path / "out") == [0, 1]


def without_locks(directory, mount):
    """A folder named "shared" that refuses locks, or with `mount` grants every one."""
    (directory / "shared").mkdir()
    (directory / "mounts").write_text(f"server:/ {directory / 'shared'} {mount} 0 0\n")
    mock = {"MOCK_MAGIC": "0x6969", "MOCK_MOUNTS": str(directory / "mounts")}
    return preload("file_system_mock") | mock | {"MOCK_FLOCK": "0" if mount else "524"}


@formats("hdf5-direct")
@pytest.mark.parametrize(
    "mount", first_few(["", "lustre rw,localflock", "nfs rw,local_lock=all", "fuse.daos rw"], 2)
)
def test_a_second_job_is_kept_out_without_locks(tmp_path, variant, mount):
    history, env = History(variant), without_locks(tmp_path, mount)
    first, second = Job(tmp_path, 2, env=env), Job(tmp_path, 2, env=env)
    save = history.begin(first, "shared")
    save(0)
    with paused(first, lambda: (save(1), first.finalize())):
        history.begin(second, "shared")(7, fails=Status.IO, match="another stream or program")
        second.finalize()
        second.run()
    assert history.steps_in(tmp_path / "shared") == [0, 1]


@formats("hdf5-direct")
def test_a_killed_jobs_file_is_taken_over_without_locks(tmp_path, variant):
    history, env = History(variant), without_locks(tmp_path, "")
    first, second = Job(tmp_path, None, env=env), Job(tmp_path, None, env=env)
    history.begin(first, "shared")(0)
    first.shell("kill -9 $PPID")
    first.run(dies=True)
    assert (tmp_path / "shared" / f"{history.name}.writing").exists()
    history.session(second, [1], "shared")
    second.run()
    assert history.steps_in(tmp_path / "shared") == [0, 1]


@formats(MAIN[0], large=MAIN[1:])
def test_a_suspended_job_does_not_undo_its_successors_records(tmp_path, variant):
    history, env = History(variant), without_locks(tmp_path, "")
    first, second = Job(tmp_path, 1, env=env), Job(tmp_path, 1, env=env)
    save = history.begin(first, "shared")
    save(0)
    save(1)

    def resume():
        save(2, fails=Status.IO, match="another job took the file over")
        first.finalize()

    with paused(first, resume, "echo $PPID >pid; kill -STOP $PPID"):
        try:
            history.session(second, [7, 8], "shared")
            second.run()
        finally:
            os.kill(int((tmp_path / "pid").read_text()), signal.SIGCONT)
    assert history.steps_in(tmp_path / "shared") == [0, 1, 7, 8]


def test_a_second_job_may_not_save_to_a_series(tmp_path):
    first, second = Job(tmp_path, 2), Job(tmp_path, 2)
    for job in first, second:
        job.init(strategy(top=checkpoint()))
    first.write("keep", step=1)
    with paused(first, lambda: (first.write("keep", step=2), first.finalize())):
        second.write("keep", step=7, fails=Status.IO, match=["another job", "`id`"])
        second.finalize()
        second.run()
    job = Job(tmp_path, 2)
    job.init(strategy(top=checkpoint()))
    got = job.read("restore", step=0)
    job.finalize()
    assert "restored save 2" in job.run().stderr
    assert got["step"].arrays[0] == 2


def test_ensemble_members_restore_their_own_state(tmp_path):
    job = Job(tmp_path, 4)
    for _ in range(2):
        job.call("members", number=lambda rank: rank // 2)
        job.init(strategy(top=checkpoint()))
        got = job.read("restore", step=0)
        job.write("keep", step=lambda rank: 10 + rank // 2)
        job.finalize()
        job.call("first", number=4)
        job.call("barrier")
    job.run()
    assert [got["step"].arrays[rank] for rank in range(4)] == [10, 10, 11, 11]


@formats()
@pytest.mark.parametrize("again", [0, 1])
def test_starting_again_keeps_the_old_records_aside(tmp_path, variant, again):
    history, job = History(variant), Job(tmp_path, 2)
    history.session(job, range(51))
    history.session(job, [again])
    assert f"kept as out/{history.name}.backup-1" in job.run().stderr
    assert history.steps_in(tmp_path / "out") == list(range(again + 1))
    assert history.steps_in(tmp_path / f"out/{history.name}.backup-1") == list(range(51))


@formats()
def test_a_restart_replaces_only_what_it_repeats(tmp_path, variant):
    history, job = History(variant), Job(tmp_path, 2)
    save = history.begin(job, top=checkpoint())
    for step in range(8):
        save(step)
        if step == 4:
            job.write("keep", step=step)
    job.finalize()
    save = history.begin(job, top=checkpoint())
    job.read("restore", step=0)
    save(5)
    job.finalize()
    job.run()
    assert history.steps_in(tmp_path / "out") == list(range(6))
    assert not list(tmp_path.glob("out/*backup*"))


@formats("hdf5-direct", "netcdf-direct", "pnetcdf-direct")
@pytest.mark.parametrize("restores", [False, True])
def test_repeating_the_first_record_keeps_the_coordinates(tmp_path, variant, restores):
    history, job = History(variant), Job(tmp_path, 2)
    save = history.begin(job, top=checkpoint(), grid=GRID)
    job.write("grid", u=history.u(77))
    job.write("keep", step=0)
    save(1)
    save(2)
    job.finalize()
    save = history.begin(job, top=checkpoint(), grid=GRID)
    if restores:
        job.read("restore", step=0)
    save(1)
    job.finalize()
    job.run()
    assert history.steps_in(tmp_path / "out") == [1]
    found = variant.reader(tmp_path / "out" / history.name).values
    assert np.array_equal(found["x"], values(600, 77))


def test_a_key_that_its_stored_type_cannot_tell_apart_is_an_error(tmp_path):
    job = Job(tmp_path, None)
    keys = {"file": "u.h5", "append": {"key": "step"}, "write": {"step": {"type": "float"}}}
    job.init(strategy(save=keys))
    for step in range(16777210, 16777217):
        job.write("save", step=step)
    job.write("save", step=16777217, fails=Status.VALUE, match=["rose", "`type`"])
    job.finalize()
    job.run()
    assert list(stored(tmp_path / "u.h5", "step")) == list(range(16777210, 16777217))


def test_saves_that_a_run_never_tried_to_restore_stay(tmp_path):
    job = Job(tmp_path, 2)
    for steps in [50], range(1, 6):
        job.init(strategy(top=checkpoint(keep=1)))
        job.event("restart")
        for step in steps:
            job.write("keep", step=step)
        job.finalize()
    job.shell("rm -r saves/*-000006*")
    job.init(strategy(top=checkpoint(keep=1)))
    got = job.read("restore", step=0)
    job.finalize()
    stderr = job.run().stderr
    assert "never tried to restore save 1" in stderr
    assert got["step"].arrays[0] == 50


def test_renew_remembers_every_file_of_the_run(tmp_path):
    job, keys = Job(tmp_path, None), {"file": "${step}.h5", "exists": "renew"}
    job.init(strategy(first=keys, second=keys | GRID))
    u = share_out(job, 4)
    for event in "first", "second":
        for step in range(300):
            job.write(event, step=step, u=u(step))
    job.finalize()
    job.run()
    for step in range(300):
        for name in "ux":
            assert np.array_equal(stored(tmp_path / f"{step}.h5", name), values(4, step))


@formats()
def test_replace_happens_once_for_each_appended_name(tmp_path, variant):
    history, job = History(variant, exists="replace"), Job(tmp_path, 2)
    for steps in range(10, 14), range(6):
        save = history.begin(job, "out$($step % 2)")
        for step in steps:
            save(step)
        job.finalize()
    job.run()
    assert [history.steps_in(tmp_path / f"out{n}") for n in range(2)] == [[0, 2, 4], [1, 3, 5]]


@formats("hdf5-direct", "mpiio-direct")
def test_a_renamed_split_file_keeps_its_own_data(tmp_path, variant):
    job, suffix = Job(tmp_path, 2), variant.suffix
    save = variant.settings | {"file": f"u{suffix}", "files": 2}
    job.init(strategy(save=save, load=variant.settings | {"file": f"old{suffix}", "read": ["u"]}))
    u = share_out(job, 50)
    job.write("save", u=u(1))
    job.shell('for name in u.*; do mv "$name" "old${name#u}"; done')
    job.write("save", u=u(2))
    got = job.read("load", u=u(9))["u"]
    job.shell(f"rm -r old{suffix}.parts")
    job.read("load", u=u(9), fails=Status.CORRUPT, match="missing")
    job.finalize()
    job.run()
    assert np.array_equal(np.r_[got.arrays[0], got.arrays[1]], values(100, 1))
    if variant.backend == "hdf5":
        with h5py.File(tmp_path / "old.h5") as file:
            assert np.isnan(file["u"][()]).all()


@formats()
@pytest.mark.parametrize("append", [False, True])
def test_permissions_stay(tmp_path, variant, append):
    job = Job(tmp_path, 2)
    job.init(strategy(save=variant.settings | {"file": f"u{variant.suffix}", "append": append}))
    u = share_out(job, 4)
    job.write("save", u=u(0))
    job.shell("chmod go= u.*")
    job.write("save", u=u(1))
    job.finalize()
    job.run()
    assert {path.stat().st_mode & 0o77 for path in tmp_path.glob("u.*")} == {0}
