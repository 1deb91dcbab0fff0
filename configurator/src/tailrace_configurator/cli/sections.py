"""Headed tables and lists on standard output."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from tailrace_configurator.cli.output import show, show_table

if TYPE_CHECKING:
    from tailrace_configurator.presentation.tables import Table


def _printable(text: str) -> str:
    """A name in a report is the user's text, and must not steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def show_lines(lines: Iterable[str], heading: str = "") -> None:
    body = "".join(f"{'- ' * bool(heading)}{_printable(line)}\n" for line in lines)
    show(f"\n{heading}\n{body}" if heading and body else body)


def show_section(table: "Table", heading: str = "") -> None:
    if table.rows:
        show(f"\n{heading}\n" if heading else "\n")
        rows = (list(map(_printable, row)) for row in table.rows)
        show_table(list(map(_printable, table.titles)), rows)
        show_lines(filter(None, [table.footnote]))
