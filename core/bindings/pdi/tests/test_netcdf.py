"""decl_netcdf, key by key."""

import netCDF4
import numpy as np
import pytest
from harness import Job, Status, needs_plugin

pytestmark = needs_plugin("netcdf")
GRID = np.arange(6.0).reshape(2, 3)
DECLARATIONS = """
metadata: {step: int, rank: int}
data:
  grid: {type: array, subtype: double, size: [2, 3]}
  n: int
  sizes: {type: array, subtype: long, size: 2}
  tag: {type: array, subtype: char, size: 2}
  point:
    type: struct
    +decl_netcdf.type: point_t
    members:
      - id: short
      - at: {type: struct, members: [x: double, y: float]}
      - w: {type: array, subtype: int, size: 2}
plugins:
"""
POINT = np.dtype(
    [("id", "i2"), ("at", np.dtype([("x", "f8"), ("y", "f4")], align=True)), ("w", "i4", 2)],
    align=True,
)


def test_groups_variables_and_attributes(tmp_path):
    job = Job(tmp_path, ranks=None)
    job.init(
        DECLARATIONS
        + """
  decl_netcdf:
    - file: a.nc
      on_event: save
      when: $step > 0
      deflate: 2
      groups: {/: {attributes: {title: basin}}, g: {attributes: {step: $step}}}
      variables:
        g/v1: {type: array, subtype: float, size: [2, 3], dimensions: [y, 'x$step'],
               chunking: [1, 3], attributes: {gain: 0.5}}
        g/grid: {dimensions: [y, z], deflate: 7}
        n: ~
      write:
        grid: [variable: g/v$step, variable: g/grid, variable: grid]
        n: ~
        tag: ~
        step: {when: $step > 5}
    - file: a.nc
      on_event: load
      groups: {/: {attributes: {title: basin}}, g: {attributes: {step: $n}}}
      read: {grid: {variable: g/v1}, sizes: {size_of: g/grid}, rank: {variable: n}}
    - {file: absent.nc, on_event: absent, read: n}
"""
    )
    for step in (0, 1):
        job.write("save", step=step, grid=GRID * step, n=-7, tag="hi")
    loaded = job.read("load", grid=GRID * 0, sizes=[0, 0], n=0, rank=0)
    job.read("absent", n=0, fails=Status.NOT_FOUND)
    job.finalize()
    job.run()
    assert {name: step.arrays[0].tolist() for name, step in loaded.items()} == {
        "grid": GRID.tolist(),
        "sizes": [2, 3],
        "n": 1,
        "rank": -7,
    }
    assert not (tmp_path / "absent.nc").exists()
    with netCDF4.Dataset(tmp_path / "a.nc") as file:
        assert (file.data_model, file.title, file["g"].step) == ("NETCDF4", "basin", 1)
        assert set(file.variables) == {"grid", "n", "tag"}
        assert file["grid"].dimensions == ("grid_0", "grid_1")
        assert not file["grid"].filters()["zlib"]
        assert file["tag"][:].tobytes() == b"hi" and file["tag"].dtype == "S1"
        typed = file["g/v1"]
        assert (typed.dtype, typed.dimensions, typed.gain) == (np.float32, ("y", "x1"), 0.5)
        assert typed.chunking() == [1, 3] and typed.filters()["shuffle"]
        assert [file[f"g/{name}"].filters()["complevel"] for name in ("v1", "grid")] == [2, 7]
        assert list(file["g"].dimensions) == ["y", "x1", "z"]


def test_a_struct_is_a_compound_and_reads_back(tmp_path):
    job = Job(tmp_path, ranks=None)
    job.init(DECLARATIONS + "  decl_netcdf: {file: a.nc, write: point, read: point}")
    point = np.array((3, (1.5, 2.5), [4, 5]), POINT)
    job.expose("point", np.zeros((), POINT))
    job.expose("point", point)
    loaded = job.load("point", np.zeros((), POINT))
    job.finalize()
    job.run()
    assert loaded.arrays[0] == point
    with netCDF4.Dataset(tmp_path / "a.nc") as file:
        assert file["point"].datatype.name == "point_t"
        assert file["point"][...]["at"]["y"] == 2.5


@pytest.mark.parametrize("deflate", [0, 1])
def test_ranks_fill_an_unlimited_dimension(tmp_path, deflate):
    job = Job(tmp_path, ranks=3)
    job.init(
        DECLARATIONS
        + f"""
  mpi:
  decl_netcdf:
    file: a.nc
    on_event: save
    communicator: $MPI_COMM_WORLD
    deflate: {deflate}
    variables:
      grid: {{type: array, subtype: double, size: [0, 6, 3], dimensions: [time, y, x]}}
      n: {{type: array, subtype: int, size: 0}}
    write:
      grid: {{variable_selection: {{start: [$step, $rank * 2, 0], subsize: [1, 2, 3]}}}}
      n: {{variable_selection: {{start: [$step * 3 + $rank]}}}}
"""
    )
    job.metadata(rank=lambda r: r)
    for step in range(3):
        job.write("save", step=step, grid=lambda r, s=step: GRID + 6 * r + 18 * s, n=lambda r: r)
    job.finalize()
    job.run()
    with netCDF4.Dataset(tmp_path / "a.nc") as file:
        assert file.dimensions["time"].isunlimited() and file.dimensions["n_0"].isunlimited()
        assert (file["grid"][:] == np.arange(54).reshape(3, 6, 3)).all()
        assert file["n"][:].tolist() == [0, 1, 2] * 3


@pytest.mark.parametrize("ranks", [1, 3])
def test_what_is_not_written_has_the_fill_value(tmp_path, ranks):
    job = Job(tmp_path, ranks=ranks)
    job.init(
        DECLARATIONS
        + """
  mpi:
  decl_netcdf:
    file: a.nc
    on_event: save
    communicator: $MPI_COMM_WORLD
    variables: {grid: {type: array, subtype: double, size: [400, 3]}}
    write: {grid: {variable_selection: {start: [$rank * 2, 0], subsize: [2, 3]}}}
"""
    )
    job.metadata(rank=lambda r: r)
    job.write("save", grid=lambda r: GRID + 6 * r)
    job.finalize()
    job.run()
    with netCDF4.Dataset(tmp_path / "a.nc") as file:
        file.set_auto_mask(False)
        stored = file["grid"][:].ravel()
    assert stored[: 6 * ranks].tolist() == list(range(6 * ranks))
    assert (stored[6 * ranks :] == netCDF4.default_fillvals["f8"]).all()


def test_sizes_are_checked(tmp_path):
    job = Job(tmp_path, ranks=None)
    entry = DECLARATIONS + "  decl_netcdf: {file: a.nc, %s}"
    shared = "variables: {sizes: {dimensions: [x]}, grid: {dimensions: [y, x]}}"
    job.init(entry % f"{shared}, write: [sizes, grid], read: {{grid: {{variable: sizes}}}}")
    job.expose("sizes", [1, 2])
    job.expose("grid", GRID, fails=Status.VALUE, match="dimension 'x' has length 3")
    job.load("grid", GRID, fails=Status.VALUE, match="shape")
    job.finalize()
    job.run()
