"""What a record says of itself, and what it costs until it is due."""

import h5py
import netCDF4
import numpy as np
import pytest
from harness import Job, Status, needs_plugin

from periods.model import FILL, Model, check_record, load, strategy

pytestmark = needs_plugin("pnetcdf")
CLOCK = {"units": "days since 2000-01-01", "step": 1}


def test_a_rank_takes_its_samples_while_the_others_wait_elsewhere(tmp_path):
    model = Model(tmp_path, 2).start(strategy(CLOCK, period="5 days"))
    for rank in 0, 1:
        for step in range(1, 5):
            model.step_alone(rank, step)
        model.call("barrier")
    model.advance([5])
    model.end()
    check_record(load(tmp_path / "out.nc"), 0, range(1, 6))


def test_attributes_have_the_type_that_is_asked_for_or_that_of_the_values(tmp_path):
    attributes = {
        "flags": {"type": "int8", "value": [1, 2]},
        "height": {"type": "float", "value": "$t"},
        "actual_range": [1, 2],
        "cell_methods": "area: mean",
    }
    write = {"u": {"reduce": "max", "type": "float", "attributes": attributes}}
    model = Model(tmp_path, 2).start(strategy(CLOCK, period="1 day", write=write))
    model.advance([1])
    model.end()
    with netCDF4.Dataset(tmp_path / "out.nc") as file:
        u = file["u"]
        assert (u.flags.dtype, u.flags.tolist()) == ("i1", [1, 2])
        assert (u.height.dtype, u.height) == ("f4", 1)
        assert (u.actual_range.dtype, u._FillValue) == ("f4", np.float32(FILL))
        assert u.cell_methods == "area: mean time: maximum"


def test_an_attribute_that_does_not_fit_its_type_is_refused(tmp_path):
    attributes = {"flag": {"type": "int8", "value": 300}}
    model = Model(tmp_path, 2).start(strategy(CLOCK, period="1 day", attributes=attributes))
    model.step(1, 1, fails=Status.VALUE, match="attribute 'flag'")
    model.run()


@pytest.mark.parametrize("keys", [{"append": True}, {"period": {"steps": 1}}])
def test_floats_that_are_stored_as_doubles_keep_their_mask(tmp_path, keys):
    job = Job(tmp_path, 1)
    stream = {"write": {"u": {"type": "double"}}, "file": "out.nc"} | keys
    u = {"type": "array", "subtype": "float", "size": 2, "fill": FILL}
    job.init({"data": {"u": u}, "streams": {"out": stream}})
    job.expose("u", np.float32([1, FILL]))
    job.finalize()
    job.run()
    with netCDF4.Dataset(tmp_path / "out.nc") as file:
        assert file["u"][0].tolist() == [1, None]


@pytest.mark.parametrize("keys", [{"async": "server"}, {"files": 2, "async": "thread"}])
def test_a_change_at_the_end_of_a_large_once_variable_is_refused(tmp_path, keys):
    """It is more than is read back at a time."""
    job, mask = Job(tmp_path, 3, nodes=1), np.ones(2**20 + 8)
    array = {"type": "array", "subtype": "double", "size": mask.size, "global": "concatenate"}
    write = {"mask": {"once": True}, "step": {}}
    stream = {"on_event": "go", "write": write, "file": "out.h5", "append": True} | keys
    data = {"mask": array, "step": "int"}
    job.init({"data": data, "streams": {"out": stream}, "servers": {"per_node": 1}})
    job.write("go", mask=mask, step=1)
    job.write("go", mask=lambda rank: np.append(mask[1:], 1 + rank), step=2, fails=...)
    refusals = [job.steps[-1], job.flush(fails=...)]
    job.write("go", mask=mask, step=3)
    job.finalize()
    job.run()
    assert any("'mask' has `once`" in step.messages[0] for step in refusals)
    with h5py.File(tmp_path / "out.h5") as file:
        assert list(file["step"]) == [1, 3]
