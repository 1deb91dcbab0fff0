"""What the stored numbers stand for survives a write or a read."""

import h5py
import numpy as np
import pytest
from harness import Job, Status, needs_plugin
from harness.rows import DECLARATIONS, share_out, strategy, values

from safety.formats import History, every_format, formats

SQUARE = {"type": "array", "subtype": "double", "size": [3, 3]}
PACKING = {"scale_factor": 0.01, "add_offset": 280.0}


@every_format
@pytest.mark.parametrize("fill", [None, -5.0])
def test_elements_in_no_box_hold_the_fill(tmp_path, variant, fill):
    job, name = Job(tmp_path, 2), f"u{variant.suffix}"
    transfers = ["w", "u"]
    data = {
        "w": {"type": "array", "subtype": "double", "size": 5000},
        "u": DECLARATIONS["data"]["u"] | ({"fill": fill} if fill else {}),
    }
    keys = variant.settings | {"file": name}
    job.init(strategy(data=data, save=keys | {"write": transfers}, load=keys | {"read": ["u"]}))
    job.metadata(
        count=np.int64(1000), first=lambda r: np.int64(500 + 2500 * r), whole=np.int64(5000)
    )
    job.write("save", w=np.full(5000, 7.0), u=np.ones(1000))
    share_out(job, 2500)
    got = job.read("load", u=np.full(2500, 9.0))["u"]
    job.finalize()
    job.run()
    expected = np.full(5000, fill or 0.0)
    expected[500:1500] = expected[3000:4000] = 1
    assert np.array_equal(np.r_[got.arrays[0], got.arrays[1]], expected)
    if variant.backend != "adios2":  # Its own readers leave alone what no block covers.
        assert np.array_equal(variant.reader(tmp_path / name).values["u"], expected)


def test_sharing_a_name_twice_in_a_transaction_is_told(tmp_path):
    job = Job(tmp_path, None)
    job.init(strategy(save={"file": "u.h5"}))
    u = share_out(job, 4)
    with job.transaction("save"):
        job.expose("u", u(0))
        job.expose("u", u(1))
    job.finalize()
    assert "warning: 'u'" in job.run().stderr


@formats()
def test_packed_numbers_are_physical_in_memory(tmp_path, variant):
    job, name = Job(tmp_path, 1), f"u{variant.suffix}"
    keys = variant.settings | {"file": name}
    save = keys | {"write": {"u": {"type": "int16", "attributes": PACKING}}}
    raw = keys | {"read": {"u": {"packed": "raw"}}}
    job.init(strategy(save=save, load=keys | {"read": ["u"]}, raw=raw))
    share_out(job, 3)
    job.write("save", u=np.array([270.0, 280, 290]))
    physical, numbers = (job.read(event, u=np.zeros(3))["u"] for event in ("load", "raw"))
    job.finalize()
    job.run()
    assert list(variant.reader(tmp_path / name).values["u"]) == [-1000, 0, 1000]
    assert list(numbers.arrays[0]) == [-1000, 0, 1000]
    assert list(physical.arrays[0]) == [270, 280, 290]


@formats("netcdf-direct", "pnetcdf-direct")
def test_masks_follow_the_stored_type(tmp_path, variant):
    import netCDF4

    attributes = {"missing_value": 1e20, "valid_range": [0.1, 1e30]}
    write = {"u": {"type": "float", "attributes": attributes}}
    job = Job(tmp_path, 1)
    job.init(strategy(save=variant.settings | {"file": "u.nc", "write": write}))
    share_out(job, 4)
    job.write("save", u=np.array([0.1, 1e20, 0, 5]))
    job.finalize()
    job.run()
    with netCDF4.Dataset(tmp_path / "u.nc") as file:
        assert file["u"].missing_value.dtype == file["u"].valid_range.dtype == np.float32
        assert list(file["u"][:].mask) == [False, True, True, False]


