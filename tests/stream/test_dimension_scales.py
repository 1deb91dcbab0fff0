"""Named dimensions in HDF5 files, as netCDF-C and h5py see them."""

import h5py
import numpy as np
import pytest
import xarray
from harness import Job, needs_plugin

pytestmark = needs_plugin("hdf5")
U, LON = np.arange(12.0).reshape(3, 4), np.array([10.0, 20, 30, 40])
DATA = {
    "u": {"type": "array", "subtype": "double", "size": [3, 4], "dimensions": ["lat", "lon"]},
    "lon": {"type": "array", "subtype": "double", "size": 4, "dimensions": ["lon"]},
    "lat": "int",
}


def play(tmp_path, *streams, ranks=2):
    named = {f"s{i}": {"on_event": f"s{i}", "file": "out.h5"} | s for i, s in enumerate(streams)}
    job = Job(tmp_path, ranks)
    job.init({"data": DATA, "streams": named})
    for name in named:
        job.write(name, u=U, lon=LON, lat=7)
    job.finalize()
    job.run()
    with h5py.File(tmp_path / "out.h5") as file:
        for scale in file.values():
            for reference, dimension in getattr(scale, "attrs", {}).get("REFERENCE_LIST", []):
                assert file[reference].dims[dimension][0] == scale
    return xarray.load_dataset(tmp_path / "out.h5", engine="netcdf4")


@pytest.mark.parametrize("how", [{}, {"path": "library"}, {"files": 2}, {"compress": "deflate"}])
def test_xarray_sees_names_and_coordinates(tmp_path, how):
    stored = play(tmp_path, {"write": ["u", "lon"]} | how)
    assert (stored.u.dims, sorted(stored.variables)) == (("lat", "lon"), ["lon", "u"])
    np.testing.assert_array_equal(stored.u.sel(lon=30), U[:, 2])


def test_records_have_their_dimension_too(tmp_path):
    stored = play(tmp_path, {"write": {"u": None, "lon": {"once": True}}, "append": True})
    assert dict(stored.u.sizes) == {"time": 1, "lat": 3, "lon": 4}


def test_a_coordinate_may_come_after_the_variables_that_use_it(tmp_path):
    stored = play(tmp_path, {"write": "u", "append": True}, {"write": "lon"})
    assert stored.u.lon.values.tolist() == LON.tolist()
    assert set(stored.dims) == {"time", "lat", "lon"}


@pytest.mark.parametrize(
    "streams", [[{"write": ["u", "lat"]}], [{"write": "u"}, {"write": "lat", "exists": "extend"}]]
)
def test_a_variable_keeps_its_name_though_a_dimension_has_it(tmp_path, streams):
    stored = play(tmp_path, *streams)
    assert (stored.lat.item(), stored.u.dims) == (7, ("lat_3", "lon"))


def test_replacing_variables_leaves_no_loose_reference(tmp_path):
    again = {name: {"exists": "replace", "type": "float"} for name in ["lon", "u"]}
    first = {"write": {"lon": None, "u": [{}, {"as": "v"}]}}
    stored = play(tmp_path, first, {"write": again, "exists": "update"})
    assert stored.v.dims == stored.u.dims == ("lat", "lon")
    assert (stored.lon.dtype, stored.lon.values.tolist()) == ("f4", LON.tolist())


def test_variables_in_groups_share_the_dimensions_of_the_root(tmp_path):
    play(tmp_path, {"write": {"lon": None, "u": {"as": "ocean/u"}}})
    assert xarray.load_dataset(tmp_path / "out.h5", engine="netcdf4", group="ocean").u.dims == (
        "lat",
        "lon",
    )
