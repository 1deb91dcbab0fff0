"""What the conformance suite leaves out: kills, and what is refused."""

import numpy as np
import pytest
from conformance.readers import vtk
from harness import Job, Status, needs_plugin
from harness.launch import first_few
from safety.test_killed_writes import killed

pytestmark = needs_plugin("vtkhdf")
DATA = {
    "metadata": {"step": "int", "n": "int"},
    "data": {"u": {"type": "array", "subtype": "double", "size": ["$n", 3]}},
}
MESHES = {"image": "image", "particles": {"kind": "particles", "points": "u"}}


def values(kind, step):
    return np.arange(3.0 * (4 if kind == "image" else 3000 + 500 * step)).reshape(-1, 3) + step


def session(job, kind, steps, folder="out", arm=lambda: None):
    stream = {"on_event": "go", "file": f"{folder}/u.vtkhdf", "mesh": MESHES[kind]}
    job.init(
        DATA | {"streams": {"s": stream | {"write": ["step", "u"], "append": {"key": "step"}}}}
    )
    arm()
    for step in steps:
        job.write("go", step=step, n=len(values(kind, step)), u=values(kind, step))
    job.finalize()


@pytest.mark.parametrize(
    ("kind", "before", "during", "outcomes"),
    first_few(
        [
            ("image", [0], [1], [[0], [0, 1]]),
            ("particles", [0, 1, 2], [1], [[0, 1, 2], [0], [0, 1]]),
            ("particles", [], [0, 1], [[], [0], [0, 1]]),
            ("image", [0, 1], [0], [[0, 1], [], [0]]),
        ],
        1,
    ),
)
def test_a_kill_at_any_call_keeps_whole_steps(tmp_path, kind, before, during, outcomes):
    (tmp_path / "out").mkdir()
    job = Job(tmp_path, None)
    session(job, kind, before)
    job.run()
    folders = killed(tmp_path, None, lambda job, arm: session(job, kind, during, arm=arm))
    job = Job(tmp_path, None)
    for folder in folders:
        session(job, kind, [5], folder)
    job.run()
    for folder in folders:
        found = vtk(folder / "u.vtkhdf")
        steps = [step["field"]["step"][0] for step in found]
        assert steps in [[*kept, 5] for kept in outcomes]
        for number, step in zip(steps, found, strict=True):
            got = step["point"]["u"] if kind == "image" else step["points"]
            np.testing.assert_array_equal(np.reshape(got, (-1, 3)), values(kind, number))


@pytest.mark.parametrize(
    ("top", "message"),
    [
        ({"streams": {"s": {"write": "u", "file": "u.vtkhdf"}}}, "`mesh` is missing"),
        ({"streams": {"s": {"write": "u", "file": "u.h5", "mesh": "image"}}}, "ends in .vtkhdf"),
        (
            {"streams": {"s": {"write": "u", "file": "u.vtkhdf", "mesh": "particles"}}},
            "`points` is missing",
        ),
        (
            {
                "checkpoints": {
                    "c": {"data": ["u"], "save_on": "go", "restore_on": "back"}
                    | {"levels": {"global": {"dir": "saves", "backend": "vtkhdf"}}}
                }
            },
            "vtkhdf",
        ),
    ],
)
def test_a_mistake_is_refused_at_the_start(tmp_path, top, message):
    job = Job(tmp_path, None)
    job.init(DATA | top, fails=Status.STRATEGY, match=message)
    job.run()
