"""How a replay's streams are written: the workload's way, a user's strategy, a tuner's changes.

A replay declares its own data, events and files. From a strategy it takes only the settings, so an
application's strategy serves as it is.
"""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from pydantic import JsonValue

from tailrace_configurator.documents.tree import Node, parse
from tailrace_configurator.errors import InputError
from tailrace_configurator.strategy.compiler import StrategyText
from tailrace_configurator.strategy.options import option_tables
from tailrace_configurator.strategy.plan import Output
from tailrace_configurator.workloads.model import Workload

Settings = dict[str, JsonValue]
"""A stream's settings by dotted key, such as rearrange.io_ranks. Null removes one."""

_OWN_STREAM_KEYS = (
    "on_event", "when", "write", "read", "record", "file", "append", "exists", "communicator",
    "attributes", "period",
)  # fmt: skip
_OWN_TOP_KEYS = (
    "tailrace", "types", "metadata", "data", "streams", "checkpoints", "include", "plugins",
    "report", "on_error", "clock",
)  # fmt: skip


_STORING_KEYS = (
    "files", "path", "transport", "async", "durable", "rearrange", "layout", "hints", "compress",
    "precision", "options",
)  # fmt: skip


def dotted(tree: Mapping[str, Any]) -> Settings:
    settings: Settings = {}
    for key, value in tree.items():
        if key == "compress" and isinstance(value, str) and value.lower() in ("deflate", "zstd"):
            settings["compress.codec"] = value
        elif isinstance(value, dict):
            settings |= {f"{key}.{inner}": item for inner, item in value.items()}
        else:
            settings[key] = value
    return settings


def nested(settings: Settings) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for key, value in settings.items():
        section, dot, inner = key.partition(".")
        if value is not None and dot:
            earlier = tree.get(section)
            tree[section] = (earlier if isinstance(earlier, dict) else {}) | {inner: value}
        elif value is not None:
            tree[key] = value
    return tree


def changed(settings: Settings, changes: Settings) -> Settings:
    """Removing a section's last key removes the section, and a new backend drops the options."""
    result = dict(settings)
    if changes.get("backend", settings.get("backend")) != settings.get("backend"):
        result = {key: value for key, value in result.items() if not key.startswith("options.")}
    for key, value in changes.items():
        result.pop(key.partition(".")[0], None)
        if value is None:
            gone = f"{key.removesuffix('.codec')}."
            result = {k: v for k, v in result.items() if k != key and not k.startswith(gone)}
        else:
            result[key] = value
    return result


@dataclass(frozen=True)
class Style:
    streams: dict[str, Settings]
    """By the workload's stream."""
    top: dict[str, Any] = field(default_factory=dict)
    """Keys such as servers and staging."""
    notes: list[str] = field(default_factory=list)
    origin: "Origin | None" = None

    def changed(self, changes: Settings) -> "Style":
        streams = {name: changed(settings, changes) for name, settings in self.streams.items()}
        return Style(streams, self.top, self.notes, self.origin)


@dataclass(frozen=True)
class Origin:
    name: str
    root: Node
    streams: dict[str, tuple[str, str]]
    """For each of the workload's streams, the section and the name that lent it settings."""

    def place(self, path: str) -> str:
        """Where the user wrote what became `path` in the replay's strategy."""
        steps = path.split(".")
        if steps[0] == "streams" and len(steps) > 1:
            steps[:2] = self.streams.get(steps[1], steps[:2])
        node = self.root.nearest(tuple(steps))
        return f"{self.name}:{node.line}:{node.column}"


def workload_style(workload: Workload) -> Style:
    streams: dict[str, Settings] = {}
    for name in workload.streams:
        shape = workload.shape_of(name)
        streams[name] = {"backend": shape.format}
        if shape.files != "shared":
            streams[name]["files"] = shape.files
    return Style(streams)


def _settings_of(stream: dict[str, Any]) -> Settings:
    settings = dotted({key: value for key, value in stream.items() if key not in _OWN_STREAM_KEYS})
    # A chunk's shape fits the application's arrays only.
    settings.pop("compress.chunk", None)
    extension = PurePosixPath(str(stream.get("file", ""))).suffix.lower()
    for plugin in option_tables().plugins:
        if extension in plugin.extensions and "backend" not in stream:
            settings["backend"] = plugin.name
    if "backend" in stream:
        settings["backend"] = str(stream["backend"] or "null").lower()
    if "sst" in (settings.get("backend"), str(settings.get("options.engine")).lower()):
        # A replay has no reader, and must not wait for one.
        settings = {k: v for k, v in settings.items() if k.partition(".")[0] != "options"}
        settings["backend"] = "null"
    if str(stream.get("communicator")).lower() == "self":
        settings["files"] = "per_rank"
    return settings


