"""A workload that does what an unchanged program did, from the report of tailrace-run."""

import re
from typing import Any

from tailrace_configurator.errors import InputError
from tailrace_configurator.reports.run import Part, RunReport
from tailrace_configurator.workloads.model import (
    MAX_EVENTS,
    MAX_STREAMS,
    MAX_VARIABLES,
    WORKLOAD_VERSION,
    Workload,
)

_ASSUMED = [
    "Each file is one event, of the mean size, and the events are evenly spaced.",
    "A collective call is one variable, whose pieces are regular and of the mean length.",
    "What went to the real MPI counts in the sizes, but its pattern is not known.",
]


def _stream(part: Part, ranks: int, steps: int) -> dict[str, Any]:
    files, pieces = part.figures("sums")["files"], part.figures("sums").get("pieces", 0)
    sharing = part.effective.get("ranks")
    sharing = min(sharing, ranks) if isinstance(sharing, int) and sharing > 0 else ranks
    at_once = min(ranks // sharing, files)
    events = min(files // at_once, steps)
    passed = sum(part.figures("passed_calls").values()) // sharing
    calls = max(part.count - passed, 1)
    stream: dict[str, Any] = {"kind": "read"} if part.direction == "read" else {}
    stream["at"] = [(event + 1) * steps // events for event in range(events)]
    stream["total"] = part.bytes
    stream["variables"] = min(max(calls // files, 1), MAX_VARIABLES)
    stream["format"] = "mpiio" if part.effective.get("backend", "mpiio") == "mpiio" else "pnetcdf"
    if at_once > 1:
        stream["files"] = "per_rank" if at_once == ranks else at_once
    if at_once * sharing < ranks:
        stream["active_ranks"] = at_once * sharing
    if pieces > calls * sharing:
        served = part.bytes - sum(part.figures("passed_bytes").values())
        stream |= {"decomposition": "interleaved", "access": max(served // pieces, 1)}
    return stream


def report_workload(report: RunReport, name: str) -> Workload:
    parts = [(key, part) for key, part in report.streams.items() if part.is_attached and part.bytes]
    if not parts:
        raise InputError(
            f"{name} has no files of an unchanged program; give the report of tailrace-run, "
            "or tune a strategy with `tailrace tune`"
        )
    parts.sort(key=lambda entry: -entry[1].bytes)
    kept = parts[:MAX_STREAMS]
    steps = min(max(part.figures("sums")["files"] for _, part in kept), MAX_EVENTS // len(kept))
    streams: dict[str, Any] = {}
    for key, part in kept:
        word = "_".join(re.findall(r"[A-Za-z][A-Za-z0-9]*", key))[:36] or "files"
        streams[f"{word}_{len(streams)}" if word in streams else word] = _stream(
            part, report.ranks, steps
        )
    return Workload.model_validate(
        {
            "tailrace_workload": WORKLOAD_VERSION,
            **({"incomplete": True} if len(parts) > len(kept) else {}),
            "ranks": report.ranks,
            "steps": steps,
            "compute": round(min(report.compute_seconds / steps, 10**9), 6),
            "streams": streams,
            "assumed": _ASSUMED,
        }
    )
