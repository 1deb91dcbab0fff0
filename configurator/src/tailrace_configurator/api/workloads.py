"""Workloads: the shipped ones, one's summary, and one made from a Darshan log."""

import tempfile
import threading
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body
from pydantic import Field

from tailrace_configurator.api.reports import Page
from tailrace_configurator.darshan.convert import FileFamily, Note, convert_log
from tailrace_configurator.darshan.families import LayerChoice
from tailrace_configurator.errors import UnavailableError
from tailrace_configurator.model import Model
from tailrace_configurator.presentation.pages import workload_page
from tailrace_configurator.units import MIB
from tailrace_configurator.workloads.commands import Commands, Target, commands
from tailrace_configurator.workloads.library import shipped_names, shipped_text
from tailrace_configurator.workloads.model import Workload
from tailrace_configurator.workloads.timeline import WorkloadSummary, summarize

router = APIRouter(prefix="/workloads", tags=["workloads"])

MAX_UPLOAD_BYTES = 128 * MIB
_READ_SECONDS, _QUEUE_SECONDS = 120, 10
_readers = threading.BoundedSemaphore(2)

_EXAMPLE = "tailrace_workload: 1\nranks: 4\nsteps: 3\nstreams: {state: {size: 64MiB}}\n"


class ShippedWorkload(Model):
    name: str
    description: str | None
    text: str


class WorkloadRequest(Model):
    text: Annotated[str, Field(examples=[_EXAMPLE])]
    """A workload, as YAML."""
    target: Target = Target()


class WorkloadView(Model):
    summary: WorkloadSummary
    commands: Commands


class ImportedWorkload(WorkloadView):
    text: str
    """The workload, as YAML."""
    notes: list[Note]
    families: list[FileFamily]


@router.get("")
def list_workloads() -> list[ShippedWorkload]:
    """Give the workloads that ship with Tailrace."""
    texts = {name: shipped_text(name) for name in shipped_names()}
    return [
        ShippedWorkload(
            name=name, description=Workload.from_yaml(text, name).description, text=text
        )
        for name, text in texts.items()
    ]


@router.post("/show")
def show_workload(request: WorkloadRequest) -> WorkloadView:
    """Give a workload's totals and timeline, and the commands that replay and tune it."""
    summary = summarize(Workload.from_yaml(request.text, "workload"))
    return WorkloadView(summary=summary, commands=commands(summary, request.target))


@router.post("/from-darshan")
def import_darshan_log(
    log: Annotated[bytes, Body(media_type="application/octet-stream")] = b"",
    layer: LayerChoice = "application",
) -> ImportedWorkload:
    """Make a workload from the log that is the request's body. The log is not kept."""
    if not _readers.acquire(timeout=_QUEUE_SECONDS):
        raise UnavailableError("the server is busy with other logs; try again in a minute")
    try:
        with tempfile.NamedTemporaryFile(suffix=".darshan") as file:
            file.write(log)
            file.flush()
            converted = convert_log(Path(file.name), "the file", layer, _READ_SECONDS)
    finally:
        _readers.release()
    summary = summarize(converted.workload)
    return ImportedWorkload(
        text=converted.workload.to_yaml(),
        notes=converted.notes,
        families=converted.families,
        summary=summary,
        commands=commands(summary, Target()),
    )


@router.post("/page")
def render_workload(request: WorkloadRequest) -> Page:
    """Give a workload's timeline as one page with charts."""
    return Page(html=workload_page(show_workload(request).summary))
