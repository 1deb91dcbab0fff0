"""The run that a strategy is meant for."""

from typing import Annotated

from pydantic import Field, StringConstraints

from tailrace_configurator.fields import Line
from tailrace_configurator.model import Model
from tailrace_configurator.units import Seconds

MAX_NODES = 200_000
MAX_RANKS_PER_NODE = 10_000


class Job(Model):
    nodes: Annotated[int, Field(ge=1, le=MAX_NODES)] | None = None
    ranks_per_node: Annotated[int, Field(ge=1, le=MAX_RANKS_PER_NODE)] | None = None
    """As given to the launcher: server ranks count."""
    partition: Line | None = None
    """The kind of node, where the site has several."""
    directory: Line | None = None
    """The run directory, or a file system's name. Default: the profile's first file system."""
    node_mtbf: Seconds | None = None
    """One node's mean time between failures, in place of the profile's."""
    values: dict[Line, Annotated[str, StringConstraints(max_length=100_000)]] = {}
    """Metadata values on a typical rank, such as {"local": "512,512"}. Also env.NAME."""
