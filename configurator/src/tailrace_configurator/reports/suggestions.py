"""What to change, from where a stream's time went. Each rule is a pure function."""

from collections.abc import Iterator
from dataclasses import dataclass

from tailrace_configurator.model import Model
from tailrace_configurator.reports.run import Part, RunReport
from tailrace_configurator.reports.settings import effective_settings
from tailrace_configurator.strategy.options import LEVEL_KEYS, backend_can
from tailrace_configurator.units import GIB, MIB, about_bytes, about_seconds, counted

_DOMINANT, _NOTABLE_SHARE = 0.4, 0.1
# Below these, no change is worth a user's time.
_LEAST_SHARE_OF_RUN, _LEAST_SECONDS = 0.01, 0.01
_SMALL_WRITE = MIB


class Suggestion(Model):
    rule: str
    path: str | None
    """The key in the strategy, dotted."""
    cause: str
    change: str
    seconds: float
    """The time that it concerns: the most that the change can save."""


@dataclass(frozen=True)
class _Case:
    report: RunReport
    part: Part
    path: str
    settings: dict[str, str]

    def number(self, key: str) -> int | None:
        text = self.settings.get(key, "")
        return int(text) if text.isascii() and text.isdecimal() and len(text) < 20 else None

    @property
    def is_stream(self) -> bool:
        return self.path.startswith("streams.")

    def can(self, ability: str) -> bool:
        return backend_can(self.settings.get("backend", ""), ability)

    def dominant(self, seconds: float) -> bool:
        return seconds >= _DOMINANT * self.part.seconds.blocked

    def share(self, seconds: float) -> str:
        return f"{min(seconds / self.part.seconds.blocked, 1):.0%} of the blocked time"

    def suggest(self, rule: str, key: str, cause: str, change: str, seconds: float) -> Suggestion:
        seconds = min(seconds, self.part.seconds.blocked)
        path = f"{self.path}.{key}" if self.is_stream or key == "async" else self.path
        if not self.is_stream and key.partition(".")[0] in LEVEL_KEYS:
            path = f"{self.path}.levels.global.{key}"
        return Suggestion(rule=rule, path=path, cause=cause, change=change, seconds=seconds)


def _planning(case: _Case) -> Iterator[Suggestion]:
    seconds, plans = case.part.seconds.plan, case.number("rearrange.plans_built") or 1
    if case.dominant(seconds) and plans > (case.number("rearrange.plans") or 1):
        cause = f"Planning took {case.share(seconds)}: {plans:,} plans were made."
        change = (
            "Keep sizes and index maps the same from one event to the next, so one plan serves."
        )
        yield case.suggest("replanning", "rearrange", cause, change, seconds)


def _file_handling(case: _Case) -> Iterator[Suggestion]:
    part = case.part
    seconds = part.seconds.create + part.seconds.close
    if not case.dominant(seconds) or part.direction == "read":
        return
    cause = f"Creating and closing files took {case.share(seconds)}."
    appends = part.requested.get("append", False) is not False or "period" in part.requested
    if not case.is_stream:  # A checkpoint is always synced, and always new files.
        yield case.suggest("frequent-saves", "when", cause, "Save less often.", seconds)
    elif case.settings.get("durable") == "true" and part.seconds.close > part.seconds.create:
        change = (
            "That is the wait for stable storage; keep `durable` only for what a restart needs."
        )
        yield case.suggest("durable-cost", "durable", cause, change, part.seconds.close)
    elif (
        case.settings.get("files") == "per_rank" or (case.number("files") or 1) > case.report.nodes
    ):
        change = "Write fewer files: `files: per_node` or `files: shared`."
        yield case.suggest("many-files", "files", cause, change, seconds)
    elif part.count > 1 and not appends and case.can("append"):
        change = "Add records to one open file with `append: true`, or join streams into one."
        yield case.suggest("file-per-event", "append", cause, change, seconds)
    elif part.bytes < _SMALL_WRITE * part.count:
        change = f"A write holds only {about_bytes(part.bytes / part.count)}; write less often."
        yield case.suggest("small-writes", "when", cause, change, seconds)


