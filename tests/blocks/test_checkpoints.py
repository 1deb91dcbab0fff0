"""Blocks in checkpoints."""

import numpy as np
import pytest
from conformance.items import covered, scatter
from harness import Job

from blocks.patches import FILL, SHAPE, declared, field, read, write


def strategy(data=("step", "u"), **level):
    state = {"data": list(data), "save_on": "save", "restore_on": "restore", "id": "run"}
    state["levels"] = {"local": {"dir": "local"}, "global": {"dir": "shared"} | level}
    return declared() | {"checkpoints": {"state": state}, "report": "report.json"}


def save(directory, text, steps):
    job = Job(directory, 3)
    job.init(text)
    for step, owned in enumerate(steps):
        write(job, "save", step, owned)
    job.finalize()
    job.run()


def restored_from(job):
    return job.report()["checkpoints"]["state"]["effective"]["restored"]["level"]


@pytest.mark.parametrize("level", [{}, {"files": 2}, {"compress": "deflate"}, {"backend": "mpiio"}])
def test_blocks_come_back_in_the_same_boxes_or_in_others(tmp_path, level):
    random = np.random.default_rng(0)
    steps = [scatter(random, SHAPE, 3, 20, 0.8) for _ in range(2)]
    save(tmp_path, strategy(**level), steps)
    whole = covered(field(1), steps[1], FILL)
    moved = [own[::-1] for own in steps[1]]
    for owned, source in [
        (steps[1], "local"),
        (moved, "global"),
        (scatter(random, SHAPE, 2), "global"),
    ]:
        job = Job(tmp_path, len(owned))
        job.init(strategy(**level))
        check = read(job, "restore", whole, owned)
        job.finalize()
        job.run()
        check()
        assert restored_from(job) == source


@pytest.mark.parametrize("ranks", [3, 2])
def test_the_boxes_themselves_are_saved_and_dealt_out(tmp_path, ranks):
    text = strategy(["step", "u_count", "u_starts", "u_sizes", "u"])
    text["checkpoints"]["state"]["sizes_on"] = "sizes"
    for table in ["u_starts", "u_sizes"]:
        text["metadata"][table]["global"] = "concatenate"
    saved = scatter(np.random.default_rng(1), SHAPE, 3, 20, 0.8)
    save(tmp_path, text, [saved])
    every = [box for own in saved for box in own]
    half = (len(every) + 1) // 2
    owned = saved if ranks == 3 else [every[:half], every[half:]]
    job = Job(tmp_path, ranks)
    job.init(text)
    with job.transaction("sizes"):
        count = job.load("u_count", np.int64([-1]))
    with job.transaction("sizes"):
        starts = job.load("u_starts", lambda rank: np.zeros((len(owned[rank]), 3), np.int64))
        job.load("u_sizes", lambda rank: np.zeros((len(owned[rank]), 3), np.int64))
    check = read(job, "restore", field(0), owned, tables=False)
    job.finalize()
    job.run()
    for rank, own in enumerate(owned):
        assert count.arrays[rank] == len(own)
        np.testing.assert_array_equal(starts.arrays[rank], [start for start, _ in own])
    check()
