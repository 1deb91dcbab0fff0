"""Self-contained HTML pages. Every text from a file passes through `escape`."""

import math
import re
from collections.abc import Iterable
from html import escape
from pathlib import Path

from tailrace_configurator.presentation import tables
from tailrace_configurator.presentation.charts import (
    COLOURS,
    Bar,
    Lane,
    Segment,
    bar_chart,
    lane_chart,
    legend,
)
from tailrace_configurator.reports.analysis import PHASES, Analysis, PartAnalysis, RunAnalysis
from tailrace_configurator.tuning.summary import TuningSummary
from tailrace_configurator.units import about_bytes
from tailrace_configurator.workloads.timeline import WorkloadSummary

_PHASE_NAMES = ["write or read" if phase == "write" else phase for phase in PHASES]
_STANDINGS = {
    "chosen": COLOURS[2],
    "equal": COLOURS[6],
    "slower": COLOURS[1],
    "unconfirmed": COLOURS[5],
}


def _page(title: str, parts: Iterable[str]) -> str:
    style = (Path(__file__).parent / "page.css").read_text(encoding="utf-8")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>\n{style}</style></head>\n"
        f"<body><main><h1>{escape(title)}</h1>\n" + "\n".join(parts) + "\n</main></body></html>\n"
    )


def _prose(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def _paragraphs(lines: Iterable[str]) -> str:
    return "".join(f"<p>{_prose(line)}</p>" for line in lines)


def _list(lines: Iterable[str]) -> str:
    items = "".join(f"<li>{_prose(line)}</li>" for line in lines)
    return items and f"<ul>{items}</ul>"


def _table(table: tables.Table) -> str:
    head = "".join(f'<th scope="col">{escape(title)}</th>' for title in table.titles)
    rows = ("".join(f"<td>{_prose(cell)}</td>" for cell in row) for row in table.rows)
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    footnote = table.footnote and f"<small>{_prose(table.footnote)}</small>"
    return body and _scrolling(f"<table><tr>{head}</tr>{body}</table>") + footnote


def _scrolling(content: str) -> str:
    return f'<div class="scroll">{content}</div>'


def _section(title: str, content: str, level: int = 3) -> str:
    return content and f"<h{level}>{escape(title)}</h{level}>{content}"


def _split_chart(parts: list[tuple[str, PartAnalysis]]) -> str:
    bars = [
        Bar(
            label,
            [
                Segment(getattr(part.split, phase), colour, name)
                for phase, colour, name in zip(PHASES, COLOURS, _PHASE_NAMES, strict=False)
            ],
        )
        for label, part in parts
    ]
    chart = bar_chart("Blocked time by phase", bars, tables.duration)
    return (
        legend(list(zip(_PHASE_NAMES, COLOURS, strict=False))) + _scrolling(chart) if bars else ""
    )


def _bandwidth_chart(parts: list[tuple[str, PartAnalysis]]) -> str:
    rates = [(label, part.storage_bandwidth) for label, part in parts if part.storage_bandwidth]
    if len(rates) < 2:
        return ""
    unit = 1024 ** max(math.floor(math.log(max(rate for _, rate in rates), 1024)), 0)
    bars = [Bar(label, [Segment(rate, COLOURS[3], label)]) for label, rate in rates]
    return _scrolling(bar_chart("Bandwidth", bars, tables.rate, unit))


def _run_sections(run: RunAnalysis, charts: bool) -> list[str]:
    parts = [(part.name, part) for part in run.parts if charts]
    changes = (f"{s.path or 'strategy'}: {s.cause} {s.change}" for s in run.suggestions)
    return [
        f"<h2>{escape(run.name)}</h2>",
        _paragraphs(tables.run_headline(run)),
        _table(tables.volume_table(run)),
        _section("What to change", _list(changes) or "<p>Nothing stands out.</p>"),
        _section("Settings that did not take effect", _table(tables.ineffective_table(run))),
        _section("Where the time went", _split_chart(parts) + _table(tables.split_table(run))),
        _section("Bandwidth", _bandwidth_chart(parts)),
    ]


def report_page(analysis: Analysis) -> str:
    sections = []
    if analysis.comparison:
        order = {(row.kind, row.name): place for place, row in enumerate(analysis.comparison)}
        parts = [
            (f"{p.name}, {Path(run.name).name}", p) for run in analysis.runs for p in run.parts
        ]
        parts.sort(key=lambda pair: order[pair[1].kind, pair[1].name])
        sections = [
            _section("Side by side", _table(tables.comparison_table(analysis)), 2),
            _section("Where the time went", _split_chart(parts)),
            _section("Bandwidth", _bandwidth_chart(parts)),
        ]
    for run in analysis.runs:
        sections += _run_sections(run, charts=not analysis.comparison)
    return _page("Tailrace report", sections)


def tuning_page(summary: TuningSummary) -> str:
    bars = [
        Bar(row.label, [Segment(row.seconds, _STANDINGS[row.standing], row.label)], row.trials)
        for row in summary.candidates
        if row.seconds
    ]
    chart = legend(list(_STANDINGS.items())) + _scrolling(
        bar_chart("Each candidate's time", bars, tables.duration)
    )
    strategy = f"<pre>{escape(summary.strategy)}</pre>" if summary.strategy else ""
    return _page(
        f"Tuning {summary.workload}",
        [
            _paragraphs(tables.tuning_headline(summary)),
            _section("Time of a trial", f"{chart}<small>A dot is one trial.</small>", 2),
            _section("Candidates", _table(tables.tuning_table(summary)), 2),
            _section("Failures", _list(tables.tuning_failures(summary)), 2),
            _section("The chosen strategy", strategy, 2),
        ],
    )


def _timeline_chart(summary: WorkloadSummary) -> str:
    """Without compute time, events are spaced by their order."""
    timed = summary.compute_seconds > 0
    marks: dict[str, list[tuple[float, float]]] = {stream.name: [] for stream in summary.streams}
    for number, event in enumerate(summary.timeline, 1):
        marks[event.stream].append((event.time if timed else number, event.bytes))
    lanes = [
        Lane(s.name, f"up to {about_bytes(s.largest)}", marks[s.name]) for s in summary.streams
    ]
    end = summary.compute_seconds if timed else max(len(summary.timeline), 4)
    chart = lane_chart("Events", lanes, end, tables.duration if timed else "{:,.0f}".format)
    axis = "compute time" if timed else "their order"
    return _scrolling(chart) + f"<small>Events by {axis}. A bar's height is its size.</small>"


def workload_page(summary: WorkloadSummary) -> str:
    return _page(
        f"Workload {summary.name}",
        [
            _paragraphs(tables.workload_headline(summary)),
            _table(tables.workload_table(summary)),
            _section("Timeline", _timeline_chart(summary), 2),
            _section("Assumed", _list(summary.assumed), 2),
            _section("Notes", _list(summary.notes), 2),
        ],
    )
