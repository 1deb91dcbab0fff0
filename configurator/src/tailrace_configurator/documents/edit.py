"""Changing a few values in a user's YAML, and leaving every other character as it was.

A round trip through a YAML library would also re-wrap and re-space the lines that did not change.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, model_validator

from tailrace_configurator.documents.flow import flow_node, flow_value
from tailrace_configurator.documents.items import Added, Splice, item_splices
from tailrace_configurator.documents.tree import MAX_DEPTH, Node, parse
from tailrace_configurator.errors import InputError
from tailrace_configurator.model import Model

Keys = tuple[str, ...]
_LINE_BREAK = re.compile(r"\r\n|[\r\n\x85\u2028\u2029]")
_SHARING = re.compile(r"\*[\w-]|<<")  # Whatever may be an alias or a merge.


class Edit(Model):
    action: Literal["set", "remove", "rename"]
    """set makes the maps on the way, if need be. The others do nothing where there is no key."""
    path: Annotated[list[str], Field(min_length=1, max_length=MAX_DEPTH)]
    """Keys from the top; a number picks an item of a list."""
    value: JsonValue = None
    """What to set, or the new key."""

    @model_validator(mode="after")
    def _has_a_new_key(self) -> Self:
        if self.action == "rename" and not isinstance(self.value, str):
            raise ValueError("rename needs the new key as its value")
        return self


def set_at(path: Sequence[str], value: Any) -> Edit:
    return Edit(action="set", path=list(path), value=value)


def remove_at(path: Sequence[str]) -> Edit:
    return Edit(action="remove", path=list(path))


def rename_at(path: Sequence[str], key: str) -> Edit:
    return Edit(action="rename", path=list(path), value=key)


@dataclass
class _Change:
    """What happens to one entry, and to those below it."""

    action: Literal["keep", "set", "remove"] = "keep"
    value: Any = None
    new_key: str | None = None
    below: dict[str, _Change] = field(default_factory=dict)

    def assign(self, value: Any) -> None:
        self.action, self.value, self.below = "set", value, {}
        if isinstance(value, dict):
            self.value = {}
            for key, item in value.items():
                self.below.setdefault(key, _Change()).assign(item)

    @property
    def creates(self) -> bool:
        return self.action == "set" or (
            self.action == "keep" and any(change.creates for change in self.below.values())
        )

    def fresh_value(self) -> Any:
        if self.action == "set" and not isinstance(self.value, dict):
            return self.value
        return {c.new_key or key: c.fresh_value() for key, c in self.below.items() if c.creates}


def _merge(edits: Iterable[Edit]) -> _Change:
    root = _Change()
    for edit in edits:
        change = root
        for key in edit.path:
            is_map = change.action == "keep" or (change.action == "set" and change.value == {})
            if edit.action == "set" and not is_map:
                change.assign({})
            change = change.below.setdefault(key, _Change())
        if edit.action == "set":
            change.assign(edit.value)
        elif edit.action == "remove":
            change.action, change.below = "remove", {}
        else:
            change.new_key = str(edit.value)
    return root


def _newline(text: str) -> str:
    first = re.search(r"\r\n?|\n", text)
    return first[0] if first else "\n"


def _spliced(text: str, splices: Iterable[Splice]) -> str:
    pieces, done = [], 0
    for start, end, replacement in sorted(splices, key=lambda splice: splice[0]):
        pieces += [text[done:start], replacement]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def _walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children if node.kind != "alias" else ():
        yield from _walk(child)


def _members(node: Node) -> dict[str, Node]:
    if node.kind == "list":
        return {str(position): item for position, item in enumerate(node.children)}
    entries = node.merged_entries() if node.kind == "map" else {}
    return {key: value for key, (_, value) in entries.items()}


def _holds(node: Node, change: _Change) -> bool:
    """Whether the text already says what `change` asks for."""
    members = _members(node.target)
    if change.action == "set":
        return flow_value(node.value()) == flow_value(change.fresh_value())
    return change.action == "keep" and all(
        not below.new_key and _holds(members[key], below) if key in members else not below.creates
        for key, below in change.below.items()
    )


def _unshare(text: str, root: Node, change: _Change) -> str:
    """Write out the aliases that an edit would pass through, or would change from afar."""
    if not _SHARING.search(text):
        return text
    touched: set[Node] = set()
    merging: list[Node] = []

    def visit(node: Node, change: _Change) -> None:
        if _holds(node, change):
            return
        touched.update([node] if change.action == "keep" else _walk(node))
        members = _members(node)
        merged = next((v for k, v in _own(node) if k.text == "<<"), None)
        if merged:
            sources = merged.target.children if merged.target.kind == "list" else [merged]
            if any(change.below.keys() & _members(source.target).keys() for source in sources):
                merging.append(node)
                touched.update(_walk(node))
        for key in change.below.keys() & members.keys():
            visit(members[key], change.below[key])

    visit(root, change)
    shared = [n for n in _walk(root) if n.kind == "alias" and (n in touched or n.target in touched)]
    splices, done = [], 0
    for node in sorted(merging + shared, key=lambda node: (node.start, -node.end)):
        if node.start >= done:
            splices.append((node.start, done := node.end, flow_node(node)))
    return _spliced(text, splices)


def _own(node: Node) -> list[tuple[Node, Node]]:
    return list(node.entries()) if node.kind == "map" else []


class _Editor:
    def __init__(self, text: str) -> None:
        self.text = text
        self.newline = _newline(text)
        self.splices: list[Splice] = []

    def end(self, node: Node) -> int:
        """A block scalar's own end is after its blank lines."""
        end = node.end
        while end > node.start and self.text[end - 1].isspace():
            end -= 1
        return end

    def next_line(self, offset: int) -> int:
        match = _LINE_BREAK.search(self.text, offset)
        return match.end() if match else offset

    def comment_lines(self, key: Node, value: Node, end: int) -> str:
        """The comments inside an entry that goes, each as a line of its own."""
        found, done = [], key.end
        for scalar in (node for node in _walk(value) if node.kind == "scalar"):
            found += re.findall(r"#[^\r\n]*", self.text[done : scalar.start])
            done = scalar.end
        found += re.findall(r"#[^\r\n]*", self.text[done:end])
        return "".join(f"{' ' * (key.column - 1)}{comment}{self.newline}" for comment in found)

    def change_value(self, key: Node | None, node: Node, change: _Change) -> None:
        if _holds(node, change):
            return
        if node.kind == "list" and change.action == "keep":
            self.change_list(key, node, change)
        elif node.kind == "list" and change.action == "set" and isinstance(change.value, list):
            self.set_list(key, node, change.value)
        elif node.kind == "map" and isinstance(change.fresh_value(), dict):
            self.change_map(key, node, change)
        elif change.creates:
            self.replace(key, node, flow_value(change.fresh_value()))

    def replace(self, key: Node | None, node: Node, written: str) -> None:
        inline = node.kind == "scalar" or node.style == "flow"
        if key is None or (inline and node.end > node.start):
            self.splices.append((node.start, self.end(node), written))
            return
        self.splices.append((key.end, self.end(node), f": {written}"))
        if comments := self.comment_lines(key, node, node.end):
            start = key.start - key.column + 1
            self.splices.append((start, start, comments))

    def change_list(self, key: Node | None, node: Node, change: _Change) -> None:
        members = _members(node)
        if any(below.creates and step not in members for step, below in change.below.items()):
            raise InputError(f"line {node.line} has a list without that item; set the whole list")
        going = [int(s) for s in members if change.below.get(s, _Change()).action == "remove"]
        self.change_items(key, node, going, {})
        for step in change.below.keys() & members.keys():
            if int(step) not in going:
                self.change_value(None, members[step], change.below[step])

    def set_list(self, key: Node | None, node: Node, values: list[Any]) -> None:
        """Items that stay are not touched, so each keeps its comments and its spelling."""
        old = [flow_value(item.value()) for item in node.children]
        going: list[int] = []
        added: dict[int, list[Any]] = {}
        new = [flow_value(value) for value in values]
        matcher, staying = SequenceMatcher(None, old, new), set(old) & set(new)
        for tag, start, end, first, last in matcher.get_opcodes():
            moves = not staying.isdisjoint([*old[start:end], *new[first:last]])
            if tag == "replace" and end - start == last - first and not moves:
                for item, value in zip(node.children[start:end], values[first:last], strict=True):
                    change = _Change()
                    change.assign(value)
                    self.change_value(None, item, change)
            elif tag != "equal":
                going += range(start, end)
                added[start] = values[first:last]
        self.change_items(key, node, going, added)

    def change_items(
        self, key: Node | None, node: Node, going: list[int], added: dict[int, list[Any]]
    ) -> None:
        """`added` has the values that go before each position, or at the list's length."""
        if len(going) == len(node.children):
            self.replace(key, node, flow_value([v for values in added.values() for v in values]))
        elif going or added:
            # An anchor must stay before its aliases, so an item with either is written anew.
            movable = {
                flow_value(node.children[at].value()): at
                for at in going
                if node.style != "flow"
                and not re.search(
                    r"[&*]", self.text[node.children[at].start : node.children[at].end]
                )
            }
            written: Added = {
                at: [movable.pop(text, text) for text in map(flow_value, values)]
                for at, values in added.items()
            }
            self.splices += item_splices(self.text, self.newline, node, set(going), written)

    def change_map(self, owner: Node | None, node: Node, change: _Change) -> None:
        unnamed = _Change("remove" if change.action == "set" else "keep")
        entries = [(k, v, change.below.get(k.target.text, unnamed)) for k, v in node.entries()]
        present = {key.target.text for key, _, _ in entries}
        added = {
            below.new_key or key: below.fresh_value()
            for key, below in change.below.items()
            if key not in present and below.creates
        }
        kept = [entry for entry in entries if entry[2].action != "remove"]
        if not kept and (node.style == "flow" or not added):
            self.replace(owner, node, flow_value(added))
            return
        for key, value, below in kept:
            if below.new_key:
                self.splices.append((key.start, key.end, flow_value(below.new_key)))
            self.change_value(key, value, below)
        pairs = [f"{flow_value(key)}: {flow_value(value)}" for key, value in added.items()]
        going = [position for position, entry in enumerate(entries) if entry[2].action == "remove"]
        if node.style == "flow":
            self.finish_flow(_own(node), going, pairs)
        else:
            self.finish_block(_own(node), going, pairs)

    def finish_flow(
        self, entries: list[tuple[Node, Node]], going: list[int], pairs: list[str]
    ) -> None:
        last = max(set(range(len(entries))) - set(going))
        for position in (position for position in going if position < last):
            self.splices.append((entries[position][0].start, entries[position + 1][0].start, ""))
        added = "".join(f", {pair}" for pair in pairs)
        self.splices.append((entries[last][1].end, entries[-1][1].end, added))

    def finish_block(
        self, entries: list[tuple[Node, Node]], going: list[int], pairs: list[str]
    ) -> None:
        indent = " " * (entries[0][0].column - 1)
        for key, value in (entries[position] for position in going):
            start, end = key.start - len(indent), self.next_line(self.end(value))
            # The first key of a list's item shares its line with the dash.
            dash = self.text[start : key.start].rstrip()
            rest = (dash and dash + self.newline) + self.comment_lines(key, value, end)
            self.splices.append((start, end, rest))
        after = self.next_line(self.end(entries[-1][1]))
        self.splices.append((after, after, "".join(f"{indent}{p}{self.newline}" for p in pairs)))


