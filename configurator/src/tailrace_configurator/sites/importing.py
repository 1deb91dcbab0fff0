"""A profile from pasted `lfs` output."""

import datetime
from dataclasses import dataclass
from pathlib import PurePosixPath

from tailrace_configurator.documents.typed import plain
from tailrace_configurator.errors import InputError
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.profiles.storage import FileSystem
from tailrace_configurator.sites import lfs
from tailrace_configurator.sites.draft import Draft, draft_profile
from tailrace_configurator.sites.survey import known_as, lay_over


@dataclass(frozen=True)
class Pasted:
    text: str
    source: str
    """What to call it in messages."""


def import_lfs(
    name: str,
    df: Pasted,
    getstripe: Pasted | None = None,
    filesystem: str | None = None,
    known: Profile | None = None,
) -> Draft:
    """`filesystem` names the one that jobs run on, and that the layout belongs to.

    With `known`, the draft is that profile brought up to date.
    """
    found = lfs.read_df(df.text, df.source)
    warnings = list(found.warnings)
    directory = lfs.getstripe_directory(getstripe.text) if getstripe else None
    main = (
        _named(found.filesystems, filesystem, known)
        if filesystem
        else _holding(found.filesystems, directory, known) or _in_use(found.filesystems, known)
    )
    leads = bool(filesystem) or not (known and known.filesystems)
    if main is None:
        main = max(found.filesystems, key=lambda system: (system.role != "home", system.osts or 0))
        uses = ["the file system that jobs run on"] * leads
        uses += ["the one that the layout belongs to"] * bool(getstripe)
        if len(found.filesystems) > 1 and uses:
            warnings.append(
                f"took {main.name}, the largest, as {', and as '.join(uses)}; if it is another, "
                "name that file system and import again"
            )
    systems = [plain(main), *(plain(other) for other in found.filesystems if other is not main)]
    today = datetime.date.today()
    cited: dict[str, list[str]] = {}
    for system in found.filesystems:
        cited.setdefault(found.commands[system.name], []).append(f"filesystems.{system.name}")
    if getstripe:
        components = lfs.read_getstripe(getstripe.text, getstripe.source)
        systems[0]["default_layout"] = [plain(component) for component in components]
        cited["lfs getstripe"] = [f"filesystems.{main.name}.default_layout"]
    sources = [{"title": title, "date": today, "facts": facts} for title, facts in cited.items()]
    content = {"name": name, "origin": "import", "filesystems": systems, "sources": sources}
    draft = draft_profile(content, warnings)
    if known is None:
        return draft
    renamed = known.model_copy(update={"name": draft.profile.name})
    return lay_over(renamed, draft, leads, found.partial)


def _paths(system: FileSystem, known: Profile | None) -> list[str]:
    match = known_as(system, known)
    return system.paths + (match.paths if match else [])


def _named(systems: list[FileSystem], name: str, known: Profile | None) -> FileSystem:
    own = (system for system in systems if name in (system.name, system.mount))
    in_profile = (
        system
        for system in systems
        if (match := known_as(system, known)) and name in (match.name, *match.paths)
    )
    if found := next(own, None) or next(in_profile, None):
        return found
    names = ", ".join(system.name for system in systems)
    raise InputError(f"the output of `lfs df` has no file system {name}; choose one of {names}")


def _holding(
    systems: list[FileSystem], directory: str | None, known: Profile | None
) -> FileSystem | None:
    """Its own mount counts before the paths that a profile may share among several."""
    for profile in (None, known) if directory else ():
        for system in systems:
            if any(map(PurePosixPath(directory or "").is_relative_to, _paths(system, profile))):
                return system
    return None


def _in_use(systems: list[FileSystem], known: Profile | None) -> FileSystem | None:
    """The one that the profile's jobs already run on."""
    first = known.filesystems[0] if known and known.filesystems else None
    return next((system for system in systems if first and known_as(system, known) is first), None)
