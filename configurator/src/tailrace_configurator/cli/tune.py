"""`tailrace tune`."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tailrace_configurator.cli import job
from tailrace_configurator.cli import replay as options
from tailrace_configurator.cli.output import show, show_json, tell
from tailrace_configurator.cli.workload import AsJson, HtmlFile
from tailrace_configurator.errors import InputError, UsageError

if TYPE_CHECKING:
    from tailrace_configurator.reports.run import RunReport
    from tailrace_configurator.tuning.result import TuningResult
    from tailrace_configurator.tuning.subjects import OwnStrategy
    from tailrace_configurator.workloads.model import Workload

app = typer.Typer()

_MARKS = {
    "tailrace_workload": "a workload",
    "tailrace_report": "a run's report",
    "tailrace_profile": "a site's profile",
    "tailrace_tuning": "a tuning result",
}


class FileFormat(StrEnum):
    HDF5 = "hdf5"
    NETCDF = "netcdf"
    ADIOS2 = "adios2"
    ZARR = "zarr"
    BINARY = "binary"


def _budget_seconds(text: str) -> float:
    from tailrace_configurator.workloads.model import parse_duration

    try:
        if seconds := parse_duration(text):
            return seconds
    except ValueError as error:
        raise UsageError(f"--budget: {error}") from error
    raise UsageError("--budget is 0; give it some time, such as 60s")


def _strategy_of(report: "RunReport", name: str) -> Path:
    if report.strategy and Path(report.strategy).is_file():
        return Path(report.strategy)
    cause = f"{report.strategy} is not here" if report.strategy else "it names no file"
    raise UsageError(f"cannot find the strategy of {name}: {cause}; give it with --strategy")


def _load(
    argument: str, strategy: Path | None, report: Path | None, values: list[str] | None
) -> "Workload | OwnStrategy":
    """The first argument is known by its content, not by its name."""
    from tailrace_configurator.documents.tree import parse
    from tailrace_configurator.files import read_text
    from tailrace_configurator.reports.run import parse_report
    from tailrace_configurator.strategy.compiler import StrategyText
    from tailrace_configurator.tuning.subjects import OwnStrategy
    from tailrace_configurator.workloads.library import workload_text
    from tailrace_configurator.workloads.model import Workload

    text = workload_text(argument)
    root = parse(text, argument)
    keys = {key for key in _MARKS if root.kind == "map" and root.member(key)}
    given = job.make_job(None, values, None).values
    if "tailrace_report" in keys:
        if report:
            raise UsageError(f"{argument} is a report already; leave --report out")
        run = parse_report(text, argument)
        path = strategy or _strategy_of(run, argument)
        return OwnStrategy(StrategyText.from_file(path), given, run)
    if "tailrace_workload" in keys:
        if report or given:
            raise UsageError(
                f"{argument} is a workload, and has its sizes; drop --set and --report"
            )
        return Workload.from_yaml(text, argument)
    if keys:
        raise InputError(f"{argument} is {_MARKS[min(keys)]}; give a strategy, report or workload")
    if strategy:
        raise UsageError(
            f"{argument} has no `tailrace_workload`, so it is a strategy itself; drop --strategy"
        )
    source = replace(StrategyText.from_file(Path(argument)), text=text)
    return OwnStrategy(
        source, given, parse_report(read_text(report), str(report)) if report else None
    )


def _add_to_profile(path: Path, result: "TuningResult") -> None:
    from tailrace_configurator.files import read_text, replace_text
    from tailrace_configurator.tuning.attaching import attach
    from tailrace_configurator.tuning.summary import profile_entry

    if not any(map(profile_entry, result.searches)):
        tell(f"{path} is unchanged, as there is no winner that a profile can hold")
        return
    attached = attach(read_text(path), str(path), result)
    replace_text(path, attached.text)
    tell(f"{' '.join(attached.messages)} Share {path} with `tailrace site publish`.")


@app.command()
def tune(
    subject: Annotated[
        str,
        typer.Argument(
            metavar="FILE", help="A strategy, a run's report, or a workload (file or name)."
        ),
    ],
    directory: options.Directory,
    values: job.Values = None,
    report: Annotated[
        Path | None, typer.Option(help="Take the strategy's sizes from this report of its run.")
    ] = None,
    streams: Annotated[
        list[str] | None,
        typer.Option("--stream", help="A strategy's stream to tune. Default: the costliest."),
    ] = None,
    site: Annotated[str | None, job.SiteOption] = None,
    ranks: options.Ranks = None,
    budget: Annotated[str, typer.Option(help="The wall time to spend, such as 10min.")] = "60s",
    strategy: Annotated[
        Path | None,
        typer.Option(help="A report's strategy, or the settings a workload starts from."),
    ] = None,
    file_format: Annotated[
        FileFormat | None,
        typer.Option(
            "--format",
            case_sensitive=False,
            help="The file format. A strategy keeps its own without it.",
        ),
    ] = None,
    one_file: Annotated[
        bool, typer.Option("--one-file", help="Keep each output in one file.")
    ] = False,
    allow: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE,…", help="The values that a stream's key may take."),
    ] = None,
    sweep: Annotated[
        bool, typer.Option("--sweep", help="Run every mix of the --allow values.")
    ] = False,
    scale: options.Scale = None,
    time_scale: options.TimeScale = None,
    sync: options.Sync = True,
    launcher: options.Launcher = None,
    result: Annotated[Path | None, typer.Option(help="Save every trial here, as JSON.")] = None,
    profile: Annotated[
        Path | None, typer.Option(help="Add a winner and its measurements to this profile file.")
    ] = None,
    html: HtmlFile = None,
    as_json: AsJson = False,
) -> None:
    """Measure which settings are fastest, and print the strategy with them.

    After an interruption, run it again.
    """
    from tailrace_configurator.files import replace_text
    from tailrace_configurator.presentation.pages import tuning_page
    from tailrace_configurator.replay.launch import available_ranks, launcher_words
    from tailrace_configurator.sites.catalog import read_profile
    from tailrace_configurator.tuning.attaching import require_same_site
    from tailrace_configurator.tuning.campaign import tune_strategy, tune_workload
    from tailrace_configurator.tuning.space import parse_limits
    from tailrace_configurator.tuning.subjects import OwnStrategy, select
    from tailrace_configurator.tuning.summary import summarize_tuning
    from tailrace_configurator.tuning.tune import Request, Subject

    seconds, limits = _budget_seconds(budget), parse_limits(allow or [], file_format, one_file)
    loaded = _load(subject, strategy, report, values)
    # Read first, so that a mistake in it does not wait for the end of the search.
    edited = read_profile(profile) if profile else None
    known = job.load_site(site) if site else edited
    if known and edited:
        require_same_site(known.name, edited)
    request = Request(
        directory=directory,
        launcher=launcher_words(launcher, known),
        ranks=ranks or available_ranks(),
        budget_seconds=seconds,
        limits=limits,
        sweep=sweep,
        site=known,
        adviser=known or job.load_site("workstation"),
        result_file=result,
        scale=scale,
        time_scale=time_scale,
        sync=sync,
    )
    with options.tidy_termination():
        if isinstance(loaded, OwnStrategy):
            selection = select(loaded, streams or [], ranks, request.ranks)
            for note in selection.notes:
                tell(f"note: {note}")
            request = replace(request, ranks=selection.ranks)
            found = tune_strategy(loaded.source, selection.subjects, request, tell)
        elif streams:
            raise UsageError("--stream chooses among a strategy's streams; drop it for a workload")
        else:
            request = replace(request, ranks=ranks or min(loaded.ranks, request.ranks))
            style = options.load_style(loaded, strategy)
            found = tune_workload(Subject(loaded, style), request, tell)
    summary = summarize_tuning(found)
    for each in (summary, *summary.others):
        tell(f"{each.stream}: {each.message}" if each.stream else each.message)
    if as_json:
        show_json(summary.model_dump(mode="json"))
    else:
        show(summary.strategy or "")
    if html:
        replace_text(html, tuning_page(summary))
    if profile:
        _add_to_profile(profile, found)
