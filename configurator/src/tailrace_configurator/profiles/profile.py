"""A site profile. A fact that is absent is unknown."""

import datetime
import hashlib
import json
from collections.abc import Iterator
from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from tailrace_configurator.documents.typed import dump, load_model, plain, require_modest
from tailrace_configurator.errors import NotFoundError
from tailrace_configurator.fields import Count, Line, SiteName, Tally
from tailrace_configurator.model import Model
from tailrace_configurator.profiles.software import Container, Mpi, Scheduler, Spack
from tailrace_configurator.profiles.storage import FileSystem, LocalStorage
from tailrace_configurator.profiles.tuned import Tuned
from tailrace_configurator.units import Bytes, Seconds

PROFILE_VERSION = 1
_NOT_FACTS = {
    *("tailrace_profile", "name", "revision", "title", "operator", "retired", "origin"),
    *("notes", "sources"),
}


class Nodes(Model):
    partition: Line | None = None
    """What the site calls this kind of node."""
    request: list[Line] = []
    """The scheduler options that ask for these nodes, such as --partition=standard."""
    count: Count | None = None
    cores: Count | None = None
    usable_cores: Count | None = None
    """Where the scheduler keeps some for the system."""
    memory: Bytes | None = None
    gpus: Tally | None = None
    cpu: Line | None = None
    mtbf: Seconds | None = None
    """One node's mean time between failures that end a job, such as 5y."""
    failure_domain: Count | None = None
    """How many adjacent nodes fail together, as those of a blade or a power supply do."""


class Partition(Model):
    """Another kind of node. What is absent here is unknown, not taken from the main kind."""

    name: Line
    nodes: Nodes
    local_storage: list[LocalStorage] | None = None
    spack_target: Line | None = None


class Source(Model):
    title: Line
    url: Line | None = None
    date: datetime.date | None = None
    """Of the revision consulted, or of the measurement. Absent: the source is undated."""
    derived: bool = False
    """The facts are inferred from the source, not stated in it."""
    facts: list[Line] = []
    """Dotted paths, such as filesystems.orion.osts. Each covers everything below it."""


class Fact(Model):
    path: str
    value: str
    sources: list[int]
    """Positions in the profile's `sources`."""


class Profile(Model):
    tailrace_profile: int
    """The format's version: 1."""
    name: SiteName
    revision: Tally | None = None
    """The published revision that this text started from, or 0. It is no part of the content."""
    title: Line | None = None
    operator: Line | None = None
    retired: bool = False
    origin: Literal["documentation", "probe", "import", "administrator"] | None = None
    """What the profile began from. documentation: public documents, not measurement."""
    notes: list[Line] = []
    nodes: Nodes = Nodes()
    local_storage: list[LocalStorage] | None = None
    """[] when nodes have none."""
    partitions: list[Partition] = []
    filesystems: list[FileSystem] = []
    """Jobs run on the first, unless they say otherwise."""
    scheduler: Scheduler = Scheduler()
    mpi: Mpi = Mpi()
    container: Container = Container()
    spack: Spack = Spack()
    plugins: list[Line] | None = None
    """The backends, hooks and checkpoint engines in the site's installation of Tailrace."""
    tuned: list[Tuned] = []
    sources: list[Source] = []

    @model_validator(mode="before")
    @classmethod
    def _is_modest(cls, data: Any) -> Any:
        require_modest(data)
        return data

    @field_validator("tailrace_profile")
    @classmethod
    def _is_readable(cls, version: int) -> int:
        if version != PROFILE_VERSION:
            raise ValueError(f"this release reads version {PROFILE_VERSION}; upgrade Tailrace")
        return version

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        names = {system.name for system in self.filesystems}
        if len(names) < len(self.filesystems):
            raise ValueError("two file systems have one name; rename one")
        for tuned in self.tuned:
            if tuned.filesystem and tuned.filesystem not in names:
                raise ValueError(f"tuned.{tuned.name}: {tuned.filesystem} is not in filesystems")
        return self

    @classmethod
    def from_yaml(cls, text: str, name: str) -> Self:
        return load_model(cls, text, name)

    def to_yaml(self) -> str:
        return dump(plain(self))

    def with_revision(self, revision: int | None) -> Self:
        return self.model_copy(update={"revision": revision})

    def content_hash(self) -> str:
        """SHA-256 of the facts: layout, comments, spelling of units and `revision` don't count."""
        content = json.dumps(plain(self.with_revision(None)), sort_keys=True, separators=(",", ":"))
        return hashlib.sha256(content.encode()).hexdigest()

    def on_partition(self, name: str | None) -> Self:
        """The profile as a job on that kind of node sees it."""
        if name is None or name.lower() == (self.nodes.partition or "").lower():
            return self
        for partition in self.partitions:
            if partition.name.lower() == name.lower():
                changes = {
                    "nodes": partition.nodes.model_copy(update={"partition": partition.name}),
                    "local_storage": partition.local_storage,
                    "spack": self.spack.model_copy(update={"target": partition.spack_target}),
                }
                return self.model_copy(update=changes)
        known = [self.nodes.partition, *(partition.name for partition in self.partitions)]
        remedy = f"use {', '.join(filter(None, known))}" if any(known) else "leave it out"
        raise NotFoundError(f"{self.name} has no partition {name}; {remedy}")

    def facts(self) -> list[Fact]:
        """Every known fact, with the sources that name it most closely."""
        cited: dict[str, list[int]] = {}
        for position, source in enumerate(self.sources):
            for path in source.facts:
                cited.setdefault(path, []).append(position)
        found = []
        content = {key: value for key, value in plain(self).items() if key not in _NOT_FACTS}
        for path, value in leaves(content):
            covering = path
            while covering and covering not in cited:
                covering = covering.rpartition(".")[0]
            found.append(Fact(path=path, value=value, sources=cited.get(covering, [])))
        return found


def leaves(data: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Dotted paths and values. Items with distinct names go by name, so order does not matter."""
    if isinstance(data, list) and data and all(isinstance(item, dict) for item in data):
        names = [item.get("name") for item in data]
        if None in names or len(set(names)) < len(names):
            data = dict(enumerate(data))
        else:
            data = {item["name"]: {k: v for k, v in item.items() if k != "name"} for item in data}
    if isinstance(data, dict) and data:
        for key, value in data.items():
            yield from leaves(value, f"{path}.{key}" if path else str(key))
    elif path:
        yield path, data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
