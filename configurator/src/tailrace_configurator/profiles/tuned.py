"""Settings that a site's administrator has measured to be best."""

import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from tailrace_configurator.fields import Count, Line
from tailrace_configurator.model import Model
from tailrace_configurator.units import Bytes, Rate

Scalar = bool | int | Line
# None of these changes which data is written, or the format that readers expect.
TunableKey = Literal["layout", "rearrange", "files", "path", "transport", "async", "hints"]
TunableSettings = dict[TunableKey, Scalar | dict[Line, Scalar]]


class Measurement(Model):
    """One candidate's result."""

    label: Line
    date: datetime.date | None = None
    workload: Line | None = None
    nodes: Count | None = None
    ranks: Count | None = None
    size: Bytes | None = None
    seconds: list[Annotated[float, Field(ge=0)]] = []
    """One for each trial."""
    bandwidth: Rate | None = None
    settings: TunableSettings = {}
    """The candidate's, where they are not the chosen ones."""


class Tuned(Model):
    """Stream settings for the jobs that meet every condition given. The first match is used."""

    name: Line
    filesystem: Line | None = None
    backend: Line | None = None
    min_nodes: Count | None = None
    max_nodes: Count | None = None
    min_size: Bytes | None = None
    """Of one write, from all ranks."""
    max_size: Bytes | None = None
    settings: TunableSettings
    """As they are written in a stream."""
    measurements: list[Measurement] = []

    def by_key(self) -> dict[str, Any]:
        return {key: value for key, value in self.settings.items()}

    def applies(self, filesystem: str | None, backend: str, nodes: int, size: int | None) -> bool:
        return (
            self.filesystem in (None, filesystem)
            and self.backend in (None, backend)
            and _within(nodes, self.min_nodes, self.max_nodes)
            and _within(size, self.min_size, self.max_size)
        )


def _within(value: int | None, least: int | None, most: int | None) -> bool:
    if value is None:
        return least is None and most is None
    return (least is None or value >= least) and (most is None or value <= most)
