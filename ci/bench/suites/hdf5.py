"""One array to and from HDF5."""

from dataclasses import replace

from arrays import appender, hdf5, machine, tailrace
from frame import MIB, Bound, Job, Ratio, Row

ROWS = 20_000


def rows(job: Job) -> list[Row]:
    slow, fast = tailrace(job), tailrace(job, split="fast", ghost=2)
    read_fast = tailrace(job, mode="read", split="fast", ghost=2)
    large = tailrace(replace(job, mib=10 * job.mib), split="fast", ghost=2)
    # ROMIO has one aggregator a node unless told otherwise. The best of these counts.
    everyone = f"romio_cb_write:enable,cb_nodes:{job.ranks},cb_config_list:*:*"
    hinted = [
        hdf5(job, "HDF5, best hints", split="fast", ghost=2, hints=hints)
        for hints in [
            *(f"{everyone},cb_buffer_size:{mib * MIB}" for mib in (1, 4, 16)),
            "romio_cb_write:disable,romio_ds_write:disable",
        ]
    ]
    ours = appender(job, "Tailrace", "tailrace", ROWS)
    peer = appender(job, "HDF5 kept open and flushed", "hdf5", ROWS)
    cached, direct, read = (machine(job, how) for how in ("pwrite", "direct", "pread"))
    return [
        Ratio("Write, split on the slowest axis", slow, [hdf5(job)], 0.95, limit=cached),
        Ratio(
            "Write, fastest axis, ghost cells",
            fast,
            [hdf5(job, split="fast", ghost=2)],
            2,
            limit=cached,
        ),
        Ratio("Write, fastest axis, ghost cells", fast, hinted, 1.6, limit=cached),
        Ratio(
            "Durable write",
            tailrace(job, "durable: true"),
            [hdf5(job, "HDF5 with fsync", fsync=1)],
            1.6,
            limit=direct,
        ),
        Ratio(
            "Read from cache, slowest axis",
            tailrace(job, mode="read"),
            [hdf5(job, mode="read")],
            0.95,
            limit=read,
        ),
        Ratio(
            "Read from cache, fastest axis",
            read_fast,
            [hdf5(job, mode="read", split="fast", ghost=2)],
            1.5,
            limit=read,
        ),
        *(
            Ratio(
                f"Read from the disk, {split}est axis",
                tailrace(job, mode="read", cold=1, split=split),
                [hdf5(job, mode="read", cold=1, split=split)],
                0.95,
                limit=machine(job, "pread", cold=True),
            )
            for split in ("slow", "fast")
        ),
        Ratio(f"Append {ROWS:,} rows of 64 bytes", ours, [peer], 1 / 3),
        Bound("Extra memory a rank, writing", fast, "memory", 32 * MIB),
        Bound("Extra memory a rank, reading", read_fast, "memory", 32 * MIB),
        Bound(
            "Extra memory at ten times the size", replace(large, steady=True), "memory", 32 * MIB
        ),
    ]
