"""The options that describe a job, for every command that takes one."""

import os
from typing import TYPE_CHECKING, Annotated

import typer

from tailrace_configurator.errors import UsageError

if TYPE_CHECKING:
    from tailrace_configurator.profiles.profile import Profile
    from tailrace_configurator.strategy.job import Job

SiteOption = typer.Option("--site", help="A site's name, NAME@REVISION, or a profile file.")
NodesOption = typer.Option("--nodes", min=1, help="The job's nodes.")
RanksOption = typer.Option("--ranks-per-node", min=1, help="As given to the launcher.")

Values = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help="A metadata value on a typical rank, such as local=512,512; or env.NAME=VALUE.",
    ),
]
Directory = Annotated[
    str | None,
    typer.Option("--dir", help="The run directory, or a file system's name. Default: the first."),
]
Partition = Annotated[str | None, typer.Option(help="The kind of node, if the site has several.")]
NodeMtbf = Annotated[
    str | None, typer.Option(help="One node's mean time between failures, such as 5y.")
]


def load_site(argument: str) -> "Profile":
    from tailrace_configurator.sites.catalog import Catalog

    return Catalog.from_environment().resolve(argument)


def make_job(
    site: "Profile | None", values: list[str] | None, directory: str | None, **facts: object
) -> "Job":
    """`facts` are the other fields of a Job."""
    from pydantic import ValidationError

    from tailrace_configurator.documents.typed import describe_mistake
    from tailrace_configurator.strategy.job import Job

    given = {}
    for assignment in values or []:
        name, equals, value = assignment.partition("=")
        if not equals or not name.strip():
            raise UsageError(f"--set {assignment} has no value; write --set NAME=VALUE")
        given[name.strip()] = value
    names = [system.name for system in site.filesystems] if site else []
    if directory and directory not in names and not directory.startswith("$"):
        directory = os.path.abspath(directory)
    try:
        return Job.model_validate({"values": given, "directory": directory, **facts})
    except ValidationError as error:
        raise UsageError(describe_mistake(error.errors()[0])) from error
