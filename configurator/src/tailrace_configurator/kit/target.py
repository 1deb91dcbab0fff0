"""A profile and a job, resolved to the facts that several of a kit's files need."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Self

from tailrace_configurator.errors import InputError, UsageError
from tailrace_configurator.kit.image_contents import ABSENT_FROM_IMAGE, mpi_abi
from tailrace_configurator.kit.model import KitJob
from tailrace_configurator.kit.shell import command_words, literal, with_home
from tailrace_configurator.kit.time_limit import limit_seconds
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.profiles.software import ContainerLaunch
from tailrace_configurator.profiles.storage import FileSystem, LocalStorage

IMAGE_PREFIX = PurePosixPath("/tailrace")
SIF_RUNTIMES = ("apptainer", "singularity")


def roots(system: FileSystem) -> list[str]:
    """Every way to spell the top of a file system."""
    mounts = [system.mount] if system.mount else []
    return [*mounts, *system.aliases, *(f"${name}" for name in system.variables)]


def _filesystem(site: Profile, directory: str | None) -> FileSystem | None:
    if directory is None:
        return next(iter(site.filesystems), None)
    if named := [system for system in site.filesystems if system.name == directory]:
        return named[0]
    directory = with_home(directory)
    if not directory.startswith(("/", "$", "./", "../")):
        names = "".join(f", or {system.name}" for system in site.filesystems)
        raise UsageError(f"{directory} is not a run directory; give an absolute path{names}")
    path = PurePosixPath(directory.replace("${", "$").replace("}", ""))
    holders = {
        len(root): system
        for system in site.filesystems
        for root in roots(system)
        if path.is_relative_to(root)
    }
    return holders[max(holders)] if holders else None


def _launch(site: Profile, job: KitJob) -> ContainerLaunch | None:
    container = site.container
    launches = container.launches if container.runtime in SIF_RUNTIMES else []
    if container.runtime in SIF_RUNTIMES and not launches:
        missing = ["the binds and the library path that put the site's MPI inside the image"]
        launches = [ContainerLaunch(name="container", mpi="host", missing=missing)]
    usable = [each for each in launches if each.multi_node is not False or (job.nodes or 1) == 1]
    lacking = sorted(ABSENT_FROM_IMAGE.intersection(job.plugins)) if usable else []
    if job.launch is None:
        return None if lacking else next(iter(usable), None)
    if lacking and job.launch.lower() != "native":
        raise UsageError(
            f"the strategy needs {' and '.join(lacking)}, which {site.name}'s image lacks; launch "
            "it without a container"
        )
    by_name = {each.name.lower(): each for each in usable} | {"native": None}
    if job.launch.lower() not in by_name:
        raise UsageError(
            f"{site.name} has no launch {job.launch} for this job; use {', '.join(by_name)}"
        )
    return by_name[job.launch.lower()]


@dataclass(frozen=True)
class Target:
    site: Profile
    """As the job's partition sees it."""
    profile_hash: str
    job: KitJob
    filesystem: FileSystem | None
    launch: ContainerLaunch | None
    """None: the job runs Spack's installation."""

    @classmethod
    def of(cls, profile: Profile, job: KitJob) -> Self:
        site = profile.on_partition(job.partition)
        if site.nodes.count and (job.nodes or 1) > site.nodes.count:
            raise UsageError(f"{site.name} has {site.nodes.count} such nodes; ask for no more")
        launch = _launch(site, job)
        for bind in launch.binds if launch else []:
            inside = PurePosixPath(bind.split(":")[:2][-1])
            if IMAGE_PREFIX.is_relative_to(inside) or inside.is_relative_to(IMAGE_PREFIX):
                raise InputError(
                    f"container.launches: the bind {bind} would hide the image's {IMAGE_PREFIX}; "
                    "bind it elsewhere, as HOST:INSIDE"
                )
        return cls(site, profile.content_hash(), job, _filesystem(site, job.directory), launch)

    @property
    def nodes(self) -> int:
        return self.job.nodes or 1

    @property
    def ranks_per_node(self) -> int | None:
        return self.job.ranks_per_node or self.site.nodes.usable_cores or self.site.nodes.cores

    @property
    def minutes(self) -> int:
        return max(1, -(-limit_seconds(self.job.time, self.site.scheduler.kind) // 60))

    @property
    def command(self) -> list[str]:
        """Each word as Bash is to read it."""
        command = self.job.command
        try:
            return command_words(command) if isinstance(command, str) else [*map(literal, command)]
        except ValueError as error:
            raise UsageError(f"cannot read the command: {error}") from error

    @property
    def needs_python(self) -> bool:
        """Whether the strategy calls Python, or the program is written in it."""
        program = self.command[0].strip("'\"") if self.command else ""
        is_python = re.search(r"(^|/)python[0-9.]*$|\.py$", program)
        return "pycall" in self.job.plugins or bool(is_python)

    @property
    def directory(self) -> str | None:
        """The run directory, if the job gives more than its file system."""
        named = self.filesystem and self.filesystem.name == self.job.directory
        return None if named else self.job.directory

    @property
    def local_storage(self) -> LocalStorage | None:
        """The first that does not take the job's memory."""
        return next((s for s in self.site.local_storage or [] if s.kind != "memory"), None)

    @property
    def mpi_abi(self) -> str | None:
        return mpi_abi(self.site)

    @property
    def heading(self) -> str:
        return f"for {self.site.name}, from its profile {self.profile_hash[:12]}"