def _top_level(content: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in content.items():
        if key == "plugin_path":
            # The replay runs in a directory of its own.
            paths = map(str, value if isinstance(value, list) else [value])
            yield key, [path if path.startswith("$") else os.path.abspath(path) for path in paths]
        elif key not in _OWN_TOP_KEYS and not key.startswith("x-"):
            yield key, value


def _checkpoint_as_stream(checkpoint: object) -> dict[str, Any]:
    """How it writes its global level, which is the one that goes to the measured file system."""
    keys = checkpoint if isinstance(checkpoint, dict) else {}
    levels = keys.get("levels")
    level = levels.get("global") if isinstance(levels, dict) else None
    found = {"backend": "hdf5"} | (level if isinstance(level, dict) else {})
    found |= {"async": keys["async"]} if "async" in keys else {}
    return {key: value for key, value in found.items() if key not in ("dir", "every")}


def _lenders(content: dict[str, Any]) -> dict[tuple[str, str], dict[str, Any]]:
    """A strategy's streams and then its checkpoints, by section and name."""
    found = {}
    for section in ("streams", "checkpoints"):
        entries = content.get(section)
        for key, value in entries.items() if isinstance(entries, dict) else ():
            keys = value if isinstance(value, dict) else {}
            found[section, key] = keys if section == "streams" else _checkpoint_as_stream(keys)
    return found


def _choose_lender(
    workload: Workload, stream: str, lenders: dict[tuple[str, str], dict[str, Any]]
) -> tuple[str, str]:
    """Its namesake, its source's, the first of its own kind, or else the first that writes."""
    source, kind = workload.streams[stream].of, workload.shape_of(stream).kind

    def fitness(place: tuple[str, str]) -> tuple[bool, ...]:
        (section, name), keys = place, lenders[place]
        appends = bool(keys.get("append") or keys.get("period"))
        alike = {"checkpoint": section == "checkpoints", "append": appends}
        return name == stream, name == source, alike.get(kind, False), "read" not in keys

    return max(lenders, key=fitness)


def strategy_style(workload: Workload, text: str, name: str) -> Style:
    root = parse(text.removeprefix("\ufeff"), name)
    content = root.value() if root.kind == "map" else {}
    lenders = _lenders(content)
    if not lenders or "tailrace_workload" in content:
        raise InputError(
            f"{name} has no strategy's `streams` or `checkpoints` to take settings from; "
            "give the file that defines them"
        )
    chosen = {stream: _choose_lender(workload, stream, lenders) for stream in workload.streams}
    notes = [
        f"{ours} takes the settings of {name}'s {theirs}"
        for ours, (_, theirs) in chosen.items()
        if ours != theirs
    ]
    if any(section == "checkpoints" for section, _ in chosen.values()):
        notes.append("a replay writes a checkpoint's global level only, and at every save")
    notes += [
        f"a replay does not use {name}'s `{k}`" for k in ("plugins", "include") if k in content
    ]
    own = workload_style(workload).streams
    streams = {ours: {**own[ours], **_settings_of(lenders[at])} for ours, at in chosen.items()}
    return Style(streams, dict(_top_level(content)), notes, Origin(name, root, chosen))


def stream_style(name: str, source: StrategyText, output: Output) -> Style:
    """For a workload of one stream, `name`, that stands for this stream of a compiled strategy."""
    root = parse(source.text, source.name)
    content = root.value()
    written = _settings_of(content["streams"][output.name])
    settings = {k: v for k, v in written.items() if k.partition(".")[0] in _STORING_KEYS}
    if output.compressed and not any(key.startswith("compress") for key in settings):
        settings["compress.codec"] = "deflate"
    top = {key: value for key, value in _top_level(content) if key in ("plugin_path", "staging")}
    if output.mode == "server":
        top["servers"] = {"per_node": output.plan.servers_per_node}
    origin = Origin(source.name, root, {name: ("streams", output.name)})
    return Style({name: {"backend": output.backend, **settings}}, top, [], origin)
