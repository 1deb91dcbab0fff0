"""Models read from YAML, with each mistake at its line, and written back as YAML."""

import io
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from tailrace_configurator.documents.tree import parse
from tailrace_configurator.errors import InputError
from tailrace_configurator.fields import PATTERN_WORDS

M = TypeVar("M", bound=BaseModel)

MAX_MODEL_NODES = 100_000
_MOST_MISTAKES_SHOWN = 20
_LONGEST_FLOW = 80


def load_model(model: type[M], text: str, name: str) -> M:
    root = parse(text.removeprefix("\ufeff"), name, MAX_MODEL_NODES)
    if root.kind != "map":
        keys = ", ".join(list(model.model_fields)[:2])
        raise InputError(f"{name}:{root.line}: expected keys such as {keys}; is it the right file?")
    try:
        return model.model_validate(root.value())
    except ValidationError as error:
        lines = []
        for mistake in error.errors()[:_MOST_MISTAKES_SHOWN]:
            steps = mistake["loc"]
            unknown = (mistake["ctx"]["key"],) if mistake["type"] == "unknown_key" else ()
            node = root.nearest(steps + unknown)
            lines.append(f"{name}:{node.line}:{node.column}: {describe_mistake(mistake)}")
        raise InputError("\n".join(lines)) from error


def require_modest(data: Any) -> None:
    """The limit on a YAML document's values, for one that came as JSON."""
    waiting, seen = [data], 0
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict | list):
            seen += len(value) * (1 + isinstance(value, dict))
            waiting += value.values() if isinstance(value, dict) else value
        if seen > MAX_MODEL_NODES:
            raise ValueError(f"more than {MAX_MODEL_NODES:,} values; shorten it")


def describe_mistake(mistake: Any) -> str:
    """One of pydantic's errors as "dotted.path: what is wrong"."""
    path = ".".join(str(step) for step in mistake["loc"])
    message: str = mistake["msg"].removeprefix("Value error, ")
    message = PATTERN_WORDS.get(mistake.get("ctx", {}).get("pattern"), message)
    if mistake["type"].startswith("date_"):
        message = "write the date like 2026-01-31"
    return f"{path}: {message}" if path else message


def plain(model: BaseModel) -> dict[str, Any]:
    """A model as JSON values, without what is unknown or left at its default."""
    return model.model_dump(mode="json", exclude_defaults=True)


def dump(data: Any) -> str:
    # Imported here, because `tailrace check` reads profiles and writes none.
    from ruamel.yaml import YAML

    yaml = YAML(pure=True)
    yaml.width = 1 << 16
    if isinstance(data, dict):
        yaml.indent(mapping=2, sequence=4, offset=2)
    stream = io.StringIO()
    yaml.dump(_styled(data, top=True), stream)
    return stream.getvalue()


def _styled(data: Any, top: bool = False) -> Any:
    """Short collections of scalars go on one line."""
    from ruamel.yaml.comments import CommentedMap, CommentedSeq

    styled: CommentedMap | CommentedSeq
    if isinstance(data, dict):
        styled = CommentedMap((key, _styled(value)) for key, value in data.items())
        items = list(data.values())
    elif isinstance(data, list):
        styled = CommentedSeq(_styled(item) for item in data)
        items = data
    else:
        return data
    flat = not any(isinstance(item, dict | list) for item in items)
    if flat and not top and len(str(data)) <= _LONGEST_FLOW:
        styled.fa.set_flow_style()
    return styled
