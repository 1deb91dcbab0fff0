"""The commands that a user runs on the machine, as the server launches no jobs."""

import shlex
from typing import Annotated

from pydantic import Field

from tailrace_configurator.fields import Count, Line, SiteName
from tailrace_configurator.kit.shell import path_word
from tailrace_configurator.model import Model
from tailrace_configurator.workloads.timeline import WorkloadSummary


class Target(Model):
    """Where the commands will run."""

    file: Line = "workload.yaml"
    """The name that the workload is saved under."""
    directory: Line = "scratch"
    site: SiteName | None = None
    ranks: Count | None = None
    """Default: the workload's."""
    scale: Annotated[float, Field(gt=0, le=10**6)] | None = None
    """Default: each rank keeps its volume, and a tuning trial is kept short."""


class Commands(Model):
    replay: str
    job_script: str
    tune: str


def commands(summary: WorkloadSummary, target: Target) -> Commands:
    ranks = target.ranks or summary.ranks
    scale = target.scale or ranks / summary.ranks
    file = f"./{target.file}" if target.file.startswith("-") else target.file

    def command(verb: str, factor: float, *rest: str) -> str:
        words = ["--ranks", str(ranks), *["--scale", f"{factor:.3g}"] * (factor != 1)]
        words += ["--site", target.site] if target.site else []
        start = shlex.join(["tailrace", verb, file, "--dir"])
        return f"{start} {path_word(target.directory)} {shlex.join([*words, *rest])}"

    return Commands(
        replay=command("replay", scale, "--no-sleep", "--report", "report.json"),
        job_script=command("replay", scale, "--script") + " > replay.sh",
        tune=command("tune", target.scale or 1, "--budget", "10min", "--result", "tuning.json")
        + " > tuned.yaml",
    )
