"""Output in the background."""

from arrays import check_hdf5, hdf5, machine, strategy, tailrace
from frame import MIB, Bound, Job, Ratio, Row


def rows(job: Job) -> list[Row]:
    staging = job.mib * MIB // job.ranks + 8 * MIB
    keys = "async: thread, durable: true"
    roomy = tailrace(job, keys, f"staging: {{memory: {staging}}}", mode="background")
    tight = tailrace(job, keys, "staging: {memory: 32MiB}", mode="background")
    copy = machine(job, "memcpy")
    synced = hdf5(job, "HDF5 with fsync", fsync=1)
    served = job.contender(
        "Tailrace",
        "array",
        verify=lambda path: check_hdf5(path, job.mib * MIB // 8),
        strategy=strategy("hdf5", "async: server, durable: true", "servers: {per_node: 1}"),
        ranks=job.ranks + 1,
        mode="background",
        servers=1,
    )
    return [
        Ratio("Time blocked, durable", roomy, [synced], 6, limit=copy),
        Ratio("Compute step beside a write", roomy, [roomy], 1 / 1.1, "beside", "alone"),
        Ratio("Time blocked, durable, with a server", served, [synced], 1, limit=copy),
        Bound("Extra memory, staging all of it", roomy, "memory", staging + 32 * MIB),
        Bound("Extra memory, staging 32 MiB", tight, "memory", 64 * MIB),
    ]
