"""The runtime's own compiler. Nothing in Python repeats one of its checks."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from tailrace_configurator import _native
from tailrace_configurator.errors import InputError, TooLargeError
from tailrace_configurator.files import MAX_FILE_BYTES, read_start
from tailrace_configurator.strategy.setting import Place, Setting

MAX_PARTS = 10_000

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


def _nothing_to_include(path: str) -> bytes:
    raise InputError(f"{path} was not sent with the strategy; send it too, or paste its content in")


@dataclass(frozen=True)
class StrategyText:
    """A strategy, and all that the compiler may see besides: by default, nothing."""

    text: str
    name: str = "strategy.yaml"
    include: Callable[[str], bytes] = _nothing_to_include

    @property
    def label(self) -> str:
        """The name, as places in the text carry it."""
        return os.fsencode(self.name).decode(errors="replace")

    @classmethod
    def from_file(cls, path: Path) -> StrategyText:
        """A wrong size or encoding is left for the compiler to report, as it would in the job."""
        content = read_start(path)
        encoding = "utf-8" if len(content) > MAX_FILE_BYTES else "utf-8-sig"
        text = content.decode(encoding, "surrogateescape")
        return cls(text, str(path), lambda included: read_start(Path(included).absolute()))

    @classmethod
    def from_request(cls, text: str, includes: Mapping[str, str]) -> StrategyText:
        files = {PurePosixPath(path): content.encode() for path, content in includes.items()}

        def include(path: str) -> bytes:
            sent = files.get(PurePosixPath(path))
            return _nothing_to_include(path) if sent is None else sent

        return cls(text.removeprefix("\ufeff"), include=include)


class Diagnostic(NamedTuple):
    severity: Severity
    rule: str
    place: Place
    path: str
    message: str
    replacement: str | None


class Symbol(NamedTuple):
    name: str
    place: Place
    metadata: bool
    layout: _native.Layout
    rank: int
    kind: str
    element_bytes: int
    """0 unless the elements are numbers."""


class Transfer(NamedTuple):
    slot: int
    place: Place
    stored_kind: str | None = None
    stored_bytes: int = 0
    compressed: bool = False
    into: bool = False
    once: bool = False
    accumulator_bytes: int = 0
    """For each element, in a stream with a period. 0: as many as the element has."""
    rounded: bool = False
    kept_bits: int = 0
    """0 unless its precision is given in bits."""


class Stream(NamedTuple):
    name: str
    settings: Setting
    backend: str
    reading: bool
    appending: bool
    communicator: _native.Ranks
    transfers: list[Transfer]
    period: str | None = None
    """Such as "1 month"."""


class Checkpoint(NamedTuple):
    name: str
    settings: Setting
    backend: str | None


class Strategy:
    """A strategy without errors."""

    def __init__(self, handle: _native.Handle, file: str) -> None:
        settings, symbols, streams, checkpoints, hooks = _native.describe(handle)
        self.handle = handle
        self.file = file
        """As places name the main file."""
        self.settings = Setting(settings, (), (self.file, 1, 1))
        self.symbols = [Symbol(*symbol) for symbol in symbols]
        self.streams = [
            Stream(
                key,
                Setting(raw, ("streams", key), place),
                backend,
                reads,
                appends,
                ranks,
                [Transfer(*transfer) for transfer in transfers],
                period,
            )
            for key, place, raw, backend, reads, appends, ranks, transfers, period in streams
        ]
        self.checkpoints = [
            Checkpoint(key, Setting(raw, ("checkpoints", key), place), backend)
            for key, place, raw, backend in checkpoints
        ]
        self.hooks = dict(hooks)
        self.from_pdi, self.converted = _native.origin(handle)

    def format_refusal(self, stream: int, name: str, kind: str, size: int) -> str | None:
        """Why a stream's backend cannot store such a variable."""
        return _native.check_format(self.handle, stream, name, kind, min(size, 2**63 - 1))


def compile_strategy(
    source: StrategyText, converting: bool = False
) -> tuple[list[Diagnostic], Strategy | None]:
    def read(path: bytes) -> bytes | str:
        try:
            return source.include(os.fsdecode(path))
        except InputError as error:
            return str(error).encode(errors="replace").decode()

    content = source.text.encode(errors="surrogateescape")
    found, handle = _native.compile(os.fsencode(source.name), content, read, converting)
    if handle and _native.count_parts(handle) > MAX_PARTS:
        raise TooLargeError(
            f"{source.label} has more than {MAX_PARTS:,} streams and checkpoints, too many to "
            "check; a stream can write many variables"
        )
    diagnostics = [Diagnostic(SEVERITIES[entry[0]], *entry[1:]) for entry in found]
    return diagnostics, None if handle is None else Strategy(handle, source.label)
