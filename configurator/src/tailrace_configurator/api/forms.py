"""What the web UI's forms need, for a strategy, a workload or a profile."""

from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import Field, JsonValue

from tailrace_configurator.documents.edit import Edit, apply_edits
from tailrace_configurator.documents.tree import parse
from tailrace_configurator.documents.unfold import unfold
from tailrace_configurator.model import Model
from tailrace_configurator.strategy.renaming import following
from tailrace_configurator.workloads.model import Workload

router = APIRouter(tags=["forms"])


class FormChange(Model):
    text: Annotated[str, Field(examples=["streams: {out: {file: x.h5}}"])]
    """A document, as YAML."""
    edits: Annotated[list[Edit], Field(max_length=10_000)] = []
    unfold: Annotated[list[str], Field(max_length=4)] = []
    """A path. After the edits, the maps along it get a line for each key."""


class FormDocument(Model):
    text: str
    value: JsonValue


@router.post("/forms/change")
def change_document(change: FormChange) -> FormDocument:
    """Apply a form's change, keeping comments, and give the document as both YAML and JSON."""
    given = change.text.removeprefix("\ufeff")
    renames = [edit for edit in change.edits if edit.action == "rename"][:1]
    references = [more for edit in renames for more in following(parse(given, "document"), edit)]
    edited = apply_edits(given, [*references, *change.edits], "document")
    text = unfold(edited, change.unfold)
    return FormDocument(text=text, value=parse(text, "document").value())


@router.get("/schemas/workload")
def get_workload_schema() -> dict[str, Any]:
    """Get the JSON Schema of a workload."""
    return Workload.model_json_schema()
