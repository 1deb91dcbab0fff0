"""The JSON Schema of a strategy, made from the option tables.

It gives an editor completion and help. It accepts all that the compiler accepts, and more: only
`tailrace check` knows the names that a strategy declares, and how its keys combine.
"""

from functools import cache
from typing import Any

from tailrace_configurator.strategy.options import Option, OptionTables, option_tables

Schema = dict[str, Any]

DRAFT = "https://json-schema.org/draft/2020-12/schema"
_SCALAR: Schema = {"type": ["string", "number", "boolean"]}
_EMPTY: Schema = {"type": "null"}
_TRUTH: Schema = {"enum": [True, False, "true", "false", "yes", "no", "on", "off"]}
_SIZE = r"^[0-9.eE+]+ ?[A-Za-z]*$"


def _reference(table: str) -> Schema:
    return {"$ref": f"#/$defs/{table}"}


def _any_of(*schemas: Schema) -> Schema:
    return schemas[0] if len(schemas) == 1 else {"anyOf": list(schemas)}


class _Writer:
    def __init__(self, tables: OptionTables) -> None:
        self.tables = tables

    def words(self, option: Option) -> list[Schema]:
        # YAML 1.1 tools read `off` as false, and the compiler takes either.
        return [{"enum": option.choices + [False] * ("off" in option.choices)}] * bool(
            option.choices
        )

    def keys(self, fields: list[Option], closed: bool | Schema = False) -> Schema:
        schema: Schema = {
            "type": "object",
            "properties": {field.key: self.described(field) for field in fields},
            "additionalProperties": closed,
        }
        if required := [field.key for field in fields if field.required]:
            schema["required"] = required
        return schema

    def described(self, option: Option) -> Schema:
        schema = dict(self.shape(option))
        if option.help:
            schema["description"] = option.help
        if option.default is not None:
            spelt = {"true": True, "false": False}.get(option.default, option.default)
            schema["default"] = int(option.default) if option.default.isdecimal() else spelt
        return schema

    def shape(self, option: Option) -> Schema:
        item = self.described(option.item) if option.item else {}
        bounds = (
            {} if option.minimum is None else {"minimum": option.minimum, "maximum": option.maximum}
        )
        match option.type:
            case "bool":
                return _TRUTH
            case "choice":
                return self.words(option)[0]
            case "integer":
                return _any_of({"type": "integer", **bounds}, *self.words(option))
            case "bytes":
                size = {"type": ["string", "integer"], "pattern": _SIZE, **bounds}
                return _any_of(size, *self.words(option))
            case "type":
                return {"enum": self.tables.scalar_types}
            case "section":
                short = [self.shape(option.fields[0])] if option.shorthand else []
                return _any_of(self.keys(option.fields), *short, *[_TRUTH] * option.switch, _EMPTY)
            case "list":
                return _any_of({"type": "array", "items": item}, item, _EMPTY)
            case "map":
                return _any_of(self.keys(option.fields, item), _EMPTY)
            case "custom":
                return self.custom(option)
            case "value":
                return {}
            case _:
                return self.text(option)

    def text(self, option: Option) -> Schema:
        if option.key == "backend":
            names = [plugin.name for plugin in self.tables.plugins if plugin.kind == "backend"]
            return _any_of({"enum": [*names, None]}, _SCALAR)
        if option.key == "type":
            return _any_of(
                {"enum": ["array", "blocks", "string", "struct", *self.tables.scalar_types]},
                _SCALAR,
            )
        return _any_of(*self.words(option), _SCALAR)

    def custom(self, option: Option) -> Schema:
        if option.item_table == "transfer":
            transfer = _any_of(_reference("transfer"), _SCALAR)
            several = _any_of(transfer, {"type": "array", "items": transfer})
            by_name = {"type": "object", "additionalProperties": several}
            return _any_of({"type": "array", "items": _any_of(_SCALAR, by_name)}, by_name, _SCALAR)
        if option.item_table:
            return {
                "type": ["object", "null"],
                "additionalProperties": _reference(option.item_table),
            }
        if option.fields:
            return _any_of(self.keys(option.fields), *self.words(option))
        if option.key == "subtype":
            return _reference("type")
        if option.key == "plugins":
            return {"type": ["object", "null"], "properties": self.plugin_options("hook")}
        if option.key == "options":
            # A backend from outside Tailrace may have any keys.
            return _any_of(*self.plugin_options("backend").values(), {"type": "object"})
        return {}

    def plugin_options(self, kind: str) -> dict[str, Schema]:
        plugins = [plugin for plugin in self.tables.plugins if plugin.kind == kind]
        return {
            plugin.name: self.described(plugin.options) | {"description": plugin.help}
            for plugin in plugins
            if plugin.options
        }


@cache
def strategy_schema() -> Schema:
    tables = option_tables()
    writer = _Writer(tables)
    named = writer.shape(tables.type.fields[0])
    return {
        "$schema": DRAFT,
        "title": "Tailrace strategy",
        **writer.keys(tables.strategy.fields),
        "patternProperties": {"^x-": {"description": "Ignored. A place for anchors."}},
        "$defs": {
            "type": writer.described(tables.type),
            "symbol": _any_of(
                writer.keys(tables.type.fields + tables.symbol.fields), named, _EMPTY
            ),
            "stream": writer.described(tables.stream),
            "transfer": writer.described(tables.transfer),
            "checkpoint": writer.described(tables.checkpoint),
        },
    }
