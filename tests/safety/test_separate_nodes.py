"""What one node has cached must not hide what another wrote. Under ci/cluster the nodes are real;
elsewhere these tests only guard the values."""

import numpy as np
import pytest
from harness import Job
from harness.rows import share_out, strategy, values

from safety.formats import History, every_format, formats

COUNT = 1 << 20
SPREAD = {"rearrange": {"method": "none"}}


@every_format
def test_a_name_that_is_written_again_holds_the_last_array(tmp_path, variant):
    job, keys = Job(tmp_path, 2, nodes=2), variant.settings | {"file": f"out/u{variant.suffix}"}
    job.init(strategy(save=keys, load=keys | {"read": ["u"]}))
    u, reads = share_out(job, COUNT), {}
    for step in range(3):
        job.write("save", u=u(step))
        if step > 0:
            job.expose("first", lambda rank: np.int64((1 - rank) * COUNT))
            reads[step] = job.read("load", u=u(9))["u"]
            share_out(job, COUNT)
    job.finalize()
    job.run()
    for step, read in reads.items():
        assert np.array_equal(np.r_[read.arrays[1], read.arrays[0]], values(2 * COUNT, step))
    assert np.array_equal(variant.reader(tmp_path / keys["file"]).values["u"], values(2 * COUNT, 2))


@formats()
@pytest.mark.parametrize("background", ["off", "thread"])
def test_records_are_seen_by_the_other_node_and_the_next_job(tmp_path, variant, background):
    if variant.backend == "adios2":
        background = "off"
    history = History(variant, 100_002, **SPREAD, **{"async": background})
    for steps in range(3), range(3, 6):
        job, reads = Job(tmp_path, 2, nodes=2), {}
        save = history.begin(job, load={"read": ["u"], "record": -1})
        for step in steps:
            save(step)
            job.expose("first", lambda rank: np.int64((1 - rank) * 50_001))
            reads[step] = job.read("load", u=history.u(9))["u"]
            share_out(job, 50_001)
        job.finalize()
        job.run()
        for step, read in reads.items():
            assert np.array_equal(np.r_[read.arrays[1], read.arrays[0]], values(100_002, step))
    assert history.steps_in(tmp_path / "out") == list(range(6))


@formats("typhonio-library", "hdf5-library", "netcdf-library", "pnetcdf-library")
def test_a_library_sees_the_records_that_the_other_node_added(tmp_path, variant):
    history, job = History(variant, **SPREAD), Job(tmp_path, 4, nodes=2)
    history.session(job, range(6))
    job.run()
    assert history.steps_in(tmp_path / "out") == list(range(6))


@formats()
def test_a_node_that_only_reads_sees_each_replacement(tmp_path, variant):
    job, keys = Job(tmp_path, 2, nodes=2), variant.settings | {"file": f"u{variant.suffix}"}
    save = keys | {"rearrange": {"io_ranks": 1}}
    job.init(strategy(save=save, load=keys | SPREAD | {"read": ["u"]}))
    u, reads = share_out(job, 50_000), []
    for step in range(6):
        job.write("save", u=u(step))
        reads.append(job.read("load", u=u(9))["u"])
        if step % 2:  # The old file then lives on, as under a backup's name or in a viewer.
            job.shell(f"cp -al {keys['file']} kept{step}")
    job.finalize()
    job.run()
    for step, read in enumerate(reads):
        assert np.array_equal(np.r_[read.arrays[0], read.arrays[1]], values(100_000, step)), step
