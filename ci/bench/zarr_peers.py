"""The smooth field through tensorstore or zarr-python, timed as bench.c times its contenders. It
runs in the environment of ci/readers.yml, in a directory that has the field as field.npy."""

import argparse
import os
import shutil
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorstore
import zarr

STORE, LEVEL = "out.zarr", 1  # Tailrace's default level.
CHUNK_ROWS = 32  # Tailrace's chunks of 1 MiB.
MOST_REPEATS, ENOUGH_SECONDS = 5, 0.5
Work = Callable[[], object]


def through_tensorstore(field: Any, into: Any, shard_rows: int, cores: int) -> tuple[Work, Work]:
    """Without the syncs that it makes by default, since Tailrace makes none here."""
    chunk = [CHUNK_ROWS, field.shape[1]]
    codecs: list[Any] = ["bytes", {"name": "zstd", "configuration": {"level": LEVEL}}]
    if shard_rows:
        inner = {"chunk_shape": chunk, "codecs": codecs}
        codecs = [{"name": "sharding_indexed", "configuration": inner}]
    cell = {"chunk_shape": [shard_rows or CHUNK_ROWS, field.shape[1]]}
    metadata = {"chunk_grid": {"name": "regular", "configuration": cell}, "codecs": codecs}
    spec = {"driver": "zarr3", "kvstore": {"driver": "file", "path": f"{STORE}/f0/"}}
    context = tensorstore.Context(
        {"file_io_sync": False, "data_copy_concurrency": {"limit": cores}}
    )

    def write() -> None:
        how = {"dtype": field.dtype, "shape": field.shape, "create": True, "context": context}
        array = tensorstore.open(spec | {"metadata": metadata}, **how).result()
        array.write(field, can_reference_source_data_indefinitely=True).result()

    def read() -> None:
        array = tensorstore.open(spec, context=context).result()
        tensorstore.array(into, copy=False, write=True).write(array).result()

    return write, read


def through_zarr(field: Any, into: Any, shard_rows: int, cores: int) -> tuple[Work, Work]:
    """Without its search for empty chunks."""
    zarr.config.set({"array.write_empty_chunks": True, "codec_pipeline.max_workers": cores})

    def write() -> None:
        zarr.create_array(
            f"{STORE}/f0",
            shape=field.shape,
            dtype=field.dtype,
            chunks=(CHUNK_ROWS, field.shape[1]),
            shards=(shard_rows, field.shape[1]) if shard_rows else None,
            compressors=zarr.codecs.ZstdCodec(level=LEVEL),
        )[...] = field

    def read() -> None:
        out = zarr.core.buffer.cpu.NDBuffer.from_numpy_array(into)
        zarr.open_array(f"{STORE}/f0", mode="r").get_basic_selection(..., out=out)

    return write, read


def median_seconds(prepare: Work, work: Work) -> float:
    work()
    times: list[float] = []
    while len(times) < MOST_REPEATS and (sum(times) < ENOUGH_SECONDS or len(times) % 2 == 0):
        prepare()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=["write", "read", "check"])
    parser.add_argument("--library", choices=["tensorstore", "zarr"], default="tensorstore")
    parser.add_argument("--shard-rows", type=int, default=0, help="0 for no shards")
    parser.add_argument("--cores", type=int, default=2)
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.cores])
    field = np.load("field.npy")
    into = np.zeros_like(field)
    library = through_zarr if options.library == "zarr" else through_tensorstore
    write, read = library(field, into, options.shard_rows, options.cores)
    if options.mode == "write":
        print("figure seconds", median_seconds(lambda: shutil.rmtree(STORE), write))
    if options.mode == "read":
        write()
        print("figure seconds", median_seconds(lambda: into.fill(0), read))
    read()
    # One unit in a float's last place, since sin() may differ between libraries.
    if not np.abs(into - field).max() <= 2**-15:
        raise SystemExit("the store has wrong values")


if __name__ == "__main__":
    main()
