"""What a kit is asked for, and what it holds."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from tailrace_configurator.fields import Line
from tailrace_configurator.model import Model
from tailrace_configurator.strategy.job import MAX_NODES, MAX_RANKS_PER_NODE
from tailrace_configurator.units import Bytes

Word = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$", max_length=2000)]


class KitJob(Model):
    """The job that the script starts."""

    nodes: Annotated[int, Field(ge=1, le=MAX_NODES)] | None = None
    """Default: 1."""
    ranks_per_node: Annotated[int, Field(ge=1, le=MAX_RANKS_PER_NODE)] | None = None
    """Default: one for each usable core."""
    partition: Line | None = None
    """The kind of node, where the site has several."""
    directory: Line | None = None
    """The run directory, or the name of the file system that it will be on."""
    time: Annotated[int, Field(ge=0, le=10**9)] | Annotated[str, Field(max_length=40)] = 1800
    """Seconds; or text with a unit, or as the site's scheduler reads it."""
    queue: Annotated[str, StringConstraints(pattern=r"^[\w.@+,-]{1,100}$")] | None = None
    """Slurm's partition or PBS's queue. Default: the one that the profile names."""
    account: Annotated[str, StringConstraints(pattern=r"^[\w.@+-]{1,100}$")] | None = None
    command: Annotated[list[Word], Field(max_length=200)] | Word = []
    """The program and its arguments: a list of plain words, or one text as for a shell, in which
    quotes, $NAME and ~/ count. Default: the heat example."""
    strategy: Line | None = None
    """A strategy file to use in place of the program's own; relative to the script."""
    file_size: Bytes | None = None
    """Of the largest shared file, where the site advises striping by size."""
    plugins: Annotated[list[Line], Field(max_length=100)] = []
    """The backends, hooks and engines that the job's strategy uses."""
    launch: Line | None = None
    """native, or one of the profile's container launches. Default: its first that fits."""


class Blank(Model):
    """Something that the profile does not know. The file stops until it is filled in."""

    file: str
    name: str
    """The variable or key."""
    what: str


class KitFile(Model):
    name: Literal[
        "README.md", "job.sh", "profile.yaml", "site-defaults.yaml", "spack.yaml", "tailrace.def"
    ]
    text: str
    blanks: list[Blank] = []
    notes: list[str] = []
    """What the user should know before using it."""

    @property
    def mode(self) -> int:
        return 0o755 if self.name.endswith(".sh") else 0o644


class Kit(Model):
    site: str
    files: list[KitFile]
