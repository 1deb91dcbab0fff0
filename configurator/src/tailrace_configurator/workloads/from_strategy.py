"""A workload that writes as one stream of a strategy does, in size and decomposition."""

import math
import re
from typing import Any

from tailrace_configurator.strategy.plan import Output
from tailrace_configurator.strategy.sizes import Variable
from tailrace_configurator.workloads.model import MAX_VARIABLES, WORKLOAD_VERSION, Workload

# Enough for a plan and an open file to be used again, as they are in a job.
EVENTS = 3
_ELEMENTS = {8: "double", 4: "float"}


def _pattern(variable: Variable) -> dict[str, Any]:
    """How a rank's part lies in the file."""
    own, whole, element = variable.local_shape, variable.global_shape, variable.element_bytes or 8
    if variable.symbol.layout == "map":
        return {"decomposition": "irregular"}
    if variable.symbol.layout not in ("box", "blocks") or variable.symbol.rank < 2:
        return {}
    if not own or not whole or len(own) != len(whole):
        return {"decomposition": "interleaved"}
    split = max((axis for axis, size in enumerate(own) if size != whole[axis]), default=0)
    if math.prod(own[:split]) == 1:
        return {}
    return {"decomposition": "interleaved", "access": max(math.prod(own[split:]) * element, 1)}


def stream_workload(output: Output, size: int, ranks: int, compute_seconds: float) -> Workload:
    """`size` is that of one write, and `compute_seconds` the time between two."""
    spread = [variable for variable in output.variables if variable.distributed]
    arrays = spread or [v for v in output.variables if v.symbol.rank] or output.variables
    largest = max(arrays, key=lambda variable: variable.total_bytes(ranks) or 0)
    stream = {
        "kind": "append" if output.appending else "checkpoint",
        "size": size,
        "variables": min(len(arrays), MAX_VARIABLES),
        "element": _ELEMENTS.get(largest.element_bytes or 8, "byte"),
        "active_ranks": None if spread or output.alone else 1,
        "compressibility": 2 if output.compressed else 1,
        **({} if output.alone else _pattern(largest)),
    }
    name = output.name if re.fullmatch(r"[A-Za-z]\w{0,39}", output.name, re.ASCII) else "stream"
    return Workload.model_validate(
        {
            "tailrace_workload": WORKLOAD_VERSION,
            "name": " ".join(output.name.split())[:200] or name,
            "ranks": ranks,
            "steps": EVENTS,
            "compute": round(compute_seconds, 6),
            "streams": {name: stream},
        }
    )
