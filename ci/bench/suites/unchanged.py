"""Programs of HDF5, PnetCDF and MPI-IO, with tailrace-run and without."""

from dataclasses import replace

from arrays import hdf5
from fields import writer
from frame import MIB, PROGRAMS, Bound, Contender, Job, Ratio, Row


def rows(job: Job) -> list[Row]:
    served = replace(job, launcher=[*job.launcher, str(PROGRAMS / "tailrace-run")])

    def in_hdf5(**arguments: object) -> tuple[Contender, list[Contender]]:
        return hdf5(served, "Tailrace", **arguments), [hdf5(job, "without", **arguments)]

    def in_pnetcdf(count: int) -> tuple[Contender, list[Contender]]:
        ours, peer = (
            writer(how, label, "fields_pnetcdf", ".nc", count, None, split="fast")
            for how, label in ((served, "Tailrace"), (job, "without"))
        )
        return ours, [peer]

    def in_mpiio(piece: int, calls: str) -> tuple[Contender, list[Contender]]:
        ours, peer = (
            how.contender(label, "mpiio", verify=None, file="out.bin", piece=piece, calls=calls)
            for how, label in ((served, "Tailrace"), (job, "without"))
        )
        return ours, [peer]

    write, read = in_hdf5(split="fast", ghost=2), in_hdf5(split="fast", ghost=2, mode="read")
    return [
        Ratio("Collective HDF5, fastest axis: write", *write, 2),
        Ratio("Collective HDF5, fastest axis: read", *read, 2.5),
        Ratio("PnetCDF, fastest axis", *in_pnetcdf(1), 1.5),
        Ratio("PnetCDF, 500 fields, fastest axis", *in_pnetcdf(500), 1.5),
        Ratio("Collective HDF5, contiguous", *in_hdf5(), 0.95),
        Ratio("Collective calls of 4 KiB", *in_mpiio(4096, "collective"), 0.95),
        Ratio("Independent calls of 4 KiB", *in_mpiio(4096, "independent"), 0.95),
        Bound("Extra memory a rank, writing", write[0], "memory", 32 * MIB),
        Bound("Extra memory a rank, reading", read[0], "memory", 32 * MIB),
    ]
