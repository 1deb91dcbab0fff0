"""The other places that change when a variable is renamed."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from tailrace_configurator.documents.edit import Edit, Keys, rename_at, set_at
from tailrace_configurator.documents.tree import Node

_TRANSFERS = ("streams/*/write", "streams/*/read")
_KEYED_BY_NAME = (*_TRANSFERS, "plugins/*/on_data")
# Where a bare word, or each word of a list, is a variable's name.
_NAMING = (*_TRANSFERS, "streams/*/append/key", "checkpoints/*/data", "*/global/map")


def _is_at(path: Keys, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase("/".join(path), pattern) for pattern in patterns)


def _edits(node: Node, path: Keys, naming: bool, old: str, new: str) -> Iterator[Edit]:
    node = node.target
    reference = re.compile(rf"(?<!\\)(\$\{{?){re.escape(old)}(?!\w)", re.ASCII)
    if node.kind == "list":
        for position, item in enumerate(node.children):
            yield from _edits(item, (*path, str(position)), naming, old, new)
    elif node.kind == "map":
        for key, (_, value) in node.merged_entries().items():
            inner = (*path, key)
            renamed = reference.sub(lambda found: found[1] + new, key)
            if key == old and _is_at(path, _KEYED_BY_NAME):
                renamed = new
            if renamed != key:
                yield rename_at(inner, renamed)
            yield from _edits(value, inner, _is_at(inner, _NAMING), old, new)
    elif naming and node.text == old:
        yield set_at(path, new)
    elif reference.search(node.text):
        yield set_at(path, reference.sub(lambda found: found[1] + new, node.text))


def renames_variable(edit: Edit) -> bool:
    return edit.action == "rename" and len(edit.path) == 2 and edit.path[0] in ("data", "metadata")


def following(root: Node, edit: Edit) -> list[Edit]:
    """None, unless `edit` renames a variable."""
    if not renames_variable(edit):
        return []
    return list(_edits(root, (), False, edit.path[1], str(edit.value)))
