"""The contenders that write data.h's fields, and the checks of their files."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from frame import MIB, Contender, Figures, Job

Verify = Callable[[Path], Figures | None]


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
