"""The contenders that write and read bench.h's array."""

from functools import cache
from pathlib import Path

import h5py
import numpy as np
from frame import MIB, Contender, Job, check_indices

DATA = """
metadata:
  path: string
  ghost: int64
  whole: &pair {type: array, subtype: int64, size: 2}
  local: *pair
  offset: *pair
data:
  field:
    type: array
    subtype: double
    size: ['$local[0] + 2 * $ghost', '$local[1] + 2 * $ghost']
    start: [$ghost, $ghost]
    subsize: ['$local[0]', '$local[1]']
    global: {size: ['$whole[0]', '$whole[1]'], start: ['$offset[0]', '$offset[1]']}
"""
APPEND = """
metadata: {path: string}
data: {field: {type: array, subtype: double, size: 8}}
streams: {out: {write: [field], file: $path, backend: hdf5, append: true}}
"""


def strategy(backend: str = "hdf5", keys: str = "", top: str = "") -> str:
    """For bench-array. `keys` go into the stream that writes, and `top` at the end."""
    return f"""{DATA}
streams:
  out: {{on_event: write, write: [field], file: $path, backend: {backend}, {keys}}}
  in: {{on_event: read, read: [field], file: $path, backend: {backend}}}
{top}
"""


def check_hdf5(path: Path, elements: int) -> None:
    with h5py.File(path) as file:
        check_indices(file["field"], elements)


def in_hdf5(job: Job, label: str, program: str, text: str | None, **arguments: object) -> Contender:
    return job.contender(
        label,
        program,
        verify=lambda path: check_hdf5(path, job.mib * MIB // 8),
        file="out.h5",
        strategy=text,
        ranks=None,
        env=None,
        **arguments,
    )


def tailrace(job: Job, keys: str = "", top: str = "", **arguments: object) -> Contender:
    return in_hdf5(job, "Tailrace", "array", strategy("hdf5", keys, top), **arguments)


def hdf5(job: Job, label: str = "collective HDF5", **arguments: object) -> Contender:
    return in_hdf5(job, label, "array_hdf5", None, **arguments)


def appender(job: Job, label: str, using: str, rows: int) -> Contender:
    """Rows of 64 bytes from one rank, `using` tailrace or hdf5."""
    return job.contender(
        label,
        "rows",
        verify=lambda path: check_hdf5(path, 8 * rows),
        strategy=APPEND,
        ranks=1,
        rows=rows,
        using=using,
    )


@cache
def machine(job: Job, how: str, cold: bool = False) -> Contender:
    """A limit: memcpy, pwrite, fsync (after pwrite), direct (O_DIRECT) or pread."""

    def verify(path: Path) -> None:
        check_indices(np.memmap(path, np.float64, "r"), job.mib * MIB // 8)

    label = {"fsync": "pwrite with fsync", "direct": "O_DIRECT"}.get(how, how)
    check = None if how == "memcpy" else verify
    return job.contender(label, "machine", verify=check, how=how, cold=int(cold))
