"""Programs that are linked to ParallelIO, on that library and on ours."""

from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
from fields import Verify, checker, romio_hints
from frame import MIB, PROGRAMS, Bound, Contender, Job, Ratio, Row

FINE = 21600
OURS = {"LD_PRELOAD": str(PROGRAMS.parent / "lib/tailrace/pio/lib/libpioc.so")}


def check_history(path: Path) -> None:
    with netCDF4.Dataset(path) as file:
        for number in range(414):
            values = np.asarray(file[f"f{number}"][0]).ravel()
            if not np.array_equal(values, np.arange(values.size)):
                raise SystemExit(f"f{number} of the history file has wrong values")


def check_small(path: Path) -> None:
    with netCDF4.Dataset(path) as file:
        if [int(file[f"f{number}"][...]) for number in range(1000)] != list(range(1000)):
            raise SystemExit("the scalars have wrong values")


def rows(job: Job) -> list[Row]:
    # Under the box rearranger each I/O rank has one block, which needs no collective buffering.
    independent = "romio_cb_write:disable,romio_cb_read:disable"
    settings: list[dict[str, Any]] = [
        {"rearranger": "box", "hints": independent, "messages": "collective"},
        {"rearranger": "box", "hints": independent, "messages": "p2p"},
        {"rearranger": "box", "io_ranks": 1, "messages": "p2p"},
        {"rearranger": "subset", "hints": romio_hints(job)[2], "messages": "p2p"},
    ]
    # With the subset rearranger on several I/O ranks, ParallelIO 2.6.9 crashes on the large file.
    safe = [*settings[:3], settings[3] | {"io_ranks": 1}]

    def both(program: str, verify: Verify, **more: Any) -> tuple[Contender, list[Contender]]:
        def one(label: str, env: dict[str, str] | None, chosen: dict[str, Any]) -> Contender:
            arguments = more | chosen
            return job.contender(label, program, verify=verify, file="out.nc", env=env, **arguments)

        tried = safe if more.get("columns") == FINE else settings
        peers = [one(f"ParallelIO {s['rearranger']}", None, s) for s in tried]
        return one("Tailrace", OURS, {}), peers

    write, writers = both("map_pio", checker(job, ".nc", 1), mode="write")
    read, readers = both("map_pio", checker(job, ".nc", 1), mode="read")
    coarse, fine = (both("history_pio", check_history, columns=n) for n in (866, FINE))
    return [
        Ratio("Irregular map: write", write, writers, 4),
        Ratio("Irregular map: read", read, readers, 4),
        Ratio("Irregular map: set-up", write, writers[:3], 30, figure="setup"),
        Ratio("E3SM's history file, 866 columns", *coarse, 3),
        Ratio("E3SM's history file, 21,600 columns", *fine, 3),
        Ratio("10,000 small calls", *both("history_pio", check_small, work="small"), 2),
        Bound("Extra memory a rank, writing the map", write, "memory", 32 * MIB),
    ]