def _rearranging(case: _Case) -> Iterator[Suggestion]:
    seconds, io_ranks = case.part.seconds.rearrange, case.number("rearrange.io_ranks")
    if not case.dominant(seconds):
        return
    cause = f"Moving data between ranks took {case.share(seconds)}."
    is_split = case.settings.get("files", "shared") not in ("shared", "1")
    if io_ranks and io_ranks < min(case.report.ranks, 2 * case.report.nodes) and not is_split:
        change = f"Try {2 * io_ranks} I/O ranks in place of {io_ranks}."
        yield case.suggest("few-io-ranks", "rearrange.io_ranks", cause, change, seconds)
    else:
        change = "Try a larger `rearrange.buffer`, and let `tailrace tune` try the other methods."
        yield case.suggest("rearranging", "rearrange", cause, change, seconds)


def _storing(case: _Case) -> Iterator[Suggestion]:
    seconds, settings, report = case.part.seconds.write, case.settings, case.report
    if not case.dominant(seconds):
        return
    doing = "Reading" if case.part.direction == "read" else "Writing"
    cause = f"{doing} took {case.share(seconds)}"
    if settings.get("rearrange.method") == "none" and report.ranks > 1:
        asked = case.part.requested.get("rearrange")
        if isinstance(asked, dict) and asked.get("method") == "none":
            change = "Let I/O ranks gather large blocks: `method: auto`."
            because = f"{cause}, with each rank handling its own pieces."
            yield case.suggest("no-rearrangement", "rearrange.method", because, change, seconds)
    if case.part.requested.get("path") == "library" and case.can("direct"):
        change = "Try `path: direct`, which gives the same file."
        yield case.suggest("library-path", "path", f"{cause}, in the library.", change, seconds)
    stripes, size = case.number("layout.stripe_count"), case.part.bytes / case.part.count
    shared = settings.get("files", "shared") in ("shared", "1")
    if stripes and stripes < report.nodes and size >= GIB and shared and doing == "Writing":
        because = f"{cause}: {report.nodes:,} nodes wrote to {counted(stripes, 'stripe')}."
        change = f"Try `stripe_count: {report.nodes}`, or as many as the file system has."
        yield case.suggest("few-stripes", "layout.stripe_count", because, change, seconds)


def _background(case: _Case) -> Iterator[Suggestion]:
    seconds, settings = case.part.seconds, case.settings
    if case.part.direction == "read" or case.part.count < 2:
        return
    if settings.get("async", "off") in ("off", "false"):
        asked = case.part.requested.get("async", "off") != "off"  # Its note says why it is off.
        if (
            case.dominant(seconds.write)
            and case.report.compute_seconds > seconds.write
            and not asked
        ):
            threads = settings.get("path") != "library" and settings.get("transport") != "mpiio"
            mode = "thread" if threads and (case.can("direct") or not case.is_stream) else "server"
            cause = f"The application waited {about_seconds(seconds.write)} for writes."
            change = f"It computes for longer than that, so `async: {mode}` can hide them."
            yield case.suggest("hide-writes", "async", cause, change, seconds.write)
        return
    waited = seconds.blocked - seconds.plan - seconds.create - seconds.rearrange
    if case.dominant(waited) and waited > seconds.background / 2 > 0:
        cause = f"Waiting for earlier background writes took {case.share(waited)}."
        change = "Raise `staging.memory`, write less often, or make the write itself faster."
        yield case.suggest("background-behind", "async", cause, change, waited)


