"""A buffer in GPU memory: of the library in TAILRACE_TEST_GPU, or else of a stand-in.

The stand-in copies with memcpy when it is waited for. Its times show whether Tailrace makes a
second copy, and say nothing of a real GPU's bandwidth.
"""

import os
from dataclasses import replace

from arrays import DATA, check_hdf5
from frame import MIB, PROGRAMS, Bound, Contender, Job, Ratio, Row

REAL = os.environ.get("TAILRACE_TEST_GPU")
ENV = {"TAILRACE_TEST_GPU": REAL or str(PROGRAMS.parent / "standin/libcuda.so.1")}


def on_gpu(
    job: Job, backend: str, mode: str = "write", ghost: int = 0, split: str = "slow"
) -> Contender:
    stream = f"{{on_event: write, write: [field], file: $path, backend: '{backend}'}}"
    return job.contender(
        "a plain copy to pinned memory" if mode == "copy" else "Tailrace",
        "device",
        strategy=f"{DATA}streams: {{out: {stream}}}",
        verify=(lambda path: check_hdf5(path, job.mib * MIB // 8)) if backend == "hdf5" else None,
        env=ENV,
        mode=mode,
        ghost=ghost,
        split=split,
    )


def rows(job: Job) -> list[Row]:
    gpu = "a GPU" if REAL else "the stand-in"
    copy = on_gpu(job, "null", "copy")
    large = replace(job, mib=4 * job.mib)
    return [
        Ratio(f"From {gpu} to `null`", on_gpu(job, "null"), [copy], 0.8),
        Ratio(f"From {gpu} to `null`, ghost cells", on_gpu(job, "null", ghost=2), [copy], 0.8),
        *(
            Bound(
                f"Extra host memory, {size.mib} MiB from {gpu} to HDF5, fastest axis",
                on_gpu(size, "hdf5", ghost=2, split="fast"),
                "memory",
                64 * MIB,
            )
            for size in (job, large)
        ),
    ]
