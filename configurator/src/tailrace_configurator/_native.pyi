"""The compiled module, from configurator/native. Only the `strategy` package uses it."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias, TypeVar, final

_T = TypeVar("_T")

@final
class Handle: ...

# file, line, column
Place: TypeAlias = tuple[str | None, int, int]
# severity, rule, place, dotted path, message, the word that was probably meant
Diagnostic: TypeAlias = tuple[int, str, Place, str, str, str | None]
# key, given, chosen, text, integer, real, place if given, items
Setting: TypeAlias = tuple[
    str | None, bool, bool, str | None, int, float, Place | None, list[Setting]
]
Layout: TypeAlias = Literal["none", "box", "map", "concatenate", "per_rank", "blocks"]
# name, place, is metadata, layout, dimensions (-1: unknown), the kind of an element, its bytes
Symbol: TypeAlias = tuple[str, Place, bool, Layout, int, str, int]
# slot, place, stored kind, its bytes, is compressed, has `into`, is written once, an accumulator's
# bytes for each element, is rounded, the bits that it keeps
Transfer: TypeAlias = tuple[int, Place, str | None, int, bool, bool, bool, int, bool, int]
Method: TypeAlias = Literal["box", "subset", "none"]
Domains: TypeAlias = Literal["contiguous", "cyclic"]
Ranks: TypeAlias = Literal["world", "self", "named"]
# name, place, settings, backend, reads, appends, communicator, transfers, period
Stream: TypeAlias = tuple[str, Place, Setting, str, bool, bool, Ranks, list[Transfer], str | None]
# name, place, settings, the global level's backend
Checkpoint: TypeAlias = tuple[str, Place, Setting, str | None]
# kind, shape, bytes
Value: TypeAlias = tuple[str, tuple[int, ...], bytes]
# The result, or why there is none, or None if nothing is declared; and the values that it lacked.
Measured: TypeAlias = tuple[_T | str | None, list[str]]

def compile(
    path: bytes, text: bytes, read: Callable[[bytes], bytes | str], converting: bool, /
) -> tuple[list[Diagnostic], Handle | None]:
    """`read` gives an included file's content, or the reason why it cannot."""

def count_parts(handle: Handle, /) -> int:
    """Streams and checkpoints."""

def origin(handle: Handle, /) -> tuple[bool, str | None]:
    """Whether it was a PDI file; and, if it was compiled for converting, its native text."""

def describe(
    handle: Handle, /
) -> tuple[Setting, list[Symbol], list[Stream], list[Checkpoint], list[tuple[str, Place]]]:
    """The top-level settings, the symbols, the streams, the checkpoints and the hooks."""

def measure(
    handle: Handle,
    values: dict[str, Value],
    environment: dict[str, bytes],
    ranks: int,
    nodes: int,
    /,
) -> tuple[
    list[tuple[Measured[tuple[int, list[int]]], Measured[list[int]]]],
    list[list[list[Measured[list[int]]]]],
]:
    """For each symbol, an element's bytes with the local shape, and the global shape. Then for each
    stream's transfers, the shape of `memory`, the three lists of `select`, and `coarsen`.
    A rank's blocks count as one row of elements."""

def choose(
    handle: Handle,
    part: int,
    automatic: bool,
    job: tuple[int, int, str, int, int],
    workload: tuple[bool, int, int, int, int],
    /,
) -> tuple[bool, bool, int, bool, Method, Domains, int, int, int, int]:
    """The planner's choice for a stream, or for a checkpoint, which are counted after the streams.
    With `automatic`, as if `io_ranks` and `stride` were not given. The tuples have the fields of
    those in strategy/planner.py."""

def check_format(handle: Handle, stream: int, name: str, kind: str, size: int, /) -> str | None:
    """Why the stream's backend cannot store such a variable."""

def option_tables() -> tuple[list[tuple[str, Any]], list[Any], list[str]]:
    """The named tables, the plugins, and the names of scalar types."""
