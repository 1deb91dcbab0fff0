"""The C++ header, beside the C call that checks the same description."""

from callgrind import counted
from frame import Bound, Job, Ratio, Row

STRATEGY = """
metadata: {n: int, step: int}
data: {sized: {type: array, subtype: double, size: [$n + 2, $n + 2]}}
"""
WORK = {"step": "an integer", "vector": "a `std::vector`", "view": "a strided 2-D view"}


def rows(job: Job) -> list[Row]:
    made: list[Row] = []
    for name, shared in WORK.items():
        ours = counted("`tailrace.hpp`", "bench-typed_calls", name, STRATEGY)
        plain = counted("`tr_expose_as`", "bench-typed_calls", f"c-{name}", STRATEGY)
        made.append(Ratio(f"Expose {shared} from C++", ours, [plain], 0.98, "instructions"))
        made.append(Bound(f"Expose {shared} from C++", ours, "allocations", 0))
    return made
