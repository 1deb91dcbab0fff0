"""Reading what `lfs df`, `lfs osts` and `lfs getstripe` print, as people paste it.

Lines of no known shape (prompts, headers, blank lines) are skipped. A line that starts like a
target's row and cannot be read is an error, since skipping it would change the count of OSTs.
"""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from pydantic import ValidationError

from tailrace_configurator.documents.typed import describe_mistake
from tailrace_configurator.errors import InputError
from tailrace_configurator.profiles.storage import Component, FileSystem
from tailrace_configurator.units import counted

_COLOUR = re.compile(r"\x1b\[[0-9;]{0,20}[mK]")
_TARGET = re.compile(r"(?:([\w.-]{1,16})-)?(OST|MDT)([0-9a-f]{4})(?:_UUID)?(?![\w-])(.*)", re.I)
_NUMBER = r"[0-9]{1,19}(?:[.,][0-9]{1,3})?[KMGTPE]?"
_ROW = re.compile(
    rf"({_NUMBER}) {_NUMBER} {_NUMBER} (?:[0-9]{{1,3}}%|-) (/.*)\[(?i:OST|MDT):[0-9]+\] ?(\S*)",
    re.I,
)
_SUMMARY = re.compile(rf"filesystem[_ ]summary:(?: ?({_NUMBER}) )?", re.I)
_LISTED = re.compile(r"[0-9]{1,5}: ?([\w.-]{1,16})-(OST|MDT)([0-9a-f]{4})(?:_UUID)?(.*)", re.I)
_UNUSABLE_STATES = set("RNSI")
_PAIR = re.compile(r"(?<![\w.])([a-z_.]{1,40}): ?([^\s:]+)(?= |$)", re.I)


def _lines(text: str) -> list[tuple[int, str]]:
    """Numbered lines without colours, a mail's quote marks, or runs of blanks."""
    cleaned = _COLOUR.sub("", text.removeprefix("\ufeff")).splitlines()
    return [(number, " ".join(line.split()).lstrip("> ")) for number, line in enumerate(cleaned, 1)]


@dataclass(frozen=True)
class _Size:
    bytes: int
    doubt: int
    """What rounding for print may have added or taken."""


@dataclass
class _Block:
    """The rows of one file system."""

    command: str = "lfs df"
    headed: bool = False
    """The line above its first row was pasted too."""
    name: str | None = None
    mount: str | None = None
    mdts: set[int] = field(default_factory=set)
    usable: set[int] = field(default_factory=set)
    flash: set[int] = field(default_factory=set)
    unusable: set[int] = field(default_factory=set)
    sizes: dict[int, _Size] = field(default_factory=dict)
    """Of each OST that answered."""
    summary: _Size | None = None

    @property
    def adds_up(self) -> bool:
        """The summary's size is the sum of those of all OSTs that answered, usable or not."""
        sizes = self.sizes.values()
        return self.summary is None or abs(
            self.summary.bytes - sum(size.bytes for size in sizes)
        ) <= self.summary.doubt + sum(size.doubt for size in sizes)


@dataclass(frozen=True)
class DiskFree:
    filesystems: list[FileSystem]
    warnings: list[str]
    commands: dict[str, str]
    """By file system, the one whose output described it."""
    partial: set[str]
    """The file systems that may have more OSTs than were pasted."""


def _size(quantity: str, base: int) -> _Size:
    suffix = quantity[-1].upper()
    unit = 1024 if suffix.isdigit() else base ** ("KMGTPE".index(suffix) + 1)
    number = Decimal(quantity.upper().rstrip("KMGTPE").replace(",", "."))
    last_digit = Decimal(1).scaleb(int(number.as_tuple().exponent))
    return _Size(int(number * unit), int(last_digit * unit / (1 if suffix.isdigit() else 2)))


def _rounded(size: int) -> int:
    """Three digits: `lfs df -h` gives no more, and a profile needs no more."""
    return int(Decimal(f"{size:.2e}"))


