"""Shuffle and deflate of a smooth field of floats with noise, in HDF5."""

from pathlib import Path

import h5py
import numpy as np
from fields import romio_hints, strategy
from frame import MIB, Figures, Job, Ratio, Row
from numpy.typing import NDArray

COLUMNS = 8192


def smooth(first: int, end: int) -> NDArray[np.float64]:
    """These rows of data.c's field."""
    dice = np.arange(first * COLUMNS, end * COLUMNS, dtype=np.uint64).reshape(-1, COLUMNS)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
        dice = (dice ^ dice >> np.uint64(shift)) * np.uint64(factor)
    wave = np.outer(np.cos(np.arange(first, end) / 200), 20 * np.sin(np.arange(COLUMNS) / 300))
    return np.asarray(280 + wave + 0.1 * (dice >> np.uint64(40)) / 2**24, np.float64)


def rows(job: Job) -> list[Row]:
    def verify(path: Path) -> Figures:
        with h5py.File(path) as file:
            field, step = file["f0"], MIB // (4 * COLUMNS)
            for row in range(0, job.mib * step, step):
                # One unit in a float's last place: sin() may differ between libraries.
                if np.abs(field[row : row + step] - smooth(row, row + step)).max() > 2**-15:
                    raise SystemExit(f"a file has wrong values from row {row} on")
        return {"bytes": path.stat().st_size}

    text = strategy(1, "hdf5", "compress: deflate", "float", reads=True)
    ours = job.contender("Tailrace", "fields", verify=verify, strategy=text, smooth=1)
    peers = [
        job.contender(
            "HDF5's filter, level 1", "fields_hdf5", verify=verify, smooth=1, deflate=1, hints=hints
        )
        for hints in romio_hints(job)[::2]
    ]
    read = job.contender("Tailrace", "fields", verify=verify, strategy=text, smooth=1, mode="read")
    peer_read = job.contender(
        "collective HDF5", "fields_hdf5", verify=verify, smooth=1, deflate=1, mode="read"
    )
    return [
        Ratio("Write", ours, peers, 8),
        Ratio("Read", read, [peer_read], 4),
        Ratio("The file's size", ours, peers, 1 / 1.05, figure="bytes"),
    ]
