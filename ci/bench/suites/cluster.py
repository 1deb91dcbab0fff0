"""Two nodes of the test cluster, beside plain pwrite from both and the libraries' best settings."""

import os
from dataclasses import replace

from arrays import machine
from frame import Job, Ratio, Row
from suites import formats, hdf5, maps


def rows(job: Job) -> list[Row]:
    if "CLUSTER_HOSTS" not in os.environ:
        print("Skipped: run `make bench-cluster`\n")
        return []

    def find(among: list[Row], work: str) -> Ratio:
        """The row of that name, with the peers of all that have it."""
        found = [row for row in among if isinstance(row, Ratio) and row.work.startswith(work)]
        return replace(found[0], peers=[peer for row in found for peer in row.peers], limit=None)

    in_formats = formats.rows(job)
    goals = [
        (find(hdf5.rows(job), "Write, fastest axis"), 0.9),
        (find(in_formats, "500 fields to HDF5"), 0.85),
        (find(in_formats, "500 fields to CDF-5"), 0.85),
        (replace(find(maps.rows(job), "Write"), work="An index map to netCDF"), 0.8),
    ]
    plain = [machine(job, "pwrite")]
    return [
        changed
        for row, share in goals
        for changed in (replace(row, peers=plain, target=share), replace(row, target=1))
    ]
