"""TyphonIO's states, meshes and chunks. tests/conformance has what all backends share."""

import h5py
import numpy as np
import pytest
from conformance.site_readers import typhon, typhon_states
from files.calls import CREATE, READ, Calls
from harness import Job, Status, has_plugin
from harness.rows import DECLARATIONS, share_out, stored, strategy, values

pytestmark = pytest.mark.skipif(
    not has_plugin("typhonio"), reason="TyphonIO was not found (TYPHONIO_ROOT)"
)
PATHS = pytest.mark.parametrize("path", ["direct", "library"])


def objects(state, kind):
    return {found[kind]: found for found in state["objects"] if kind in found}


@PATHS
def test_a_record_is_a_state_with_its_step_time_units_and_own_size(tmp_path, path):
    sizes = {10: 3, 20: 50, 30: 1}
    data = {"u": DECLARATIONS["data"]["u"] | {"attributes": {"units": "K"}}}
    save = {"append": True, "attributes": {"step": "$step", "time": "$now"}, "path": path}
    load = {"read": ["u"], "record": 1, "path": path}
    streams = {"save": save | {"file": "u.tio"}, "load": load | {"file": "u.tio"}}
    declared = strategy(metadata={"now": "double"}, data=data, **streams)
    job = Job(tmp_path, 2)
    job.init(declared)
    for step, count in sizes.items():
        job.metadata(step=step, now=step / 4)
        job.write("save", u=share_out(job, count)(step))
    job.finalize()
    job.run()
    states = typhon_states(tmp_path / "u.tio")
    assert [(state["step"], state["time"]) for state in states] == [(10, 2.5), (20, 5), (30, 7.5)]
    for state, (step, count) in zip(states, sizes.items(), strict=True):
        u = objects(state, "quantity")["u"]
        assert u["units"] == "K" and np.array_equal(u["values"], values(2 * count, step))

    job = Job(tmp_path, 4)
    job.init(declared)
    got = job.read("load", u=share_out(job, 25)(9))["u"]
    job.finalize()
    job.run()
    assert np.array_equal(np.concatenate(list(got.arrays.values())), values(100, 20))


@PATHS
def test_several_boxes_of_a_rank_are_chunks_of_one_mesh(tmp_path, path):
    grid = np.arange(24).reshape(4, 6)
    boxes = [
        [((0, 0), (2, 2)), ((3, 1), (1, 5))],
        [],
        [((0, 2), (3, 4)), ((2, 0), (2, 1)), ((2, 1), (1, 1))],
    ]
    settings = {"path": path, "rearrange": {"method": "none"}}
    calls = Calls(tmp_path, 3)
    own = calls.boxes(grid.shape, boxes)
    calls.open("a.tio", CREATE, settings)
    for name, field in ("u", grid), ("v", -grid):
        calls.define(name, grid.shape)
        calls.put(name, field, own)
    calls.complete("close")
    calls.run()
    (state,) = typhon_states(tmp_path / "a.tio")
    (mesh,) = objects(state, "mesh").values()
    assert [cells for _, cells in mesh["axes"]] == [6, 4]
    assert mesh["chunks"] == (5 if path == "library" else 1)
    found = typhon(tmp_path / "a.tio").values
    assert np.array_equal(found["u"], grid) and np.array_equal(found["v"], -grid)

    calls = Calls(tmp_path, 2)
    columns = [[((0, first), (4, 1)) for first in range(rank, 6, 2)] for rank in range(2)]
    calls.open("a.tio", READ, settings)
    calls.inquire("v", shape=[4, 6])
    calls.get("v", -grid, calls.boxes(grid.shape, columns))
    calls.complete("close")
    calls.run()


def test_closing_a_file_leaves_other_hdf5_files_open(tmp_path):
    """TyphonIO shuts HDF5 down with its last file, if it is left to itself."""
    job = Job(tmp_path, 2)
    history = {"file": "u.h5", "append": True, "path": "library"}
    job.init(strategy(history=history, dump={"file": "u.tio", "path": "library"}))
    u = share_out(job, 10)
    for step in range(3):
        job.write("history", u=u(step))
        job.write("dump", u=u(step))
    job.finalize()
    job.run()
    assert np.array_equal(stored(tmp_path / "u.h5"), [values(20, step) for step in range(3)])
    assert np.array_equal(typhon(tmp_path / "u.tio").values["u"], values(20, 2))


def test_a_plain_hdf5_file_is_neither_read_nor_appended_to(tmp_path):
    with h5py.File(tmp_path / "u.tio", "w") as file:
        file["u"] = values(20)
    before = (tmp_path / "u.tio").read_bytes()
    job = Job(tmp_path, 2)
    job.init(
        strategy(save={"file": "u.tio", "append": True}, load={"file": "u.tio", "read": ["u"]})
    )
    u = share_out(job, 10)
    job.read("load", u=u(), fails=Status.CORRUPT, match="TyphonIO")
    job.write("save", u=u(), fails=Status.CORRUPT, match="TyphonIO")
    job.finalize()
    job.run()
    assert (tmp_path / "u.tio").read_bytes() == before


def test_what_typhonio_cannot_hold_is_refused_at_init(tmp_path):
    job = Job(tmp_path, 1)
    refused = [{"write": {"u": {"as": name}}} for name in ("a/b", "TIO_u", "u" * 64)]
    for keys in (*refused, {"files": 2}, {"exists": "update"}, {"compress": "deflate"}):
        job.init(strategy(save={"file": "u.tio"} | keys), fails=Status.STRATEGY, match="hdf5")
    job.run()
