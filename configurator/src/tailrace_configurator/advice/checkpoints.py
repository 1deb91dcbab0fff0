"""Advice for a checkpoint: its levels, who writes it, how often, and how many are kept."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from tailrace_configurator.advice.choice import Choice, choose, leave
from tailrace_configurator.advice.streams import advise_global_level, has_spare_core
from tailrace_configurator.documents.edit import Edit
from tailrace_configurator.profiles.storage import LocalStorage
from tailrace_configurator.rules.base import change
from tailrace_configurator.rules.checkpoints import GLOBAL_EVERY, folder_name, global_only
from tailrace_configurator.strategy.location import as_template
from tailrace_configurator.strategy.plan import CheckpointPlan
from tailrace_configurator.strategy.suitable import fastest_disk, suitable_interval_minutes
from tailrace_configurator.units import GIB, about_bytes, about_seconds
from tailrace_configurator.wording import worded

LEAST_NODES_FOR_LOCAL = 4
LEAST_BYTES_FOR_LOCAL = 16 * GIB
MANY_NODES = 64
LEAST_RANKS_TO_SPARE_ONE = 8
PARTNER_EVERY = 2
DEBUG_CHECKPOINT_BYTES = GIB
DEBUG_DISK_BUDGET_BYTES = 64 * GIB
DEBUG_MOST_KEPT = 1000
LEAST_FINAL_MINUTES = 10


@dataclass(frozen=True)
class _Local:
    disk: LocalStorage
    partner: bool
    erasure: bool
    keep: int


def _fitting(checkpoint: CheckpointPlan, disk: LocalStorage) -> _Local | None:
    """The strongest protection that the disk has room for. Parity takes less than a copy."""
    keep, erasure = checkpoint.settings["keep"].integer, checkpoint.has("erasure")
    can_group = checkpoint.levels["erasure.group"].integer <= (checkpoint.plan.nodes or 0)
    for kept in dict.fromkeys([keep, min(keep, 2), 1]):
        own = [(checkpoint.has("partner"), True)] if erasure and can_group else []
        for partner, parity in [*own, (True, False), *[(False, True)] * can_group]:
            needed = checkpoint.local_bytes(kept, partner, parity)
            if not disk.capacity or not needed or needed <= disk.capacity:
                return _Local(disk, partner, parity, kept)
    return None


def _local_plan(checkpoint: CheckpointPlan) -> _Local | str:
    """How to use the nodes' disks, or why not to."""
    plan, disk = checkpoint.plan, fastest_disk(checkpoint.plan)
    nodes = plan.nodes or 1
    if nodes < LEAST_NODES_FOR_LOCAL:
        return f"redundancy between nodes is worth having from {LEAST_NODES_FOR_LOCAL} nodes"
    if plan.disks is None:
        return "the profile does not say whether nodes have disks"
    if disk is None:
        return f"nodes of {plan.site_name} have no disk"
    if disk.kind == "hdd":
        return "local hard disks are no gain over the shared file system"
    if not disk.path and not checkpoint.has("local"):
        return "the profile does not say where the local disk is mounted"
    if checkpoint.bytes is None and nodes < MANY_NODES:
        return "the job is small, and the checkpoint's size is unknown"
    if checkpoint.bytes is not None and checkpoint.bytes < LEAST_BYTES_FOR_LOCAL:
        return "the checkpoint is small enough for the shared file system"
    return _fitting(checkpoint, disk) or "the checkpoint does not fit on the nodes' disks"


def _local_edits(checkpoint: CheckpointPlan, local: _Local) -> list[Edit]:
    levels, name = checkpoint.levels, folder_name(checkpoint)
    fixes = []
    if local.disk.path and checkpoint.local_location.local is not local.disk:
        folder = f"{as_template(local.disk.path).rstrip('/')}/{name}"
        fixes.append(change(levels["local.dir"], folder))
    for level, wanted in (("partner", local.partner), ("erasure", local.erasure)):
        if wanted != checkpoint.has(level):
            fixes.append(change(levels[level], {"every": PARTNER_EVERY} if wanted else None))
    if not checkpoint.has("global"):
        fixes.append(change(levels["global.dir"], f"checkpoints/{name}"))
    if (
        not (checkpoint.has("local") and checkpoint.has("global"))
        and not levels["global.every"].given
    ):
        fixes.append(change(levels["global.every"], GLOBAL_EVERY))
    if local.keep != checkpoint.settings["keep"].integer:
        fixes.append(change(checkpoint.settings["keep"], local.keep))
    return [edit for fix in fixes for edit in fix.edits]


