"""What is particular to netCDF files."""

import subprocess

import numpy as np
from harness import Status

from conformance.cases import case
from conformance.cases.records import append, record
from conformance.items import Item, mapped, ramp, replicated, rows

KINDS = {
    "pnetcdf-cdf1": "classic",
    "netcdf-cdf2": "64-bit offset",
    "netcdf": "netCDF-4",
    "pnetcdf": "cdf5",
}


def ncdump(*arguments):
    return subprocess.run(["ncdump", *arguments], capture_output=True, text=True, check=True).stdout


@case("cf")
def ncdump_and_xarray_see_dimensions_units_and_missing_values(t):
    whole, maps = ramp(2, 4, dtype="f4"), [[0, 4], [1, 5], [2, 6], [3, -1]]
    items = {
        "time": replicated(0.5),
        "sst": mapped(whole, maps, fill=-99, dimensions=["lat", "lon"], attributes={"units": "K"}),
        "wet": replicated([True, False], dimensions=["lat"]),
        "name": replicated(b"abc", "S4"),
    }
    for _ in range(2):
        t.write(items, append=True)

    @t.then
    def _():
        import xarray

        assert ncdump("-k", t.file).strip() == KINDS.get(t.variant.name, KINDS[t.variant.backend])
        text = ncdump(t.file)
        assert "time = UNLIMITED ; // (2 currently)" in text
        assert "float sst(time, lat, lon) ;" in text
        assert "sst:_FillValue = -99.f ;" in text
        assert "5, 6, 7, _ ;" in text
        with xarray.open_dataset(t.file) as file:
            assert file.sst.dims == ("time", "lat", "lon")
            assert file.sst.units == "K"
            assert np.array_equal(file.sst.isnull(), [whole == 8] * 2)
            assert file.wet.dtype == bool
            assert list(file["name"].values) == [b"abc"] * 2


@case("cf")
def names_and_types_that_netcdf_lacks_are_refused_at_init(t):
    for name in ["-u", "u ", "a\tb", "x" * 257, "a//b"] + ["a/b"] * (not t.can("groups")):
        t.refused({"u": t.split(ramp(8))}, "`as`", write={"u": {"as": name}})
    t.refused({"z": replicated(1j)}, ["complex128", "hdf5"])
    for dtype in [] if t.can("wide") else ["int64", "uint8"]:
        t.refused({"n": replicated(1, dtype)}, [dtype, "cdf5"])
    t.lists([])


@case("cf")
def what_shows_only_at_run_time_is_refused_and_leaves_no_file(t):
    u, n = t.split(ramp(8), dimensions=["x"]), replicated(-1, "i4")
    t.write({"u": u, "n": n}, Status.VALUE, "'-1'", write={"u": {"as": "${n:d}"}})
    t.write({"u": u, "v": t.split(ramp(9), dimensions=["x"])}, Status.VALUE, ["'x'", "8", "9"])
    t.write({"u": t.split(ramp(8), dimensions=["a/b"])}, Status.VALUE, ["'a/b'", "dimension"])
    t.write({"u": u}, Status.VALUE, ["'pair'", "hdf5"], attributes={"pair": {"a": 1, "b": 2.5}})
    if not t.can("wide"):
        t.write({"u": u}, Status.VALUE, ["'big'", "CDF-5"], attributes={"big": 2**40})
    if not t.can("empty"):
        t.write({"none": rows([ramp(0)] * 4)}, Status.VALUE, ["'none'", "netCDF-4"], append=True)
    t.lists([])


@case("cf", "not wide")
def variables_too_large_for_the_format(t):
    def huge(size):
        where = {"size": [size], "start": ["${tr.rank}"]}
        declaration = {"type": "array", "subtype": "double", "size": 1, "global": where}
        return Item(declaration, lambda rank: np.ones(1))

    t.refused({"big": huge(5 * 2**27)}, ["'big'", "CDF-5"])
    t.write({"n": replicated(5 * 2**27, "i4"), "big": huge("$n")}, Status.VALUE, ["'big'", "CDF-5"])
    if t.variant.name == "pnetcdf-cdf1":  # The third would start above 2 GiB.
        t.write(dict.fromkeys("abc", huge(3 * 2**26)), Status.VALUE, ["too large", "CDF-5"])
    t.lists([])


@case("cf")
def another_record_dimension_is_refused(t):
    append(t, [1, 2])
    other = {"key": "step", "dimension": "t"}
    t.write(record(t, 3), Status.VALUE, "append.dimension", append=other)
    t.holds({"step": [1, 2]})


@case("cf")
def a_refused_restart_drops_no_record(t):
    append(t, [1, 2, 3])
    clash = {"a": t.split(ramp(8), dimensions=["x"]), "b": t.split(ramp(9), dimensions=["x"])}
    t.write(record(t, 2) | clash, Status.VALUE, "'x'", append={"key": "step"})
    t.holds({"step": [1, 2, 3]})


@case("cf", "both")
def the_other_netcdf_backend_continues_the_file(t):
    append(t, [1, 2, 3])
    backend = "pnetcdf" if t.variant.backend == "netcdf" else "netcdf"
    other = {"backend": backend, "path": "auto", "options": {}}
    if t.can("groups"):
        t.write(record(t, 3), Status.IO, "backend: netcdf", append={"key": "step"}, **other)
        return
    append(t, [3, 4], **other)
    t.holds({"step": [1, 2, 3, 4]})
