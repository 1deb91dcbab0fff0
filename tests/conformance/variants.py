"""Every way of storing that the suite covers. A new backend adds a row here and a reader."""

from collections.abc import Callable
from dataclasses import dataclass, field

from harness import has_plugin

from conformance.readers import beside_mesh, bp, hdf5, netcdf, raw
from conformance.site_readers import sion, typhon


@dataclass(frozen=True)
class Variant:
    name: str
    reader: Callable
    suffix: str
    settings: dict = field(hash=False)
    can: frozenset = frozenset()

    @property
    def backend(self):
        return self.settings["backend"]


# wide: unsigned and 64-bit integers. empty: length 0 anywhere. late: a variable that first appears
# in a later record. cf: the file is netCDF. both: so are two backends. main: also
# runs the cases that need many ranks. varies: records may differ in shape. no-append: a case ends
# at its first append, which must be refused.
ALL = {"wide", "complex", "struct", "groups", "empty", "late", "update", "split"}
HDF5 = ALL | {"deflate", "zstd"}
CLASSIC = {"late", "update", "cf"}
if has_plugin("netcdf") and has_plugin("pnetcdf"):
    CLASSIC.add("both")
NETCDF4 = CLASSIC | {"wide", "groups", "empty", "deflate"}
VTKHDF = HDF5 - {"update", "split", "zstd"} | {"mesh"}
RAW = ALL - {"late"}
BP = ALL - {"struct", "update"}
SION = ALL - {"update"} | {"no-append"}
TYPHON = {"wide", "complex", "empty", "late", "varies"}


def variant(name, reader, suffix, can, path=None, **options):
    settings = {"backend": name.split("-")[0], "path": path, "options": options}
    return Variant(name, reader, suffix, {k: v for k, v in settings.items() if v}, frozenset(can))


VARIANTS = {
    v.name: v
    for v in [
        variant("hdf5-direct", hdf5, ".h5", HDF5 | {"main"}),
        variant("hdf5-library", hdf5, ".h5", HDF5, "library"),
        variant("pnetcdf-direct", netcdf, ".nc", CLASSIC | {"wide", "main"}, "direct"),
        variant("pnetcdf-library", netcdf, ".nc", CLASSIC | {"wide"}, "library"),
        variant("pnetcdf-cdf1", netcdf, ".nc", CLASSIC, format="cdf1"),
        variant("netcdf-direct", netcdf, ".nc", NETCDF4 | {"main"}),
        variant("netcdf-library", netcdf, ".nc", NETCDF4, "library"),
        variant("netcdf-cdf2", netcdf, ".nc", CLASSIC, format="cdf2"),
        variant("mpiio-direct", raw, ".bin", RAW | {"main"}, "direct"),
        variant("mpiio-library", raw, ".bin", RAW, "library"),
        variant("vtkhdf-direct", beside_mesh, ".vtkhdf", VTKHDF),
        variant("vtkhdf-library", beside_mesh, ".vtkhdf", VTKHDF, "library"),
        variant("adios2", bp, ".bp", BP | {"main"}),
        variant("sionlib", sion, ".sion", SION | {"main"}),
        variant("typhonio-direct", typhon, ".tio", TYPHON | {"main"}),
        variant("typhonio-library", typhon, ".tio", TYPHON, "library"),
    ]
}
