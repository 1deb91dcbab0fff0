"""YAML text as a tree that knows where each node is written, refused early when it is too big.

The events come from PyYAML, which wraps the libyaml that the strategy compiler uses. ruamel.yaml's
C parser is an older libyaml, and refuses `{url: https://host}`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

import yaml
from yaml import events

from tailrace_configurator.errors import InputError, TooLargeError

MAX_DEPTH = 64
MAX_NODES = 1_000_000
LARGE_TEXT = 256 * 1024
"""Characters. The tree of a longer text may take tens of megabytes."""
# A long text counts as many values, or aliases to it could fill the memory.
_CHARACTERS_PER_NODE = 64

_WORDS = {
    spelling: value
    for word, value in {"": None, "~": None, "null": None, "true": True, "false": False}.items()
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,21}")
_PASTED = re.compile(r"^```|(?<=[:-])\xa0|^ *\xa0", re.MULTILINE)

Steps = tuple[str | int, ...]
"""The way to a node: keys of mappings, and positions in lists."""


@dataclass(slots=True, eq=False)
class Node:
    kind: Literal["scalar", "list", "map", "alias"]
    start: int
    end: int
    """Offsets in the text. A block collection ends with its last item, before any comment."""
    line: int
    column: int
    text: str = ""
    style: str = ""
    """A scalar's quote or block sign; "flow" for a collection in brackets."""
    children: list[Node] = field(default_factory=list)
    """A list's items; a map's keys and values in turn; an alias's target."""
    size: int = 1
    height: int = 1
    """Both as if aliases were written out."""
    _entries: dict[str, tuple[Node, Node]] | None = None

    @property
    def target(self) -> Node:
        return self.children[0] if self.kind == "alias" else self

    def entries(self) -> Iterator[tuple[Node, Node]]:
        return zip(self.children[::2], self.children[1::2], strict=True)

    def merged_entries(self) -> dict[str, tuple[Node, Node]]:
        """A map's entries by key, with those that `<<` brings in."""
        if self._entries is not None:
            return self._entries
        found = self._entries = {}
        for key, value in self.entries():
            if key.text != "<<" or key.style:
                found[key.target.text] = (key, value)
                continue
            for other in value.target.children if value.target.kind == "list" else [value]:
                if other.target.kind == "map":
                    for name, entry in other.target.merged_entries().items():
                        found.setdefault(name, entry)
        return found

    def nearest(self, steps: Steps) -> Node:
        """The key or item at the end of `steps`, or the last one on the way that exists."""
        place, node = self, self
        for step in steps:
            node = node.target
            if node.kind == "map" and (entry := node.merged_entries().get(str(step))):
                place, node = entry
            elif node.kind == "list" and isinstance(step, int) and step < len(node.children):
                place = node = node.children[step]
        return place

    def member(self, step: str) -> Node | None:
        """A map's value, or a list's item."""
        node = self.target
        if node.kind == "map":
            return node.merged_entries().get(step, (None, None))[1]
        is_position = step.isdecimal() and int(step[:9]) < len(node.children)
        return node.children[int(step[:9])] if is_position else None

    def follow(self, dotted: str) -> tuple[list[str], Node, Node] | None:
        """The keys of a dotted path, which may hold dots themselves, its holder, and its value."""
        if last := self.member(dotted):
            return [dotted], self.target, last
        for cut in (cut for cut, letter in enumerate(dotted) if letter == "."):
            if (inner := self.member(dotted[:cut])) and (rest := inner.follow(dotted[cut + 1 :])):
                return [dotted[:cut], *rest[0]], rest[1], rest[2]
        return None

    def value(self) -> Any:
        """Plain data. Only whole numbers, true, false and null are told from text: a model reads
        the rest by its fields' types, so that the version 1.10 does not become 1.1."""
        node = self.target
        if node.kind == "list":
            return [item.value() for item in node.children]
        if node.kind == "map":
            return {key: value.value() for key, (_, value) in node.merged_entries().items()}
        if node.style:
            return node.text
        if _INTEGER.fullmatch(node.text):
            return int(node.text)
        return _WORDS.get(node.text, node.text)


