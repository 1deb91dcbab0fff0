"""Blocks of an adaptive mesh, a plane of a field, and an image for ParaView."""

from pathlib import Path

import arrays
import h5py
import numpy as np
from frame import MIB, Contender, Job, Ratio, Row, check_indices

METADATA = """
metadata:
  path: string
  side: int64
  count: int64
  starts: &table {type: array, subtype: int64, size: [$count, 3]}
  sizes: *table
"""
BLOCKS = """{type: blocks, subtype: double, count: $count, starts: starts, sizes: sizes,
             global: {size: [$side, $side, $side]}}"""
SLAB = """{type: array, subtype: double, size: ['$sizes[0][0]', $side, $side],
           global: {size: [$side, $side, $side], start: ['$starts[0][0]', 0, 0]}}"""
PLANE = 5


def check_cube(path: Path) -> None:
    with h5py.File(path) as file:
        check_indices(file["field"], len(file["field"]) ** 3)


def strategy(declaration: str, transfer: str = "") -> str:
    stream = f"{{file: $path, backend: hdf5, write: {{field: {{{transfer}}}}}}}"
    return f"{METADATA}data: {{field: {declaration}}}\nstreams: {{out: {stream}}}"


def plane(job: Job, axis: int) -> Contender:
    def verify(path: Path) -> None:
        with h5py.File(path) as file:
            found = file["field"][()]
        side = max(found.shape)
        place = [i + PLANE * (d == axis) for d, i in enumerate(np.indices(found.shape))]
        wanted = np.ravel_multi_index(place, (side,) * 3)
        if found.size != side**2 or not np.array_equal(found, wanted):
            raise SystemExit("a plane has wrong values")

    start = [PLANE * (d == axis) for d in range(3)]
    size = ", ".join("1" if d == axis else "$side" for d in range(3))
    text = strategy(SLAB, f"select: {{start: {start}, size: [{size}]}}")
    return job.contender("Tailrace", "blocks", verify=verify, strategy=text, slabs=1)


def image(job: Job) -> Contender:
    def verify(path: Path) -> None:
        with h5py.File(path) as file:
            check_indices(file["VTKHDF/PointData/field"], job.mib * MIB // 8)

    text = arrays.strategy("vtkhdf", "mesh: image")
    return job.contender("Tailrace", "array", verify=verify, file="out.vtkhdf", strategy=text)


def rows(job: Job) -> list[Row]:
    def cube(label: str, program: str, text: str | None, **arguments: int | str) -> Contender:
        return job.contender(
            label,
            program,
            verify=check_cube,
            file="out.h5",
            strategy=text,
            ranks=None,
            env=None,
            **arguments,
        )

    ours = cube("Tailrace", "blocks", strategy(BLOCKS))
    contiguous = [
        cube("HDF5, a call a block", "blocks_hdf5", None, how="independent"),
        cube("collective HDF5", "blocks_hdf5", None, how="collective"),
    ]
    chunked = cube("HDF5, a chunk a block", "blocks_hdf5", None, how="chunked")
    whole = cube("the whole field", "blocks", strategy(SLAB), slabs=1)
    plain = arrays.in_hdf5(job, "Tailrace's plain HDF5", "array", arrays.strategy())
    return [
        Ratio("Blocks of 32³, new boxes at each write", ours, [*contiguous, chunked], 3),
        Ratio("The same, against a contiguous dataset like ours", ours, contiguous, 3),
        Ratio("A plane across the slowest axis", plane(job, 0), [whole], 50),
        Ratio("A plane across the fastest axis", plane(job, 2), [whole], 50),
        Ratio("A VTKHDF image", image(job), [plain], 0.95),
    ]
