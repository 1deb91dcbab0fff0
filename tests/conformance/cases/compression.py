"""Deflate, zstd, shuffle and chunk shapes."""

import numpy as np

from conformance.cases import case
from conformance.cases.records import append, field, record
from conformance.items import ramp, replicated


def is_smaller_than(t, limit):
    path = t.copy()

    @t.then
    def _():
        assert sum(p.stat().st_size for p in [path, *path.rglob("*")] if p.is_file()) < limit


@case("deflate")
def deflate_per_stream_and_per_variable(t):
    whole = ramp(10, 30, 40) // 50
    items = {"a": t.split(whole, 2), "b": t.split(whole, 1), "c": t.split(whole)}
    items |= {"m": t.dealt(whole), "n": replicated(3.0)}
    write = {name: {} for name in items}
    write["b"] = {"compress": {"shuffle": False, "level": 6, "chunk": [4, 7, 16]}}
    write["c"] = {"compress": "none"}
    t.round_trip(items, dict.fromkeys("abcm", whole) | {"n": 3}, compress="deflate", write=write)
    is_smaller_than(t, 1.7 * whole.nbytes)

    @t.stored
    def _(stored):
        assert stored.filters["a"] == (True, t.variant.backend != "zarr", (10, 30, 40))
        assert stored.filters["b"] == (True, False, (4, 7, 16))
        assert stored.filters["c"][:2] == (False, False)


@case("deflate")
def every_width_and_level_on_smooth_and_random_bytes(t):
    random, wholes = np.random.default_rng(7), {}
    for dtype in "i1", "i2", "i4", "i8":
        smooth = ramp(37, 1001, dtype=dtype) // 7
        noise = np.frombuffer(random.bytes(smooth.nbytes), dtype).reshape(smooth.shape)
        wholes |= {f"smooth_{dtype}": smooth, f"noise_{dtype}": noise}
    wholes["rough"] = np.sin(ramp(300, 1001) / 500) + random.normal(0, 1e-3, (300, 1001))
    write = {name: {"compress": {"level": i + 1}} for i, name in enumerate(reversed(wholes))}
    # Planes that are stored and planes that are deflated, in each order, at each of ISA-L's levels.
    for level, mask in (1, 0xFF00FF00), (4, 0x00FF00FF), (7, 0xFFFFFFFF):
        noise = random.integers(0, 2**32, (200, 1001), "u4") & np.uint32(mask)
        wholes[f"planes{level}"], write[f"planes{level}"] = noise, {"compress": {"level": level}}
    items = {name: t.split(whole, 1) for name, whole in wholes.items()}
    t.round_trip(items, wholes, compress="deflate", write=write)


@case("deflate")
def compressed_records_are_appended_and_restarted(t):
    append(t, range(1, 5), compress="deflate")
    append(t, [3, 4, 5], run=1, compress="deflate")
    t.holds({"u": [field(s, s >= 3) for s in range(1, 6)]})
    t.reads_back(record(t, 4, run=1), record=3)


@case("deflate", "split")
def compressed_parts(t):
    whole = ramp(40, 500) // 64
    t.round_trip({"u": t.split(whole, 1)}, {"u": whole}, compress="deflate", files=3)


@case("zstd")
def zstd_is_read_back(t):
    items = {"u": t.split(ramp(40, 500) // 64, 1)}
    t.write(items, compress="zstd")
    is_smaller_than(t, 40_000)  # Of 160,000 bytes.
    t.reads_back(items)
