"""How two profiles differ."""

import difflib
import hashlib
import json
from collections.abc import Iterator
from typing import Any

from tailrace_configurator.documents.flow import flow_value
from tailrace_configurator.documents.typed import plain
from tailrace_configurator.model import Model
from tailrace_configurator.profiles.profile import Profile, leaves


class FactChange(Model):
    path: str
    before: str | None
    """Null: it was unknown."""
    after: str | None


class ProfileDifference(Model):
    changes: list[FactChange]
    unified: str
    """The same, as a unified diff of the YAML."""


def _rows(profile: Profile) -> dict[str, str]:
    """A tuned entry is measured as a whole, and a source is cited as one, so each is one row."""
    content = plain(profile)
    entries, sources = content.pop("tuned", []), content.pop("sources", [])
    rows = dict(leaves(content))
    whole = [(f"tuned.{entry.pop('name')}", _describe_tuned(entry)) for entry in entries]
    whole += [(f"sources.{source.pop('title')}", _describe(source)) for source in sources]
    for path, text in whole:
        rows[path] = f"{rows[path]}\n\n{text}" if path in rows else text
    return rows


def _describe(facts: dict[str, Any]) -> str:
    return "\n".join(f"{key}: {flow_value(value)}" for key, value in facts.items())


def _describe_tuned(entry: dict[str, Any]) -> str:
    """The measurements' digest makes the row differ when only they do."""
    if measurements := entry.get("measurements"):
        digest = hashlib.sha256(json.dumps(measurements, sort_keys=True).encode()).hexdigest()
        entry = entry | {"measurements": f"{len(measurements)} ({digest[:6]})"}
    return _describe(entry)


def _names(items: Any) -> list[str]:
    named = isinstance(items, list) and all(isinstance(i, dict) and "name" in i for i in items)
    return [item["name"] for item in items] if named else []


def _reorderings(old: dict[str, Any], new: dict[str, Any], above: str) -> Iterator[FactChange]:
    """Order matters: jobs run on the first file system, and the first entry that fits is used."""
    for key, items in new.items():
        if isinstance(items, dict) and isinstance(old.get(key), dict):
            yield from _reorderings(old[key], items, f"{above}{key}.")
        before, after = _names(old.get(key)), _names(items)
        common = set(before) & set(after)
        moved = [n for n in before if n in common] != [n for n in after if n in common]
        if moved or (key == "filesystems" and before and before[0] != after[0]):
            yield FactChange(
                path=f"{above}{key} (order)", before=", ".join(before), after=", ".join(after)
            )


def compare_profiles(before: Profile | None, after: Profile) -> ProfileDifference:
    old = before.with_revision(None) if before else None
    new = after.with_revision(None)
    old_facts, new_facts = _rows(old) if old else {}, _rows(new)
    changes = [
        FactChange(path=path, before=old_facts.get(path), after=new_facts.get(path))
        for path in old_facts | new_facts
        if old_facts.get(path) != new_facts.get(path)
    ]
    changes += _reorderings(plain(old) if old else {}, plain(new), "")
    lines = difflib.unified_diff(
        old.to_yaml().splitlines(keepends=True) if old else [],
        new.to_yaml().splitlines(keepends=True),
        _label(before),
        _label(after),
    )
    return ProfileDifference(changes=changes, unified="".join(lines))


def _label(profile: Profile | None) -> str:
    if profile is None:
        return "nothing"
    return f"{profile.name}@{profile.revision}" if profile.revision else profile.name
