"""`tailrace replay`, and the options that `tailrace tune` shares with it."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tailrace_configurator.cli import job
from tailrace_configurator.cli.output import show, show_json, show_table, tell
from tailrace_configurator.cli.workload import AsJson, WorkloadArgument
from tailrace_configurator.errors import UsageError

if TYPE_CHECKING:
    from tailrace_configurator.replay.layout import Replay
    from tailrace_configurator.replay.outcome import Outcome
    from tailrace_configurator.replay.settings import Style
    from tailrace_configurator.workloads.model import Workload

app = typer.Typer()

_LARGEST_FACTOR = 10**9
_SCRIPT_BYTES_PER_SECOND, _SCRIPT_SPARE_MINUTES = 10**9, 10


def _positive(value: float | None) -> float | None:
    if value is not None and not 0 < value <= _LARGEST_FACTOR:
        raise typer.BadParameter("give a number above 0, such as 0.01")
    return value


def _not_negative(value: float | None) -> float | None:
    if value is not None and not 0 <= value <= _LARGEST_FACTOR:
        raise typer.BadParameter("give 0 or more, such as 0.01")
    return value


Directory = Annotated[
    Path, typer.Option("--dir", help="On the file system to measure. Only new files are touched.")
]
StrategyFile = Annotated[
    Path | None, typer.Option("--strategy", help="Take the streams' settings from this strategy.")
]
Ranks = Annotated[
    int | None,
    typer.Option(min=1, max=10**8, help="Default: the workload's, or as many as there are here."),
]
Scale = Annotated[
    float | None, typer.Option(callback=_positive, help="The volume, over the workload's.")
]
TimeScale = Annotated[
    float | None,
    typer.Option(callback=_not_negative, help="The compute time, over the workload's."),
]
Launcher = Annotated[
    str | None,
    typer.Option(
        envvar="TAILRACE_LAUNCHER",
        help="The command that takes -n RANKS. Default: the site's, or mpiexec.",
    ),
]
Sync = Annotated[bool, typer.Option(help="Count the time until the data is on stable storage.")]


def load_style(workload: "Workload", strategy: Path | None) -> "Style":
    from tailrace_configurator.files import read_text
    from tailrace_configurator.replay.settings import strategy_style, workload_style

    if strategy is None:
        return workload_style(workload)
    style = strategy_style(workload, read_text(strategy), str(strategy))
    for note in style.notes:
        tell(f"note: {note}")
    return style


@contextmanager
def tidy_termination() -> Iterator[None]:
    """A scheduler's SIGTERM unwinds like Ctrl-C, so the ranks stop and the files go."""
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


@contextmanager
def _progress_bar(events: int) -> Iterator[Callable[[], None]]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    hidden = not sys.stderr.isatty()
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=hidden) as bar:
        task = bar.add_task("events", total=events)
        yield lambda: bar.advance(task)


def _percent(fraction: float | None) -> str | None:
    return None if fraction is None else f"{100 * fraction:.3f} %"


def _print_outcome(outcome: "Outcome") -> None:
    from tailrace_configurator.presentation.tables import INCOMPLETE, rate
    from tailrace_configurator.units import about_bytes, counted

    times = outcome.seconds
    lines = [f"{outcome.workload} at scale {outcome.scale:g}, on {counted(outcome.ranks, 'rank')}"]
    lines += [INCOMPLETE] * outcome.incomplete
    if outcome.bytes_written:
        basis = "drained and synced" if outcome.writes_synced else "possibly only into the cache"
        size = about_bytes(outcome.bytes_written)
        lines.append(f"Wrote {size} at {rate(outcome.write_bandwidth)}, {basis}.")
    if outcome.bytes_read:
        size = about_bytes(outcome.bytes_read)
        lines.append(f"Read {size} at {rate(outcome.read_bandwidth)}, possibly from a cache.")
    lines.append(
        f"I/O took {times.io:.3f} s: {times.blocked:.3f} blocked, {times.drain:.3f} draining, "
        f"{times.sync:.3f} syncing. Compute took {times.sleep:.3f} s."
    )
    lines += ["Every value was read back and is right."] * outcome.verified
    show("\n".join(lines) + "\n\n")
    show_table(
        ["stream", "kind", "events", "expected", "moved", "in files", "error", "mean", "max"],
        [
            [
                row.stream,
                row.kind,
                f"{row.events} of {row.expected_events}",
                about_bytes(row.expected_bytes),
                about_bytes(row.bytes),
                None if row.file_bytes is None else about_bytes(row.file_bytes),
                *map(_percent, (row.total_error, row.mean_error, row.max_error)),
            ]
            for row in outcome.fidelity
        ],
    )


