"""Where the time of one or more runs went."""

from collections.abc import Sequence
from typing import Literal

from tailrace_configurator.model import Model
from tailrace_configurator.reports.run import Part, RunReport
from tailrace_configurator.reports.settings import (
    Ineffective,
    effective_settings,
    ineffective_settings,
    requested_settings,
)
from tailrace_configurator.reports.suggestions import Suggestion, suggestions
from tailrace_configurator.units import about_bytes

PHASES = ("plan", "create", "rearrange", "write", "close", "other")
_SHORTEST_SECONDS = 1e-9

Kind = Literal["stream", "checkpoint"]


class TimeSplit(Model):
    """Seconds that add up to the blocked time. Reading counts under `write`."""

    plan: float
    create: float
    rearrange: float
    write: float
    close: float
    other: float


class PartAnalysis(Model):
    name: str
    kind: Kind
    direction: Literal["write", "read"]
    count: int
    bytes: int
    blocked_seconds: float
    background_seconds: float
    split: TimeSplit
    bandwidth: float | None
    """Bytes a second of blocked time: what the application feels."""
    storage_bandwidth: float | None
    """The same, with the background's time counted."""
    maybe_cached: bool
    """Nothing shows that the bytes reached, or came from, storage within that time."""
    settings: dict[str, str]
    """The effective ones, by dotted key."""
    ineffective: list[Ineffective]


class RunAnalysis(Model):
    name: str
    ranks: int
    nodes: int
    mpi: str | None
    incomplete: bool
    """A replay of a partial log: totals are lower bounds."""
    seconds: float | None
    """From init to finalize."""
    blocked_seconds: float
    blocked_share: float | None
    bytes_written: int
    bytes_read: int
    split: TimeSplit
    parts: list[PartAnalysis]
    suggestions: list[Suggestion]


class SettingRow(Model):
    key: str
    values: list[str | None]


class ComparisonRow(Model):
    """A stream or a checkpoint, with an entry for each run: null where the run lacks it."""

    name: str
    kind: Kind
    blocked_seconds: list[float | None]
    bandwidth: list[float | None]
    speedup: list[float | None]
    """The bandwidth over the first run's."""
    differences: list[SettingRow]


class Analysis(Model):
    runs: list[RunAnalysis]
    comparison: list[ComparisonRow]
    """Empty for one run."""


def _split(part: Part) -> TimeSplit:
    phases = part.seconds.fitted().model_dump(include=set(PHASES))
    return TimeSplit(**phases, other=max(part.seconds.blocked - sum(phases.values()), 0))


def _rate(size: int, seconds: float) -> float | None:
    return size / seconds if size and seconds > _SHORTEST_SECONDS else None


def _analyze_part(name: str, kind: Kind, part: Part, report: RunReport) -> PartAnalysis:
    seconds, settings = part.seconds, effective_settings(part)
    return PartAnalysis(
        name=name,
        kind=kind,
        direction=part.direction,
        count=part.count,
        bytes=part.bytes,
        blocked_seconds=seconds.blocked,
        background_seconds=seconds.background,
        split=_split(part),
        bandwidth=_rate(part.bytes, seconds.blocked),
        storage_bandwidth=_rate(part.bytes, seconds.blocked + seconds.background),
        maybe_cached=not part.is_live
        and (part.direction == "read" or settings.get("durable") != "true"),
        settings=settings,
        ineffective=ineffective_settings(part, fired=name not in report.never_fired),
    )


def _analyze_run(name: str, report: RunReport) -> RunAnalysis:
    parts = [_analyze_part(key, "stream", part, report) for key, part in report.streams.items()]
    parts += [
        _analyze_part(key, "checkpoint", part, report) for key, part in report.checkpoints.items()
    ]
    blocked = sum(part.blocked_seconds for part in parts)
    return RunAnalysis(
        name=name,
        ranks=report.ranks,
        nodes=report.nodes,
        mpi=report.mpi,
        incomplete=bool(report.replay and report.replay.incomplete),
        seconds=report.run_seconds,
        blocked_seconds=blocked,
        blocked_share=min(blocked / report.run_seconds, 1) if report.run_seconds else None,
        bytes_written=sum(part.bytes for part in parts if part.direction == "write"),
        bytes_read=sum(part.bytes for part in parts if part.direction == "read"),
        split=TimeSplit(**{p: sum(getattr(part.split, p) for part in parts) for p in PHASES}),
        parts=parts,
        suggestions=suggestions(report),
    )


def _circumstances(report: RunReport, kind: Kind, name: str) -> dict[str, str] | None:
    """All that may explain a difference in speed. What took effect outranks what was asked."""
    part = (report.streams if kind == "stream" else report.checkpoints).get(name)
    if part is None:
        return None
    job = {"ranks": f"{report.ranks:,}", "nodes": f"{report.nodes:,}"}
    work = {"events": f"{part.count:,}", "volume": about_bytes(part.bytes)}
    return job | work | requested_settings(part) | effective_settings(part)


def _compare(parts: list[PartAnalysis | None], reports: list[RunReport]) -> ComparisonRow:
    first = next(part for part in parts if part)
    rates = [part.bandwidth if part else None for part in parts]
    facts = [_circumstances(report, first.kind, first.name) for report in reports]
    present = [each for each in facts if each]
    return ComparisonRow(
        name=first.name,
        kind=first.kind,
        blocked_seconds=[part.blocked_seconds if part else None for part in parts],
        bandwidth=rates,
        speedup=[rate / rates[0] if rate and rates[0] else None for rate in rates],
        differences=[
            SettingRow(key=key, values=[each.get(key) if each else None for each in facts])
            for key in dict.fromkeys(key for each in present for key in each)
            if len({each.get(key) for each in present}) > 1
        ],
    )


def analyze(reports: Sequence[tuple[str, RunReport]]) -> Analysis:
    runs = [_analyze_run(name, report) for name, report in reports]
    by_name = [{(part.kind, part.name): part for part in run.parts} for run in runs]
    names = dict.fromkeys(name for parts in by_name for name in parts) if len(runs) > 1 else {}
    given = [report for _, report in reports]
    comparison = [_compare([parts.get(name) for parts in by_name], given) for name in names]
    return Analysis(runs=runs, comparison=comparison)