_PASSED = {
    "independent": (
        "the calls were independent",
        "Make them collective, as HDF5's H5Pset_dxpl_mpio does.",
    ),
    "nonblocking": ("the calls were nonblocking", "Use blocking collective calls."),
    "shared_pointer": ("they used the shared pointer", "Give each rank a view, or its offsets."),
    "small": ("the calls were small", "Move more in each call."),
    "contiguous": ("each rank had one piece", "That is as fast as it is; only its layout matters."),
    "sparse": ("the calls left many small holes", "Move neighbouring bytes in the same call."),
    "end_of_file": ("the reads passed the end of the file", "Read only what the file has."),
    "datatype": ("a view overlapped itself, or was too irregular", "Simplify the datatype."),
    "one_rank": ("each file had one rank", "Let the ranks share a file."),
    "hint": ("a hint turned collective buffering off", "Remove that hint."),
    "atomic": ("the file was in atomic mode", "Turn that off, if writes never overlap."),
    "representation": ("the data representation was not native", "Use `native`."),
    "unreachable": ("the file could not be opened by its name", "See the job's log."),
}


def _passing(case: _Case) -> Iterator[Suggestion]:
    for reason, size in case.part.figures("passed_bytes").items():
        share = min(size / max(case.part.bytes, 1), 1)
        if reason in _PASSED and share >= _NOTABLE_SHARE:
            why, change = _PASSED[reason]
            cause = f"{about_bytes(size)} ({share:.0%}) went to the real MPI, as {why}."
            seconds = share * case.part.seconds.blocked
            yield Suggestion(
                rule="passed-on", path=case.path, cause=cause, change=change, seconds=seconds
            )


def _for_unchanged_program(case: _Case) -> Iterator[Suggestion]:
    """Only what a file rule can change, and only of the calls that were served."""
    keys = {"few-io-ranks", "rearranging", "few-stripes", "no-rearrangement"}
    yield from _passing(case)
    for found in (*_rearranging(case), *_storing(case)):
        if found.rule in keys and found.path:
            yield found.model_copy(update={"path": "file_rules" + found.path[len("streams") :]})


def _dropping(name: str, part: Part) -> Iterator[Suggestion]:
    if part.dropped_steps:
        yield Suggestion(
            rule="dropped-steps",
            path=f"streams.{name}.options",
            cause=f"No reader got {part.dropped_steps:,} of the {part.count:,} steps of {name}.",
            change="If every step matters, set `wait_for_readers: 1` and `when_full: block`.",
            seconds=0,
        )


_RULES = (_planning, _file_handling, _rearranging, _storing, _background)


def suggestions(report: RunReport) -> list[Suggestion]:
    """The most time first."""
    found: list[Suggestion] = []
    least = max(_LEAST_SECONDS, _LEAST_SHARE_OF_RUN * (report.run_seconds or 0))
    for section, parts in (("streams", report.streams), ("checkpoints", report.checkpoints)):
        for name, part in parts.items():
            if part.is_live:
                found += _dropping(name, part)
            elif part.count and part.seconds.blocked >= least:
                fitted = part.model_copy(update={"seconds": part.seconds.fitted()})
                case = _Case(report, fitted, f"{section}.{name}", effective_settings(part))
                rules = (_for_unchanged_program,) if part.is_attached else _RULES
                found += [suggestion for rule in rules for suggestion in rule(case)]
    for name in report.never_fired:
        section = "checkpoints" if name in report.checkpoints else "streams"
        cause, change = f"{name} never fired.", "Check its event's spelling, and its `when`."
        path = f"{section}.{name}"
        found.append(
            Suggestion(rule="never-fired", path=path, cause=cause, change=change, seconds=0)
        )
    if report.undeclared:
        cause = f"Shared but not declared, so never stored: {', '.join(report.undeclared)}."
        change = "Declare them under `data` or `metadata`, or check their spelling."
        found.append(
            Suggestion(rule="undeclared", path=None, cause=cause, change=change, seconds=0)
        )
    return sorted(found, key=lambda suggestion: -suggestion.seconds)
