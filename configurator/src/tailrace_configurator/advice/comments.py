"""Advice's comments in a strategy. They carry a mark, so that the next advice can replace them."""

import re
import textwrap
from collections.abc import Iterable

from tailrace_configurator.documents.edit import add_comments
from tailrace_configurator.strategy.plan import Plan
from tailrace_configurator.strategy.summary import CheckpointSummary, OutputSummary
from tailrace_configurator.units import about_bytes, about_seconds, counted
from tailrace_configurator.wording import ask_for_values

_MARK = "advice: "
_MARKED_LINE = re.compile(rf"(?<![^\r\n]) *# {_MARK}[^\r\n]*(\r\n?|\n|\Z)")
_WIDTH = 84


def strip_comments(text: str) -> str:
    return _MARKED_LINE.sub("", text)


def write_comments(text: str, remarks: Iterable[tuple[tuple[str, ...], str]], name: str) -> str:
    lines: dict[tuple[str, ...], list[str]] = {}
    for path, remark in remarks:
        printable = "".join(letter if letter.isprintable() else " " for letter in remark)
        # A command stays on one line, so that it can be copied.
        glued = re.sub(r"`[^`]*`", lambda command: command[0].replace(" ", "\0"), printable)
        wrapped = textwrap.wrap(glued, _WIDTH, break_on_hyphens=False, break_long_words=False)
        lines.setdefault(path, []).extend(_MARK + line.replace("\0", " ") for line in wrapped)
    return add_comments(text, lines, name)


def describe_job(plan: Plan) -> str:
    job, site = plan.job, plan.site
    revision = f" (revision {site.revision})" if site and site.revision else ""
    size = f"{counted(job.nodes or 1, 'node')} of {counted(job.ranks_per_node or 1, 'rank')}"
    text = f"Tuned for {plan.site_name}{revision}, {size}."
    if site and site.origin == "documentation":
        text += " The profile comes from public documentation: this is a start, not a measurement."
    if plan.missing_values:
        text += f" Some sizes are unknown; {ask_for_values(plan.missing_values)}."
    return text


def describe_sizes(summary: OutputSummary | CheckpointSummary) -> str:
    if summary.bytes is None:
        return "The size of a write is unknown."
    occasion = "save" if isinstance(summary, CheckpointSummary) else "write"
    parts = [f"{about_bytes(summary.bytes)} a {occasion}"]
    if isinstance(summary, OutputSummary) and summary.files:
        parts.append(counted(summary.files, "file"))
    if isinstance(summary, CheckpointSummary) and summary.disk_bytes_per_node:
        parts.append(f"{about_bytes(summary.disk_bytes_per_node)} on each node's disk")
    if summary.memory_per_node is not None:
        parts.append(f"{about_bytes(summary.memory_per_node)} of memory a node")
    if summary.least_seconds is None:
        return f"{', '.join(parts)}; no bandwidth is known, so no time is given."
    return f"{', '.join(parts)}; {about_seconds(summary.least_seconds)} at best."
