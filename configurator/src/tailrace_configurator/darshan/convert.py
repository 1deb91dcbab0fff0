"""From a log's facts to a workload, with what was inferred and what could not be known."""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any, Literal

from tailrace_configurator.darshan.child import read_log
from tailrace_configurator.darshan.facts import DIRECTIONS, Direction, LogFacts
from tailrace_configurator.darshan.families import Family, LayerChoice, find_families
from tailrace_configurator.darshan.patterns import access_bytes, describe_pattern
from tailrace_configurator.darshan.timing import Series, compute_clock, find_series
from tailrace_configurator.errors import InputError
from tailrace_configurator.model import Model
from tailrace_configurator.units import about_bytes, counted
from tailrace_configurator.wording import worded
from tailrace_configurator.workloads.model import WORKLOAD_VERSION, Kind, Workload

_COUNTING_MODULES = {"POSIX", "MPI-IO", "STDIO", "DFS", "H5D", "PNETCDF_VAR"}
_HEADERS = 0.01
_STEMS = {"checkpoint": "checkpoint", "append": "appended", "read": "input"}


class Note(Model):
    kind: Literal["warning", "inferred", "unknown"]
    message: str


class FileFamily(Model):
    """Files whose paths differ only in numbers, and that were used alike."""

    stream: str
    kind: Kind
    layer: str
    """Where its figures come from, such as MPI-IO."""
    files: int
    events: int
    bytes: int
    access_bytes: int
    """A typical call's."""
    start_seconds: float
    end_seconds: float


class Conversion(Model):
    workload: Workload
    notes: list[Note]
    families: list[FileFamily]


def _kind(series: Series) -> Kind:
    if series.family.direction == "read":
        return "read"
    return "append" if series.spread else "checkpoint"


def _names(all_series: list[Series]) -> Iterator[str]:
    used: Counter[str] = Counter()
    for series in all_series:
        stem = _STEMS[_kind(series)]
        if series.family.mixed:
            stem = f"other_{series.family.direction}s"
        elif stem == "checkpoint" and len(series.bursts) == 1:
            stem = "output"
        used[stem] += 1
        yield stem if used[stem] == 1 else f"{stem}{used[stem]}"


def _size_keys(series: Series) -> dict[str, Any]:
    sizes = [burst.bytes for burst in series.bursts]
    if min(sizes) == max(sizes):
        return {"size": sizes[0]}
    return {"total": sum(sizes)} if max(sizes) - min(sizes) <= 1 else {"sizes": sizes}


def _reads_back(reading: Series, writing: Series) -> bool:
    """Whether each event reads the files of the write of its number, all but their headers."""
    if (_kind(reading), _kind(writing)) != ("read", "checkpoint") or reading.spread:
        return False
    events = zip(reading.family.events, writing.family.events, strict=False)
    bursts = zip(reading.bursts, writing.bursts, strict=False)
    return (
        len(reading.bursts) <= len(writing.bursts)
        and all({id(u.file) for u in reads} == {id(u.file) for u in ws} for reads, ws in events)
        and all(
            read.start > write.start and abs(read.bytes - write.bytes) <= _HEADERS * write.bytes
            for read, write in bursts
        )
    )


def _warnings(facts: LogFacts) -> Iterator[tuple[str, bool]]:
    """Each with whether bytes are missing because of it."""
    bounds = "so totals are lower bounds"
    if not facts.finalised:
        yield f"The log was never finalised and holds only the start of the job, {bounds}.", True
    for module in facts.partial_modules:
        cause = f"The log is partial: the {module} module ran out of memory for records"
        if module in _COUNTING_MODULES:
            remedy = "a larger MAX_RECORDS (in DARSHAN_CONFIG_PATH's file) and DARSHAN_MODMEM"
            yield f"{cause}, {bounds}. Rerun the job with {remedy}.", True
        else:
            yield f"{cause}, so timing and patterns are less certain.", False
    if facts.partial and not facts.partial_modules:
        yield f"The log is partial: a module ran out of memory for records, {bounds}.", True
    for module in facts.unreadable_modules:
        counts = module in _COUNTING_MODULES
        cause = f"The {module} module is damaged or newer than the reader, and was skipped"
        yield cause + f", {bounds}" * counts + ".", counts
    for module in facts.unknown_modules:
        yield f"Module {module} is unknown to the reader, and was skipped.", False
    if facts.unrecorded_counts:
        yield f"{counted(facts.unrecorded_counts, 'byte count')} went unrecorded, {bounds}.", True
    if facts.impossible_counts:
        number = counted(facts.impossible_counts, "impossible byte count")
        yield f"Left out {number} (negative or absurd), {bounds}.", True


