"""`tailrace workload`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tailrace_configurator.cli.output import show, show_json, show_table, tell
from tailrace_configurator.cli.sections import show_lines, show_section

app = typer.Typer(no_args_is_help=True, help="Describe a job's I/O, to replay and tune it.")

_EVENTS_SHOWN = 20

WorkloadArgument = Annotated[
    str, typer.Argument(help="A workload file, or a name from `tailrace workload list`.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
HtmlFile = Annotated[
    Path | None, typer.Option("--html", help="Also write a self-contained page with charts.")
]


class Layer(StrEnum):
    APPLICATION = "application"
    POSIX = "posix"


@app.command("list")
def list_workloads() -> None:
    """List the workloads that ship with Tailrace."""
    from tailrace_configurator.workloads.library import shipped_names, shipped_text
    from tailrace_configurator.workloads.model import Workload

    workloads = (Workload.from_yaml(shipped_text(name), name) for name in shipped_names())
    show_table(["name", "description"], [(each.name, each.description) for each in workloads])


@app.command("from-darshan")
def from_darshan(
    log: Annotated[Path, typer.Argument(help="A job's .darshan file.")],
    layer: Annotated[
        Layer, typer.Option(help="Count what the application asked for, or what POSIX saw.")
    ] = Layer.APPLICATION,
) -> None:
    """Print a workload that does what the logged job did. It holds no names or paths."""
    from tailrace_configurator.darshan.convert import convert_log

    converted = convert_log(log, str(log), layer.value)
    for note in converted.notes:
        tell(f"{note.kind}: {note.message}")
    show(converted.workload.to_yaml())


@app.command("from-report")
def from_report(
    report: Annotated[Path, typer.Argument(help="The report of a run under tailrace-run.")],
) -> None:
    """Print a workload that does what an unchanged program did."""
    from tailrace_configurator.files import read_text
    from tailrace_configurator.reports.run import parse_report
    from tailrace_configurator.workloads.from_report import report_workload

    show(report_workload(parse_report(read_text(report), str(report)), str(report)).to_yaml())


@app.command("show")
def show_workload(
    workload: WorkloadArgument, html: HtmlFile = None, as_json: AsJson = False
) -> None:
    """Show a workload's totals and its timeline."""
    from tailrace_configurator.files import replace_text
    from tailrace_configurator.presentation import pages, tables
    from tailrace_configurator.workloads.library import load_workload
    from tailrace_configurator.workloads.timeline import summarize

    summary = summarize(load_workload(workload))
    if html:
        replace_text(html, pages.workload_page(summary))
    if as_json:
        show_json(summary.model_dump(mode="json"))
        return
    show_lines([summary.name, *tables.workload_headline(summary)])
    show_section(tables.workload_table(summary))
    show_section(tables.timeline_table(summary, _EVENTS_SHOWN), "Timeline")
    show_lines(summary.assumed, "Assumed")
    show_lines(summary.notes, "Notes")


@app.command("print")
def print_workload(name: Annotated[str, typer.Argument(help="A shipped workload.")]) -> None:
    """Print a shipped workload's file, to start your own from."""
    from tailrace_configurator.workloads.library import shipped_text

    show(shipped_text(name))
