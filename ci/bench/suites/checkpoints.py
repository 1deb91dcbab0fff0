"""Checkpoints at the local level, with checksums and on stable storage."""

from pathlib import Path
from typing import Any

import numpy as np
from arrays import DATA, machine
from frame import MIB, Bound, Contender, Job, Ratio, Row, check_indices

HEADER_BYTES = 80  # Of an image with one variable.


def check_parts(job: Job, paths: list[Path], offset: int) -> None:
    paths.sort(key=lambda path: (len(path.name), path.name))
    parts = [np.fromfile(path, np.float64, offset=offset) for path in paths]
    check_indices(np.concatenate(parts), job.mib * MIB // 8)


def builtin(job: Job, mode: str, keys: str = "", top: str = "") -> Contender:
    text = f"""{DATA}
checkpoints:
  state: {{data: [field], save_on: write, restore_on: read, levels: {{local: {{dir: d}}}}, {keys}}}
{top}
"""

    def verify(path: Path) -> None:
        check_parts(job, list(max(path.parent.glob("d/*")).glob("data-*")), HEADER_BYTES)

    # A third save would also remove the first.
    once: dict[str, Any] = {"repeats": 1} if mode == "write" else {}
    return job.contender("Tailrace", "array", verify=verify, strategy=text, mode=mode, **once)


def fti(job: Job) -> Contender:
    def verify(path: Path) -> None:
        check_parts(job, list(path.parent.glob("local/*/*/l1/Ckpt2-*")), 0)

    return job.contender("FTI level 1", "array_fti", verify=verify, repeats=1)


def rows(job: Job) -> list[Row]:
    staging = job.mib * MIB // job.ranks + 8 * MIB
    save, restore, synced = builtin(job, "write"), builtin(job, "read"), machine(job, "fsync")
    behind = builtin(job, "background", "async: thread", f"staging: {{memory: {staging}}}")
    return [
        Ratio("Durable local checkpoint", save, [synced], 0.9, limit=machine(job, "direct")),
        # FTI removes its previous checkpoint as part of a save, so here Tailrace does too.
        Ratio("The same, replacing the last", builtin(job, "write", "keep: 1"), [fti(job)], 1),
        Ratio("Verified restore", restore, [machine(job, "pread")], 0.7),
        Ratio("Time blocked, with a thread", behind, [synced], 1, limit=machine(job, "memcpy")),
        Bound("Extra memory, saving", save, "memory", 32 * MIB),
        Bound("Extra memory, restoring", restore, "memory", 32 * MIB),
        Bound("Extra memory, with a thread", behind, "memory", staging + 32 * MIB),
    ]