def _add_row(block: _Block, kind: str, index: int, rest: str, base: int, place: str) -> None:
    if rest.startswith(":"):
        if kind == "OST":
            block.unusable.add(index)
        return
    row = _ROW.fullmatch(rest)
    if not row:
        raise InputError(
            f"{place}: this target's row is cut short or wrapped; paste whole lines, or save "
            "them with `lfs df > FILE`"
        )
    size, mount, states = row.groups()
    block.mount = block.mount or mount
    if kind == "MDT":
        block.mdts.add(index)
        return
    block.sizes[index] = _size(size, base)
    if _UNUSABLE_STATES & set(states):
        block.unusable.add(index)
    else:
        block.usable.add(index)
        if "f" in states:
            block.flash.add(index)


def _df_blocks(text: str, source: str) -> list[_Block]:
    blocks = [_Block()]
    inodes = False
    # -H differs from -h only in its lower-case k, and in the command line if that was pasted too.
    base = 1000 if re.search(r"lfs df[^\n]{0,40} -[a-z]{0,4}H|[0-9]\.[0-9]k\s", text) else 1024
    for number, line in _lines(text):
        if summary := _SUMMARY.match(line):
            blocks[-1].summary = _size(summary[1], base) if summary[1] else None
            blocks.append(_Block())
            inodes = False
        elif line.upper().startswith("UUID "):
            inodes = "inodes" in line.lower()
            blocks.append(_Block(headed=True))
        elif (target := _TARGET.fullmatch(line)) and not inodes:
            name, kind, index, rest = target.groups()
            if name and blocks[-1].name not in (None, name):
                blocks.append(_Block())
            block = blocks[-1]
            block.name = block.name or name
            _add_row(block, kind.upper(), int(index, 16), rest.strip(), base, f"{source}:{number}")
    return [block for block in blocks if block.mount]


def _listed_blocks(text: str, source: str) -> list[_Block]:
    """From `lfs osts` and `lfs mdts`, which give neither sizes nor mounts."""
    blocks: dict[str, _Block] = {}
    headed = False
    for number, line in _lines(text):
        headed |= line.upper().startswith("OBDS:")
        if listed := _LISTED.fullmatch(line):
            name, kind, index, state = listed.groups()
            if state.strip().upper() not in ("ACTIVE", "INACTIVE"):
                raise InputError(
                    f"{source}:{number}: this target's row is cut short; paste it whole"
                )
            block = blocks.setdefault(name, _Block("lfs osts", name=name))
            if kind.upper() == "MDT":
                block.mdts.add(int(index, 16))
            else:
                block.headed |= headed or int(index, 16) == 0
                active = state.strip().upper() == "ACTIVE"
                (block.usable if active else block.unusable).add(int(index, 16))
    return list(blocks.values())


def _is_ellipsis(line: str) -> bool:
    return line.strip("[]()<> ").lower() in ("...", "\u2026", "snip")


def _doubt(block: _Block, elided: bool) -> str | None:
    """Why the rows may not be all of the file system's."""
    rows = len(block.usable)
    if not rows:
        return "shows no usable OST, so its count is unknown"
    if not block.adds_up:
        return (
            f"has {counted(len(block.sizes), 'row')} whose sizes do not add up to its summary, so "
            "its count of OSTs is unknown; import the whole output"
        )
    if block.summary or (block.command == "lfs osts" and block.headed and not elided):
        return None
    lacking = "no summary line or has " * (block.command == "lfs df")
    return (
        f"has {lacking}rows left out, so it may have more than {rows} OSTs; import the whole output"
    )


def _facts(block: _Block) -> dict[str, Any]:
    facts: dict[str, Any] = {"name": block.name, "kind": "lustre", "mount": block.mount}
    facts["role"] = "home" if "home" in (block.mount or "").split("/") else None
    if block.summary and not block.adds_up:
        return facts | {"capacity": _rounded(block.summary.bytes) or None}
    usable = (size.bytes for index, size in block.sizes.items() if index in block.usable)
    return facts | {
        "capacity": _rounded(sum(usable)) or None,
        "osts": len(block.usable) or None,
        # Only -v shows these two, so seeing none proves nothing.
        "flash_osts": len(block.flash) or None,
        "inactive_osts": len(block.unusable) or None,
        # The metadata targets come first, from number 0, and no summary counts them.
        "mdts": len(block.mdts) if 0 in block.mdts else None,
    }


