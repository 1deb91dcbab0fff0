"""Ten times the size, the variables and the steps, against ten runs of the smaller job."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import fields
from arrays import appender, tailrace
from frame import MIB, Bound, Contender, Figures, Job, Ratio, Row

TARGET = 0.8  # Linear, but for the noise of so few runs.


def tenfold(small: Contender) -> Contender:
    def measure(directory: Path) -> Figures:
        return {key: 10 * value for key, value in small.measure(directory).items()}

    return replace(small, label="10 runs of a tenth,", measure=measure)


def rows(job: Job) -> list[Row]:
    def array(factor: int) -> Contender:
        return tailrace(replace(job, mib=factor * job.mib // 4), split="fast", ghost=2)

    def variables(factor: int) -> Contender:
        count, small = 500 * factor, replace(job, mib=job.mib // 8)
        text = fields.strategy(count, "hdf5")
        return fields.writer(small, "Tailrace", "fields", ".h5", count, text, split="fast")

    def steps(factor: int) -> Contender:
        return appender(job, "Tailrace", "tailrace", 10_000 * factor)

    jobs: dict[str, Callable[[int], Contender]] = {
        f"One array of {10 * job.mib // 4:,} MiB": array,
        "5,000 fields": variables,
        "100,000 appended rows": steps,
    }
    found: list[Row] = []
    for work, make in jobs.items():
        large, linear, memory = make(10), tenfold(make(1)), f"{work}: extra memory"
        found.append(Ratio(work, large, [linear], TARGET))
        # Each variable has a description, in Tailrace and in HDF5. Bytes and steps cost nothing.
        found.append(
            Ratio(memory, large, [linear], TARGET, "memory")
            if make is variables
            else Bound(memory, large, "memory", 32 * MIB)
        )
    return found
