"""Writing a Bash script in which a profile's text stays text."""

import re
from dataclasses import dataclass, field

from tailrace_configurator.kit.model import Blank

HOST_VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})", re.ASCII)
_PIECE = r"""'[^']*+'|"(?:[^"\\]|\\.)*+"|\\.|[^\s'"\\]++"""
_WORD = f"(?:{_PIECE})++"


def _escaped(text: str) -> str:
    return re.sub(r'([\\$`"])', r"\\\1", text)


def literal(text: str) -> str:
    """One word, with no expansion at all."""
    if re.fullmatch(r"[\w@%+=:./-]+", text, re.ASCII):
        return text
    if text.isascii() and text.isprintable() and not text.startswith("~"):
        return f'"{_escaped(text)}"'
    return "$'" + "".join(_ansi_c(byte) for byte in text.encode()) + "'"


def _ansi_c(byte: int) -> str:
    return chr(byte) if 32 <= byte < 127 and chr(byte) not in "\\'~" else f"\\x{byte:02x}"


def expanding(text: str, *, optional: bool = False) -> str:
    """One word in which only $NAME and ${NAME} expand. Unless `optional`, they must be set."""
    parts, end = [], 0
    for match in HOST_VARIABLE.finditer(text):
        parts += [
            text[end : match.start()],
            f"${{{match[1] or match[2]}:{'-' if optional else '?'}}}",
        ]
        end = match.end()
    if not parts:
        return literal(text)
    parts.append(text[end:])
    if text.isascii() and not text.startswith("~"):
        return '"' + "".join(p if i % 2 else _escaped(p) for i, p in enumerate(parts)) + '"'
    return "".join(f'"{p}"' if i % 2 else literal(p) for i, p in enumerate(parts) if p)


def path_word(text: str) -> str:
    """A path as a user types it: $NAME, ${NAME} and a leading ~/ expand."""
    return expanding(with_home(text))


def with_home(path: str) -> str:
    return re.sub(r"^~(?=/|$)", "$HOME", path)


def _typed_piece(piece: str) -> str:
    if piece.startswith("'"):
        return literal(piece[1:-1])
    if piece.startswith("\\"):
        return literal(piece[1])
    if not piece.startswith('"'):
        return expanding(piece)
    parts = re.split(r'\\([$"\\`])', piece[1:-1])
    return "".join(literal(p) if i % 2 else expanding(p) for i, p in enumerate(parts) if p) or '""'


def command_words(typed: str) -> list[str]:
    """A command as a user types it. Quotes, $NAME and ~/ have their meaning, and nothing else."""
    if re.sub(_WORD, "", typed).strip():
        raise ValueError("a quote is not closed; quote it as for a shell")
    return [
        "".join(map(_typed_piece, re.findall(_PIECE, with_home(word))))
        for word in re.findall(_WORD, typed)
    ]


def words(texts: list[str], *, optional: bool = False) -> str:
    return " ".join(expanding(text, optional=optional) for text in texts)


def comment(text: str) -> str:
    """The label keeps the text from being read as a scheduler's or a linter's directive."""
    return f"# Note: {text}"


@dataclass
class Lines:
    """A part of the script, with the blanks that it needs filled."""

    lines: list[str] = field(default_factory=list)
    blanks: list[Blank] = field(default_factory=list)

    def add(self, *lines: str) -> None:
        self.lines += lines

    def blank(self, name: str, what: str) -> None:
        self.blanks.append(Blank(file="job.sh", name=name, what=what))

    def load_modules(self, modules: list[str]) -> None:
        self.add(*(f"module load {literal(module)}" for module in modules))

    def export(self, environment: dict[str, str]) -> None:
        self.add(*(f"export {name}={expanding(value)}" for name, value in environment.items()))
