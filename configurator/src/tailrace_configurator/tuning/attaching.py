"""A tuning result's winners as entries of a profile, each for what was measured and no more."""

from dataclasses import dataclass
from typing import Any, get_args

from tailrace_configurator.documents.edit import apply_edits, set_at
from tailrace_configurator.documents.typed import plain
from tailrace_configurator.errors import InputError
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.profiles.storage import FileSystem, FileSystemKind
from tailrace_configurator.profiles.tuned import Tuned
from tailrace_configurator.tuning.result import TuningResult
from tailrace_configurator.tuning.summary import profile_entry, summarize_tuning
from tailrace_configurator.units import about_bytes

_KINDS = get_args(get_args(FileSystemKind)[0])


@dataclass(frozen=True)
class Attached:
    text: str
    messages: list[str]


def require_same_site(measured_on: str | None, profile: Profile) -> None:
    if measured_on not in (None, profile.name):
        raise InputError(
            f"a measurement on {measured_on} says nothing about {profile.name}; tune on "
            f"{profile.name} itself, with --site {profile.name}"
        )


def _measured(result: TuningResult, profile: Profile, chosen: str | None) -> FileSystem | None:
    """A profile without file systems learns of the one that was measured, if its kind is known."""
    kind = result.filesystem_kind if result.filesystem_kind in _KINDS else None
    name = result.filesystem or chosen
    if not profile.filesystems:
        return FileSystem.model_validate({"name": name or kind, "kind": kind}) if kind else None
    if chosen and name != chosen:
        raise InputError(f"the result was measured on {name}, not on {chosen}; attach it there")
    fitting = [s for s in profile.filesystems if name in (None, s.name) and kind in (None, s.kind)]
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        names = ", ".join(system.name for system in fitting)
        raise InputError(
            f"the result does not say which of {names} was measured; choose the file system, or "
            f"tune again with --site {profile.name}"
        )
    where = " ".join(filter(None, ["a", kind, "file system", name and f"named {name}"]))
    raise InputError(
        f"the result was measured on {where}, and {profile.name} lists none such; tune in a "
        "directory on one of its file systems, or add that one to the profile"
    )


def _conditions(entry: Tuned) -> dict[str, Any]:
    return entry.model_dump(exclude={"settings", "measurements"})


def _scope(entry: Tuned) -> str:
    least = f"{about_bytes(entry.min_size)} to" if entry.min_size else "up to"
    return (
        f"It applies to {entry.backend or 'all'} writes of {least} "
        f"{about_bytes(entry.max_size or 0)} on {entry.filesystem or 'any file system'}, from "
        f"{entry.min_nodes} to {entry.max_nodes} nodes."
    )


def attach(text: str, name: str, result: TuningResult, filesystem: str | None = None) -> Attached:
    """`filesystem` is for a result that does not name its own."""
    profile = Profile.from_yaml(text, name)
    require_same_site(result.site, profile)
    if not any(profile_entry(each) for each in result.searches):
        verdict = summarize_tuning(result).message
        raise InputError(f"the result has no winner that a profile can hold. {verdict}")
    system = _measured(result, profile, filesystem)
    entries = list(profile.tuned)
    messages: list[str] = []
    for search in reversed(result.searches):
        entry = profile_entry(search.model_copy(update={"filesystem": system and system.name}))
        if entry is None:
            continue
        others = [other for other in entries if _conditions(other) != _conditions(entry)]
        again = " It replaces the earlier measurement of the same." * (others != entries)
        names = (f"{entry.name}{f' ({n})' * (n > 1)}" for n in range(1, len(others) + 2))
        free = next(n for n in names if n not in {other.name for other in others})
        # In front, since the first entry that matches is used.
        entries = [entry.model_copy(update={"name": free}), *others]
        messages.insert(0, f"Attached as '{free}'. {_scope(entry)}{again}")
    changes: dict[str, list[Any]] = {"tuned": entries}
    if system and not profile.filesystems:
        changes = {"filesystems": [system], **changes}
        messages.append(f"The profile had no file system, and now lists {system.name}.")
    if "#" not in text:
        # An edit writes a value on one line. Laying the text out anew loses nothing here.
        return Attached(profile.model_copy(update=changes).to_yaml(), messages)
    edits = [set_at([key], [plain(item) for item in items]) for key, items in changes.items()]
    return Attached(apply_edits(text, edits, name), messages)
