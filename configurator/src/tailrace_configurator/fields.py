"""Kinds of value that several parts of a profile hold."""

from typing import Annotated

from pydantic import BeforeValidator, Field, StringConstraints

NAME_PATTERN = r"^[a-z0-9][a-z0-9_-]{0,62}$"
LINE_PATTERN = r"^[^\x00-\x1f\x7f]+$"
PATH_PATTERN = r"^/[^\x00-\x1f\x7f]*$"
PATTERN_WORDS = {
    NAME_PATTERN: "use up to 63 ASCII letters, digits, - and _",
    LINE_PATTERN: "give one line of text",
    PATH_PATTERN: "give a path that starts with /",
}

AnyCase = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)

SiteName = Annotated[str, StringConstraints(pattern=NAME_PATTERN), AnyCase]
# A line break in one of these would end a directive or a comment in a generated script.
Line = Annotated[
    str, StringConstraints(strip_whitespace=True, pattern=LINE_PATTERN, max_length=2000)
]
AbsolutePath = Annotated[str, StringConstraints(pattern=PATH_PATTERN, max_length=2000)]
VariableName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,99}$")]
PoolName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_.-]{1,15}$")]
Count = Annotated[int, Field(ge=1, le=10**9)]
Tally = Annotated[int, Field(ge=0, le=10**9)]
