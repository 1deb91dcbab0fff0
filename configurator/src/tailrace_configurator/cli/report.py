"""`tailrace report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tailrace_configurator.cli.output import show, show_json
from tailrace_configurator.cli.sections import show_lines, show_section
from tailrace_configurator.cli.workload import AsJson, HtmlFile

if TYPE_CHECKING:
    from tailrace_configurator.reports.analysis import Analysis

app = typer.Typer()


def _print_analysis(analysis: "Analysis") -> None:
    from tailrace_configurator.presentation import tables

    for run in analysis.runs:
        show("\n" * (run is not analysis.runs[0]))
        show_lines([run.name, *tables.run_headline(run)])
        show_section(tables.volume_table(run))
        show_section(tables.split_table(run), "Where the time went")
        show_section(tables.ineffective_table(run), "Settings that did not take effect")
        changes = [f"{s.path or 'strategy'}: {s.cause} {s.change}" for s in run.suggestions]
        show_lines(changes or ["Nothing stands out."], "What to change")
    show_section(tables.comparison_table(analysis), "Side by side")


@app.command()
def report(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="REPORT...", help="Run reports, or one result of `tailrace tune`."),
    ],
    html: HtmlFile = None,
    as_json: AsJson = False,
) -> None:
    """Show where a run's time went and what to change. Several reports are compared."""
    from tailrace_configurator.errors import UsageError
    from tailrace_configurator.files import read_text, replace_text
    from tailrace_configurator.presentation import pages, tables
    from tailrace_configurator.reports.analysis import analyze
    from tailrace_configurator.reports.run import parse_json, parse_report
    from tailrace_configurator.tuning.result import parse_tuning
    from tailrace_configurator.tuning.summary import summarize_tuning

    if html and html.resolve() in [file.resolve() for file in files]:
        raise UsageError(f"--html would overwrite {html}; name a new file")
    texts = [(str(file), read_text(file)) for file in files]
    name, text = texts[0]
    if len(texts) == 1 and "tailrace_tuning" in parse_json(text, name):
        summary = summarize_tuning(parse_tuning(text, name))
        if html:
            replace_text(html, pages.tuning_page(summary))
        if as_json:
            show_json(summary.model_dump(mode="json"))
        else:
            show_lines(tables.tuning_headline(summary))
            show_section(tables.tuning_table(summary))
            show_lines(tables.tuning_failures(summary), "Failures")
        return
    analysis = analyze([(name, parse_report(text, name)) for name, text in texts])
    if html:
        replace_text(html, pages.report_page(analysis))
    if as_json:
        show_json(analysis.model_dump(mode="json"))
    else:
        _print_analysis(analysis)
