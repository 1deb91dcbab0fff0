"""What the conformance suite leaves out: kills, and what is refused."""

import h5py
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


def row(size, subtype="double", **keys):
    return {"type": "array", "subtype": subtype, "size": size} | keys


def started(tmp_path, ranks, data, mesh, write, **more):
    job = Job(tmp_path, ranks)
    stream = {"on_event": "go", "file": "u.vtkhdf", "mesh": mesh, "write": write} | more
    job.init({"metadata": {"n": "int"}, "data": data, "streams": {"s": stream}})
    return job


def test_axes_of_different_types_keep_their_values(tmp_path):
    data = {"x": row(2, "int"), "y": row(2)}
    job = started(tmp_path, None, data, {"kind": "particles", "points": ["x", "y"]}, ["x", "y"])
    job.write("go", x=np.int32([1, 2]), y=np.array([0.75, 100000001.5]))
    job.finalize()
    job.run()
    (step,) = vtk(tmp_path / "u.vtkhdf")
    assert np.reshape(step["points"], (2, 3)).tolist() == [[1, 0.75, 0], [2, 100000001.5, 0]]


def test_cells_count_the_points_of_their_ranks_box(tmp_path):
    data = {
        "p": row([3, 3], **{"global": {"size": [6, 3], "start": ["3 - 3 * ${tr.rank}", 0]}}),
        "c": row([1, 3], "int", **{"global": "concatenate"}),
    }
    mesh = {"kind": "unstructured", "points": "p", "connectivity": "c", "cell": "triangle"}
    job = started(tmp_path, 2, data, mesh, ["p", "c"])
    job.write("go", p=np.eye(3), c=np.int32([[0, 1, 2]]))
    job.finalize()
    job.run()
    with h5py.File(tmp_path / "u.vtkhdf") as file:
        assert file["VTKHDF/Connectivity"][()].tolist() == [3, 4, 5, 0, 1, 2]


def test_an_amr_series_keeps_its_size(tmp_path):
    job = started(tmp_path, None, {"u": row(["$n", "$n"])}, "amr", ["u"], append=True)
    job.write("go", n=4, u=np.ones((4, 4)))
    job.write("go", n=2, u=np.ones((2, 2)), fails=Status.VALUE, match="size is not the file's")
    job.write("go", n=4, u=np.ones((4, 4)))
    job.finalize()
    job.run()
    assert len(vtk(tmp_path / "u.vtkhdf")) == 2


def test_field_data_that_is_left_out_shows_no_other_steps_value(tmp_path):
    write = {"u": {}, "q": {"when": "$n < 2 || $n = 4"}}
    job = started(tmp_path, None, {"u": row([2, 2]), "q": "double"}, "image", write, append=True)
    for step in range(5):
        job.write("go", n=step, u=np.ones((2, 2)), q=10.0 + step)
    job.finalize()
    job.run()
    assert [step["field"]["q"][0] for step in vtk(tmp_path / "u.vtkhdf")] == [10, 11, 0, 0, 14]


def test_a_selection_is_read_from_a_plane(tmp_path):
    plane, job = np.arange(16.0).reshape(1, 4, 4), Job(tmp_path, None)
    thinned = {"v": {"as": "u", "select": {"stride": [1, 2, 2]}}}
    streams = {
        "s": {"on_event": "go", "file": "u.vtkhdf", "mesh": "image", "write": ["u"]},
        "r": {"on_event": "back", "file": "u.vtkhdf", "read": thinned},
    }
    job.init({"data": {"u": row([1, 4, 4]), "v": row([1, 2, 2])}, "streams": streams})
    job.write("go", u=plane)
    got = job.read("back", v=np.zeros((1, 2, 2)))["v"]
    job.finalize()
    job.run()
    assert np.array_equal(got.arrays[0], plane[:, ::2, ::2])