def read_df(text: str, source: str) -> DiskFree:
    """The output of `lfs df`, or of `lfs osts`. Where both are given, the first says more."""
    elided = any(_is_ellipsis(line) for _, line in _lines(text))
    found = DiskFree([], [], {}, set())
    for block in _df_blocks(text, source) + _listed_blocks(text, source):
        if not block.name or block.name in found.commands:
            continue
        found.commands[block.name] = block.command
        if doubt := _doubt(block, elided):
            found.warnings.append(f"{source}: {block.name} {doubt}")
            found.partial.add(block.name)
        try:
            found.filesystems.append(FileSystem.model_validate(_facts(block)))
        except ValidationError as error:
            raise InputError(f"{source}: {describe_mistake(error.errors()[0])}") from error
    if not found.filesystems:
        raise InputError(
            f"{source}: no rows like `scratch-OST0000_UUID ... /scratch[OST:0]`; give the output "
            "of `lfs df` or `lfs df -h`, without -i, or of `lfs osts`"
        )
    return found


def _layout_entries(text: str, source: str) -> list[dict[str, str]]:
    """The keys of each component; a plain layout is one."""
    entries: list[dict[str, str]] = [{}]
    promised = None
    for number, line in _lines(text):
        for written, value in _PAIR.findall(line):
            key = written.lower().removeprefix("lmm_")
            if key == "lcm_mirror_count" and value not in ("0", "1"):
                raise InputError(f"{source}:{number}: mirrored layouts cannot be imported")
            if key == "lcm_entry_count" and promised is None:
                promised = value
            elif key == "lcme_extent.e_start" and entries[-1]:
                entries.append({})
            if key.startswith(("stripe_", "lcme_extent")) or key in (
                "pattern",
                "pool",
                "extension_size",
            ):
                if key in entries[-1] or (
                    key == "lcme_extent.e_start" and value == "0" and entries[1:]
                ):
                    raise InputError(
                        f"{source}:{number}: a second layout starts here; give the output of "
                        "`lfs getstripe -d DIR` for one directory"
                    )
                entries[-1][key] = value
    if not all("stripe_count" in entry for entry in entries) or promised not in (
        None,
        str(len(entries)),
    ):
        raise InputError(
            f"{source}: no complete layout with a stripe_count; give the whole output of "
            "`lfs getstripe -d DIR`"
        )
    return entries


def read_getstripe(text: str, source: str) -> list[Component]:
    components: list[dict[str, Any]] = []
    for entry in _layout_entries(text, source):
        end = entry.get("lcme_extent.e_end", "EOF")
        facts: dict[str, Any] = {"end": None if end.upper() == "EOF" else end}
        if "extension_size" in entry and components:
            # A reserve: the component before it grows into this extent.
            components[-1] |= facts | {"extension_size": entry["extension_size"]}
            continue
        facts["pool"] = entry.get("pool")
        if entry.get("pattern", "").lower() == "mdt":
            facts["on_mdt"] = True
        else:
            # With --raw, 0 stands for a default that the output does not give.
            facts |= {
                k: entry[k] for k in ("stripe_count", "stripe_size") if entry.get(k, "0") != "0"
            }
        components.append(facts)
    try:
        return [Component.model_validate(facts) for facts in components]
    except ValidationError as error:
        raise InputError(f"{source}: {describe_mistake(error.errors()[0])}") from error


def getstripe_directory(text: str) -> str | None:
    """The directory that the output is about, if its path or the command was pasted with it."""
    for _, line in _lines(text):
        last = line.rpartition(" ")[2]
        if last.startswith("/") and (last == line or "getstripe" in line):
            return last
    return None
