"""The tables and sentences that the terminal and the HTML page share."""

from typing import NamedTuple

from tailrace_configurator.reports.analysis import PHASES, Analysis, PartAnalysis, RunAnalysis
from tailrace_configurator.tuning.summary import TuningSummary
from tailrace_configurator.units import about_bytes, about_seconds, counted
from tailrace_configurator.workloads.timeline import WorkloadSummary

INCOMPLETE = (
    "Incomplete: the log behind this missed some of the job's I/O; totals are lower bounds."
)
_CACHED = "* May show a cache's speed: a write without `durable`, or a read."


class Table(NamedTuple):
    titles: list[str]
    rows: list[list[str]]
    footnote: str = ""


def rate(bytes_per_second: float | None) -> str:
    return "" if bytes_per_second is None else f"{about_bytes(bytes_per_second)}/s"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if 0 < seconds < 0.9995:
        return f"{seconds * 1000:.3g} ms"
    return f"{seconds:,.0f} s" if seconds >= 100 else f"{seconds:.3g} s"


def run_headline(run: RunAnalysis) -> list[str]:
    blocked = f"I/O blocked the application for {duration(run.blocked_seconds)}"
    if run.blocked_share is not None:
        blocked += f", {run.blocked_share:.0%} of {duration(run.seconds)}"
    return [
        f"{counted(run.ranks, 'rank')} on {counted(run.nodes, 'node')} wrote "
        f"{about_bytes(run.bytes_written)} and read {about_bytes(run.bytes_read)}. {blocked}.",
        *[INCOMPLETE] * run.incomplete,
    ]


def _bandwidth(part: PartAnalysis) -> str:
    return rate(part.storage_bandwidth) + " *" * bool(part.maybe_cached and part.storage_bandwidth)


def volume_table(run: RunAnalysis) -> Table:
    rows = [
        [
            part.name,
            "checkpoint" if part.kind == "checkpoint" else part.direction,
            part.settings.get("backend", ""),
            f"{part.count:,}",
            about_bytes(part.bytes),
            duration(part.blocked_seconds),
            duration(part.background_seconds or None),
            _bandwidth(part),
        ]
        for part in run.parts
    ]
    titles = ["name", "kind", "backend", "events", "volume", "blocked", "background", "bandwidth"]
    return Table(titles, rows, _CACHED * any(row[-1].endswith("*") for row in rows))


def split_table(run: RunAnalysis) -> Table:
    rows = [
        [part.name, *(f"{getattr(part.split, p) / part.blocked_seconds:.0%}" for p in PHASES)]
        for part in run.parts
        if part.blocked_seconds
    ]
    return Table(["name", *("write/read" if p == "write" else p for p in PHASES)], rows)


def ineffective_table(run: RunAnalysis) -> Table:
    rows = [
        [
            part.name,
            setting.key,
            setting.requested or "",
            setting.effective or "",
            setting.reason or "",
        ]
        for part in run.parts
        for setting in part.ineffective
    ]
    return Table(["name", "setting", "requested", "effective", "why"], rows)


def comparison_table(analysis: Analysis) -> Table:
    rows = []
    for row in analysis.comparison:
        rows.append([row.name, "blocked", *map(duration, row.blocked_seconds)])
        rows.append(["", "bandwidth while blocked", *map(rate, row.bandwidth)])
        rows.append(["", "speed-up", *(f"{s:.2f}" if s else "" for s in row.speedup)])
        rows += [["", one.key, *(value or "" for value in one.values)] for one in row.differences]
    return Table(["name", "", *(run.name for run in analysis.runs)], rows)


def tuning_headline(summary: TuningSummary) -> list[str]:
    basis = "drain and sync" if summary.synced else "drain but no sync, so it may be a cache's"
    return [
        summary.message,
        f"A trial moves {about_bytes(summary.bytes)} on {counted(summary.ranks, 'rank')}, and its "
        f"time includes {basis}. The search took {about_seconds(summary.spent_seconds)}"
        + (", and was interrupted." if not summary.finished else "."),
        *[INCOMPLETE] * summary.incomplete,
    ]


def tuning_table(summary: TuningSummary) -> Table:
    rows = [
        [
            row.label,
            row.standing,
            str(len(row.trials)),
            duration(row.seconds),
            rate(row.bandwidth),
            f"{row.speedup:.2f}" if row.speedup else "",
        ]
        for row in summary.candidates
    ]
    return Table(["candidate", "standing", "trials", "time", "bandwidth", "speed-up"], rows)


def tuning_failures(summary: TuningSummary) -> list[str]:
    return [f"{row.label}: {row.failure}" for row in summary.candidates if row.failure]


def workload_headline(summary: WorkloadSummary) -> list[str]:
    compute = about_seconds(summary.compute_seconds) if summary.compute_seconds else "no"
    return [
        *filter(None, [summary.description]),
        f"{counted(summary.ranks, 'rank')}, {counted(summary.files, 'file')}, "
        f"{about_bytes(summary.bytes_written)} written, {about_bytes(summary.bytes_read)} read, "
        f"{compute} compute time.",
        *[INCOMPLETE] * summary.incomplete,
    ]


def workload_table(summary: WorkloadSummary) -> Table:
    rows = [
        [
            stream.name,
            stream.kind,
            f"{stream.count:,}",
            " to ".join(dict.fromkeys(map(about_bytes, (stream.smallest, stream.largest)))),
            about_bytes(stream.bytes),
            f"{stream.variables:,}",
            f"{stream.decomposition}, {stream.sharing}, {stream.format}",
        ]
        for stream in summary.streams
    ]
    return Table(["stream", "kind", "events", "each", "total", "variables", "pattern"], rows)


def timeline_table(summary: WorkloadSummary, most: int) -> Table:
    events = summary.timeline
    rows = [[duration(e.time), str(e.step), e.stream, about_bytes(e.bytes)] for e in events[:most]]
    more = f"{len(events) - most:,} more events follow; --json lists all." * (len(events) > most)
    return Table(["compute time", "step", "stream", "size"], rows, more)
