"""What to tune in a user's strategy: which streams, at what size, and what must stay as written."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from tailrace_configurator.check import check
from tailrace_configurator.errors import InputError, UsageError
from tailrace_configurator.replay.settings import stream_style
from tailrace_configurator.reports.run import RunReport
from tailrace_configurator.strategy.compiler import Strategy, StrategyText
from tailrace_configurator.strategy.job import MAX_NODES, Job
from tailrace_configurator.strategy.plan import Output, Plan
from tailrace_configurator.tuning.tune import Subject
from tailrace_configurator.tuning.write_back import compiled, with_settings
from tailrace_configurator.workloads.from_strategy import stream_workload

_MOST_STREAMS = 4
_LEAST_SHARE = 0.05
# These decide what the files are and what they promise, and so are the user's to choose.
_PROMISES = ("backend", "files", "compress", "durable", "options", "layout.pool")
# A count that wins on a few ranks says nothing about a job of many.
_COUNTS = ("rearrange.io_ranks", "rearrange.stride", "layout.stripe_count")
_SIZE_RULES = ("unusable-value", "invalid-size", "block-larger-than-array")


@dataclass(frozen=True)
class OwnStrategy:
    source: StrategyText
    values: Mapping[str, str] = field(default_factory=dict)
    """Metadata on a typical rank. They come before the report's."""
    report: RunReport | None = None


@dataclass(frozen=True)
class Selection:
    subjects: list[Subject]
    """The costliest first."""
    ranks: int
    """Of a trial."""
    notes: list[str]


def _job(ranks: int, values: Mapping[str, str]) -> Job:
    """Sizes depend on the number of ranks, however they are placed."""
    nodes = min(ranks, MAX_NODES)
    return Job(nodes=nodes, ranks_per_node=-(-ranks // nodes), values=dict(values))


def _reported_values(strategy: Strategy, report: RunReport) -> dict[str, str]:
    """Those that the strategy, which may have changed since the run, can still take."""
    values = {name: ",".join(map(str, numbers)) for name, numbers in report.metadata.items()}
    return {
        name: text
        for name, text in values.items()
        if not Plan(strategy, None, Job(values={name: text})).refused_values
    }


def _ranks_implied(plan: Plan) -> int | None:
    """As many as the blocks of the most divided array."""
    blocks = (
        math.prod(
            -(-whole // own) for own, whole in zip(v.local_shape, v.global_shape, strict=True)
        )
        for v in plan.variables
        if v.symbol.layout == "box"
        and v.local_shape
        and v.global_shape
        and all(v.local_shape)
        and len(v.local_shape) == len(v.global_shape)
    )
    return max((count for count in blocks if count > 1), default=None)


def _size(output: Output, own: OwnStrategy) -> int | None:
    part = own.report.streams.get(output.name) if own.report else None
    reported = part.bytes // part.count if part and part.count else None
    return (output.bytes or reported) if own.values or not own.report else reported


def _obstacle(output: Output, own: OwnStrategy) -> str | None:
    if output.reading or output.backend == "null":
        return "it writes nothing"
    if output.live:
        return "it goes to readers, and not to storage"
    if not output.plan.can_edit(output.settings.path):
        return f"{output.settings.place[0]} defines it, so tune that file"
    if _size(output, own):
        return None
    if own.report and not own.values:
        return "it wrote nothing in the reported run"
    missing = dict.fromkeys(name for variable in output.variables for name in variable.missing)
    options = " ".join(f"--set {name}=..." for name in list(missing)[:8])
    return f"its size is unknown, so give {options + ', or ' if options else ''}a run's --report"


def _cost(output: Output, own: OwnStrategy) -> float:
    part = own.report.streams.get(output.name) if own.report else None
    if part and not own.values:
        return part.seconds.blocked + part.seconds.background
    return (_size(output, own) or 0) * (part.count if part and part.count else 1)


def _choose(plan: Plan, own: OwnStrategy, names: Sequence[str]) -> tuple[list[Output], list[str]]:
    known = [output.name for output in plan.streams]
    if unknown := [name for name in names if name not in known]:
        raise UsageError(f"there is no stream {unknown[0]}; choose from {', '.join(known)}")
    asked = [o for o in plan.streams if o.name in names or not (names or o.reading)]
    reasons = {o.name: reason for o in asked if (reason := _obstacle(o, own))}
    able = sorted((o for o in asked if o.name not in reasons), key=lambda o: -_cost(o, own))
    if not able or (names and reasons):
        lines = [f"cannot tune {name}: {reason}" for name, reason in reasons.items()]
        raise UsageError("\n".join(lines) or f"{own.source.label} has no stream that writes")
    least = _LEAST_SHARE * _cost(able[0], own)
    chosen = able if names else [o for o in able if _cost(o, own) >= least][:_MOST_STREAMS]
    for output in able[len(chosen) :]:
        reasons[output.name] = f"others cost more; ask for it with --stream {output.name}"
    notes = [f"{name} stays as it is: {reason}" for name, reason in reasons.items()]
    return chosen, notes + ["checkpoints stay as they are"] * bool(plan.checkpoints)


def _compute_seconds(output: Output, report: RunReport | None) -> float:
    """Between two of the stream's writes."""
    part = report.streams.get(output.name) if report else None
    return report.compute_seconds / part.count if report and part and part.count > 1 else 0


def _subject(output: Output, own: OwnStrategy, job_ranks: int, ranks: int) -> Subject:
    compute = _compute_seconds(output, own.report)
    workload = stream_workload(output, _size(output, own) or 1, job_ranks, compute)
    style = stream_style(next(iter(workload.streams)), own.source, output)
    base = next(iter(style.streams.values()))
    may_overlap = compute > 0 and output.mode == "off" and not output.awaited
    kept = [*_PROMISES, *["async"] * (not may_overlap)]
    kept += _COUNTS * (ranks != job_ranks or output.mode == "server")
    kept += [key for key in base if key.startswith("hints.")]
    return Subject(
        workload=workload,
        style=style,
        stream=output.name,
        kept=tuple(kept),
        rewrite=partial(with_settings, own.source, output.name, base),
    )


def select(own: OwnStrategy, names: Sequence[str], ranks: int | None, available: int) -> Selection:
    """`ranks` are those that the user asked trials to have, and `available` those that are here."""
    strategy, _ = compiled(own.source)
    values = (_reported_values(strategy, own.report) if own.report else {}) | dict(own.values)
    reported = own.report.ranks if own.report else None
    guess = reported or ranks or available
    implied = _ranks_implied(Plan(strategy, None, _job(guess, values)))
    job_ranks = (implied if own.values else None) or guess
    checked = check(own.source, None, _job(job_ranks, values))
    if faults := [f.message for f in checked.faults if f.rule in _SIZE_RULES and own.values]:
        raise InputError("\n".join(faults))
    chosen, notes = _choose(Plan(strategy, None, _job(job_ranks, values)), own, names)
    ranks = ranks or min(job_ranks, available)
    if ranks != job_ranks:
        notes.append(
            f"the job has {job_ranks:,} ranks and trials have {ranks:,}, so the numbers of I/O "
            "ranks and of stripes stay as they are; tune in a job of full size to search them"
        )
    return Selection([_subject(output, own, job_ranks, ranks) for output in chosen], ranks, notes)