def apply_edits(text: str, edits: Iterable[Edit], name: str = "strategy") -> str:
    """All at once: each path names a place in the text as it is now. Later edits win."""
    change = _merge(edits)
    if not change.below:
        return text
    mark, body = ("\ufeff", text[1:]) if text.startswith("\ufeff") else ("", text)
    root = parse(body, name)
    if _holds(root, change):
        return text
    newline = _newline(body)
    whole = _unshare(body, root, change)
    whole += newline if whole and not _LINE_BREAK.match(whole[-1]) else ""
    if root.end == root.start:
        fresh = change.fresh_value().items()
        edited = whole + "".join(f"{flow_value(k)}: {flow_value(v)}{newline}" for k, v in fresh)
    else:
        editor = _Editor(whole)
        editor.change_value(None, root if whole == body else parse(whole, name), change)
        edited = _spliced(whole, editor.splices)
    try:
        parse(edited, name)
    except InputError as error:
        raise InputError(f"cannot make this change; make it by hand ({error})") from error
    return mark + edited


def add_comments(text: str, comments: Mapping[Keys, Sequence[str]], name: str = "strategy") -> str:
    """Put lines above the last key of each path that starts a line, or else at the top."""
    root = parse(text, name)
    newline = _newline(text)
    entries_of: dict[Node, dict[str, tuple[Node, Node]]] = {}
    splices = []
    for path, lines in comments.items():
        node, start, indent = root, 0, ""
        for step in path:
            if node not in entries_of:
                entries_of[node] = {key.text: (key, value) for key, value in _own(node)}
            if step not in entries_of[node]:
                break
            key, node = entries_of[node][step]
            before = text[key.start - key.column + 1 : key.start]
            if not before.strip():
                start, indent = key.start - len(before), before
        written = "".join(f"{indent}# {' '.join(line.split())}{newline}" for line in lines)
        splices.append((start, start, written))
    return _spliced(text, splices)
