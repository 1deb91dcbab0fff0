"""Advice for a stream: the administrator's settings, then the site's advice, then general rules."""

from collections.abc import Iterator

from tailrace_configurator.advice.choice import Choice, choose, leave
from tailrace_configurator.rules.base import change
from tailrace_configurator.strategy.options import LEVEL_KEYS, backend_can
from tailrace_configurator.strategy.plan import WITH_OWN_WRITERS, Output, Plan
from tailrace_configurator.strategy.suitable import (
    affordable_staging,
    suitable_io_ranks,
    suitable_layout,
)
from tailrace_configurator.units import GIB, MIB, about_bytes, counted

LEAST_BYTES_TO_SPLIT = 4 * GIB
LEAST_BYTES_FOR_BACKGROUND = 256 * MIB


def has_spare_core(plan: Plan) -> bool:
    cores = plan.site and (plan.site.nodes.usable_cores or plan.site.nodes.cores)
    return bool(cores and plan.job.ranks_per_node and plan.job.ranks_per_node < cores)


def _files(output: Output, portable: bool) -> Choice | None:
    files = output.settings["files"]
    if output.alone or not output.distributed or not backend_can(output.backend, "split"):
        return None
    if portable and output.backend != "adios2":
        return choose(files, None, "one file, which can be copied to another machine by itself")
    large = (output.bytes or 0) >= LEAST_BYTES_TO_SPLIT and (output.nodes or 1) > 1
    if files.given and files.text != "shared":
        return leave(files, "kept as it is written")
    if output.backend == "adios2":
        return leave(files, "ADIOS2 keeps a data file for each node")
    reason = "one shared file is the easiest to keep and to read"
    if large and output.shared_file_bandwidth:
        reason += (
            f", but the site measured only {about_bytes(output.shared_file_bandwidth)}/s for one; "
            "if that is too slow, use `files: per_node`"
        )
    return leave(files, reason)


def _layout(output: Output) -> Choice:
    main, setting = output.main_writer, output.settings["layout"]
    layout = suitable_layout(main)
    if main is not output and layout.stripe_count:
        reason = f"that of {main.label}, since whichever creates their file fixes its layout"
        return choose(setting, layout.as_setting(), reason)
    if output.filesystem is None and not output.location.local and setting.given:
        return leave(setting, f"kept as it is written: {layout.reason}")
    reason = layout.reason if layout.stripe_count else f"none is set: {layout.reason}"
    return choose(setting, layout.as_setting(), reason)


def _io_ranks(output: Output) -> Choice | None:
    rearrange, suitable = output.settings["rearrange"], suitable_io_ranks(output)
    if output.split and not output.alone:
        return leave(rearrange, "each file has one I/O rank")
    if not suitable or output.backend in WITH_OWN_WRITERS:
        return None
    if rearrange["method"].text == "none":
        return leave(rearrange, "kept as it is written: each rank writes its own data")
    edits = change(rearrange["io_ranks"], None).edits + change(rearrange["stride"], None).edits
    reason = (
        f"`auto` takes {counted(suitable, 'I/O rank')}, from the bytes, the stripes and the nodes"
    )
    return Choice(rearrange.path, reason, edits)


def _hints(output: Output) -> Choice | None:
    hints, site = output.settings["hints"], output.plan.site_name
    advised = output.filesystem.advice.hints if output.filesystem else {}
    if not advised or output.alone:
        return None
    if not output.uses_mpiio:
        return leave(hints, f"{site}'s hints are left out, as this stream does not use MPI-IO")
    edits = [
        edit
        for key, text in advised.items()
        for edit in change(
            hints.entry(key), int(text) if text.isascii() and text.isdecimal() else text
        ).edits
    ]
    return Choice(hints.path, f"{site} advises these MPI-IO hints", edits)


def _obstacle_to_background(output: Output, mode: str) -> str | None:
    plan = output.plan
    if output.bytes is None:
        return "the size of a write is unknown"
    if output.bytes < LEAST_BYTES_FOR_BACKGROUND or not output.distributed:
        return "the write is too small to gain from it"
    if not output.direct or output.alone or output.ranks is None:
        return "it helps most where Tailrace writes a file of all ranks itself"
    if output.target.text in plan.files_read:
        return "another stream reads this file"
    if output.awaited:
        return "the application expects the data on disk when the call returns"
    if mode == "thread" and not has_spare_core(plan):
        return "no core is known to be free for a thread"
    holders = plan.servers_per_node if mode == "server" else plan.job.ranks_per_node
    room = affordable_staging(plan, holders)
    if room is None:
        return "the nodes' memory is unknown"
    return (
        "a write would not fit in spare memory" if (output.staged_bytes(mode) or 0) > room else None
    )


def _background(output: Output) -> Choice:
    plan, setting = output.plan, output.settings["async"]
    # FTI's head ranks serve no stream.
    free = output.mode == "server" or not any(each.uses_fti for each in plan.checkpoints)
    mode = "server" if plan.servers_per_node and free else "thread"
    if obstacle := _obstacle_to_background(output, mode):
        return leave(
            setting, f"off: {obstacle}" if output.mode == "off" else "kept as it is written"
        )
    writer = "the server ranks write" if mode == "server" else "a thread on a free core writes"
    return choose(setting, mode, f"{writer} while the application computes")


def _period(output: Output) -> Choice | None:
    held = output.accumulator_bytes_per_node
    if not output.period or not held:
        return None
    saved = ", and every checkpoint saves them" * bool(output.plan.checkpoints)
    reason = f"its reductions take {about_bytes(held)} of each node's memory{saved}"
    return leave(output.settings["period"], reason)


def _queue(output: Output) -> Choice:
    held = output.queue_bytes_per_node
    memory = (
        f", and its queue takes up to {about_bytes(held)} of each node's memory" if held else ""
    )
    return leave(output.settings["options"], f"it goes to readers and not to storage{memory}")


def _tuned(output: Output) -> Iterator[Choice]:
    if tuned := output.tuned:
        behind = f", from {counted(len(tuned.measurements), 'measurement')}" * bool(
            tuned.measurements
        )
        reason = f"the administrator's setting '{tuned.name}'{behind}"
        for key, value in tuned.settings.items():
            # A checkpoint's level has only some of a stream's keys.
            if output.position is not None or key.partition(".")[0] in LEVEL_KEYS:
                yield choose(output.settings[key], value, reason)


def _with_tuned(output: Output, portable: bool, general: list[Choice | None]) -> list[Choice]:
    tuned = [choice for choice in _tuned(output) if not (portable and choice.path[-1] == "files")]
    return list({choice.path: choice for choice in (*general, *tuned) if choice}.values())


def _placement(output: Output, portable: bool) -> list[Choice | None]:
    return [_files(output, portable), _layout(output), _io_ranks(output)]


def advise_stream(output: Output, portable: bool) -> list[Choice]:
    if output.live:
        return [choice for choice in (_queue(output), _period(output)) if choice]
    general = [_hints(output)]
    if not output.reading:
        general = [*_placement(output, portable), *general, _background(output), _period(output)]
    return _with_tuned(output, portable, general)


def advise_global_level(output: Output, portable: bool) -> list[Choice]:
    return _with_tuned(output, portable, _placement(output, portable))
