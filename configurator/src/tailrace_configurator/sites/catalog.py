"""Finding a profile by name: published, on TAILRACE_SITE_PATH, pulled, then shipped."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Literal, Self

from tailrace_configurator.errors import InputError, NotFoundError
from tailrace_configurator.fields import NAME_PATTERN
from tailrace_configurator.files import home_folder, read_text, replace_text
from tailrace_configurator.model import Model
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.store.database import Database
from tailrace_configurator.store.revisions import Revisions

SHIPPED = Path(__file__).parent / "shipped"
_SUFFIXES = (".yaml", ".yml")
_REMEMBERED_REVISIONS = 20

Shelf = Literal["published", "path", "pulled", "shipped"]


class SiteSummary(Model):
    name: str
    shelf: Shelf
    """Where it was found."""
    title: str | None = None
    operator: str | None = None
    retired: bool = False
    revision: int | None = None
    nodes: int | None = None
    cores: int | None = None
    filesystem: str | None = None
    """The kind of the first."""
    problem: str | None = None
    """Why the profile cannot be read."""


@dataclass(frozen=True)
class Site:
    profile: Profile
    shelf: Shelf


@lru_cache(maxsize=64)
def _parse(text: str, name: str) -> Profile:
    return Profile.from_yaml(text, name)


def read_profile(path: Path) -> Profile:
    return _parse(read_text(path), str(path))


class Catalog:
    def __init__(self, home: Path, site_path: Sequence[Path] = ()) -> None:
        self.database = Database(home)
        self.revisions = Revisions(self.database)
        self._pulled = home / "sites"
        self._folders: list[tuple[Shelf, Path]] = [("path", folder) for folder in site_path]
        self._folders += [("pulled", self._pulled), ("shipped", SHIPPED)]

    @classmethod
    def from_environment(cls) -> Self:
        folders = os.environ.get("TAILRACE_SITE_PATH", "").split(os.pathsep)
        return cls(home_folder(), [Path(folder) for folder in folders if folder])

    def find(self, name: str) -> Site:
        """By name alone, so that a request never chooses which file is read."""
        name = name.lower()
        if self.database.exists() and (published := self.revisions.newest(name)):
            return Site(published, "published")
        return self.unpublished(name)

    def unpublished(self, name: str) -> Site:
        """What a site's users get until its first revision."""
        for found, shelf, path in self._files():
            if found == name:
                profile = read_profile(path)
                if profile.name != name:
                    raise InputError(f"{path} describes {profile.name}; name the file after it")
                return Site(profile, shelf)
        nearest = get_close_matches(name[:64], self._shelves(), n=1)
        remedy = f"did you mean {nearest[0]}?" if nearest else "`tailrace site list` names them all"
        raise NotFoundError(f"there is no site {name[:64]!r}; {remedy}")

    def earlier(self, name: str) -> list[Profile]:
        """A site's last revisions, the newest first, and then what it had before any."""
        history = self.revisions.history(name) if self.database.exists() else []
        profiles = [self.revisions.profile(name, r.number) for r in history[:_REMEMBERED_REVISIONS]]
        with suppress(NotFoundError, InputError):
            profiles.append(self.unpublished(name).profile)
        return profiles

    def resolve(self, argument: str) -> Profile:
        """What a command line names: a profile file, NAME, or NAME@REVISION."""
        if argument == "-" or os.sep in argument or argument.lower().endswith(_SUFFIXES):
            return read_profile(Path(argument))
        if match := re.fullmatch(r"(.+)@([0-9]{1,9})", argument):
            return self.revisions.profile(match[1].lower(), int(match[2]))
        try:
            return self.find(argument).profile
        except NotFoundError:
            if not os.path.isfile(argument):
                raise
            return read_profile(Path(argument))

    def summaries(self) -> list[SiteSummary]:
        return [self._summary(name, shelf) for name, shelf in sorted(self._shelves().items())]

    def keep_pulled(self, profile: Profile) -> Path:
        path = self._pulled / f"{profile.name}.yaml"
        replace_text(path, profile.to_yaml())
        return path

    def _files(self) -> Iterator[tuple[str, Shelf, Path]]:
        for shelf, folder in self._folders:
            for path in sorted(folder.glob("*")):
                if path.suffix in _SUFFIXES and re.fullmatch(NAME_PATTERN, path.stem.lower()):
                    yield path.stem.lower(), shelf, path

    def _shelves(self) -> dict[str, Shelf]:
        published = self.revisions.sites() if self.database.exists() else []
        shelves: dict[str, Shelf] = dict.fromkeys(published, "published")
        for name, shelf, _ in self._files():
            shelves.setdefault(name, shelf)
        return shelves

    def _summary(self, name: str, shelf: Shelf) -> SiteSummary:
        try:
            profile = self.find(name).profile
        except InputError as error:
            return SiteSummary(name=name, shelf=shelf, problem=str(error))
        return SiteSummary(
            name=name,
            shelf=shelf,
            title=profile.title,
            operator=profile.operator,
            retired=profile.retired,
            revision=profile.revision,
            nodes=profile.nodes.count,
            cores=profile.nodes.cores,
            filesystem=profile.filesystems[0].kind if profile.filesystems else None,
        )