def _levels(checkpoint: CheckpointPlan, local: _Local | str) -> Choice:
    levels, plan = checkpoint.levels, checkpoint.plan
    if isinstance(local, _Local):
        protection = "a copy on a partner node" if local.partner else "parity over a group of nodes"
        request = f"; submit the job with `{local.disk.request}`" * bool(local.disk.request)
        reason = (
            f"the nodes' own {local.disk.kind} disks take the saves, {protection} survives the "
            f"loss of one, and the global level outlives the job{request}"
        )
        return Choice(levels.path, reason, _local_edits(checkpoint, local))
    if (
        plan.disks is None
        and checkpoint.has("local")
        and (plan.nodes or 1) >= LEAST_NODES_FOR_LOCAL
    ):
        return leave(levels, f"kept as they are written: {local}")
    reason = f"one plain file for each save, packed and written in large blocks: {local}"
    return Choice(levels.path, reason, global_only(checkpoint).edits)


def wants_server(checkpoint: CheckpointPlan) -> bool:
    plan = checkpoint.plan
    large = (plan.nodes or 0) >= MANY_NODES and (
        plan.job.ranks_per_node or 0
    ) >= LEAST_RANKS_TO_SPARE_ONE
    return (
        large
        and checkpoint.saves
        and checkpoint.has("local")
        and isinstance(_local_plan(checkpoint), _Local)
    )


def _can_use_servers(checkpoint: CheckpointPlan) -> bool:
    """FTI has one head rank a node, which serves nothing else."""
    plan = checkpoint.plan
    shared = any(part.mode == "server" for part in plan.parts if part is not checkpoint)
    if checkpoint.uses_fti:
        return plan.servers_per_node == 1 and not shared
    return checkpoint.mode == "server" or not any(each.uses_fti for each in plan.checkpoints)


def _background(checkpoint: CheckpointPlan, local: _Local | str) -> Choice:
    setting, plan = checkpoint.settings["async"], checkpoint.plan
    if isinstance(local, _Local) and plan.servers_per_node and _can_use_servers(checkpoint):
        return choose(setting, "server", "the server ranks finish a save while the others compute")
    if isinstance(local, _Local) and has_spare_core(plan) and not checkpoint.uses_fti:
        return choose(setting, "thread", "a thread on a free core finishes a save")
    if checkpoint.mode != "off":
        return leave(setting, "kept as it is written")
    return leave(setting, "off: a save is complete when the call returns")


def _interval(checkpoint: CheckpointPlan) -> Choice:
    setting, mtbf = checkpoint.settings["interval"], checkpoint.plan.mtbf_seconds
    minutes = suitable_interval_minutes(checkpoint)
    if not mtbf:
        remedy = worded(command="give --node-mtbf", page="say how often a node fails")
        return leave(setting, f"not advised, as the failure rate is unknown; {remedy}")
    if not minutes:
        return leave(setting, "not advised, as the size or the bandwidth of a save is unknown")
    reason = (
        f"Young and Daly's optimum, for a failure every {about_seconds(mtbf)} and a save "
        "that takes "
        f"{about_seconds(checkpoint.least_seconds or 0)} at the stated bandwidth"
    )
    return choose(setting, f"{minutes}min", reason)


def _keep(checkpoint: CheckpointPlan) -> Iterator[Choice]:
    keep, size = checkpoint.settings["keep"], checkpoint.bytes
    if checkpoint.plan.nodes != 1 or size is None or size > DEBUG_CHECKPOINT_BYTES:
        return
    most = min(DEBUG_MOST_KEPT, DEBUG_DISK_BUDGET_BYTES // max(size, 1))
    if not keep.given or keep.integer == most:
        reason = f"a small run can keep every file to debug with, up to {about_bytes(most * size)}"
        yield choose(keep, most, reason)


def _portable(checkpoint: CheckpointPlan, local: _Local | str) -> Iterator[Choice]:
    shared, final = checkpoint.shared, checkpoint.settings["final_on"]
    if not shared:
        return
    yield choose(shared.settings["backend"], "hdf5", "HDF5 restores on any machine and rank count")
    if isinstance(local, _Local) or checkpoint.has("local"):
        minutes = max(LEAST_FINAL_MINUTES, math.ceil(3 * (shared.least_seconds or 0) / 60))
        reason = "the job's last checkpoint goes to the global level, so that it can be moved"
        own = final.has_items
        yield (
            leave(final, reason)
            if own
            else choose(final, {"before_walltime": f"{minutes}min"}, reason)
        )


def advise_checkpoint(checkpoint: CheckpointPlan, portable: bool) -> list[Choice]:
    if not checkpoint.saves:
        return [leave(checkpoint.levels, "kept as they are written: nothing is saved regularly")]
    local = _local_plan(checkpoint)
    return [
        _levels(checkpoint, local),
        *(advise_global_level(checkpoint.shared, portable) if checkpoint.shared else ()),
        *(_portable(checkpoint, local) if portable else ()),
        _background(checkpoint, local),
        _interval(checkpoint),
        *_keep(checkpoint),
    ]
