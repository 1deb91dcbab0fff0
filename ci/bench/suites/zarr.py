"""A smooth field of floats with noise, in Zarr with zstd."""

import functools
from pathlib import Path

import numpy as np
from fields import COLUMNS, smooth, strategy
from frame import MIB, PROGRAMS, Contender, Figures, Job, Ratio, Row, run
from numpy.typing import NDArray

PYTHON = PROGRAMS.parents[1] / "readers/bin/python"
ROWS_A_MIB = MIB // (4 * COLUMNS)
FUSED = {"ZARR_CODEC_PIPELINE__PATH": "zarr.core.codec_pipeline.FusedCodecPipeline"}


@functools.cache
def field(mib: int) -> NDArray[np.float32]:
    starts = range(0, mib * ROWS_A_MIB, ROWS_A_MIB)
    return np.concatenate([smooth(row, row + ROWS_A_MIB).astype(np.float32) for row in starts])


def rows(job: Job) -> list[Row]:
    def in_python(directory: Path, *words: str, env: dict[str, str] | None = None) -> Figures:
        """Its figure, if it prints one, and the store's size."""
        np.save(directory / "field.npy", field(job.mib))
        script = Path(__file__).parents[1] / "zarr_peers.py"
        command = [str(PYTHON), str(script), *words, f"--cores={job.ranks}"]
        printed = run(command, directory, {"PYTHONPATH": "", "LD_LIBRARY_PATH": ""} | (env or {}))
        stored = sum(p.stat().st_size for p in directory.glob("out.zarr/**/*") if p.is_file())
        return {"bytes": stored} | ({"seconds": float(printed.split()[-1])} if printed else {})

    def ours(mode: str) -> Contender:
        return job.contender(
            "Tailrace",
            "fields",
            verify=lambda path: in_python(path.parent, "check"),
            file="out.zarr",
            strategy=strategy(1, "zarr", "compress: zstd", "float", reads=True),
            smooth=1,
            mode=mode,
        )

    def peers(label: str, library: str, mode: str, env: dict[str, str]) -> list[Contender]:
        """With Tailrace's shards, with smaller ones, and without."""
        shapes = {"a shard a core": max(1, job.mib // job.ranks), "8 MiB shards": 8, "no shards": 0}

        def measure(mib: int, directory: Path) -> Figures:
            words = mode, f"--library={library}", f"--shard-rows={mib * ROWS_A_MIB}"
            return in_python(directory, *words, env=env)

        return [
            Contender(f"{label}, {shape}", str(PYTHON), functools.partial(measure, mib))
            for shape, mib in shapes.items()
        ]

    write, read = ours("write"), ours("read")
    tensorstore = peers("tensorstore", "tensorstore", "write", {})
    usual = peers("zarr-python", "zarr", "write", {})
    fused = peers("zarr-python's fused pipeline", "zarr", "write", FUSED)
    return [
        Ratio("Write, beside tensorstore", write, tensorstore, 0.95),
        Ratio("Write, beside zarr-python", write, usual + fused, 2),
        Ratio(
            "Read, beside tensorstore", read, peers("tensorstore", "tensorstore", "read", {}), 0.95
        ),
        Ratio("The store's size", write, tensorstore, 1 / 1.05, figure="bytes"),
    ]
