"""Checkpoints, with checksums and on stable storage."""

from pathlib import Path

import numpy as np
from arrays import DATA, check_hdf5, machine, tailrace
from frame import MIB, PROGRAMS, Bound, Contender, Job, Ratio, Row, check_indices, run

HEADER_BYTES = 64 << 10  # A large variable begins a block.


def check_parts(job: Job, paths: list[Path], offset: int) -> None:
    paths.sort(key=lambda path: (len(path.name), path.name))
    parts = [np.fromfile(path, np.float64, offset=offset) for path in paths]
    check_indices(np.concatenate(parts), job.mib * MIB // 8)


def builtin(
    job: Job, label: str, keys: str = "", top: str = "", level: str = "local", **arguments: object
) -> Contender:
    text = f"""{DATA}
checkpoints:
  state: {{data: [field], save_on: write, restore_on: read,
           levels: {{{level}: {{dir: d}}}}, {keys}}}
{top}
"""

    def verify(path: Path) -> None:
        last = max(path.parent.glob("d/state*"))
        run([str(PROGRAMS / "tailrace-checkpoint"), "verify", str(last)], path.parent)
        if level == "global":
            check_hdf5(last / "state.h5", job.mib * MIB // 8)
        elif "changed" not in arguments:
            check_parts(job, list(last.glob("data-*[0-9]")), HEADER_BYTES)

    return job.contender(
        label,
        "array",
        verify=verify,
        file="out.h5",
        strategy=text,
        ranks=None,
        env=None,
        **arguments,
    )


def fti(job: Job) -> Contender:
    def verify(path: Path) -> None:
        check_parts(job, list(path.parent.glob("local/*/*/l1/Ckpt*")), 0)

    return job.contender("FTI level 1", "array_fti", verify=verify)


def fti_differential(job: Job, name: str, mode: int) -> Contender:
    def verify(path: Path) -> None:
        """One whole array, and five tenths unless those replace what they change."""
        stored = sum(file.stat().st_size for file in path.parent.glob("global/*/dCP/*"))
        if abs(stored / (job.mib * MIB) - (1.5 if mode == 1 else 1)) > 0.1:
            raise SystemExit(f"FTI's differential checkpoints have {stored} bytes")

    label = f"FTI differential, {name}"
    return job.contender(label, "array_fti", verify=verify, hash=mode, changed=10)


def rows(job: Job) -> list[Row]:
    own_bytes = job.mib * MIB // job.ranks
    staging, synced = own_bytes + 8 * MIB, machine(job, "fsync")
    # Nothing is removed in these, as nothing is by their peers.
    save = builtin(job, "a full save", "keep: 6", mode="save")
    tenth = builtin(job, "Tailrace", "keep: 6", mode="save", changed=10)
    shared = builtin(job, "Tailrace", "keep: 6", level="global", mode="save")
    replacing = builtin(job, "Tailrace", "keep: 1", mode="save")
    restore = builtin(job, "Tailrace", mode="read")
    unstaged = builtin(job, "Tailrace", top="staging: {memory: 1MiB}", mode="read")
    behind = builtin(
        job, "Tailrace", "async: thread", f"staging: {{memory: {staging}}}", mode="background"
    )
    differential = [fti_differential(job, "MD5", 1), fti_differential(job, "CRC-32", 2)]
    return [
        Ratio("Durable local checkpoint", save, [synced], 0.9, limit=machine(job, "direct")),
        Ratio("The same, replacing the last", replacing, [fti(job)], 1),
        Ratio("A tenth of the bytes changed", tenth, [save], 4),
        Ratio("The same, beside FTI", tenth, differential, 1),
        Ratio(
            "Global checkpoint, beside a durable stream",
            shared,
            [tailrace(job, "durable: true")],
            0.9,
        ),
        Ratio("Verified restore", restore, [machine(job, "pread")], 0.8),
        Ratio("Time blocked, with a thread", behind, [synced], 1, limit=machine(job, "memcpy")),
        Ratio("Compute step beside a save", behind, [behind], 0.91, "beside", "alone"),
        Bound("Extra memory, saving", save, "memory", 32 * MIB),
        Bound("Extra memory, restoring", restore, "memory", own_bytes + 32 * MIB),
        Bound("The same, with little staging memory", unstaged, "memory", 32 * MIB),
        Bound("Extra memory, with a thread", behind, "memory", staging + 32 * MIB),
    ]
