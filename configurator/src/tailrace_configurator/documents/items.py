"""Adding, removing and moving the items of a list in a user's YAML. Each keeps its comments."""

import re
from collections.abc import Collection, Iterator, Mapping

from tailrace_configurator.documents.tree import Node

Splice = tuple[int, int, str]
"""What takes the place of the text between two offsets."""
Added = Mapping[int, list[str | int]]
"""What goes before each position: new YAML, or the position of an item that moves."""

_REST_OF_LINE = re.compile(r"[^\r\n]*(\r\n?|\n|\Z)")
_COMMENT = re.compile(r"#[^\r\n]*")
_COMMA = re.compile(r"(?:\s|#[^\r\n]*[\r\n])*(,[ \t]*)")


def _line_end(text: str, item: Node) -> int:
    """A block scalar's own end is after its blank lines."""
    end = item.start + len(text[item.start : item.end].rstrip())
    rest = _REST_OF_LINE.match(text, end)
    return rest.end() if rest else end


def _line_start(text: str, offset: int) -> int:
    return max(text.rfind("\n", 0, offset), text.rfind("\r", 0, offset)) + 1


def _dashes(text: str, node: Node) -> Iterator[tuple[int, int, int]]:
    """For each item: where the comments above it begin, its dash, and the end of its last line."""
    end = node.start
    for position, item in enumerate(node.children):
        # Comments between two items may hold dashes of their own.
        between = _COMMENT.sub(lambda found: " " * len(found[0]), text[end : item.start])
        dash = end + between.rindex("-")
        above, end = end if position else _line_start(text, dash), _line_end(text, item)
        yield above, dash, end


def _block_splices(
    text: str, newline: str, node: Node, going: Collection[int], added: Added
) -> Iterator[Splice]:
    places = list(_dashes(text, node))
    indent = " " * (places[-1][1] - _line_start(text, places[-1][1]))
    moving = {item for items in added.values() for item in items if isinstance(item, int)}

    def written(item: str | int) -> str:
        if isinstance(item, str):
            return f"{indent}- {item}{newline}"
        above, dash, end = places[item]
        own = text[above : _line_start(text, dash)] + indent + text[dash:end]
        return own if own.endswith(("\n", "\r")) else own + newline

    for position, (above, dash, end) in enumerate(places):
        start = _line_start(text, dash)
        # The first item of a list within a list shares its line with the outer dash.
        lead = text[start:dash]
        outer = lead.rstrip() + newline if lead.strip() else ""
        lines = "".join(map(written, added.get(position, [])))
        if outer and (lines or position in going):
            yield start, dash, outer + lines + indent * (position not in going)
            above = start = dash
        elif lines:
            yield above, above, lines
        if position in going:
            yield above if position in moving else start, end, ""
    yield places[-1][2], places[-1][2], "".join(map(written, added.get(len(places), [])))


def _flow_splices(
    text: str, node: Node, going: Collection[int], added: Mapping[int, list[str]]
) -> Iterator[Splice]:
    items = node.children
    last = max(position for position in range(len(items)) if position not in going)
    for position, item in enumerate(items[: last + 1]):
        yield item.start, item.start, "".join(f"{v}, " for v in added.get(position, []))
    tail = [value for at in sorted(added) if at > last for value in added[at]]
    yield items[last].end, items[last].end, "".join(f", {value}" for value in tail)
    for position in going:
        item = items[position]
        yield item.start, item.end, ""
        # An item takes the comma after it along, or else, at the list's end, the one before it.
        if comma := _COMMA.match(text, item.end if position < last else items[position - 1].end):
            spaced = not text.startswith("#", comma.end())
            yield comma.start(1), comma.end(1) if spaced else comma.start(1) + 1, ""


def item_splices(
    text: str, newline: str, node: Node, going: Collection[int], added: Added
) -> Iterator[Splice]:
    """At least one item stays. Only those of a block list may move, and they are also `going`."""
    if node.style == "flow":
        return _flow_splices(
            text, node, going, {at: list(map(str, new)) for at, new in added.items()}
        )
    return _block_splices(text, newline, node, going, added)
