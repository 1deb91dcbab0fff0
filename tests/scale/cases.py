"""The workloads of workload.c: their strategies, and the check of the files that they leave."""

import json
import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml
from conformance.readers import hdf5, raw

# The data is a small fraction of a real job's, so stripes and buffers are scaled down with it.
STRIPE_BYTES = 256 << 10
BOX = {
    "size": ["$size[0]", "$size[1]", "$size[2]"],
    "global": {"size": "$whole", "start": "$first"},
}
DECLARATIONS = {
    "box": BOX,
    "tile": BOX,
    "map": {"size": "$count", "global": {"size": "$whole[0]", "map": "indices"}},
    "particles": {"size": "$count", "global": "concatenate"},
    "scalar": {"type": "double", "global": "per_rank"},
}

Counts = dict[str, dict[str, int]]


class Case(NamedTuple):
    shape: str
    fields: int
    most_collectives: int
    """In a steady write."""
    keys: dict[str, object] = {}  # noqa: RUF012
    levels: tuple[str, ...] = ()
    """With these it is a checkpoint, and `keys` are that checkpoint's."""


CASES = {
    "box": Case("box", 1, 5),
    "append": Case("box", 1, 5, {"append": True}),
    "compressed": Case("box", 1, 8, {"compress": "deflate"}),
    "400 fields": Case("tile", 400, 5),
    "map": Case("map", 1, 5),
    "particles": Case("particles", 6, 7),
    "per_rank": Case("scalar", 1, 5),
}


CHECKPOINTS = {
    "local checkpoint": Case("box", 1, 6, levels=("local", "partner", "erasure")),
    "global checkpoint": Case("box", 1, 9, levels=("global",)),
    "global particles": Case("particles", 6, 9, levels=("global",)),
}


def checkpoint(case: Case, names: list[str], suffix: str) -> dict[str, object]:
    shared = {"dir": "lustre", "rearrange": {"buffer": STRIPE_BYTES}}
    shared["backend"] = "hdf5" if suffix == ".h5" else "mpiio"
    keys = {"local": {"dir": "node${tr.node}"}, "global": shared}
    levels = {level: keys.get(level, {}) for level in case.levels}
    state = {"data": names, "save_on": "write", "restore_on": "read", "keep": 1, "levels": levels}
    return {"state": state | case.keys}


def prepare(case: Case, folder: Path, suffix: str, per_node: int, osts: int) -> list[str]:
    """Fill the job's folder, with a layout for lustre_mock.c. Returns the program's arguments."""
    names = [f"f{field}" for field in range(case.fields)]
    declaration = {"type": "array", "subtype": "double"} | DECLARATIONS[case.shape]
    if case.shape == "scalar":
        declaration = DECLARATIONS[case.shape]
    triple = {"type": "array", "subtype": "int64", "size": 3}
    appends = "append" in case.keys
    file = {
        "file": f"lustre/{'2' if appends else '${step}'}{suffix}",
        "rearrange": {"buffer": STRIPE_BYTES},
    }
    strategy = {
        "metadata": dict.fromkeys(["whole", "first", "size"], triple)
        | {"step": "int", "count": "int64", "indices": triple | {"size": "$count"}},
        "data": dict.fromkeys(names, declaration),
        "streams": {
            "out": {"on_event": "write", "write": names} | file | case.keys,
            "in": {"on_event": "read", "read": names} | file | ({"record": -1} if appends else {}),
        },
    }
    if case.levels:
        # A stream that never fires, since a save must still see to the streams' output.
        strategy["streams"] = {"out": {"on_event": "never", "write": names} | file}
        strategy["checkpoints"] = checkpoint(case, names, suffix)
    (folder / "lustre").mkdir(parents=True)
    (folder / ".job/layouts").mkdir(parents=True)
    layout = struct.pack("=II16xIHH", 0x0BD10BD0, 1, STRIPE_BYTES, osts, 0xFFFF)
    (folder / ".job/layouts/default").write_bytes(layout)
    # JSON has no aliases, which would nest more deeply than is useful here.
    (folder / "strategy.yaml").write_text(yaml.safe_dump(json.loads(json.dumps(strategy))))
    return [case.shape, *map(str, (case.fields, per_node, osts, STRIPE_BYTES))]


def parse(output: str) -> Counts:
    rows = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    counts = {row.pop("step"): row for row in rows}
    if "read" not in counts:
        raise RuntimeError(f"the job did not finish:\n{output[-4000:]}")
    return counts


def last_file(case: Case, folder: Path, suffix: str) -> Path | None:
    """None for the node-local levels, which only a restore can read."""
    return next(
        folder.glob(f"lustre/*/state{suffix}" if case.levels else f"lustre/2{suffix}"), None
    )


def wrong_values(case: Case, counts: Counts, stored: dict[str, np.ndarray]) -> int:
    """Those that the ranks read back, and those of the last write in the file."""
    wrong = counts["first read"]["wrong"] + counts["read"]["wrong"]
    for field in range(0 if "local" in case.levels else case.fields):
        values = stored[f"f{field}"]
        values = (values[-1] if "append" in case.keys else values).ravel()
        wrong += int(np.count_nonzero(values != np.arange(values.size) + field / 1024 + 2 * 2**32))
    return wrong


def check(case: Case, counts: Counts, folder: Path, suffix: str) -> None:
    """Any wrong value is an error. This also adds the largest manifest's size to the counts."""
    file = last_file(case, folder, suffix)
    stored = (hdf5 if suffix == ".h5" else raw)(file).values if file else {}
    if wrong := wrong_values(case, counts, stored):
        raise RuntimeError(f"{wrong} values are wrong in {folder}")
    sizes = [path.stat().st_size for path in folder.glob("*/*/manifest")]
    counts["steady"]["manifest_bytes"] = max(sizes, default=0)
