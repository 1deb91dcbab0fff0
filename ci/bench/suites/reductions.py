"""Adding samples to a window, beside a plain loop of sum[i] += x[i]."""

from pathlib import Path

import h5py
import numpy as np
from arrays import DATA
from callgrind import counted
from frame import MIB, Bound, Contender, Job, Ratio, Row

SAMPLED = """
metadata: {n: int, step: int}
data: {field: {type: array, subtype: double, size: [$n, $n], fill: -1}}
streams: {out: {write: {field: {reduce: mean}}, period: {steps: 1000000}, backend: 'null'}}
"""


def rows(job: Job) -> list[Row]:
    def ours(mib: int, reduce: str, land: int = 0, ghost: int = 0) -> Contender:
        def verify(path: Path) -> None:
            with h5py.File(path) as file:
                found = file["field"][0].ravel()
            if (
                len(found) != mib * MIB // 8
                or not ((found == np.arange(len(found))) | (found == -land)).all()
            ):
                raise SystemExit("a reduction has wrong values")

        stream = f"write: {{field: {{reduce: {reduce}}}}}, period: {{steps: 1000000}}, file: out.h5"
        text = f"{DATA}{'    fill: -1' if land else ''}\nstreams: {{out: {{{stream}}}}}"
        return job.contender(
            "Tailrace", "samples", verify=verify, strategy=text, mib=mib, land=land, ghost=ghost
        )

    made: list[Row] = []
    for mib in sorted({job.mib, 1}, reverse=True):
        loop = job.contender("the loop", "samples", verify=None, using="loop", mib=mib)
        made += [
            Ratio(f"A mean of {mib} MiB", ours(mib, "mean"), [loop], 0.8),
            Ratio(
                f"A mean of {mib} MiB, with land and ghost cells",
                ours(mib, "mean", 1, 2),
                [loop],
                0.8,
            ),
            Ratio(f"A maximum of {mib} MiB, with land", ours(mib, "max", 1), [loop], 0.8),
        ]
    return [
        *made,
        Bound("A sample", counted("Tailrace", "bench-calls", "field", SAMPLED), "allocations", 0),
    ]