def _layer_notes(facts: LogFacts, families: list[Family], direction: Direction) -> Iterator[str]:
    counted_bytes = sum(family.bytes for family in families if family.direction == direction)
    layers = (file.traffic(direction) for file in facts.files)
    below = sum(
        t.bytes for each in layers for name, t in each.items() if name in ("POSIX", "STDIO")
    )
    if below > 1.01 * counted_bytes:
        yield (
            f"The application asked to {direction} {about_bytes(counted_bytes)}, and the POSIX "
            f"layer counted {about_bytes(below)}. Data sieving is one cause of such a gap. "
            + worded(command="`--layer posix`", page="Counting what reached the file system")
            + " replays the larger figure."
        )


def _stream_notes(name: str, series: Series, evidence: str | None) -> Iterator[Note]:
    family = series.family
    verb = {"checkpoint": "written", "append": "appended", "read": "read"}[_kind(series)]
    files = counted(len(family.uses), "file") + " of several small families" * family.mixed
    message = (
        f"{name}: {about_bytes(family.bytes)} {verb}, in {files}, at the {family.layer} layer."
    )
    events = counted(len(series.bursts), "event")
    if series.evidence:
        message += f" {events}, from {series.evidence}."
    if evidence:
        message += f" Decomposition: {evidence}."
    yield Note(kind="inferred", message=message)
    if not series.evidence:
        guess = f"{name}: the log has only the total of a file that stayed open; {events} assumed."
        yield Note(kind="unknown", message=guess)
    if not evidence:
        guess = f"{name}: the log does not show how the ranks' data lies; blocks assumed."
        yield Note(kind="unknown", message=guess)


def _describe_family(name: str, series: Series) -> FileFamily:
    uses = series.family.uses
    return FileFamily(
        stream=name,
        kind=_kind(series),
        layer=series.family.layer,
        files=len(uses),
        events=len(series.bursts),
        bytes=series.family.bytes,
        access_bytes=access_bytes(max(uses, key=lambda use: use.traffic.bytes)),
        start_seconds=min(use.traffic.start for use in uses),
        end_seconds=max(use.traffic.end for use in uses),
    )


def _refuse_without_io(facts: LogFacts, name: str) -> InputError:
    if skipped := facts.unreadable_modules + facts.unknown_modules:
        return InputError(
            f"{name} has no I/O that can be read: module {', '.join(skipped)} is damaged or newer "
            "than the reader; copy it again, or `pip install --upgrade darshan`"
        )
    besides = " besides the standard streams" * bool(facts.standard_stream_bytes)
    return InputError(
        f"{name} records no I/O{besides}, so the workload would be empty; "
        "use the log of a job that wrote or read files"
    )


def _general_notes(facts: LogFacts, families: list[Family]) -> Iterator[Note]:
    for direction in DIRECTIONS:
        for message in _layer_notes(facts, families, direction):
            yield Note(kind="inferred", message=message)
    if facts.standard_stream_bytes:
        size = about_bytes(facts.standard_stream_bytes)
        yield Note(kind="inferred", message=f"The standard streams' {size} are left out.")
    yield Note(kind="unknown", message="No log shows how well data compresses; it is taken not to.")
    if not all(use.file.variables for family in families for use in family.uses):
        message = "One variable a file is assumed, where the log has no HDF5 or PnetCDF variables."
        yield Note(kind="unknown", message=message)


def convert(facts: LogFacts, name: str, layer: LayerChoice = "application") -> Conversion:
    families = find_families(facts, layer)
    if not families:
        raise _refuse_without_io(facts, name)
    all_series = sorted(find_series(families, facts), key=lambda series: -series.family.bytes)
    named = sorted(zip(_names(all_series), all_series, strict=True), key=lambda p: p[1].bursts[0])
    clock = compute_clock(burst for series in all_series for burst in series.bursts)
    warnings = list(_warnings(facts))
    notes = [Note(kind="warning", message=message) for message, _ in warnings]
    streams = {}
    for stream, series in named:
        pattern, evidence = describe_pattern(series.family, facts.ranks)
        times = list(accumulate((clock(burst.start) for burst in series.bursts), max))
        source = next((name for name, other in named if _reads_back(series, other)), None)
        shape = {"of": source} if source else _size_keys(series) | pattern
        streams[stream] = {"kind": _kind(series), "times": times, **shape}
        if source:
            evidence = f"that of {source}, whose files it reads back"
        notes += _stream_notes(stream, series, evidence)
    notes += _general_notes(facts, families)
    workload = {
        "tailrace_workload": WORKLOAD_VERSION,
        "name": "from-darshan",
        "incomplete": any(missing for _, missing in warnings),
        "ranks": facts.ranks,
        "compute": clock(facts.seconds),
        "streams": streams,
        "assumed": [note.message for note in notes if note.kind == "unknown"],
        "notes": [note.message for note in notes if note.kind != "unknown"],
    }
    return Conversion(
        workload=Workload.model_validate(workload),
        notes=notes,
        families=[_describe_family(stream, series) for stream, series in named],
    )


def convert_log(
    path: Path, name: str, layer: LayerChoice = "application", timeout_seconds: float | None = None
) -> Conversion:
    return convert(read_log(path, name, timeout_seconds), name, layer)
