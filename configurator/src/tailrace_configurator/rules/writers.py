"""Files and I/O ranks"""

from tailrace_configurator.rules import sources
from tailrace_configurator.rules.base import Problem, change, drop, output_rule
from tailrace_configurator.strategy.plan import Output
from tailrace_configurator.strategy.suitable import (
    MANY_FILES,
    suitable_file_count,
    suitable_io_ranks,
)
from tailrace_configurator.units import GIB, about_bytes, counted, spell_bytes

MANY_WRITERS = 1024
FAR_FROM_SUITABLE = 4
_REARRANGE = ["rearrange"]


@output_rule("warning", sources.OLCF, general=["files"])
def file_per_rank_at_scale(output: Output) -> Problem | None:
    """Creating more than 2,048 files at once stalls the metadata servers, for every user."""
    files = output.settings["files"]
    chosen = output.alone or files.text == "per_rank" or files.number
    if not chosen or (output.files or 0) <= MANY_FILES or output.location.local:
        return None
    cause = f"{output.label} creates {output.files:,} files at each write"
    if output.alone:
        remedy = "give its variables a `global` shape, and remove `communicator: self`"
        return Problem(output.settings["communicator"], f"{cause}; {remedy}")
    fewer = suitable_file_count(output.nodes)
    return Problem(files, f"{cause}; use `files: {fewer}`", change(files, fewer))


@output_rule("warning", sources.RUNTIME, needs="files")
def more_files_than_ranks(output: Output) -> Problem | None:
    """Each file needs a rank of its own to write it."""
    files = output.settings["files"]
    if not output.ranks or (files.number or 0) <= output.ranks:
        return None
    cause = f"{counted(output.ranks, 'rank')} cannot write {files.number} files"
    return Problem(files, f"{cause}; use fewer", change(files, suitable_file_count(output.nodes)))


@output_rule("error", sources.RUNTIME, needs="rearrange.io_ranks", reads=True)
def io_ranks_exceed_job(output: Output) -> Problem | None:
    """The I/O ranks are 0, stride, 2 x stride and so on, and the last must exist. Without a stride
    the runtime uses the ranks that there are, so this is a warning."""
    rearrange, ranks = output.settings["rearrange"], output.ranks
    count, stride = rearrange["io_ranks"].number, rearrange["stride"].number or 1
    if not ranks or not count or output.alone or output.split or (count - 1) * stride < ranks:
        return None
    fitting = (ranks - 1) // stride + 1
    spaced = f" at stride {stride}" * (stride > 1)
    message = (
        f"{count} I/O ranks{spaced} end at rank {count - 1} x {stride} = {(count - 1) * stride}, "
        f"but the job's last is {ranks - 1}; set io_ranks to {fitting} or fewer"
    )
    fix = change(rearrange["io_ranks"], fitting)
    return Problem(
        rearrange["io_ranks"], message, fix, None if rearrange["stride"].number else "warning"
    )


@output_rule("warning", sources.RUNTIME, needs="rearrange")
def io_ranks_set_by_files(output: Output) -> Problem | None:
    """When a dataset is split over files, each has one I/O rank, and a stride must leave room for
    them all."""
    rearrange, count = output.settings["rearrange"], output.io_ranks
    if not output.split or output.alone or not count:
        return None
    if output.ranks and (count - 1) * (rearrange["stride"].number or 1) >= output.ranks:
        cause = (
            f"the {count} I/O ranks of {count} files do not fit in {output.ranks} ranks at "
            "this stride"
        )
        return Problem(
            rearrange["stride"], f"{cause}; remove it", drop(rearrange, "stride"), "error"
        )
    if rearrange["io_ranks"].number in (None, count):
        return None
    cause = f"{counted(count, 'file')} have one I/O rank each, whatever io_ranks says"
    return Problem(rearrange["io_ranks"], f"{cause}; remove it", drop(rearrange, "io_ranks"))


