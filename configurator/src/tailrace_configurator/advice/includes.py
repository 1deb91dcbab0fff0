"""Advice for a strategy that includes other files."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from tailrace_configurator.documents.edit import apply_edits, remove_at, set_at
from tailrace_configurator.documents.flow import flow_node
from tailrace_configurator.documents.tree import Node, parse
from tailrace_configurator.errors import InputError
from tailrace_configurator.strategy.compiler import StrategyText

_JOINED = ("types", "metadata", "data", "streams", "checkpoints", "file_rules", "plugins")


class _File(NamedTuple):
    text: str
    root: Node


def _includes(root: Node) -> list[tuple[list[str], object]]:
    """Each included file's name, with the keys that lead to it."""
    found = root.member("include")
    value = found.value() if found else []
    items = [(["include"], value)]
    if isinstance(value, list):
        items = [(["include", str(index)], item) for index, item in enumerate(value)]
    return [
        ([*keys, "file"], item.get("file")) if isinstance(item, dict) else (keys, item)
        for keys, item in items
    ]


def with_absolute_includes(source: StrategyText) -> StrategyText:
    """So that advice can be saved anywhere. A text that is not YAML is left to the compiler."""
    folder = os.path.dirname(source.name)
    with suppress(InputError):
        edits = [
            set_at(keys, os.path.abspath(os.path.join(folder, path)))
            for keys, path in _includes(parse(source.text, source.name))
            if isinstance(path, str) and not os.path.isabs(path)
        ]
        return replace(source, text=apply_edits(source.text, edits, source.name))
    return source


def _included(source: StrategyText, name: str, root: Node, seen: set[str]) -> Iterator[_File]:
    """In the compiler's order: each after those that it includes, and only once."""
    for keys, written in _includes(root):
        path = os.path.join(os.path.dirname(name), str(written))
        if keys[-1] == "file" and root.follow(".".join([*keys[:-1], "subtree"])):
            raise InputError("a part of another program's file stays in that file")
        if os.path.abspath(path) not in seen:
            seen.add(os.path.abspath(path))
            text = source.include(path).decode("utf-8-sig", "replace")
            file = _File(text, parse(text, path))
            yield from _included(source, path, file.root, seen)
            yield file


def _has_alias(node: Node) -> bool:
    return node.kind == "alias" or any(map(_has_alias, node.children))


def _section(file: _File, key: Node, value: Node) -> str:
    """As it is written, where it can stand by itself."""
    if file.root.style or key.column > 1 or _has_alias(file.root):
        return f"{flow_node(key)}: {flow_node(value)}"
    rest_of_line = re.split(r"[\r\n]", file.text[value.end :], maxsplit=1)[0]
    written = file.text[key.start : value.end]
    return written.rstrip("\r\n") if written.endswith("\n") else written + rest_of_line


def _take_in(text: str, file: _File, key: Node, value: Node) -> str:
    """The section goes before the text's own, as that of an included file does."""
    root = parse(text, "strategy")
    own, first = root.member(key.text), root.children[0].start
    if own is None:
        return f"{text[:first]}{_section(file, key, value)}\n{text[first:]}"
    if key.text == "plugin_path":
        paths = [
            each.value() if each.target.kind == "list" else [each.value()] for each in (value, own)
        ]
        return apply_edits(text, [set_at([key.text], [*paths[0], *paths[1]])], "strategy")
    entries = value.target.merged_entries().values() if value.target.kind == "map" else ()
    if key.text not in _JOINED or not entries:
        return text
    if own.kind != "map" or not own.children:
        return _take_in(apply_edits(text, [remove_at([key.text])], "strategy"), file, key, value)
    start = own.children[0].start
    separator = ", " if own.style else "\n" + " " * (own.children[0].column - 1)
    added = "".join(f"{flow_node(k)}: {flow_node(v)}{separator}" for k, v in entries)
    return text[:start] + added + text[start:]


def with_includes_written_out(source: StrategyText) -> StrategyText:
    """For a strategy that compiles. It is unchanged if its files cannot be joined into one."""
    with suppress(InputError):
        text, root = source.text, parse(source.text, source.name)
        if root.style or root.children[0].column > 1:
            return source
        files = list(_included(source, source.name, root, {os.path.abspath(source.name)}))
        for file in reversed(files):
            for key, value in reversed(file.root.merged_entries().values()):
                if key.text != "include" and not key.text.startswith("x-"):
                    text = _take_in(text, file, key, value)
        return replace(source, text=apply_edits(text, [remove_at(["include"])], source.name))
    return source
