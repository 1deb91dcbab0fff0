"""Boxes to netCDF, HDF5 and BP5."""

from arrays import machine
from fields import romio_hints, strategy, writer
from frame import Contender, Job, Ratio, Row

FIELDS = 500
SUFFIXES = {"pnetcdf": ".nc", "hdf5": ".h5", "adios2": ".bp"}


def rows(job: Job) -> list[Row]:
    def ours(backend: str, count: int, split: str = "fast") -> Contender:
        text = strategy(count, backend)
        return writer(job, "Tailrace", "fields", SUFFIXES[backend], count, text, split=split)

    def peer(label: str, backend: str, count: int, split: str = "fast", **more: str) -> Contender:
        suffix = SUFFIXES[backend]
        return writer(job, label, f"fields_{backend}", suffix, count, None, split=split, **more)

    def tuned_bp5(count: int) -> list[Contender]:
        """No copy, no statistics and a file a rank, with each kind of aggregation."""
        fixed = f"NumAggregators={job.ranks},MinDeferredSize=4096,StatsLevel=0,Profile=off"
        return [
            peer("tuned ADIOS2", "adios2", count, parameters=f"{fixed},AggregationType={kind}")
            for kind in ("EveryoneWrites", "EveryoneWritesSerial", "TwoLevelShm")
        ]

    nonblocking = [
        peer("nonblocking PnetCDF, best hints", "pnetcdf", FIELDS, hints=hints)
        for hints in romio_hints(job)
    ]
    collective = [
        peer("HDF5, best hints and call", "hdf5", FIELDS, hints=hints, multi=multi)
        for hints in romio_hints(job)[:3]
        for multi in "01"
    ]
    one_array: list[Row] = [
        Ratio(
            f"One array to CDF-5, {split}est axis",
            ours("pnetcdf", 1, split),
            [peer("default PnetCDF", "pnetcdf", 1, split)],
            2,
            limit=machine(job, "pwrite"),
        )
        for split in ("slow", "fast")
    ]
    return [
        *one_array,
        Ratio(f"{FIELDS} fields to CDF-5, fastest axis", ours("pnetcdf", FIELDS), nonblocking, 2),
        Ratio(f"{FIELDS} fields to HDF5, fastest axis", ours("hdf5", FIELDS), collective, 1.4),
        Ratio("One array to BP5, fastest axis", ours("adios2", 1), tuned_bp5(1), 0.95),
        Ratio(
            f"{FIELDS} fields to BP5, fastest axis", ours("adios2", FIELDS), tuned_bp5(FIELDS), 0.95
        ),
    ]
