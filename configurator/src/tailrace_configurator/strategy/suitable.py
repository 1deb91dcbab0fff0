"""The settings that suit a write. Advice sets them and rules compare with them, so both agree."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from tailrace_configurator.profiles.storage import FileSystem, LocalStorage, StripeBand
from tailrace_configurator.strategy.plan import CheckpointPlan, Output, Plan
from tailrace_configurator.units import GIB, MIB, about_bytes, counted, spell_bytes

LEAST_BYTES_PER_STRIPE = 64 * MIB
MOST_STRIPES_UNCOUNTED = 16
"""Where the number of OSTs is unknown."""
MANY_FILES = 2048
STAGING_SHARE_OF_MEMORY = 4
"""Staging gets at most a quarter of a node."""


@dataclass(frozen=True)
class Layout:
    reason: str
    stripe_count: int | None = None
    """None: set no layout."""
    stripe_size: int = MIB
    pool: str | None = None
    from_site: bool = False

    def as_setting(self) -> dict[str, Any] | None:
        if self.stripe_count is None:
            return None
        setting = {"stripe_count": self.stripe_count, "stripe_size": spell_bytes(self.stripe_size)}
        return setting | ({"pool": self.pool} if self.pool else {})

    def as_command(self) -> str:
        pool = f" -p {self.pool}" if self.pool else ""
        size = f"{self.stripe_size // MIB}M" if self.stripe_size % MIB == 0 else self.stripe_size
        return f"lfs setstripe -c {self.stripe_count} -S {size}{pool}"


def suitable_layout(output: Output) -> Layout:
    system, site = output.filesystem, output.plan.site_name
    if system is None:
        return Layout("the profile does not say which file system this path is on")
    if system.kind != "lustre":
        return Layout(f"{system.name} is {system.kind}, which has no stripes to set")
    if not system.can_stripe:
        return Layout(f"users of {site} cannot set striping")
    if not output.distributed and not output.alone:
        return Layout("one rank's values need no more than the default")
    bands = system.advice.shared_file if output.shared else system.advice.many_files
    if output.file_bytes is None and any(band.from_size for band in bands):
        return Layout(f"{site} advises by file size, which is unknown")
    if band := system.band(output.file_bytes or 0, output.shared):
        return _site_layout(output, system, band)
    return _general_layout(output, system)


def _site_layout(output: Output, system: FileSystem, band: StripeBand) -> Layout:
    size = f" of {about_bytes(output.file_bytes)}" if output.file_bytes else ""
    advises = f"for a {'shared ' * output.shared}file{size}, {output.plan.site_name} advises"
    if band.stripe_count == "inherit":
        progressive = "progressive " * (len(system.default_layout or []) > 1)
        return Layout(f"{advises} its {progressive}default layout", from_site=True)
    pool = band.pool or system.advice.manual_pool
    stripe_size = band.stripe_size or max(MIB, system.advice.min_stripe_size or 0)
    if band.stripe_count == "nodes":
        wanted, words = output.nodes or 1, "a stripe for each node, not each core"
    elif band.stripe_count == "all":
        wanted, words = system.osts or MOST_STRIPES_UNCOUNTED, "every OST"
    else:
        wanted, words = band.stripe_count, counted(band.stripe_count, "stripe")
    count = min(wanted, system.stripe_limit(pool))
    if output.file_bytes is not None:
        count = max(1, min(count, output.file_bytes // stripe_size))
    reason = f"{advises} {words}" + f", of which {count} can be used" * (count < wanted)
    if count == output.default_stripes and not pool and not band.stripe_size:
        return Layout(f"{reason}, as the default gives", from_site=True)
    return Layout(reason + f", in the pool {pool}" * bool(pool), count, stripe_size, pool, True)


def _general_layout(output: Output, system: FileSystem) -> Layout:
    if not output.nodes or not output.files:
        return Layout("the job's size is unknown")
    pool = system.advice.manual_pool
    limit = system.stripe_limit(pool)
    limits = {
        "one stripe for each node": output.nodes,
        f"all {limit} OSTs that a file may use": limit,
    }
    if system.osts is None and system.max_stripe_count is None:
        limits["a cautious count, as the number of OSTs is unknown"] = MOST_STRIPES_UNCOUNTED
    if output.bytes is not None:
        each = f"one stripe for each {about_bytes(LEAST_BYTES_PER_STRIPE)}"
        limits[each] = output.bytes // LEAST_BYTES_PER_STRIPE
    reason = min(limits, key=limits.__getitem__)
    count = limits[reason] // output.files
    if system.advice.count_divides_ranks and output.ranks and count > 1:
        dividing = _largest_divisor(output.ranks, count)
        if 1 < dividing < count:
            count, reason = dividing, f"{reason}, lowered to divide the ranks, as the site advises"
    if count <= (output.default_stripes or 1):
        return Layout("the default has as many stripes as this job and this size can use")
    size = 4 * MIB if (output.file_bytes or 0) >= count * GIB // 4 else MIB
    shared_out = f", shared among {output.files} files" * (output.files > 1)
    return Layout(reason + shared_out, count, max(size, system.advice.min_stripe_size or 0), pool)


@lru_cache(maxsize=256)
def _largest_divisor(number: int, most: int) -> int:
    return next(divisor for divisor in range(most, 0, -1) if number % divisor == 0)


def suitable_io_ranks(output: Output) -> int | None:
    """What `auto` gives for the largest write that it may be. None where there is no choice."""
    if not output.ranks or output.alone or output.split or not output.distributed:
        return None
    return output.predict(automatic=True).largest.io_ranks


def suitable_file_count(nodes: int | None) -> int | str:
    """For data that should be split, without burdening the metadata servers."""
    return MANY_FILES // 2 if nodes and nodes > MANY_FILES else "per_node"


def affordable_staging(plan: Plan, holders: int | None) -> int | None:
    """The `staging.memory` that leaves the application most of a node."""
    if not plan.node_memory or not holders:
        return None
    return max(1, plan.node_memory // STAGING_SHARE_OF_MEMORY // holders // MIB) * MIB


def fastest_disk(plan: Plan) -> LocalStorage | None:
    """Flash before a hard disk. Memory is no place for a checkpoint."""
    disks = [disk for disk in plan.disks or [] if disk.kind != "memory"]
    return min(disks, key=lambda disk: ("nvme", "ssd", "hdd").index(disk.kind), default=None)


def optimal_interval(save_seconds: float, mtbf_seconds: float) -> float:
    """Daly's higher-order estimate, whose first term is Young's sqrt(2 x save x MTBF)."""
    if save_seconds >= 2 * mtbf_seconds:
        return mtbf_seconds
    ratio = save_seconds / (2 * mtbf_seconds)
    young = math.sqrt(2 * save_seconds * mtbf_seconds)
    return young * (1 + math.sqrt(ratio) / 3 + ratio / 9) - save_seconds


def suitable_interval_minutes(checkpoint: CheckpointPlan) -> int | None:
    cost, mtbf = checkpoint.least_seconds, checkpoint.plan.mtbf_seconds
    if not cost or not mtbf or not checkpoint.saves:
        return None
    return max(1, round(optimal_interval(cost, mtbf) / 60))
