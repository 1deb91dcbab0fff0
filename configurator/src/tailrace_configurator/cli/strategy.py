"""`tailrace check`, `advise` and `convert`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from tailrace_configurator.cli import job as options
from tailrace_configurator.cli.output import show, show_json, tell
from tailrace_configurator.errors import UsageError

if TYPE_CHECKING:
    from tailrace_configurator.check import Finding

app = typer.Typer()

StrategyFile = Annotated[
    Path, typer.Argument(help="A strategy or a PDI file; - is standard input.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}


def _print_findings(findings: Sequence["Finding"], strategy: Path, stream: TextIO) -> None:
    """In the form that editors and `make` understand."""
    for finding in findings:
        place = f"{finding.file or strategy}:{finding.line}:{finding.column}"
        severity = typer.style(finding.severity, fg=_COLOURS[finding.severity], bold=True)
        typer.echo(f"{place}: {severity}: {finding.message} [{finding.rule}]", stream)
        if finding.fix:
            typer.echo(f"    fix: {finding.fix.description}", stream)


def _tell_fixed(fixed: Sequence["Finding"]) -> None:
    for finding in fixed:
        if finding.fix:
            tell(f"fixed {finding.path}: {finding.fix.description} [{finding.rule}]")


def _require_usable_values(findings: Sequence["Finding"]) -> None:
    """On a command line, a wrong --set is wrong usage, not a fault of the strategy."""
    for finding in findings:
        if finding.rule == "unusable-value":
            raise UsageError(f"--set: {finding.message}")


def _tally(findings: Sequence["Finding"]) -> str:
    from tailrace_configurator.units import counted

    counts = {name: sum(finding.severity == name for finding in findings) for name in _COLOURS}
    tally = ", ".join(counted(count, name) for name, count in counts.items() if count)
    fixable = sum(bool(finding.fix) and finding.severity != "note" for finding in findings)
    return (tally or "no findings") + f"; --fix mends {fixable}" * bool(fixable)


@app.command()
def check(
    strategy: StrategyFile,
    site: Annotated[str | None, options.SiteOption] = None,
    nodes: Annotated[int | None, options.NodesOption] = None,
    ranks_per_node: Annotated[int | None, options.RanksOption] = None,
    values: options.Values = None,
    directory: options.Directory = None,
    partition: options.Partition = None,
    node_mtbf: options.NodeMtbf = None,
    fix: Annotated[bool, typer.Option("--fix", help="Mend errors and warnings in place.")] = False,
    as_json: AsJson = False,
) -> None:
    """Find what would fail or crawl in the job. Exits with 1 if there is an error."""
    from tailrace_configurator import check as checking
    from tailrace_configurator.files import replace_text
    from tailrace_configurator.strategy.compiler import StrategyText
    from tailrace_configurator.strategy.summary import summarize_output

    if fix and str(strategy) == "-":
        raise UsageError("--fix changes a file in place; name one")
    profile = options.load_site(site) if site else None
    facts = {"nodes": nodes, "ranks_per_node": ranks_per_node, "node_mtbf": node_mtbf}
    job = options.make_job(profile, values, directory, partition=partition, **facts)
    source = StrategyText.from_file(strategy)
    if fix:
        source, fixed, checked = checking.fix(source, profile, job)
    else:
        fixed, checked = [], checking.check(source, profile, job)
    _require_usable_values(checked.findings)
    if fixed:
        replace_text(strategy, source.text)
        _tell_fixed(fixed)
    if as_json:
        findings = [finding.model_dump(mode="json") for finding in checked.findings]
        streams = map(summarize_output, checked.plan.streams if checked.plan else [])
        plan = {stream.name: stream.model_dump(mode="json", exclude={"name"}) for stream in streams}
        show_json({"findings": findings, "plan": plan})
    else:
        _print_findings(checked.findings, strategy, sys.stdout)
        tell(f"{strategy}: {_tally(checked.findings)}")
    raise typer.Exit(1 if any(finding.severity == "error" for finding in checked.findings) else 0)


@app.command()
def advise(
    strategy: StrategyFile,
    site: Annotated[str, options.SiteOption],
    nodes: Annotated[int, options.NodesOption],
    ranks_per_node: Annotated[int, options.RanksOption],
    values: options.Values = None,
    directory: options.Directory = None,
    partition: options.Partition = None,
    node_mtbf: options.NodeMtbf = None,
    portable: Annotated[
        bool, typer.Option("--portable", help="The run will continue on another machine.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Print it even if errors or warnings remain.")
    ] = False,
    keep_includes: Annotated[
        bool, typer.Option("--keep-includes", help="Leave `include` as it is written.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Print the strategy tuned for a site and a job, with a comment for each choice."""
    from tailrace_configurator.advice.advise import advise as give_advice
    from tailrace_configurator.advice.includes import with_absolute_includes
    from tailrace_configurator.strategy.compiler import StrategyText

    profile = options.load_site(site)
    facts = {"nodes": nodes, "ranks_per_node": ranks_per_node, "node_mtbf": node_mtbf}
    job = options.make_job(profile, values, directory, partition=partition, **facts)
    source = StrategyText.from_file(strategy)
    given = source if keep_includes else with_absolute_includes(source)
    advice = give_advice(given, profile, job, portable, join=not keep_includes)
    _require_usable_values(advice.findings)
    printable = advice.clean or (force and advice.summary is not None)
    if as_json:
        show_json(advice.model_dump(mode="json"))
    elif printable:
        _tell_fixed(advice.fixed)
        _print_findings(advice.findings, Path("advice"), sys.stderr)
        show(advice.text)
    else:
        from tailrace_configurator.check import check as check_strategy

        # The user has only their own file, so give its lines where it has the same fault.
        own = {(f.rule, f.path): f for f in check_strategy(source, profile, job).faults}
        faults = [own.get((f.rule, f.path), f) for f in advice.findings if f.severity != "note"]
        _print_findings(faults, strategy, sys.stderr)
        tell(
            "tailrace: tuning cannot mend this; correct it"
            + ", or pass --force" * bool(advice.summary)
        )
    raise typer.Exit(0 if printable else 1)


@app.command()
def convert(
    file: Annotated[Path, typer.Argument(help="A PDI file; - is standard input.")],
) -> None:
    """Print the strategy that does what a PDI file does. Exits with 1 if the file has an error."""
    from tailrace_configurator.convert import convert as convert_text
    from tailrace_configurator.strategy.compiler import StrategyText

    conversion = convert_text(StrategyText.from_file(file))
    _print_findings(conversion.findings, file, sys.stderr)
    if conversion.text is None:
        raise typer.Exit(1)
    show(conversion.text)
