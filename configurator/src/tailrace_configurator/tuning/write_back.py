"""The winning settings as edits of the user's own strategy. All else in its text stays."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tailrace_configurator.documents.edit import Edit, add_comments, apply_edits, remove_at, set_at
from tailrace_configurator.errors import InputError
from tailrace_configurator.replay.settings import Settings, changed
from tailrace_configurator.strategy.compiler import Strategy, StrategyText, Stream, compile_strategy
from tailrace_configurator.strategy.options import option_tables
from tailrace_configurator.tuning.result import TuningResult
from tailrace_configurator.tuning.summary import decide
from tailrace_configurator.units import about_bytes, counted

_MARK = "tuned: "


def compiled(source: StrategyText) -> tuple[Strategy, set[tuple[str, str]]]:
    """With the rule and the path of each warning."""
    diagnostics, strategy = compile_strategy(source)
    if strategy is None:
        errors = (found for found in diagnostics if found.severity == "error")
        raise InputError("\n".join("{}:{}:{}: {}".format(*e.place, e.message) for e in errors))
    if strategy.from_pdi:
        raise InputError(
            f"{source.label} is a PDI file, which has no place for the settings; convert it "
            "with `tailrace convert`, and tune the result"
        )
    return strategy, {(found.rule, found.path) for found in diagnostics if found.severity != "note"}


def _extensions(backend: str) -> list[str]:
    return next((p.extensions for p in option_tables().plugins if p.name == backend), [])


def _format_edits(strategy: Strategy, stream: Stream, backend: str) -> Iterator[Edit]:
    """The file's extension follows its format, and so do the streams that share the file."""
    file = stream.settings["file"].text or ""
    old = next((end for end in _extensions(stream.backend) if file.lower().endswith(end)), None)
    new = _extensions(backend)
    for other in (each for each in strategy.streams if each.settings["file"].text == file):
        path = other.settings.path
        yield set_at([*path, "backend"], backend)
        yield remove_at([*path, "options"])
        if old and new and old not in new:
            yield set_at([*path, "file"], file[: -len(old)] + new[0])


def _edits(strategy: Strategy, stream: Stream, base: Settings, changes: Settings) -> Iterator[Edit]:
    final, path = changed(base, changes), stream.settings.path
    if final["backend"] != stream.backend:
        yield from _format_edits(strategy, stream, str(final["backend"]))
    differing = [
        key for key in base | final if key != "backend" and base.get(key) != final.get(key)
    ]
    going = [key for key in differing if key not in final]
    for key in going:
        section, _, inner = key.partition(".")
        written = {f"{section}.{item.key}" for item in stream.settings[section] if item.given}
        whole = not inner or key == "compress.codec" or written <= set(going)
        yield remove_at([*path, section] if whole else [*path, section, inner])
    for key in (key for key in differing if key in final):
        yield set_at([*path, *key.split(".", 1)], final[key])


def with_settings(source: StrategyText, name: str, base: Settings, changes: Settings) -> str:
    """`changes` are to `base`, the stream's settings when it was tuned."""
    strategy, warnings = compiled(source)
    stream = next((each for each in strategy.streams if each.name == name), None)
    if stream is None or stream.reading or stream.settings.place[0] != strategy.file:
        raise InputError(
            f"the result is for a stream named {name}, and {source.label} itself defines none "
            "that writes; open the strategy that was tuned"
        )
    # A result need not name a backend, and then the stream keeps its own.
    base = {**base, "backend": base.get("backend") or stream.backend}
    changes = {key: value for key, value in changes.items() if key != "backend" or value}
    if stream.backend not in (base["backend"], changed(base, changes)["backend"]):
        raise InputError(
            f"{name} was tuned with {base['backend']}, and now writes with {stream.backend}; "
            "tune it again"
        )
    text = apply_edits(source.text, list(_edits(strategy, stream, base, changes)), source.name)
    if new := compiled(replace(source, text=text))[1] - warnings:
        raise InputError(f"the settings do not suit {name}: {', '.join(min(new))}; tune it again")
    return text


def _with_remark(text: str, name: str, stream: str, remark: str) -> str:
    """It replaces the remark of an earlier tuning."""
    label = f"{_MARK}{' '.join(stream.split())} was "
    earlier = re.compile(rf"(?<![^\r\n]) *# {re.escape(label)}[^\r\n]*(\r\n?|\n)")
    return add_comments(earlier.sub("", text), {("streams", stream): [label + remark]}, name)


def with_winners(source: StrategyText, result: TuningResult) -> str:
    for search in result.searches:
        if search.stream is None:
            raise InputError(
                f"the result is for the workload {search.workload}, not for a strategy; "
                "run `tailrace tune` on this strategy"
            )
        verdict, chosen, gain = decide(search)
        text = with_settings(source, search.stream, search.base, chosen.settings if chosen else {})
        if gain and verdict == "winner":
            place = f" of {search.site}" if search.site else ""
            remark = (
                f"{gain.ratio:.2f} times as fast, in writes of "
                f"{about_bytes(search.write_bytes or 0)} on {counted(search.ranks, 'rank')}{place} "
                f"({search.date})."
            )
            text = _with_remark(text, source.name, search.stream, remark)
        source = replace(source, text=text)
    return source.text
