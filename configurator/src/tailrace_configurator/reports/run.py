"""The report that a run leaves. Keys that a later release adds are passed over."""

import json
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, field_validator

from tailrace_configurator.documents.typed import describe_mistake
from tailrace_configurator.errors import InputError

REPORT_VERSION = 1

M = TypeVar("M", bound=BaseModel)
Time = Annotated[float, Field(ge=0, le=10**12)]
Amount = Annotated[int, Field(ge=0, lt=1 << 63)]


class _Open(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class Seconds(_Open):
    """Each is the slowest rank's, so the phases need not add up to `blocked`."""

    blocked: Time = 0
    plan: Time = 0
    create: Time = 0
    rearrange: Time = 0
    write: Time = 0
    close: Time = 0
    background: Time = 0

    def fitted(self) -> Self:
        """With the phases shrunk, where they exceed the whole."""
        phases = self.model_dump(exclude={"blocked", "background"})
        named = sum(phases.values())
        factor = self.blocked / named if named > self.blocked else 1
        return self.model_copy(update={phase: time * factor for phase, time in phases.items()})


class Part(_Open):
    """A stream or a checkpoint."""

    direction: Literal["write", "read"] = "write"
    count: Amount = 0
    bytes: Amount = 0
    seconds: Seconds = Seconds()
    requested: dict[str, JsonValue] = {}
    effective: dict[str, JsonValue] = {}

    def figures(self, group: str) -> dict[str, int]:
        """The counts under one key of `effective`."""
        found = self.effective.get(group)
        entries = found.items() if isinstance(found, dict) else ()
        return {key: value for key, value in entries if isinstance(value, int) and value >= 0}

    @property
    def dropped_steps(self) -> int | None:
        """Of a stream to running readers: the steps that none finished, if that is known."""
        dropped = self.effective.get("dropped_steps")
        return dropped if isinstance(dropped, int) and dropped >= 0 else None

    @property
    def is_live(self) -> bool:
        return "dropped_steps" in self.effective

    @property
    def is_attached(self) -> bool:
        """Whether it stands for files of a program that was not written for Tailrace."""
        return self.figures("sums").get("files", 0) > 0


class Replayed(_Open):
    """What tailrace-replay adds to the report of its run."""

    incomplete: bool = False
    """The workload came from a partial log."""
    synced: bool = True
    blocked: Time = 0
    drain: Time = 0
    sync: Time = 0
    sleep: Time = 0
    events: list[Time] = []


class RunReport(_Open):
    tailrace_report: int
    version: str | None = None
    ranks: Annotated[int, Field(ge=1, le=10**9)]
    nodes: Annotated[int, Field(ge=1, le=10**9)] = 1
    mpi: str | None = None
    strategy: str | None = None
    """Its path, where it was a file."""
    metadata: dict[str, list[int]] = {}
    """The first rank's last values of the whole numbers that sizes depend on."""
    seconds: Time | None = None
    streams: dict[str, Part] = {}
    checkpoints: dict[str, Part] = {}
    undeclared: list[str] = []
    never_fired: list[str] = []
    replay: Replayed | None = None

    @field_validator("tailrace_report")
    @classmethod
    def _is_readable(cls, version: int) -> int:
        if version != REPORT_VERSION:
            raise ValueError(f"this release reads version {REPORT_VERSION}; upgrade Tailrace")
        return version

    @property
    def run_seconds(self) -> float | None:
        """A replay's time for making values and for syncing is not the application's."""
        replay = self.replay
        return replay.blocked + replay.drain + replay.sleep if replay else self.seconds

    @property
    def compute_seconds(self) -> float:
        """The time in which no stream and no checkpoint blocked the application."""
        if self.replay:
            return self.replay.sleep
        parts = [*self.streams.values(), *self.checkpoints.values()]
        return max((self.seconds or 0) - sum(part.seconds.blocked for part in parts), 0)


def parse_json(text: str, name: str) -> dict[str, Any]:
    try:
        content = json.loads(text.removeprefix("\ufeff"))
        # JSON can spell half of a surrogate pair, which no output can carry.
        json.dumps(content, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}:{error.lineno}:{error.colno}: this is not JSON ({error.msg}); "
            "give the whole file, as Tailrace wrote it"
        ) from error
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{name} is not JSON that Tailrace wrote; is it the right file?"
        ) from error
    if not isinstance(content, dict):
        raise InputError(f"{name} holds no JSON object; is it the right file?")
    return content


def validated(model: type[M], content: dict[str, Any], name: str) -> M:
    try:
        return model.model_validate(content)
    except ValidationError as error:
        raise InputError(f"{name}: {describe_mistake(error.errors()[0])}") from error


def parse_report(text: str, name: str) -> RunReport:
    content = parse_json(text, name)
    if "tailrace_report" not in content:
        raise InputError(
            f"{name} is not a run report; give the file that the strategy's `report` key names"
        )
    return validated(RunReport, content, name)