class _Builder:
    def __init__(self, name: str, max_nodes: int) -> None:
        self.name = name
        self.max_nodes = max_nodes
        self.nodes = 0
        self.document = Node("list", 0, 0, 1, 1)
        self.open: list[tuple[Node, str | None]] = [(self.document, None)]
        self.anchors: dict[str, Node] = {}

    def place(self, node: Node) -> str:
        return f"{self.name}:{node.line}:{node.column}"

    def take(self, event: Any) -> None:
        if isinstance(event, events.CollectionEndEvent):
            self.close(event)
        elif isinstance(event, events.NodeEvent):
            self.begin(event)

    def close(self, event: Any) -> None:
        node, anchor = self.open.pop()
        node.end = event.end_mark.index if node.style else node.children[-1].end
        self.finish(node, anchor)

    def begin(self, event: Any) -> None:
        mark = event.start_mark
        node = Node("scalar", mark.index, event.end_mark.index, mark.line + 1, mark.column + 1)
        if isinstance(event, events.AliasEvent):
            target = self.anchors.get(str(event.anchor))
            if target is None:
                raise InputError(
                    f"{self.place(node)}: *{event.anchor} names no complete anchor above it"
                )
            node.kind, node.children = "alias", [target]
            node.size, node.height = target.size, target.height
        elif isinstance(event, events.ScalarEvent):
            node.size += len(event.value) // _CHARACTERS_PER_NODE
        self.nodes += node.size
        if self.nodes > self.max_nodes:
            raise TooLargeError(
                f"{self.place(node)}: more than {self.max_nodes:,} values, counting those that "
                "aliases repeat; shorten the file"
            )
        if len(self.open) - 1 + node.height > MAX_DEPTH + 1:
            raise TooLargeError(f"{self.place(node)}: nested more than {MAX_DEPTH} levels deep")
        if isinstance(event, events.CollectionStartEvent):
            node.kind = "map" if isinstance(event, events.MappingStartEvent) else "list"
            node.style = "flow" if event.flow_style else ""
            self.open.append((node, event.anchor))
        elif isinstance(event, events.ScalarEvent):
            node.text, node.style = event.value, event.style or ""
            self.finish(node, event.anchor)
        else:
            self.finish(node, None)

    def finish(self, node: Node, anchor: str | None) -> None:
        if node.kind == "map":
            self.check_keys(node)
        if anchor:
            self.anchors[anchor] = node
        parent = self.open[-1][0]
        parent.children.append(node)
        parent.size += node.size
        parent.height = max(parent.height, node.height + 1)

    def check_keys(self, node: Node) -> None:
        seen: dict[str, int] = {}
        for key in node.children[::2]:
            text = key.target.text
            if key.target.kind != "scalar":
                raise InputError(f"{self.place(key)}: a key must be a word, not a list or a map")
            if text in seen:
                raise InputError(
                    f"{self.place(key)}: {text} is already given on line {seen[text]}; keep one"
                )
            seen[text] = key.line


def _remedy(text: str) -> str:
    """What pasting from a page leaves behind is hard to see, so it is named first."""
    if found := _PASTED.search(text):
        line = text.count("\n", 0, found.start()) + 1
        if found[0] == "```":
            return f"remove the code fence on line {line}"
        return f"replace the no-break space on line {line} by a plain one"
    return "check the indentation (spaces, not tabs), quotes and brackets here"


def parse(text: str, name: str, max_nodes: int = MAX_NODES) -> Node:
    """The tree of a text with one document and no byte-order mark. `name` starts each message.

    Callers share the tree, and must not change it."""
    return (_build if len(text) > LARGE_TEXT else _build_or_recall)(text, name, max_nodes)


def _build(text: str, name: str, max_nodes: int) -> Node:
    builder = _Builder(name, max_nodes)
    try:
        for event in yaml.parse(text, yaml.CBaseLoader):
            builder.take(event)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f"{name}:{mark.line + 1}:{mark.column + 1}" if mark else name
        raise InputError(f"{place}: {error.problem}; {_remedy(text)}") from error
    except (yaml.YAMLError, UnicodeError) as error:
        raise InputError(f"{name} holds characters that YAML forbids; save it as UTF-8") from error
    roots = [root for root in builder.document.children if root.end > root.start]
    if len(roots) > 1:
        raise InputError(f"{builder.place(roots[1])}: a second document; keep one in a file")
    return roots[0] if roots else Node("scalar", 0, 0, 1, 1)


# An edit reads its own result back, and the next edit starts from that text.
_build_or_recall = lru_cache(maxsize=2)(_build)
