"""The workload file."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator

from tailrace_configurator.documents.flow import flow_value
from tailrace_configurator.documents.typed import load_model, plain
from tailrace_configurator.fields import Count, Line
from tailrace_configurator.model import Model
from tailrace_configurator.units import Bytes

WORKLOAD_VERSION = 1
MAX_EVENTS = 100_000
MAX_STREAMS = 64
MAX_VARIABLES = 10_000
MAX_EVENT_BYTES = 1 << 60

_UNIT_SECONDS = {"": 1, "ms": 0.001, "s": 1, "min": 60, "h": 3600, "d": 86400}
_TERM = r"([0-9]{1,12}(?:\.[0-9]{1,20})?(?:e-?[0-9]{1,2})?) ?(ms|s|min|h|d)"


def parse_duration(value: object) -> float:
    text = " ".join(str(value).lower().split())
    if text[-1:].isdigit() and re.fullmatch(_TERM, f"{text}s"):
        return float(text)
    if not re.fullmatch(f"(?:{_TERM} ?){{1,5}}", text):
        raise ValueError(f"cannot read {text[:40]!r}; write it like 0.5s, 90s, 30min or 1h30min")
    return sum(float(number) * _UNIT_SECONDS[unit] for number, unit in re.findall(_TERM, text))


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _listed(value: object) -> object:
    return value if value is None or isinstance(value, list) else [value]


_AnyCase, _OneOrMore = BeforeValidator(_lower), BeforeValidator(_listed)

Duration = Annotated[
    float, Field(le=10**9), BeforeValidator(parse_duration, json_schema_input_type=float | str)
]
Step = Annotated[int, Field(ge=0, le=10**9)]
Factor = Annotated[float, Field(gt=0, le=10**6)]
StreamName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$")]
Kind = Literal["checkpoint", "append", "read"]
Decomposition = Literal["block", "interleaved", "irregular"]
Element = Literal["double", "float", "byte"]
Format = Literal["hdf5", "pnetcdf", "netcdf", "mpiio", "adios2", "sionlib", "typhonio"]
Files = Literal["shared", "per_node", "per_rank"] | Count

_SIZE_KEYS = ("size", "sizes", "total")
_TIME_KEYS = ("every", "at", "times")


class Stream(Model):
    """One family of files."""

    kind: Annotated[Kind, _AnyCase] = "checkpoint"
    """checkpoint: a new file each time. append: one more state in one file. read: input."""
    of: StreamName | None = None
    """For a read: the checkpoint stream whose files it reads back, in order."""
    every: Count | None = None
    """Steps between events. 1, unless `at` or `times` is given."""
    first: Step | None = None
    """The step of the first event; 0 is before the loop. Default: `every`."""
    at: Annotated[list[Step] | None, _OneOrMore] = None
    """The steps of irregular events."""
    times: Annotated[list[Duration] | None, _OneOrMore] = None
    """The compute time before each event, from the start of the run."""
    size: Bytes | None = None
    """Of the first event, from all ranks."""
    sizes: Annotated[list[Bytes] | None, _OneOrMore] = None
    """Of each event."""
    total: Bytes | None = None
    """Of all events together."""
    with_headers: bool = False
    """The sizes are those of finished files, so a replay leaves room for the format's headers."""
    growth: Annotated[list[Factor] | None, _OneOrMore] = None
    """The factor from each event's size to the next's: one for all, or a list."""
    variables: Annotated[int, Field(ge=1, le=MAX_VARIABLES)] = 1
    element: Annotated[Element, _AnyCase] = "double"
    decomposition: Annotated[Decomposition, _AnyCase] = "block"
    """A rank holds one range of a variable, a piece of every row, or scattered pieces."""
    access: Bytes = 4096
    """The size of a piece, when interleaved or irregular."""
    active_ranks: Count | None = None
    """How many ranks hold data. Default: all."""
    imbalance: Annotated[float, Field(ge=1, le=10**9)] = 1
    """The largest share of an active rank, over the mean."""
    files: Annotated[Files, _AnyCase] = "shared"
    """The files of one event: N-to-1, N-to-M or N-to-N."""
    format: Annotated[Format, _AnyCase] = "hdf5"
    compressibility: Annotated[float, Field(ge=1, le=1000)] = 1
    """About how many times smaller the data becomes when compressed."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if sum(getattr(self, key) is not None for key in _TIME_KEYS) > 1:
            raise ValueError("give only one of every, at and times")
        if self.first is not None and (self.at is not None or self.times is not None):
            raise ValueError("first goes with every; remove it")
        for key, moments in (("at", self.at), ("times", self.times)):
            if moments is not None and list(moments) != sorted(moments):
                raise ValueError(f"{key} must not go back in time; sort it")
        if self.of:
            if self.kind != "read":
                raise ValueError("only a read has `of`; add `kind: read`")
            if extra := self.model_fields_set - {"kind", "of", "first", *_TIME_KEYS}:
                raise ValueError(f"{min(extra)} is taken from {self.of}; remove it")
        elif sum(getattr(self, key) is not None for key in _SIZE_KEYS) != 1:
            raise ValueError("give exactly one of size, sizes and total")
        if self.sizes is not None and self.growth is not None:
            raise ValueError("sizes already says how the data grows; remove growth")
        if not self.access:
            raise ValueError("access must be at least 1 byte")
        return self

    def steps(self, last: int) -> range | list[int]:
        """For a stream without `times`."""
        if self.at is not None:
            return self.at
        every = self.every or 1
        return range(every if self.first is None else self.first, last + 1, every)

    def count(self, last_step: int) -> int:
        return len(self.steps(last_step) if self.times is None else self.times)

    def event_sizes(self, count: int) -> list[int]:
        """For a stream without `of`."""
        if self.sizes is not None:
            if len(self.sizes) != count:
                raise ValueError(f"sizes has {len(self.sizes)} entries for {count} events")
            return self.sizes
        factors = self.growth or [1.0]
        if 1 < len(factors) < count - 1:
            raise ValueError(f"{count} events need {count - 1} growth factors, not {len(factors)}")
        weights = [1.0]
        for position in range(count - 1):
            weights.append(weights[-1] * factors[position if len(factors) > 1 else 0])
            if weights[-1] > MAX_EVENT_BYTES:
                raise ValueError("the data grows past 1 EiB; lower the growth")
        if self.total is None:
            return [round((self.size or 0) * weight) for weight in weights]
        # Rounding the running sum keeps the total exact.
        whole, so_far, bounds = sum(weights), 0.0, [0]
        for weight in weights[:-1]:
            so_far += weight
            bounds.append(min(round(self.total * so_far / whole), self.total))
        return [end - start for start, end in zip(bounds, [*bounds[1:], self.total], strict=True)]


class Workload(Model):
    tailrace_workload: int
    """The format's version: 1."""
    name: Line = "workload"
    description: Line | None = None
    incomplete: bool = False
    """Its source missed some of the job's I/O, so every total is a lower bound."""
    ranks: Count = 1
    steps: Count = 1
    compute: Duration = 0
    """The time of one step, without its I/O."""
    streams: Annotated[dict[StreamName, Stream], Field(min_length=1, max_length=MAX_STREAMS)]
    """Events at one moment happen in this order."""
    assumed: list[Line] = []
    """What the source leaves open, and this file chooses."""
    notes: list[Line] = []

    @field_validator("tailrace_workload")
    @classmethod
    def _is_readable(cls, version: int) -> int:
        if version != WORKLOAD_VERSION:
            raise ValueError(f"this release reads version {WORKLOAD_VERSION}; upgrade Tailrace")
        return version

    @model_validator(mode="after")
    def _streams_fit(self) -> Self:
        if sum(stream.count(self.steps) for stream in self.streams.values()) > MAX_EVENTS:
            raise ValueError(f"there are more than {MAX_EVENTS:,} events; use fewer steps")
        for name in self.streams:
            try:
                self._check_stream(name)
            except ValueError as error:
                raise ValueError(f"streams.{name}: {error}") from error
        return self

    def _check_stream(self, name: str) -> None:
        stream = self.streams[name]
        count = stream.count(self.steps)
        if not count:
            raise ValueError(f"it has no event in {self.steps} steps; add steps, or remove it")
        if stream.at and stream.at[-1] > self.steps:
            raise ValueError(f"step {stream.at[-1]} is past the last, {self.steps}; add steps")
        if (stream.active_ranks or 1) > self.ranks:
            raise ValueError(f"active_ranks is above ranks, {self.ranks}; lower it")
        if stream.of:
            self._check_reading_back(name, stream.of)
        elif not 0 < max(stream.event_sizes(count)) <= MAX_EVENT_BYTES:
            raise ValueError("the largest event must be between 1 byte and 1 EiB")

    def _check_reading_back(self, name: str, source: str) -> None:
        if source not in self.streams or self.streams[source].kind != "checkpoint":
            raise ValueError(f"`of` must name a stream of kind checkpoint, and {source} is none")
        reads, writes = self.moments(name), self.moments(source)
        if len(reads) > len(writes) or any(r < w for r, w in zip(reads, writes, strict=False)):
            raise ValueError(f"it reads a file before {source} has written it; read later")

    def moments(self, name: str) -> list[tuple[float, int, int]]:
        """Each event's compute time, step and the stream's position: they sort in running order."""
        stream, position = self.streams[name], list(self.streams).index(name)
        if stream.times is None:
            return [(step * self.compute, step, position) for step in stream.steps(self.steps)]
        step_seconds = self.compute or float("inf")
        return [(t, min(int(t / step_seconds + 1e-9), self.steps), position) for t in stream.times]

    def shape_of(self, name: str) -> Stream:
        """The stream that says what this one's files look like."""
        return self.streams[self.streams[name].of or name]

    def sizes(self, name: str) -> list[int]:
        shape = self.shape_of(name)
        return shape.event_sizes(shape.count(self.steps))[: self.streams[name].count(self.steps)]

    @classmethod
    def from_yaml(cls, text: str, name: str) -> Self:
        return load_model(cls, text, name)

    def to_yaml(self) -> str:
        return "".join(_lines(plain(self), ""))


def _lines(data: dict[str, Any], indent: str) -> list[str]:
    """Sentences get a line each, and a list of numbers one line however long it is."""
    lines = []
    for key, value in data.items():
        if isinstance(value, dict):
            lines += [f"{indent}{key}:\n", *_lines(value, indent + "  ")]
        elif key in ("assumed", "notes"):
            lines += [f"{key}:\n", *(f"  - {flow_value(item)}\n" for item in value)]
        else:
            lines.append(f"{indent}{key}: {flow_value(value)}\n")
    return lines