def _play(
    replay: "Replay", launcher: list[str], directory: Path, keep: bool, report: Path | None
) -> "Outcome":
    from tailrace_configurator.files import read_text, replace_text
    from tailrace_configurator.replay.folder import replay_folder
    from tailrace_configurator.replay.headers import with_room_for_headers
    from tailrace_configurator.replay.launch import launch
    from tailrace_configurator.replay.outcome import measure
    from tailrace_configurator.replay.strategy import REPORT_FILE

    replay = with_room_for_headers(replay, launcher, directory)
    with replay_folder(replay, directory, keep) as folder:
        if keep:
            tell(f"the files are kept in {folder.path}")
        with _progress_bar(folder.events) as advance:
            warnings = launch(launcher, replay.ranks, folder.path, advance)
        outcome = measure(replay, folder, warnings)
        if report:
            replace_text(report, read_text(folder.path / REPORT_FILE))
    return outcome.model_copy(update={"directory": str(folder.path) if keep else None})


@app.command()
def replay(
    workload: WorkloadArgument,
    directory: Directory,
    strategy: StrategyFile = None,
    ranks: Ranks = None,
    scale: Scale = 1,
    weak: Annotated[
        bool, typer.Option("--weak", help="Keep each rank's volume, not the total.")
    ] = False,
    time_scale: TimeScale = 1,
    no_sleep: Annotated[bool, typer.Option("--no-sleep", help="Skip the compute time.")] = False,
    verify: Annotated[
        bool, typer.Option("--verify", help="Read every value back and compare it.")
    ] = False,
    sync: Sync = True,
    keep: Annotated[bool, typer.Option("--keep", help="Leave the files in place.")] = False,
    report: Annotated[Path | None, typer.Option(help="Save the run's report here.")] = None,
    site: Annotated[str | None, job.SiteOption] = None,
    launcher: Launcher = None,
    script: Annotated[
        bool, typer.Option("--script", help="Prepare the run and print a job script.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Do a workload's I/O under a strategy, and compare the files with the workload."""
    from tailrace_configurator.replay.folder import replay_folder
    from tailrace_configurator.replay.launch import available_ranks, job_script, launcher_words
    from tailrace_configurator.replay.layout import Replay
    from tailrace_configurator.units import about_seconds
    from tailrace_configurator.workloads.library import load_workload
    from tailrace_configurator.workloads.timeline import compute_seconds

    if script and (as_json or report):
        raise UsageError("--script runs nothing, so it takes neither --json nor --report")
    loaded, profile = load_workload(workload), job.load_site(site) if site else None
    ranks = ranks or (loaded.ranks if script else min(loaded.ranks, available_ranks()))
    scale = (scale or 1) * (ranks / loaded.ranks if weak else 1)
    time_scale = 0 if no_sleep else time_scale or 0
    plan = Replay(loaded, load_style(loaded, strategy), ranks, scale, time_scale, verify, sync)
    words, sleep = launcher_words(launcher, profile), compute_seconds(loaded) * time_scale
    if script:
        with replay_folder(plan, directory, keep=True) as folder:
            volume = sum(sum(layout.shapes.payloads()) for layout in folder.layouts)
            minutes = int(sleep + volume / _SCRIPT_BYTES_PER_SECOND) // 60 + _SCRIPT_SPARE_MINUTES
            show(job_script(words, ranks, folder.path, profile, minutes, keep))
        return
    if sleep > 60:
        tell(f"note: this sleeps for {about_seconds(sleep)} of compute time; --no-sleep skips it")
    with tidy_termination():
        outcome = _play(plan, words, directory, keep, report)
    for note in outcome.notes:
        tell(f"note: {note}")
    if as_json:
        show_json(outcome.model_dump(mode="json"))
    else:
        _print_outcome(outcome)
