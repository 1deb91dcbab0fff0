"""Measures what a format adds to a file, for workloads whose sizes are those of finished files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tailrace_configurator.replay.folder import replay_folder
from tailrace_configurator.replay.launch import launch
from tailrace_configurator.replay.layout import Replay, lay_out
from tailrace_configurator.replay.outcome import file_sizes
from tailrace_configurator.units import MIB

_PROBE_EVENT_BYTES = MIB
_PROBE_STATES = 200
_LARGEST_SHARE = 0.25
"""Of the smallest event. More would change what is being measured."""
_PADDING_SHARE = 0.002


def _probe(replay: Replay, launcher: Sequence[str], directory: Path) -> dict[str, float]:
    """What the format adds to each event of a small copy of the streams."""
    streams = {}
    for name, stream in replay.workload.streams.items():
        if stream.with_headers and stream.kind != "read":
            sizes = replay.wanted_sizes(name)[: _PROBE_STATES if stream.kind == "append" else 1]
            shrink = min(_PROBE_EVENT_BYTES / max(*sizes, 1), 1)
            probe = {"times": [0] * len(sizes), "sizes": [max(round(s * shrink), 1) for s in sizes]}
            unset = dict.fromkeys(("every", "first", "at", "size", "total", "growth"))
            streams[name] = stream.model_copy(update=unset | probe)
    if not streams:
        return {}
    small = replay.workload.model_copy(update={"streams": streams})
    probing = replace(replay, workload=small, scale=1, time_scale=0, verify=False, sync=False)
    with replay_folder(probing, directory) as folder:
        launch(launcher, replay.ranks, folder.path)
        return {
            layout.name: (sum(file_sizes(folder.path, layout).values()) - layout.stored_bytes())
            / len(layout.shapes.extents)
            for layout in folder.layouts
        }


def with_room_for_headers(replay: Replay, launcher: Sequence[str], directory: Path) -> Replay:
    """Padding cannot be made up for in equal records, so small ones are stored another way."""
    added = _probe(replay, launcher, directory)
    smallest = {name: min(replay.wanted_sizes(name)) for name in added}
    padded = frozenset(
        layout.name
        for layout in lay_out(replay)
        if layout.form == "records"
        and layout.name in added
        and added[layout.name] / _PADDING_SHARE > smallest[layout.name] < _PROBE_EVENT_BYTES
    )
    if padded:
        replay = replace(replay, unpadded=padded)
        added = _probe(replay, launcher, directory)
    fitting = {n: each for n, each in added.items() if 0 < each <= _LARGEST_SHARE * smallest[n]}
    swamped = frozenset(name for name, each in added.items() if each > 0 and name not in fitting)
    return replace(replay, header_bytes=fitting, swamped=swamped)
