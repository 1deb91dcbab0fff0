"""`tailrace kit`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from tailrace_configurator.cli.job import (
    Directory,
    NodesOption,
    Partition,
    RanksOption,
    Values,
    load_site,
    make_job,
)
from tailrace_configurator.cli.output import show, tell
from tailrace_configurator.errors import UsageError

app = typer.Typer()


@app.command()
def kit(
    site: Annotated[str, typer.Argument(help="A site's name, NAME@REVISION, or a profile file.")],
    out: Annotated[Path, typer.Option(help="The folder to write.")],
    nodes: Annotated[int | None, NodesOption] = None,
    ranks_per_node: Annotated[int | None, RanksOption] = None,
    partition: Partition = None,
    directory: Directory = None,
    time: Annotated[
        str, typer.Option(help="The job's time limit, such as 2h, or as the scheduler takes it.")
    ] = "30min",
    queue: Annotated[
        str | None, typer.Option(help="Slurm's partition or PBS's queue. Default: the profile's.")
    ] = None,
    account: Annotated[str | None, typer.Option(help="The project to charge.")] = None,
    command: Annotated[
        str, typer.Option(help="The program and its arguments. Default: the heat example.")
    ] = "",
    strategy: Annotated[
        str | None, typer.Option(help="A strategy for the job, in the kit or from here.")
    ] = None,
    values: Values = None,
    file_size: Annotated[
        str | None, typer.Option(help="Of the largest shared file, for striping, such as 1TB.")
    ] = None,
    launch: Annotated[
        str | None, typer.Option(help="native, or one of the profile's container launches.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files that differ.")] = False,
) -> None:
    """Write a Spack environment, an Apptainer definition and a job script for a site."""
    from pydantic import ValidationError

    from tailrace_configurator.documents.typed import describe_mistake
    from tailrace_configurator.kit.assemble import make_kit, write_kit
    from tailrace_configurator.kit.model import KitJob
    from tailrace_configurator.kit.needs import fitted_job
    from tailrace_configurator.strategy.compiler import StrategyText

    profile = load_site(site)
    names = [system.name for system in profile.filesystems]
    if directory and directory not in names and not directory.startswith(("$", "~")):
        directory = os.path.abspath(directory)
    try:
        job = KitJob.model_validate(
            {"nodes": nodes, "ranks_per_node": ranks_per_node, "partition": partition}
            | {"directory": directory, "time": time, "account": account, "launch": launch}
            | {"command": command, "strategy": strategy, "file_size": file_size, "queue": queue}
        )
    except ValidationError as error:
        raise UsageError(describe_mistake(error.errors()[0])) from error
    if strategy:
        named = Path(os.path.expandvars(os.path.expanduser(strategy)))
        if found := next((path for path in (out / named, named) if path.is_file()), None):
            if found != out / named:
                # The script reads a relative path from the kit's folder.
                from_kit = os.path.relpath(found.parent.resolve() / found.name, out.resolve())
                job = job.model_copy(update={"strategy": from_kit})
            given = make_job(None, values, None).values
            job = fitted_job(job, profile, StrategyText.from_file(found), given)
        else:
            tell(f"note: {out / named} is not there, so the kit may lack a backend that it needs")
    made = make_kit(profile, job)
    write_kit(made, out, replace=force)
    for file in made.files:
        show(f"{out / file.name}\n")
        for note in file.notes:
            tell(f"note: {note}")
        for blank in file.blanks:
            tell(f"fill in: {blank.file}, {blank.name}: {blank.what}")
