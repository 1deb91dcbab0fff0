"""The tuning result: every trial's time, and nothing that can be worked out from them."""

import datetime
from typing import Annotated, Literal

from pydantic import Field, field_validator

from tailrace_configurator.errors import InputError
from tailrace_configurator.fields import Count, Line
from tailrace_configurator.model import Model
from tailrace_configurator.replay.settings import Settings
from tailrace_configurator.reports.run import Amount, parse_json, validated

TUNING_VERSION = 2

Trials = Annotated[list[Annotated[float, Field(ge=1e-9, le=10**9)]], Field(max_length=1000)]


class Candidate(Model):
    label: Line
    origin: Literal["start", "advice", "search", "sweep"]
    settings: Settings = {}
    """What it changes in the starting strategy."""
    seconds: Trials = []
    """Trials during the search."""
    confirmation: Trials = []
    """Fresh trials of the finalists. Only these decide, as the search favours the lucky."""
    failure: str | None = None


class TuningResult(Model):
    tailrace_tuning: int
    """The format's version: 2. Version 1 lacks `stream`, `write_bytes` and `others`."""
    workload: Line
    stream: str | None = None
    """The stream of the user's strategy that the workload stood for."""
    incomplete: bool = False
    """The workload came from a partial log."""
    date: datetime.date
    site: Line | None = None
    filesystem: Line | None = None
    """Its name in the site's profile."""
    filesystem_kind: Line | None = None
    base: Settings = {}
    """The starting strategy's, for the stream that moves the most."""
    ranks: Count
    nodes: Count = 1
    scale: Annotated[float, Field(gt=0)] = 1
    time_scale: Annotated[float, Field(ge=0)] = 0
    bytes: Amount
    """Written and read by one trial."""
    write_bytes: Amount | None = None
    """Of one write in a trial, from all ranks."""
    synced: bool = True
    """A trial's time includes the wait for stable storage."""
    mode: Literal["search", "sweep"] = "search"
    constraints: list[Line] = []
    spent_seconds: Annotated[float, Field(ge=0)] = 0
    finished: bool = False
    fingerprint: Line | None = None
    """Of all that trials depend on. A search resumes only with the same."""
    candidates: Annotated[list[Candidate], Field(min_length=1, max_length=2000)]
    """The first is the start."""
    strategy: str | None = None
    """The chosen one, as YAML."""
    others: Annotated[list["TuningResult"], Field(max_length=10_000)] = []
    """The searches for the strategy's other streams."""

    @field_validator("tailrace_tuning")
    @classmethod
    def _is_readable(cls, version: int) -> int:
        if not 1 <= version <= TUNING_VERSION:
            raise ValueError(f"this release reads up to version {TUNING_VERSION}; upgrade Tailrace")
        return version

    @property
    def searches(self) -> list["TuningResult"]:
        return [self, *self.others]

    def to_json(self) -> str:
        return self.model_dump_json(indent=2) + "\n"


def parse_tuning(text: str, name: str) -> TuningResult:
    content = parse_json(text, name)
    if "tailrace_tuning" not in content:
        raise InputError(
            f"{name} is not a tuning result; give the file of `tailrace tune --result`"
        )
    return validated(TuningResult, content, name)
