"""The runtime's own planner, which resolves every `auto`. Nothing in Python repeats its rules."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple, TypeVar

from tailrace_configurator import _native
from tailrace_configurator.strategy.compiler import Strategy, Transfer
from tailrace_configurator.strategy.sizes import Variable

T = TypeVar("T")

_MOST_BYTES = 2**60
_MOST_RANKS = 2**30


class Choice(NamedTuple):
    direct: bool
    mpiio: bool
    """Whether the direct path would use MPI-IO."""
    files: int
    """0 for one shared file."""
    subfiles: bool
    method: _native.Method
    domains: _native.Domains
    io_ranks: int
    io_nodes: int
    """The nodes over which the I/O ranks are spread."""
    rounds: int
    buffer_bytes: int


class Situation(NamedTuple):
    """What is known of a job and of the file system. The rest is None."""

    ranks: int | None
    nodes: int | None
    filesystem: str | None
    stripe_count: int | None
    stripe_size: int | None


class Workload(NamedTuple):
    reading: bool
    bytes: int
    compressed_bytes: int
    distributed_bytes: int
    pieces: int
    """Runs of the arrays that the ranks have."""


def _pieces(variable: Variable, ranks: int) -> int:
    """An index map is taken to be scattered."""
    own, whole = variable.local_shape or [], variable.global_shape or []
    if variable.symbol.layout == "map":
        return math.prod(whole)
    if len(own) != len(whole) or variable.symbol.layout == "blocks":
        return ranks
    cut = max((axis for axis in range(len(own)) if own[axis] != whole[axis]), default=0)
    # A selection may leave out most of the ranks.
    holders = math.prod(whole) // max(math.prod(own), 1) if variable.reduced else ranks
    return math.prod(own[:cut]) * min(ranks, holders)


def workload_of(
    reading: bool,
    variables: Sequence[Variable],
    transfers: Sequence[Transfer],
    ranks: int,
    copy_per_rank: bool,
    unknown_bytes: int,
) -> Workload:
    """Data of unknown size counts as `unknown_bytes`, and such metadata as nothing."""
    total = compressed = distributed = pieces = 0
    for variable, transfer in zip(variables, transfers, strict=True):
        size = variable.total_bytes(ranks, copy_per_rank)
        if size is None:
            size = 0 if variable.symbol.metadata else unknown_bytes
        total += size
        compressed += size * transfer.compressed
        if variable.distributed or copy_per_rank:
            distributed += size
            pieces += _pieces(variable, ranks)
    return Workload(
        reading, *(min(n, _MOST_BYTES) for n in (total, compressed, distributed, pieces))
    )


class Prediction:
    """The planner's choices at the extremes of the unknowns. A figure is known if they agree."""

    def __init__(
        self,
        strategy: Strategy,
        part: int,
        situation: Situation,
        workloads: Callable[[int], set[Workload]],
        automatic: bool = False,
    ) -> None:
        """`workloads` gives the possible ones for a number of ranks."""
        known_ranks = situation.ranks and min(situation.ranks, _MOST_RANKS)
        stripes = situation.stripe_count or 0, min(situation.stripe_size or 0, 2**32)
        self.choices = [
            Choice(*_native.choose(strategy.handle, part, automatic, job, workload))
            for nodes, kind in product(
                [min(situation.nodes, _MOST_RANKS)] if situation.nodes else [1, 4096],
                [situation.filesystem] if situation.filesystem else ["lustre", "other"],
            )
            for ranks in ([known_ranks] if known_ranks else [nodes, min(128 * nodes, _MOST_RANKS)])
            for job in [(ranks, min(nodes, ranks), kind, *stripes)]
            for workload in sorted(workloads(ranks))
        ]

    def certain(self, figure: Callable[[Choice], T]) -> T | None:
        values = {figure(choice) for choice in self.choices}
        return values.pop() if len(values) == 1 else None

    @property
    def largest(self) -> Choice:
        """That for the most ranks and data."""
        return max(self.choices, key=lambda choice: (choice.io_ranks, choice.buffer_bytes))
