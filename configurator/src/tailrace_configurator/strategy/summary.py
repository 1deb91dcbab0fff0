"""A plan's figures, for people. Null is unknown."""

from typing import Literal

from tailrace_configurator.model import Model
from tailrace_configurator.profiles.storage import FileSystemKind, LocalKind
from tailrace_configurator.strategy.plan import CheckpointPlan, Output, Plan


class OutputSummary(Model):
    """A stream, or a checkpoint's global level."""

    name: str
    backend: str
    reading: bool
    filesystem: str | None
    filesystem_kind: FileSystemKind | None
    osts: int | None
    """The file system's."""
    bytes: int | None
    """Of one write, from all ranks, before compression."""
    files: int | None
    io_ranks: int | None
    method: Literal["box", "subset", "none"] | None
    domains: Literal["contiguous", "cyclic"] | None
    rounds: int | None
    """Of the exchange, in one write. 0 where each rank moves its own data."""
    stripe_count: int | None
    """Of each file, set or inherited."""
    stripe_size: int | None
    pool: str | None
    path: Literal["direct", "library"]
    uses_mpiio: bool | None
    background: str
    """The value of `async`."""
    period: str | None
    """Such as "1 month", if each record reduces the samples of one."""
    accumulators_per_node: int | None
    """The bytes that hold those reductions."""
    rounded: bool
    memory_per_node: int | None
    """Buffers, staging and accumulators."""
    least_seconds: float | None
    """At the site's stated bandwidth."""


class CheckpointSummary(Model):
    name: str
    levels: dict[str, int]
    """Each level's `every`."""
    bytes: int | None
    disk: LocalKind | None
    disk_capacity: int | None
    disk_bytes_per_node: int | None
    background: str
    memory_per_node: int | None
    least_seconds: float | None
    """For a save to the cheapest level."""
    shared: OutputSummary | None


class PlanSummary(Model):
    nodes: int | None
    ranks: int | None
    """Without the servers."""
    servers_per_node: int
    node_memory: int | None
    data_per_node: int | None
    """The application's own variables, as far as their sizes are known."""
    memory_per_node: int | None
    """What Tailrace adds, if all writes are under way at once."""
    missing_values: list[str]
    """Metadata to give, so that more sizes are known."""
    streams: list[OutputSummary]
    checkpoints: list[CheckpointSummary]


def _staged_per_node(part: Output | CheckpointPlan) -> int | None:
    plan = part.plan
    if part.mode == "off":
        return 0
    if part.bytes is None or not plan.nodes or not plan.staging_ranks_per_node:
        return None
    budget = plan.settings["staging.memory"].integer * plan.staging_ranks_per_node
    return min(-(-part.bytes // plan.nodes), budget)


def _sum(sizes: list[int | None]) -> int | None:
    return None if None in sizes else sum(size or 0 for size in sizes)


def summarize_output(output: Output) -> OutputSummary:
    system = output.filesystem
    default = system.default_component(output.file_bytes) if system else None
    pool = output.settings["layout.pool"].text if output.sets_layout else default and default.pool
    return OutputSummary(
        name=output.name,
        backend=output.backend,
        reading=output.reading,
        filesystem=system.name if system else None,
        filesystem_kind=system.kind if system else None,
        osts=system.osts if system else None,
        bytes=output.bytes,
        files=output.files if output.has_files else 0,
        io_ranks=output.io_ranks,
        method=output.prediction.certain(lambda choice: choice.method),
        domains=output.prediction.certain(lambda choice: choice.domains),
        rounds=output.prediction.certain(lambda choice: choice.rounds),
        stripe_count=output.stripes,
        stripe_size=output.stripe_size,
        pool=pool or None,
        path="direct" if output.direct else "library",
        uses_mpiio=output.uses_mpiio,
        background=output.mode,
        period=output.period,
        accumulators_per_node=output.accumulator_bytes_per_node,
        rounded=any(transfer.rounded for transfer in output.transfers),
        memory_per_node=_sum(
            [
                output.buffer_bytes_per_node,
                _staged_per_node(output),
                output.accumulator_bytes_per_node,
                output.queue_bytes_per_node,
            ]
        ),
        least_seconds=output.least_seconds,
    )


def summarize_checkpoint(checkpoint: CheckpointPlan) -> CheckpointSummary:
    shared = summarize_output(checkpoint.shared) if checkpoint.shared else None
    return CheckpointSummary(
        name=checkpoint.name,
        levels={level.key: level["every"].integer for level in checkpoint.levels if level.given},
        bytes=checkpoint.bytes,
        disk=checkpoint.disk.kind if checkpoint.disk else None,
        disk_capacity=checkpoint.disk.capacity if checkpoint.disk else None,
        disk_bytes_per_node=checkpoint.local_bytes_per_node,
        background=checkpoint.mode,
        memory_per_node=_sum(
            [_staged_per_node(checkpoint), shared.memory_per_node if shared else 0]
        ),
        least_seconds=checkpoint.least_seconds,
        shared=shared,
    )


def summarize(plan: Plan) -> PlanSummary:
    streams = [summarize_output(stream) for stream in plan.streams]
    checkpoints = [summarize_checkpoint(checkpoint) for checkpoint in plan.checkpoints]
    memory = [part.memory_per_node for part in streams] + [c.memory_per_node for c in checkpoints]
    return PlanSummary(
        nodes=plan.nodes,
        ranks=plan.ranks,
        servers_per_node=plan.servers_per_node,
        node_memory=plan.node_memory,
        data_per_node=plan.data_bytes_per_node,
        memory_per_node=_sum(memory),
        missing_values=plan.missing_values,
        streams=streams,
        checkpoints=checkpoints,
    )
