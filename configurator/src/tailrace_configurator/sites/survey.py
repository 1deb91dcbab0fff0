"""`lfs` and the probe see a part of a site. What they find is laid over what else is known."""

from collections.abc import Collection
from pathlib import PurePosixPath
from typing import Any

from tailrace_configurator.documents.typed import plain
from tailrace_configurator.profiles.profile import Profile, leaves
from tailrace_configurator.profiles.provenance import cite
from tailrace_configurator.profiles.storage import FileSystem
from tailrace_configurator.sites.draft import Draft, draft_profile

Facts = dict[str, Any]

_COUNTS = ("capacity", "osts", "flash_osts", "inactive_osts", "mdts")
_NOT_FOUND_OUT = ("tailrace_profile", "name", "revision", "origin", "sources", "filesystems")


def known_as(seen: FileSystem, known: Profile | None) -> FileSystem | None:
    """A profile may name a file system otherwise than Lustre does, and mount it by a link."""
    systems = known.filesystems if known else []
    by_path = (system for system in systems if seen.mount in system.paths)
    by_name = (system for system in systems if system.name == seen.name)
    by_folder = (
        system
        for system in systems
        if not seen.mount and seen.name in (PurePosixPath(path).name for path in system.paths)
    )
    return next(by_path, None) or next(by_name, None) or next(by_folder, None)


def _laid_over(known: Any, seen: Any) -> Any:
    if isinstance(known, dict) and isinstance(seen, dict):
        return known | {key: _laid_over(known.get(key), value) for key, value in seen.items()}
    return seen


def _listed_over(known: list[Facts], seen: list[Facts], key: str) -> list[Facts]:
    """Items that agree in `key` are one thing. A survey need not see every item."""
    found = {item.get(key): item for item in seen}
    return [item | found.pop(item.get(key), {}) for item in known] + list(found.values())


def _news(known: FileSystem, seen: FileSystem, partial: bool) -> Facts:
    """What the survey adds to a known file system. Its name, mount and role stay."""
    news = {key: value for key, value in plain(seen).items() if not (partial and key in _COUNTS)}
    del news["name"]
    if known.role:
        news.pop("role", None)
    if known.mount and (mount := news.pop("mount", None)) and mount not in known.paths:
        news["aliases"] = [*known.aliases, mount]
    return news


def _updated(known: FileSystem, news: Facts) -> Facts:
    facts = plain(known)
    if "osts" in news:
        # These were counted along with the old `osts`, and do not go with the new one.
        facts.pop("inactive_osts", None)
        if facts.get("flash_osts", 0) > news["osts"]:
            del facts["flash_osts"]
    if "pools" in news:
        return facts | news | {"pools": _listed_over(facts.get("pools", []), news["pools"], "name")}
    return facts | news


def lay_over(
    known: Profile, survey: Draft, lead: bool = False, partial: Collection[str] = ()
) -> Draft:
    """Each fact that the survey found is credited to it, and every other keeps its source.

    `lead`: jobs run on the survey's first file system. `partial` names those with rows missing.
    """
    seen, warnings = survey.profile, list(survey.warnings)
    found = {key: value for key, value in plain(seen).items() if key not in _NOT_FOUND_OUT}
    content = _laid_over(plain(known), found)
    cited = {path: path for path, _ in leaves(found) if not path.startswith("local_storage.")}
    if disks := found.get("local_storage"):
        listed = _listed_over(plain(known).get("local_storage", []), disks, "path")
        content["local_storage"] = listed
        for number, disk in enumerate(disks):
            place = [item.get("path") for item in listed].index(disk.get("path"))
            cited |= {f"local_storage.{place}.{k}": f"local_storage.{number}.{k}" for k in disk}

    systems = {system.name: plain(system) for system in known.filesystems}
    taken: dict[str, str] = {}
    for system in seen.filesystems:
        match = known_as(system, known)
        name = match.name if match else system.name
        if name in taken:
            warnings.append(
                f"{taken[name]} and {system.name} are both {name} in the profile, which takes the "
                f"figures of {taken[name]}"
            )
            continue
        taken[name] = system.name
        news = _news(match, system, system.name in partial) if match else plain(system)
        systems[name] = _updated(match, news) if match else news
        for path, _ in leaves({key: value for key, value in news.items() if key != "name"}):
            origin = "mount" if match and path == "aliases" else path
            cited[f"filesystems.{name}.{path}"] = f"filesystems.{system.name}.{origin}"
    first = next(iter(taken), None) if lead else None
    content["filesystems"] = sorted(systems.values(), key=lambda system: system["name"] != first)

    sources = {fact.path: [seen.sources[n] for n in fact.sources] for fact in seen.facts()}
    wanted = {path: sources[origin] for path, origin in cited.items() if sources.get(origin)}
    return Draft(cite(draft_profile(content, []).profile, wanted), warnings)
