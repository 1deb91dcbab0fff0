"""The contenders that write data.h's fields, and the checks of their files."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from frame import MIB, Contender, Figures, Job
from numpy.typing import NDArray

Verify = Callable[[Path], Figures | None]
COLUMNS = 8192  # Of the smooth field.


def strategy(
    count: int, backend: str, keys: str = "", subtype: str = "double", reads: bool = False
) -> str:
    """For bench-fields. `keys` go into its stream."""
    names = [f"f{number}" for number in range(count)]
    reading = f"  in: {{on_event: read, read: {names}, file: $path, backend: {backend}}}"
    return f"""
metadata:
  path: string
  whole: &pair {{type: array, subtype: int64, size: 2}}
  local: *pair
  offset: *pair
x-field: &field
  {{type: array, subtype: {subtype}, size: $local, global: {{size: $whole, start: $offset}}}}
data: {{{", ".join(f"{name}: *field" for name in names)}}}
streams:
  out: {{on_event: write, write: [{", ".join(names)}], file: $path, backend: {backend}, {keys}}}
{reading if reads else ""}
"""


def check_counting(arrays: Iterable[Any], elements: int) -> None:
    """Taken together, the arrays must hold 0, 1, 2 and so on."""
    seen = 0
    for array in arrays:
        if not np.array_equal(np.ravel(array), np.arange(seen, seen + array.size)):
            raise SystemExit(f"a file has wrong values after element {seen}")
        seen += array.size
    if seen != elements:
        raise SystemExit(f"a file has {seen} elements, not {elements}")


def checker(job: Job, suffix: str, count: int) -> Verify:
    """Reads the file with the own reader of the format that has this suffix."""
    names = [f"f{number}" for number in range(count)]
    elements = job.mib * (MIB // 8 if count == 1 else 256 * count)

    def verify(path: Path) -> None:
        import adios2
        import netCDF4

        if suffix == ".bp":
            with adios2.FileReader(str(path)) as steps:
                check_counting((steps.read(name) for name in names), elements)
        else:
            with netCDF4.Dataset(path) if suffix == ".nc" else h5py.File(path) as file:
                check_counting((np.asarray(file[name][:]) for name in names), elements)

    return verify


def smooth(first: int, end: int) -> NDArray[np.float64]:
    """These rows of data.c's field."""
    dice = np.arange(first * COLUMNS, end * COLUMNS, dtype=np.uint64).reshape(-1, COLUMNS)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
        dice = (dice ^ dice >> np.uint64(shift)) * np.uint64(factor)
    wave = np.outer(np.cos(np.arange(first, end) / 200), 20 * np.sin(np.arange(COLUMNS) / 300))
    return np.asarray(280 + wave + 0.1 * (dice >> np.uint64(40)) / 2**24, np.float64)


def smooth_checker(job: Job, bits: int = 23) -> Verify:
    """Also gives the file's size. The values lie between 256 and 512, and keep so many bits."""
    # One unit in a float's last place more, since sin() may differ between libraries.
    limit = 2.0 ** (7 - bits) * (bits < 23) + 2**-15

    def verify(path: Path) -> Figures:
        with h5py.File(path) as file:
            field, step = file["f0"], MIB // (4 * COLUMNS)
            for row in range(0, job.mib * step, step):
                if np.abs(field[row : row + step] - smooth(row, row + step)).max() > limit:
                    raise SystemExit(f"a file has wrong values from row {row} on")
        return {"bytes": path.stat().st_size}

    return verify


def writer(
    job: Job, label: str, program: str, suffix: str, count: int, text: str | None, **arguments: Any
) -> Contender:
    verify = checker(job, suffix, count)
    return job.contender(
        label, program, verify=verify, file=f"out{suffix}", strategy=text, fields=count, **arguments
    )


def romio_hints(job: Job) -> list[str]:
    """ROMIO has one aggregator a node unless told otherwise. A peer's best of these counts."""
    everyone = f"romio_cb_write:enable,cb_nodes:{job.ranks},cb_config_list:*:*"
    return ["", *(f"{everyone},cb_buffer_size:{mib * MIB}" for mib in (1, 4, 16))]
