"""SIGKILL before each call that changes a file, in every format."""

import shutil

import h5py
import numpy as np
import pytest
from harness import Job, preload
from harness.rows import share_out, strategy, values

from safety.formats import History, formats

NEVER = 1_000_000
SLOW = ("hdf5-library", "netcdf-library", "netcdf-cdf2", "pnetcdf-direct", "pnetcdf-library")
SITE = ("typhonio-direct",)


def ranks_for(variant):
    """A launch without MPI is ten times as quick."""
    needs_mpi = variant.backend in ("pnetcdf", "typhonio") or variant.name.endswith("library")
    return 2 if needs_mpi else None


def killed(directory, ranks, script, rank=0):
    """Copies of the folder `out`, each as a kill at one call after `arm()` left it."""

    def run(number):
        folder = directory / f"kill{number}"
        shutil.copytree(directory / "out", folder / "out")
        job = Job(folder, ranks, env=preload("faults"))
        script(job, lambda: job.call("mark", f"fault:change:{number}:0", on=[rank]))
        job.call("mark", "fault:off", on=[rank])
        assert (job.run(dies=number != NEVER).returncode != 0) == (number != NEVER)
        return folder

    calls = int((run(NEVER) / ".job/faults").read_text().split()[0])
    assert calls > 0
    return [run(number) / "out" for number in range(1, calls + 1)]


def prepare(directory, history, ranks, steps):
    (directory / "out").mkdir(exist_ok=True)
    job = Job(directory, ranks)
    history.session(job, steps)
    job.run()


def resume(directory, history, ranks, folders, steps):
    job = Job(directory, ranks)
    for folder in folders:
        history.session(job, steps, folder)
    job.run()


def check_appends(directory, history, ranks, before, rank=0):
    prepare(directory, history, ranks, range(before))

    def script(job, arm):
        save = history.begin(job)
        arm()
        save(before)
        save(before + 1)
        job.finalize()

    folders = killed(directory, ranks, script, rank)
    resume(directory, history, ranks, folders, [before + 2])
    found = [history.steps_in(folder) for folder in folders]
    for steps in found:
        assert steps in [[*range(before + done), before + 2] for done in range(3)]
    assert sorted(found, key=len) == found, "a later kill left fewer records"


@formats("hdf5-direct", "netcdf-direct", "mpiio-direct", "adios2", large=(*SLOW, *SITE))
@pytest.mark.parametrize("before", [0, pytest.param(63, marks=pytest.mark.large)])
def test_appends_keep_every_finished_record(tmp_path, variant, before):
    check_appends(tmp_path, History(variant), ranks_for(variant), before)


@formats("hdf5-direct", "netcdf-direct")
def test_so_do_compressed_appends(tmp_path, variant):
    history = History(variant, compress={"codec": "deflate", "checksum": variant.backend == "hdf5"})
    check_appends(tmp_path, history, None, 64)


@pytest.mark.large
@formats()
@pytest.mark.parametrize("rank", [0, 1])
def test_so_do_appends_from_two_ranks(tmp_path, variant, rank):
    history = History(variant, 80_000, rearrange={"method": "none"})
    check_appends(tmp_path, history, 2, 1, rank)


@formats("netcdf-direct", "adios2", large=("hdf5-direct", "mpiio-direct", *SLOW, *SITE))
@pytest.mark.parametrize("restored", [2, pytest.param(-1, marks=pytest.mark.large)])
def test_a_restart_keeps_the_records_up_to_its_checkpoint(tmp_path, variant, restored):
    history, ranks = History(variant), ranks_for(variant)

    def restart(job, folder="out"):
        levels = {"local": {"dir": str(tmp_path / "saves")}}
        state = {"data": ["step"], "save_on": "keep", "restore_on": "restore", "id": "run"}
        save = history.begin(
            job, folder, top={"checkpoints": {"state": state | {"levels": levels}}}
        )
        job.read("restore", step=0)
        return save

    job = Job(tmp_path, ranks)
    save = restart(job)
    job.write("keep", step=restored)
    for step in range(6):
        save(step)
    job.finalize()
    job.run()

    def script(job, arm, folder="out"):
        save = restart(job, folder)
        arm()
        save(restored + 1)
        job.finalize()

    folders = killed(tmp_path, ranks, script)
    job = Job(tmp_path, ranks)
    for folder in folders:
        script(job, lambda: None, folder)
    job.run()
    for folder in folders:
        assert history.steps_in(folder) == list(range(restored + 2))
        assert not list(folder.glob("*backup*"))


@formats("hdf5-direct")
def test_so_do_appends_to_a_file_of_hdf5s_latest_format(tmp_path, variant):
    (tmp_path / "out").mkdir()
    h5py.File(tmp_path / "out/u.h5", "w", libver="latest").close()
    check_appends(tmp_path, History(variant), None, 3)


@formats("hdf5-direct", "netcdf-direct", large=("mpiio-direct", *SLOW))
def test_adding_a_variable_keeps_the_others(tmp_path, variant):
    ranks, name = ranks_for(variant), f"u{variant.suffix}"

    def add(job, arm, variable="v", folder="out", note="x" * 5000):
        transfer = {"as": variable, "attributes": {"note": note}}
        keys = {"file": f"{folder}/{name}", "exists": "update", "write": {"u": transfer}}
        job.init(strategy(save=variant.settings | keys))
        u = share_out(job, 4000 // (ranks or 1))
        arm()
        job.write("save", u=u(ord(variable)))
        job.finalize()

    job = Job(tmp_path, ranks)
    add(job, lambda: None, "u", note="")
    job.run()
    folders = killed(tmp_path, ranks, add)
    job = Job(tmp_path, ranks)
    for folder in folders:
        assert np.array_equal(variant.reader(folder / name).values["u"], values(4000, ord("u")))
        add(job, lambda: None, "v", folder)
    job.run()
    for folder in folders:
        found = variant.reader(folder / name).values
        assert all(np.array_equal(found[v], values(4000, ord(v))) for v in "uv")
