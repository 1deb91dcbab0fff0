"""Keeping each fact with the source that gave its value, while a profile changes.

A source names paths, and each path covers all below it. So a changed value would be credited to
whatever covered the old one, unless a closer source is named for it.
"""

import datetime
from collections.abc import Mapping, Sequence

from tailrace_configurator.profiles.profile import Profile, Source

_Identity = tuple[str, datetime.date | None]


def _identity(source: Source) -> _Identity:
    return source.title, source.date


def cite(profile: Profile, wanted: Mapping[str, Sequence[Source]]) -> Profile:
    """The profile with each of these paths credited to these sources, and to no others."""
    sources = list(profile.sources)
    named = [[path for path in source.facts if path not in wanted] for source in sources]
    for path, citing in wanted.items():
        for source in citing:
            known = [_identity(other) for other in sources]
            if _identity(source) in known:
                named[known.index(_identity(source))].append(path)
            else:
                sources.append(source)
                named.append([path])
    kept = [
        source.model_copy(update={"facts": paths})
        for source, paths in zip(sources, named, strict=True)
        if paths or not source.facts
    ]
    return profile.model_copy(update={"sources": kept})


def credit_edits(profile: Profile, earlier: Sequence[Profile], editor: str) -> Profile:
    """Credit to the editor each value that its sources never gave in an `earlier` profile.

    `earlier` has the newest first. A source that the edit adds, dates anew or points at a path is
    the editor's own statement, and is believed.
    """
    claims = {(_identity(s), path) for old in earlier for s in old.sources for path in s.facts}
    given: dict[tuple[str, str], list[list[Source]]] = {}
    for old in earlier:
        for fact in old.facts():
            if citing := [old.sources[position] for position in fact.sources]:
                given.setdefault((fact.path, fact.value), []).append(citing)
    edit = Source(title=f"Edited by {editor}", date=datetime.date.today())
    wanted = {}
    for fact in profile.facts():
        before = given.get((fact.path, fact.value), [])
        supporting = {_identity(source) for citing in before for source in citing}
        cited = [profile.sources[position] for position in fact.sources]
        true = [
            source
            for source in cited
            if _identity(source) in supporting
            or (_identity(source), _closest(source, fact.path)) not in claims
        ]
        if true != cited:
            wanted[fact.path] = true or (before[0] if before else [edit])
    return cite(profile, wanted)


def _closest(source: Source, path: str) -> str:
    return max((named for named in source.facts if f"{path}.".startswith(f"{named}.")), key=len)