@output_rule("warning", sources.POPD, needs="rearrange.io_ranks", reads=True, general=_REARRANGE)
def too_few_io_ranks(output: Output) -> Problem | None:
    """A few writers cannot fill a parallel file system: one gave 0.1 GB/s where two a node gave
    4.4 GB/s."""
    setting, suitable = output.settings["rearrange.io_ranks"], suitable_io_ranks(output)
    if not suitable or not setting.number or setting.number * FAR_FROM_SUITABLE >= suitable:
        return None
    if output.bytes is not None and output.bytes // setting.number < GIB // 4:
        return None
    load = f"all {about_bytes(output.bytes)}" if output.bytes else "all the data"
    cause = (
        f"{load} of {counted(output.nodes or 1, 'node')} passes through "
        f"{counted(setting.number, 'I/O rank')}"
    )
    return _leave_to_auto(output, cause, suitable)


def _leave_to_auto(output: Output, cause: str, suitable: int) -> Problem:
    """The stride was chosen for the old count, so it goes too."""
    rearrange = output.settings["rearrange"]
    kept = [item for item in rearrange if item.given and item.key not in ("io_ranks", "stride")]
    written = {i.key: int(i.text) if i.text and i.text.isdecimal() else i.text for i in kept}
    message = f"{cause}; remove io_ranks, and `auto` takes {suitable:,}"
    return Problem(rearrange["io_ranks"], message, change(rearrange, written or None))


@output_rule("warning", sources.POPD, needs="rearrange.io_ranks", reads=True, general=_REARRANGE)
def too_many_io_ranks(output: Output) -> Problem | None:
    """Beyond a few for each node, I/O ranks add lock traffic and buffers, but no bandwidth. This
    fires above 8 a node, on jobs of several nodes."""
    setting, suitable = output.settings["rearrange.io_ranks"], suitable_io_ranks(output)
    nodes, count = output.nodes or 1, setting.number or 0
    if not suitable or nodes == 1 or count <= max(8 * nodes, suitable):
        return None
    cause = f"{count:,} I/O ranks are {count // nodes} on each node"
    return _leave_to_auto(output, cause, suitable)


@output_rule("warning", sources.POPD, needs="rearrange.method", general=_REARRANGE)
def no_rearranging_at_scale(output: Output) -> Problem | None:
    """Above 1,024 ranks, letting each write its own pieces of one file means many small requests
    that contend for locks."""
    rearrange = output.settings["rearrange"]
    if (
        rearrange["method"].text != "none"
        or not output.shared
        or (output.ranks or 0) <= MANY_WRITERS
    ):
        return None
    message = f"all {output.ranks:,} ranks write to one file; remove `method: none`"
    return Problem(rearrange["method"], message, drop(rearrange, "method"))


@output_rule("note", sources.RUNTIME, needs="rearrange.buffer", general=_REARRANGE)
def buffer_splits_stripes(output: Output) -> Problem | None:
    """A buffer that is smaller than a stripe makes several requests of one. A larger one is rounded
    down to whole stripes."""
    buffer, stripe = output.settings["rearrange.buffer"], output.stripe_size
    if not buffer.number or not stripe or buffer.number >= stripe or stripe > GIB:
        return None
    cause = f"the buffer is smaller than a stripe of {about_bytes(stripe)}"
    return Problem(
        buffer, f"{cause}; use {spell_bytes(stripe)}", change(buffer, spell_bytes(stripe))
    )


@output_rule("error", sources.RUNTIME, needs="transport")
def posix_without_coherence(output: Output) -> Problem | None:
    """DAOS's mount caches writes on each node, so plain writes to one file from several nodes
    can undo each other."""
    system, transport = output.filesystem, output.settings["transport"]
    if not system or system.kind != "daos" or transport.text != "posix":
        return None
    own_files = output.split or output.alone or output.backend == "zarr"
    if not output.direct or own_files or (output.nodes or 1) == 1:
        return None
    cause = f"{system.name} is {system.kind}, which does not keep several nodes' writes coherent"
    return Problem(transport, f"{cause}; remove `transport: posix`", change(transport, None))
