"""Files as other programs write them, and slips in a strategy."""

import re

import h5py
import numpy as np
import pytest
from harness import CLUSTER, Job, Status, needs_plugin
from harness.rows import share_out, strategy, values


def read(directory, file, count, ranks=2, **keys):
    job = Job(directory, ranks, timeout=30)
    job.init(strategy(load={"file": file, "read": ["u"]} | keys))
    got = job.read("load", u=share_out(job, count // (ranks or 1))(9))["u"]
    job.finalize()
    job.run()
    return np.concatenate(list(got.arrays.values()))


@needs_plugin("netcdf")
@pytest.mark.parametrize("path", ["auto", "library"])
def test_xarrays_file_is_appended_to(tmp_path, path):
    import xarray

    variables = {"u": (["time", "x"], [values(600)]), "time_bnds": (["time", "nb"], [[0.0, 1]])}
    xarray.Dataset(variables).to_netcdf(tmp_path / "u.nc", engine="netcdf4", unlimited_dims="time")
    job = Job(tmp_path, 2, timeout=30)
    data = {"time_bnds": {"type": "array", "subtype": "double", "size": 2}}
    save = {"file": "u.nc", "append": True, "write": ["u", "time_bnds"], "path": path}
    job.init(strategy(data=data, save=save))
    u = share_out(job, 300)
    for step in 1, 2:
        job.write("save", u=u(step), time_bnds=np.array([step, step + 1.0]))
    job.finalize()
    job.run()
    with xarray.open_dataset(tmp_path / "u.nc") as file:
        assert np.array_equal(file.u, [values(600, step) for step in range(3)])
        assert file.time_bnds.values.tolist() == [[0, 1], [1, 2], [2, 3]]


@pytest.mark.parametrize("path", ["auto", "library"])
@pytest.mark.parametrize("count", [2, 40_000])
def test_a_dataset_that_was_never_written_holds_its_fill(tmp_path, path, count):
    with h5py.File(tmp_path / "u.h5", "w") as file:
        file.create_dataset("u", (count,), "f8", fillvalue=4)
    assert np.array_equal(read(tmp_path, "u.h5", count, path=path), np.full(count, 4.0))


@needs_plugin("netcdf")
@pytest.mark.parametrize("kind", ["NETCDF4", "NETCDF4_CLASSIC", "NETCDF3_CLASSIC"])
@pytest.mark.parametrize("ranks", [None, 2])
def test_the_content_of_a_nc_file_chooses_the_backend(tmp_path, kind, ranks):
    import netCDF4

    with netCDF4.Dataset(tmp_path / "u.nc", "w", format=kind) as file:
        file.createDimension("x", 8)
        file.createVariable("u", "f8", ["x"])[:] = values(8)
    assert np.array_equal(read(tmp_path, "u.nc", 8, ranks), values(8))


@needs_plugin("netcdf")
def test_an_enum_is_read_as_its_numbers(tmp_path):
    import netCDF4

    with netCDF4.Dataset(tmp_path / "u.nc", "w") as file:
        file.createDimension("x", 4)
        cloud = file.createEnumType("u1", "cloud", {"clear": 0, "cumulus": 3})
        file.createVariable("u", cloud, ["x"])[:] = [0, 3, 3, 0]
    assert list(read(tmp_path, "u.nc", 4)) == [0, 3, 3, 0]


@pytest.mark.parametrize("ranks", [None, 2])
def test_h5pys_strings_are_read(tmp_path, ranks):
    with h5py.File(tmp_path / "u.h5", "w") as file:
        file["title"], file["names"], file.attrs["note"] = "Meer", ["a", "größer"], "hello"
    text = {"type": "string", "size": 12}
    data = {"title": text, "note": text, "names": {"type": "array", "subtype": text, "size": 2}}
    load = {"file": "u.h5", "read": ["title", "names"], "attributes": {"note": "$note"}}
    job = Job(tmp_path, ranks)
    job.init(strategy(data=data, load=load))
    blank = np.zeros((), "S12")
    got = job.read("load", title=blank, note=blank, names=np.zeros(2, "S12"))
    job.finalize()
    job.run()
    for rank in range(ranks or 1):
        assert (got["title"].arrays[rank], got["note"].arrays[rank]) == (b"Meer", b"hello")
        assert [name.decode() for name in got["names"].arrays[rank]] == ["a", "größer"]


@pytest.mark.parametrize("ranks", [None, 3])
def test_another_programs_virtual_dataset_is_read(tmp_path, ranks):
    layout = h5py.VirtualLayout((600,), "f8")
    for part in range(2):
        with h5py.File(tmp_path / f"{part}.h5", "w") as file:
            file["d"] = values(600)[part::2]
        layout[part::2] = h5py.VirtualSource(f"{part}.h5", "d", (300,))
    with h5py.File(tmp_path / "u.h5", "w") as file:
        file.create_virtual_dataset("u", layout)
    assert np.array_equal(read(tmp_path, "u.h5", 600, ranks), values(600))
    (tmp_path / "1.h5").unlink()
    job = Job(tmp_path, ranks)
    job.init(strategy(load={"file": "u.h5", "read": ["u"]}))
    # A node that still has the name cached gets an error from the file system.
    status = Status.IO if CLUSTER and ranks else Status.CORRUPT
    job.read("load", u=share_out(job, 600 // (ranks or 1))(), fails=status, match="1.h5")
    job.finalize()
    job.run()


def test_what_never_fired_is_told_once_with_the_nearest_event(tmp_path):
    state = {"data": ["step"], "save_on": "checkpoint", "levels": {"local": {"dir": "saves"}}}
    job = Job(tmp_path, 2)
    job.init(strategy(top={"checkpoints": {"state": state}}, snapshot={"file": "u.h5"}))
    for event in "start", "snapshots", "check_point":
        job.event(event)
    job.finalize()
    assert re.findall(r"warning: \w+ '(\w+)' never fired.*nearest.* '(\w+)'", job.run().stderr) == [
        ("snapshot", "snapshots"),
        ("state", "check_point"),
    ]


def test_a_restore_says_which_save_it_took_and_from_when(tmp_path):
    state = {"data": ["step"], "save_on": "keep", "restore_on": "restore"}
    job = Job(tmp_path, 2)
    job.init(strategy(top={"checkpoints": {"state": state | {"levels": {"local": {"dir": "s"}}}}}))
    job.write("keep", step=1)
    job.write("keep", step=2)
    job.read("restore", step=0)
    job.finalize()
    [line] = job.run().stderr.splitlines()
    assert re.search(r"restored save 2\b.*\d{4}-\d\d-\d\d.\d\d:\d\d", line)
