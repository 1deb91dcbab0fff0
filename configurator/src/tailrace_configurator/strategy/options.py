"""Every key that a strategy may have, from the compiler's own tables."""

from __future__ import annotations

from functools import cache
from typing import Literal

from tailrace_configurator import _native
from tailrace_configurator.model import Model

TableName = Literal["strategy", "type", "symbol", "stream", "transfer", "checkpoint"]


class Option(Model):
    key: str | None
    """Null for a table, and for a list's or a map's item."""
    type: Literal[
        "bool", "integer", "bytes", "duration", "choice", "text", "name", "type", "number",
        "template", "value", "section", "list", "map", "custom",
    ]  # fmt: skip
    """name: a declared variable. type: a scalar type. number, template, value: expressions."""
    default: str | None
    help: str | None
    choices: list[str]
    """Words that are accepted, besides whatever the type accepts."""
    minimum: int | None
    maximum: int | None
    required: bool
    keys_are_names: bool
    shorthand: bool
    """The section may be written as its first field's value."""
    switch: bool
    """The section may be written as true or false."""
    one_key: bool
    """The section takes exactly one of its fields."""
    fields: list[Option]
    item: Option | None
    item_table: TableName | None
    """The option is a map from names of the user's choice to this table."""


class Plugin(Model):
    name: str
    kind: Literal["backend", "hook"]
    help: str | None
    extensions: list[str]
    abilities: list[str]
    options: Option | None
    """A stream's `options`, or the hook's entry under `plugins`."""


class OptionTables(Model):
    strategy: Option
    type: Option
    symbol: Option
    """The keys that `data` and `metadata` add to a type's."""
    stream: Option
    transfer: Option
    checkpoint: Option
    plugins: list[Plugin]
    scalar_types: list[str]


@cache
def option_tables() -> OptionTables:
    tables, plugins, scalar_types = _native.option_tables()
    return OptionTables.model_validate(dict(tables, plugins=plugins, scalar_types=scalar_types))


@cache
def _abilities() -> dict[str, list[str]]:
    return {plugin["name"]: plugin["abilities"] for plugin in _native.option_tables()[1]}


def backend_can(backend: str, ability: str) -> bool:
    """False for a backend from outside Tailrace, of which nothing is known."""
    return ability in _abilities().get(backend, ())


LEVEL_KEYS = ("files", "rearrange", "layout")
"""The keys of a stream that tune a checkpoint's global level too."""
