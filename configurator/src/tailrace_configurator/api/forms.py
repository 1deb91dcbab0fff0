"""What the web UI's forms need, for a strategy, a workload or a profile."""

from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import Field, JsonValue

from tailrace_configurator.documents.edit import Edit, apply_edits
from tailrace_configurator.documents.tree import parse
from tailrace_configurator.documents.unfold import unfold
from tailrace_configurator.model import Model
from tailrace_configurator.strategy.renaming import following, renames_variable
from tailrace_configurator.workloads.model import Workload

router = APIRouter(tags=["forms"])


class FormChange(Model):
    text: Annotated[str, Field(examples=["streams: {out: {file: x.h5}}"])]
    """A document, as YAML."""
    edits: Annotated[list[Edit], Field(max_length=10_000)] = []
    unfold: Annotated[list[str], Field(max_length=4)] = []
    """A path. After the edits, the maps along it get a line for each key."""
    includes: Annotated[dict[str, str], Field(max_length=1000)] = {}
    """The files that a strategy includes, by path. A renamed variable is renamed in them too."""


class FormDocument(Model):
    text: str
    value: JsonValue
    includes: dict[str, str]


def _renamed_in(text: str, name: str, rename: Edit) -> str:
    """An included file may use the variable, and may declare it too."""
    given = text.removeprefix("\ufeff")
    root = parse(given, name)
    edits = following(root, rename)
    section = root.value().get(rename.path[0]) if root.kind == "map" else None
    if isinstance(section, dict) and rename.path[1] in section:
        edits.append(rename)
    return apply_edits(given, edits, name) if edits else text


@router.post("/forms/change")
def change_document(change: FormChange) -> FormDocument:
    """Apply a form's change, keeping comments, and give the document as both YAML and JSON."""
    given = change.text.removeprefix("\ufeff")
    renames = [edit for edit in change.edits if edit.action == "rename"][:1]
    references = [more for edit in renames for more in following(parse(given, "document"), edit)]
    edited = apply_edits(given, [*references, *change.edits], "document")
    text = unfold(edited, change.unfold)
    includes = change.includes
    for rename in filter(renames_variable, renames):
        includes = {name: _renamed_in(own, name, rename) for name, own in includes.items()}
    return FormDocument(text=text, value=parse(text, "document").value(), includes=includes)


@router.get("/schemas/workload")
def get_workload_schema() -> dict[str, Any]:
    """Get the JSON Schema of a workload."""
    return Workload.model_json_schema()
