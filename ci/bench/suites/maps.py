"""An irregular index map to and from netCDF: runs of 1 to 159 doubles, dealt and held at random."""

import json
from pathlib import Path

from arrays import machine
from fields import checker, romio_hints
from frame import MIB, Bound, Contender, Job, Ratio, Row

STRATEGY = """
metadata:
  path: string
  whole: int64
  local: int64
  map: {type: array, subtype: int64, size: $local}
data:
  f0: {type: array, subtype: double, size: $local, global: {size: $whole, map: map, base: 1}}
streams:
  out: {on_event: write, write: [f0], file: $path, backend: pnetcdf, exists: error}
  in: {on_event: read, read: [f0], file: $path, backend: pnetcdf}
report: report.json
"""


def rows(job: Job) -> list[Row]:
    check_file = checker(job, ".nc", 1)

    def check_ours(path: Path) -> None:
        check_file(path)
        report = json.loads(path.with_name("report.json").read_text())
        if report["streams"]["out"]["effective"]["rearrange"]["plans_built"] != 1:
            raise SystemExit("Tailrace did not keep the plan whose making was timed")

    def ours(mode: str) -> Contender:
        return job.contender(
            "Tailrace", "map", verify=check_ours, file="out.nc", strategy=STRATEGY, mode=mode
        )

    def parallelio(mode: str, rearranger: str, hints: str, messages: str) -> Contender:
        return job.contender(
            f"ParallelIO {rearranger}",
            "map_pio",
            verify=check_file,
            file="out.nc",
            mode=mode,
            rearranger=rearranger,
            hints=hints,
            messages=messages,
        )

    # Under the box rearranger each I/O rank has one block, which needs no collective buffering.
    independent = "romio_cb_write:disable,romio_cb_read:disable"
    settings = [("box", independent, messages) for messages in ("collective", "p2p")]
    settings.append(("subset", romio_hints(job)[2], "p2p"))
    writers, readers = ([parallelio(mode, *s) for s in settings] for mode in ("write", "read"))
    write, read = ours("write"), ours("read")
    return [
        Ratio("Write", write, writers, 4, limit=machine(job, "pwrite")),
        Ratio("Read", read, readers, 2, limit=machine(job, "pread")),
        Ratio("Set-up", write, writers[:2], 30, figure="setup"),
        Bound("Extra memory a rank, writing, with the plan", write, "memory", 32 * MIB),
    ]
