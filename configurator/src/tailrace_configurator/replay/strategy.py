"""The strategies of a replay. The names in them are those that tailrace-replay shares."""

from collections.abc import Sequence
from typing import Any

from tailrace_configurator.documents.flow import flow_value
from tailrace_configurator.errors import InputError
from tailrace_configurator.replay.layout import Layout, Replay
from tailrace_configurator.replay.settings import nested
from tailrace_configurator.strategy.compiler import StrategyText, compile_strategy

DATA_FOLDER, REPORT_FILE = "data", "report.json"

_EXTENSIONS = {
    "hdf5": "h5", "pnetcdf": "nc", "netcdf": "nc", "adios2": "bp", "sionlib": "sion",
    "typhonio": "tio",
}  # fmt: skip
_TYPES = {"double": "double", "float": "float", "byte": "int8"}
_READING_KEYS = ("backend", "communicator", "rearrange", "path", "transport", "hints", "options")
_PAIR = {"type": "array", "subtype": "int64", "size": 2}


def _dimensions(layout: Layout, metadata: str) -> str | list[str]:
    name = f"${layout.name}_{metadata}"
    return name if layout.shape.decomposition == "interleaved" else [f"{name}[1]"]


def _metadata(layout: Layout) -> dict[str, Any]:
    names: dict[str, Any] = {"item": "int64", "offset": "int64"}
    names |= dict.fromkeys(("whole", "local", "start"), _PAIR)
    if layout.shape.decomposition == "irregular":
        names["map"] = _PAIR | {"size": _dimensions(layout, "local")}
    return {f"{layout.name}_{suffix}": declared for suffix, declared in names.items()}


def _data_lines(layout: Layout) -> list[str]:
    place: dict[str, Any] = {"start": _dimensions(layout, "start")}
    if layout.shape.decomposition == "irregular":
        place = {"map": f"{layout.name}_map"}
    declared = {
        "type": "array",
        "subtype": _TYPES[layout.shapes.element],
        "size": _dimensions(layout, "local"),
        "global": {"size": _dimensions(layout, "whole"), **place},
    }
    name = layout.name
    others = [f"  {name}_v{v}: *{name}" for v in range(1, layout.shapes.variables)]
    return [f"  {name}_v0: {f'&{name} ' * bool(others)}{flow_value(declared)}", *others]


def _stream(layout: Layout, reading: bool) -> dict[str, Any]:
    name, settings = layout.name, nested(layout.settings)
    transfer: dict[str, Any] = {}
    form: dict[str, Any] = {}
    number = f"_${{{name}_item:06d}}" if layout.form == "files" else ""
    if layout.form == "records":
        form = {"record": f"${name}_item"} if reading else {"append": True}
    elif layout.form == "stack":
        rest = layout.shapes.extents[0][1:] if layout.shape.decomposition == "interleaved" else ()
        start = [f"${name}_offset", *(0 for _ in rest)]
        transfer = {"into": {"shape": [layout.offsets()[-1], *rest], "start": start}}
        form = {} if reading else {"exists": "update"}
    if reading:
        settings = {key: value for key, value in settings.items() if key in _READING_KEYS}
    extension = _EXTENSIONS.get(settings["backend"], "bin")
    if "communicator" in settings:
        extension = f"${{tr.rank}}.{extension}"
    variables = range(layout.shapes.variables)
    return {
        "on_event": name,
        "read" if reading else "write": {
            f"{name}_v{v}": {"as": f"v{v}", **transfer} for v in variables
        },
        "file": f"{DATA_FOLDER}/{layout.source}/{layout.source}{number}.{extension}",
        **form,
        **settings,
    }


def _text(streams: Sequence[tuple[Layout, dict[str, Any]]], top: dict[str, Any]) -> str:
    """The streams come first, being what a user takes over into an application's strategy."""
    lines = ["tailrace: 1", "streams:"]
    for layout, keys in streams:
        lines += [f"  {flow_value(layout.name)}:"]
        lines += [f"    {flow_value(key)}: {flow_value(value)}" for key, value in keys.items()]
    lines += [f"{flow_value(key)}: {flow_value(value)}" for key, value in top.items()]
    lines += ["metadata:"]
    for layout, _ in streams:
        lines += [f"  {key}: {flow_value(value)}" for key, value in _metadata(layout).items()]
    lines += ["data:", *(line for layout, _ in streams for line in _data_lines(layout))]
    return "\n".join(lines) + "\n"


def run_strategy(replay: Replay, layouts: Sequence[Layout]) -> str:
    streams = [(layout, _stream(layout, layout.reading)) for layout in layouts]
    return _text(streams, replay.style.top | {"report": REPORT_FILE})


def strategies(replay: Replay, layouts: Sequence[Layout]) -> dict[str, str]:
    """By file name, checked by the runtime's compiler."""
    texts = {"strategy.yaml": run_strategy(replay, layouts)}
    top = {key: value for key, value in replay.style.top.items() if key != "servers"}
    if inputs := [layout for layout in layouts if layout.is_input]:
        streams = [(layout, _stream(layout, False) | {"async": "off"}) for layout in inputs]
        texts["prepare.yaml"] = _text(streams, top)
    outputs = [layout for layout in layouts if not layout.reading]
    if outputs and replay.verify:
        texts["verify.yaml"] = _text([(layout, _stream(layout, True)) for layout in outputs], top)
    for text in texts.values():
        _check(replay, text)
    return texts


def _check(replay: Replay, text: str) -> None:
    origin = replay.style.origin
    diagnostics, strategy = compile_strategy(StrategyText(text))
    if strategy is None:
        messages = (
            f"{origin.place(found.path) if origin else found.path}: {found.message}"
            for found in diagnostics
            if found.severity == "error"
        )
        raise InputError("\n".join(dict.fromkeys(messages)))