@formats()
def test_other_units_are_not_appended(tmp_path, variant):
    job = Job(tmp_path, 2)
    for step, units, fails in (0, "K", None), (1, "degC", Status.VALUE), (2, "K", None):
        history = History(variant, write={"step": {}, "u": {"attributes": {"units": units}}})
        history.begin(job)(step, fails=fails, match=["'K'", "'degC'"])
        job.finalize()
    job.run()
    assert history.steps_in(tmp_path / "out") == [0, 2]


@formats()
def test_a_transposed_square_is_an_error(tmp_path, variant):
    job, keys = Job(tmp_path, 2), variant.settings | {"file": f"u{variant.suffix}"}
    job.init(strategy(data={"u": SQUARE | {"dimensions": ["lon", "lat"]}}, save=keys))
    job.write("save", u=np.eye(3))
    job.finalize()
    job.init(
        strategy(data={"u": SQUARE | {"dimensions": ["lat", "lon"]}}, load=keys | {"read": ["u"]})
    )
    job.read("load", u=np.eye(3), fails=Status.VALUE, match=["u(lon, lat)", "[lat, lon]"])
    job.finalize()
    job.run()


@formats("netcdf-direct", "netcdf-library", "hdf5-direct", "hdf5-library")
def test_a_big_endian_variable_is_updated(tmp_path, variant):
    import netCDF4

    with netCDF4.Dataset(tmp_path / "u.nc", "w") as file:
        file.createDimension("x", 40_000)
        file.createVariable("u", ">f8", ["x"], endian="big")[:] = 1
    job = Job(tmp_path, 2)
    job.init(strategy(save=variant.settings | {"file": "u.nc", "exists": "update"}))
    job.write("save", u=share_out(job, 20_000)(23))
    job.finalize()
    job.run()
    with netCDF4.Dataset(tmp_path / "u.nc") as file:
        assert np.array_equal(file["u"][:], values(40_000, 23))


@formats("pnetcdf-direct", "pnetcdf-library", "netcdf-cdf2")
@pytest.mark.parametrize("append", [False, True])
def test_a_classic_file_that_was_cut_short_is_corrupt(tmp_path, variant, append):
    job, keys = Job(tmp_path, 2), variant.settings | {"file": "u.nc"}
    load = keys | {"read": ["u"]} | ({"record": -1} if append else {})
    job.init(strategy(save=keys | {"append": append}, load=load))
    u = share_out(job, 4000)
    job.write("save", u=u())
    job.shell("truncate -s -800 u.nc")
    job.read("load", u=u(), fails=Status.CORRUPT, match="cut short")
    job.finalize()
    job.run()


def test_an_attributes_path_is_a_template(tmp_path):
    job, where = Job(tmp_path, None), "Level${step}"
    save = {"file": "u.h5", "write": {"u": {"as": f"{where}/u"}}, "attributes": {f"{where}/n": 7}}
    job.init(strategy(save=save))
    job.write("save", step=3, u=share_out(job, 4)())
    job.finalize()
    job.run()
    with h5py.File(tmp_path / "u.h5") as file:
        assert list(file) == ["Level3"]
        assert file["Level3"].attrs["n"] == 7


@needs_plugin("pnetcdf")
def test_pdi_programs_get_the_stored_numbers(tmp_path):
    import netCDF4

    with netCDF4.Dataset(tmp_path / "u.nc", "w") as file:
        file.createDimension("x", 3)
        file.createVariable("u", "f8", ["x"])[:] = [-1000, 0, 1000]
        file["u"].setncatts(PACKING)
    job = Job(tmp_path, None)
    job.init("""
        data: {u: {type: array, subtype: double, size: 3}}
        plugins: {decl_netcdf: {file: u.nc, read: [u]}}
    """)
    got = job.load("u", np.zeros(3))
    job.finalize()
    job.run()
    assert list(got.arrays[0]) == [-1000, 0, 1000]
