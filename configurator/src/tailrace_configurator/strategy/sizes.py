"""The sizes of a strategy's variables, from the metadata values that a user gave."""

from __future__ import annotations

import math
import struct
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import NamedTuple, TypeVar

from tailrace_configurator import _native
from tailrace_configurator.errors import UsageError
from tailrace_configurator.strategy.compiler import Strategy, Symbol, Transfer
from tailrace_configurator.strategy.subsets import Subset

T = TypeVar("T")

_UNSETTABLE_KINDS = ("record", "pointer", "complex64", "complex128")
# More than any file holds. It keeps products of 32 dimensions within what a float can show.
_MOST_BYTES = 2**80


@dataclass(frozen=True, slots=True)
class Variable:
    """A symbol on a typical rank. What cannot be worked out is None."""

    symbol: Symbol
    element_bytes: int | None
    local_shape: list[int] | None
    """Without ghost cells. A rank's blocks count as one row."""
    global_shape: list[int] | None
    missing: list[str]
    """Values whose absence left something unknown."""
    problem: str | None
    """What the runtime would say of these values."""
    placed: bool = False
    """Each rank puts its own block into a larger dataset, as with PDI's `dataset_selection`."""
    reduced: bool = False
    """The shapes are those after `select` and `coarsen`."""

    def _bytes(self, shape: list[int] | None) -> int | None:
        if shape is None or self.element_bytes is None:
            return None
        return max(0, min(math.prod(shape) * self.element_bytes, _MOST_BYTES))

    @property
    def distributed(self) -> bool:
        return self.symbol.layout != "none" or self.placed

    def rank_bytes(self, ranks: int | None) -> int | None:
        own, whole = self._bytes(self.local_shape), self._bytes(self.global_shape)
        return -(-whole // ranks) if own is None and whole is not None and ranks else own

    def total_bytes(self, ranks: int | None, copy_per_rank: bool = False) -> int | None:
        """Of one write. Blocks need not cover their array, and do not overlap."""
        extent, own = self.extent_bytes(ranks, copy_per_rank), self._bytes(self.local_shape)
        if self.symbol.layout != "blocks" or extent is None or own is None or not ranks:
            return extent
        return min(extent, own * ranks)

    def extent_bytes(self, ranks: int | None, copy_per_rank: bool = False) -> int | None:
        """In the file. A variable that is not distributed is stored once, or once for each rank."""
        if (whole := self._bytes(self.global_shape)) is not None:
            return whole
        own = self._bytes(self.local_shape)
        if own is None or not (self.distributed or copy_per_rank):
            return own
        return own * ranks if ranks else None

    def as_stored(self, transfer: Transfer, selection: list[int] | None, placed: bool) -> Variable:
        stored = replace(self, placed=True) if placed else self
        if transfer.stored_bytes:
            stored = replace(stored, element_bytes=transfer.stored_bytes)
        if selection is not None:
            stored = replace(stored, local_shape=selection, global_shape=None)
        return stored

    def _whole_shape(self, ranks: int | None, alone: bool) -> list[int] | None:
        """That of the array in which `select` counts."""
        layout, own = self.symbol.layout, self.local_shape
        if layout == "none" or (alone and layout != "blocks"):
            return own
        if layout not in ("concatenate", "per_rank"):
            return self.global_shape
        if own is None or not ranks:
            return None
        return [own[0] * ranks, *own[1:]] if own and layout == "concatenate" else [ranks, *own]

    def reduced_to(self, subset: Subset | None, ranks: int | None, alone: bool) -> Variable:
        if subset is None:
            return self
        layout, whole = self.symbol.layout, self._whole_shape(ranks, alone)
        shape, own = subset.shape(whole), self.local_shape
        # The ranks' rows may differ in number, so a typical rank's prove nothing.
        refusal = subset.refusal(whole) if whole and layout != "concatenate" else subset.problem
        if layout == "none" or (alone and layout != "blocks"):
            own, shape = shape, None
        elif layout == "box" and own and whole and shape and len(own) == len(whole):
            own = subset.share(own, whole)
        elif layout != "blocks" or shape is None:
            own = None
        elif own and math.prod(own) > math.prod(shape):
            own = [math.prod(shape)]
        missing = self.missing + subset.missing
        return Variable(
            self.symbol, self.element_bytes, own, shape, missing, refusal, self.placed, True
        )


class Selection(NamedTuple):
    """What a transfer takes of its variable."""

    memory: list[int] | None = None
    subset: Subset | None = None


@dataclass(frozen=True)
class Sizes:
    variables: list[Variable]
    """By slot."""
    selections: list[list[Selection]]
    """By stream and transfer."""
    refusals: list[str]
    """Why given values could not be used."""


def _encode(symbol: Symbol, text: str, declared_shape: list[int] | None) -> _native.Value:
    if symbol.kind == "string" or (symbol.kind == "char" and symbol.rank > 0):
        return "string", (), text.encode()
    if symbol.kind in _UNSETTABLE_KINDS:
        raise UsageError(f"{symbol.name} is a {symbol.kind}; only numbers and text can be given")
    words = text.strip("[]() ").lower().replace(",", " ").split()
    real = symbol.kind.startswith(("float", "double"))
    numbers = [{"true": "1", "false": "0"}.get(word, word) for word in words]
    try:
        data = b"".join(
            struct.pack("d", float(n)) if real else struct.pack("q", int(n)) for n in numbers
        )
    except (ValueError, struct.error) as error:
        wanted = "numbers" if real else "whole numbers"
        raise UsageError(
            f"cannot read {symbol.name}={text[:40]}; give {wanted}, with commas between them"
        ) from error
    is_array = symbol.rank > 0 or (symbol.rank < 0 and len(numbers) > 1)
    shape = declared_shape if declared_shape is not None else [len(numbers)] * is_array
    if math.prod(shape) != len(numbers):
        raise UsageError(
            f"{symbol.name} holds {math.prod(shape)} values, but {len(numbers)} are given; "
            "separate them with commas, and write no comma inside a number"
        )
    return "double" if real else "int64", tuple(shape), data


def _encode_all(
    strategy: Strategy, given: dict[str, str]
) -> tuple[dict[str, _native.Value], list[str]]:
    slots = {symbol.name: slot for slot, symbol in enumerate(strategy.symbols)}
    declared = _native.measure(strategy.handle, {}, {}, 1, 1)[0] if given else []
    values: dict[str, _native.Value] = {}
    refusals: list[str] = []
    for name, text in given.items():
        if name not in slots:
            nearest = [] if refusals else get_close_matches(name[:64], slots, n=1)
            remedy = f"did you mean {nearest[0]}?" if nearest else "leave it out"
            refusals.append(f"a value is given for {name}, which is not declared; {remedy}")
            continue
        local = _result(declared[slots[name]][0])
        try:
            values[name] = _encode(strategy.symbols[slots[name]], text, local[1] if local else None)
        except UsageError as error:
            refusals.append(str(error))
    return values, refusals


def _result(measured: _native.Measured[T]) -> T | None:
    return None if isinstance(measured[0], str) else measured[0]


def _problem(*measures: _native.Measured[object]) -> str | None:
    return next((m[0] for m in measures if isinstance(m[0], str) and not m[1]), None)


def _selection(measures: list[_native.Measured[list[int]]]) -> Selection:
    memory, *lists = measures
    if all(values is None for values, _ in lists):
        return Selection(_result(memory))
    start, size, stride, factors = (_result(measured) or [] for measured in lists)
    missing = [name for _, names in lists for name in names]
    return Selection(
        _result(memory), Subset(start, size, stride, factors, missing, _problem(*lists))
    )


def measure(
    strategy: Strategy, given: dict[str, str], ranks: int | None, nodes: int | None
) -> Sizes:
    """The environment is only what `given` has under env.NAME: a job's is not this process's."""
    environment = {k[4:]: text.encode() for k, text in given.items() if k.startswith("env.")}
    metadata = {name: text for name, text in given.items() if not name.startswith("env.")}
    values, refusals = _encode_all(strategy, metadata)
    symbols, selections = _native.measure(
        strategy.handle, values, environment, ranks or 1, nodes or 1
    )
    variables = []
    for symbol, (local, whole) in zip(strategy.symbols, symbols, strict=True):
        element_bytes, shape = _result(local) or (symbol.element_bytes or None, None)
        missing = local[1] + whole[1]
        problem = _problem(local, whole)
        variables.append(Variable(symbol, element_bytes, shape, _result(whole), missing, problem))
    return Sizes(
        variables, [[_selection(each) for each in stream] for stream in selections], refusals
    )
