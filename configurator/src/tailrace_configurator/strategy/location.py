"""Which of a site's storage a path is on, judged from its text alone."""

import posixpath
import re
from dataclasses import dataclass

from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.profiles.storage import FileSystem, LocalStorage

_VARIABLE = re.compile(r"\$\{?(?:env\.)?([A-Za-z_]\w*)\}?")
_STRATEGY_VARIABLE = re.compile(r"\$\{env\.(\w+)\}")
_HOMES = ("$HOME", "/home")


@dataclass(frozen=True)
class Location:
    """With neither a file system nor a local disk, it is unknown."""

    filesystem: FileSystem | None = None
    local: LocalStorage | None = None
    home: bool = False


def as_template(path: str) -> str:
    """A profile's path as a strategy writes it: $USER becomes ${env.USER}."""
    return _VARIABLE.sub(r"${env.\1}", path)


def _under(path: str, root: str) -> bool:
    return f"{path}/".startswith(f"{root.rstrip('/')}/")


class Locator:
    def __init__(self, site: Profile | None, directory: str | None, values: dict[str, str]) -> None:
        self._values = values
        self._on_cluster = site is not None and site.scheduler.kind != "none"
        systems = site.filesystems if site else []
        self._first = self._on(systems[0]) if systems else Location()
        self._roots: list[tuple[str, Location]] = []
        for system in systems:
            roots = [system.mount, *system.aliases, *(f"${name}" for name in system.variables)]
            self._roots += [(root, self._on(system)) for root in roots if root]
        for disk in (site.local_storage if site else None) or []:
            if disk.path:
                self._roots.append((_VARIABLE.sub(r"$\1", disk.path), Location(local=disk)))
                # /mnt/bb/$USER is on the disk however the user's name is written.
                self._roots.append(
                    (disk.path.partition("/$")[0] or disk.path, Location(local=disk))
                )
        named = [system for system in systems if system.name == directory]
        self.run_directory = self._on(named[0]) if named else self._first
        if directory and not named:
            self.run_directory = self.locate(directory)

    def _on(self, system: FileSystem) -> Location:
        return Location(system, home=system.role == "home")

    def locate(self, template: str) -> Location:
        path = _STRATEGY_VARIABLE.sub(
            lambda m: self._values.get(f"env.{m[1]}", f"${m[1]}"), template
        )
        if not path.startswith(("/", "$")):
            return self.run_directory
        path = posixpath.normpath(path)
        holding = [(root, place) for root, place in self._roots if _under(path, root)]
        if holding:
            return max(holding, key=lambda entry: len(entry[0]))[1]
        if any(_under(path, root) for root in _HOMES):
            return Location(home=self._on_cluster)
        return Location()
