"""A workload at one scale, in one style: what each of its streams becomes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Literal

from tailrace_configurator.errors import UsageError
from tailrace_configurator.replay.settings import Settings, Style
from tailrace_configurator.replay.shapes import ELEMENT_BYTES, Shapes, make_shapes
from tailrace_configurator.strategy.options import backend_can, option_tables
from tailrace_configurator.workloads.model import MAX_EVENT_BYTES, Stream, Workload

Form = Literal["files", "records", "stack"]
"""A file for each event; records appended to one file; unequal states in one array."""
_WITH_UNEQUAL_RECORDS = ("typhonio",)


@dataclass(frozen=True)
class Replay:
    workload: Workload
    style: Style
    ranks: int
    scale: float = 1
    time_scale: float = 1
    verify: bool = False
    sync: bool = True
    header_bytes: Mapping[str, float] = field(default_factory=dict)
    """What the format adds to each event, for the streams whose sizes include it."""
    unpadded: frozenset[str] = frozenset()
    """Appended streams whose states are so small that padding each would spoil the total."""
    swamped: frozenset[str] = frozenset()
    """Streams whose events are too small to leave room for what the format adds."""

    def wanted_sizes(self, name: str) -> list[float]:
        return [size * self.scale for size in self.workload.sizes(name)]


@dataclass(frozen=True)
class Layout:
    name: str
    source: str
    """The stream that writes its files. An input's are written before the clock starts."""
    shape: Stream
    reading: bool
    form: Form
    shapes: Shapes
    settings: Settings
    notes: list[str]

    @property
    def is_input(self) -> bool:
        return self.reading and self.source == self.name

    def items(self) -> list[int]:
        """Each event's file or record. Inputs of one size are one file."""
        if not self.is_input:
            return list(range(len(self.shapes.extents)))
        numbers: dict[tuple[int, int], int] = {}
        return [numbers.setdefault(extent, len(numbers)) for extent in self.shapes.extents]

    def offsets(self) -> list[int]:
        """Where each state of a stack starts, and then where the last one ends."""
        axis = 0 if self.shape.decomposition == "interleaved" else 1
        return [0, *accumulate(extent[axis] for extent in self.shapes.extents)]

    def stored_bytes(self) -> int:
        if self.source != self.name:
            return 0
        return sum(dict(zip(self.items(), self.shapes.payloads(), strict=True)).values())


def _all_ranks_hold_data(replay: Replay, name: str) -> bool:
    """netCDF has no empty dimension, so a rank without data can have no file of its own."""
    shape = replay.workload.shape_of(name)
    spare = 1 - shape.imbalance / replay.ranks if replay.ranks > 1 else 1
    columns = min(replay.wanted_sizes(name)) / shape.variables / ELEMENT_BYTES[shape.element]
    return active_share(replay.workload, shape) == 1 and spare * columns > 2 * replay.ranks


def _is_known(backend: str) -> bool:
    return any(plugin.name == backend for plugin in option_tables().plugins)


def _fitting_settings(replay: Replay, name: str) -> tuple[Settings, list[str]]:
    settings, notes = dict(replay.style.streams[name]), []
    files, backend = settings.get("files", "shared"), str(settings["backend"])
    own = files != "shared" and files == replay.workload.shape_of(name).files
    unsplit = _is_known(backend) and not backend_can(backend, "split")
    if unsplit and files == "per_rank" and _all_ranks_hold_data(replay, name):
        del settings["files"]
        settings["communicator"] = "self"
    elif unsplit and own:
        del settings["files"]
        notes.append(f"{name} goes to shared files, as {backend} cannot split one")
    elif isinstance(files, int):
        settings["files"] = min(files, replay.ranks)
    return settings, notes


def _can_stack(shape: Stream, settings: Settings) -> bool:
    return (
        backend_can(str(settings["backend"]), "update")
        and settings.get("files", "shared") == "shared"
        and "communicator" not in settings
        and shape.decomposition != "irregular"
        and not any(key.startswith("compress") for key in settings)
    )


def _lay_out_source(replay: Replay, name: str) -> Layout:
    shape = replay.workload.streams[name]
    settings, notes = _fitting_settings(replay, name)
    sizes = [max(size - replay.header_bytes.get(name, 0), 1) for size in replay.wanted_sizes(name)]
    if max(sizes) > MAX_EVENT_BYTES:
        raise UsageError(f"at this scale an event of {name} is over 1 EiB; lower --scale")
    form: Form = "records" if shape.kind == "append" else "files"
    backend = str(settings["backend"])
    if form == "records" and _is_known(backend) and not backend_can(backend, "append"):
        form = "files"
        notes.append(f"{name}'s states get a file each, as {backend} cannot append")
    equal = form == "records" and backend not in _WITH_UNEQUAL_RECORDS
    if equal and max(sizes) - min(sizes) > max(replay.scale, 1e-6 * max(sizes)):
        if _can_stack(shape, settings):
            form = "stack"
        else:
            notes.append(f"{name}'s states all get their mean size, as this file takes equal ones")
    elif name in replay.unpadded and _can_stack(shape, settings):
        form = "stack"
        notes.append(f"{name}'s states fill one array, as records this small would be padded")
    if form == "records" and equal:
        sizes = [sum(sizes) / len(sizes)] * len(sizes)
    holders = max(round(replay.ranks * active_share(replay.workload, shape)), 1)
    shapes = make_shapes(shape, sizes, holders, form == "stack")
    if name in replay.swamped:
        notes.append(
            f"{name} comes out too large, as {backend}'s headers do not fit in its events "
            "at this scale; raise --scale"
        )
    if shapes.variables != shape.variables:
        notes.append(f"{name} is one variable, as it is too small for {shape.variables:,}")
    if shape.decomposition == "interleaved" and max(rows for rows, _ in shapes.extents) == 1:
        notes.append(f"{name} is too small at this scale to be interleaved; raise --scale")
    return Layout(name, name, shape, shape.kind == "read", form, shapes, settings, notes)


def active_share(workload: Workload, shape: Stream) -> float:
    return (shape.active_ranks or workload.ranks) / workload.ranks


def lay_out(replay: Replay) -> list[Layout]:
    """In the workload's order."""
    streams = replay.workload.streams
    layouts = {name: _lay_out_source(replay, name) for name in streams if not streams[name].of}
    for name, stream in streams.items():
        if stream.of:
            source = layouts[stream.of]
            extents = source.shapes.extents[: stream.count(replay.workload.steps)]
            shapes = Shapes(source.shapes.variables, source.shapes.element, extents)
            binding = {k: v for k, v in source.settings.items() if k in ("backend", "communicator")}
            settings = replay.style.streams[name] | binding
            layouts[name] = Layout(
                name, source.name, source.shape, True, "files", shapes, settings, []
            )
    return [layouts[name] for name in streams]
