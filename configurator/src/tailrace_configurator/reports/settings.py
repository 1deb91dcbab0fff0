"""Which of a stream's settings did not take effect."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress

from pydantic import JsonValue

from tailrace_configurator.model import Model
from tailrace_configurator.reports.run import Part
from tailrace_configurator.units import parse_bytes

_SWITCHES = {"false": "off", "no": "off", "true": "on", "yes": "on"}
_IDLE = "it never fired"


class Ineffective(Model):
    key: str
    """Dotted, within the stream."""
    requested: str | None
    effective: str | None
    reason: str | None


def flatten(settings: Mapping[str, JsonValue], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, value if isinstance(value, str) else json.dumps(value)


def effective_settings(part: Part) -> dict[str, str]:
    return dict(flatten({key: value for key, value in part.effective.items() if key != "notes"}))


def _meaning(text: str) -> str | int:
    with suppress(ValueError):
        return parse_bytes(text)
    return _SWITCHES.get(text.lower(), text.lower())


def _differs(requested: str, effective: str) -> bool:
    asked, got = _meaning(requested), _meaning(effective)
    if "$" in requested:  # A template comes back as what it gave.
        return False
    # A word such as per_node comes back as the number that it stood for.
    return asked not in ("auto", "-1", 0) and type(asked) is type(got) and asked != got


def requested_settings(part: Part) -> dict[str, str]:
    """A switch that is on and has no keys of its own, such as `append`, is reported as {}."""
    switched = {key: value for key, value in part.requested.items() if value != {}}
    return dict.fromkeys(part.requested.keys() - switched.keys(), "true") | dict(flatten(switched))


def ineffective_settings(part: Part, fired: bool = True) -> list[Ineffective]:
    if not fired:
        return [Ineffective(key="every setting", requested=None, effective=None, reason=_IDLE)]
    requested, effective = dict(flatten(part.requested)), effective_settings(part)
    notes = part.effective.get("notes")
    reasons = dict(flatten(notes)) if isinstance(notes, dict) else {}
    differing = [
        key
        for key, value in requested.items()
        if key in effective and _differs(value, effective[key]) and key.split(".")[0] not in reasons
    ]
    return [
        Ineffective(
            key=key,
            requested=requested.get(key) or _section(requested, key),
            effective=effective.get(key) or _section(effective, key),
            reason=reasons.get(key),
        )
        for key in dict.fromkeys([*reasons, *differing])
    ]


def _section(settings: dict[str, str], key: str) -> str | None:
    prefix = f"{key}."
    inside = [f"{k.removeprefix(prefix)}: {v}" for k, v in settings.items() if k.startswith(prefix)]
    return ", ".join(inside) or None
