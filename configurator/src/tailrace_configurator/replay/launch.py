"""Starting tailrace-replay, here or from a job script."""

import os
import re
import shlex
import shutil
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path

from tailrace_configurator.errors import TailraceError, UnavailableError, UsageError
from tailrace_configurator.kit.job_script import node_requests
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.replay.strategy import DATA_FOLDER, REPORT_FILE

PROGRAM = "tailrace-replay"
_LINES_SHOWN, _GRACE_SECONDS = 12, 10
_WARNING = re.compile(r"\[tailrace [0-9]+\] warning: (.*)")


class ReplayError(TailraceError):
    """The replay started and failed."""


class OutOfTimeError(ReplayError):
    pass


def launcher_words(given: str | None, site: Profile | None) -> list[str]:
    if given and given.strip():
        try:
            return shlex.split(given)
        except ValueError as error:
            raise UsageError(f"cannot read --launcher: {error}; check its quotes") from error
    if site and site.scheduler.launcher:
        return [*site.scheduler.launcher.split(), *site.scheduler.launcher_arguments]
    return ["mpiexec"]


def available_ranks() -> int:
    """The batch job's tasks, or else the cores that this process may use."""
    tasks = os.environ.get("SLURM_NTASKS", "")
    return int(tasks) if tasks.isdecimal() and int(tasks) else len(os.sched_getaffinity(0))


def _find(program: str, remedy: str) -> str:
    if path := shutil.which(program):
        return os.path.abspath(path)
    raise UnavailableError(f"{program} is not on PATH; {remedy}")


def _stop(process: subprocess.Popen[str]) -> None:
    """A launcher passes SIGTERM on to its ranks, which SIGKILL would leave running."""
    process.terminate()
    try:
        process.wait(_GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()


def launch(
    launcher: Sequence[str],
    ranks: int,
    folder: Path,
    on_event: Callable[[], None] = lambda: None,
    timeout_seconds: float | None = None,
) -> list[str]:
    """Gives the warnings that the run printed."""
    starter = _find(launcher[0], "load an MPI, or name its launcher with --launcher")
    program = _find(PROGRAM, "install Tailrace's library, or load its module")
    output: deque[str] = deque(maxlen=_LINES_SHOWN)
    warnings: dict[str, None] = {}
    late = threading.Event()
    with subprocess.Popen(
        [starter, *launcher[1:], "-n", str(ranks), program, str(folder)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        env=os.environ | {"TAILRACE_REPLAY_PROGRESS": "1"},
    ) as process:

        def expire() -> None:
            late.set()
            _stop(process)

        timer = threading.Timer(timeout_seconds or 0, expire)
        try:
            if timeout_seconds is not None:
                timer.start()
            for line in process.stdout or ():
                if line.endswith("event done\n"):
                    on_event()
                elif warned := _WARNING.match(line):
                    warnings[warned[1]] = None
                elif line.strip():
                    output.append(line.rstrip())
            process.wait()
        finally:
            timer.cancel()
            _stop(process)
    if late.is_set():
        raise OutOfTimeError(f"stopped after {timeout_seconds:.3g} s")
    if process.returncode or not (folder / REPORT_FILE).exists():
        own = [line.partition(f"{PROGRAM}: ")[2] for line in output if f"{PROGRAM}: " in line]
        raise ReplayError(
            own[0]
            if own
            else "\n".join([f"{launcher[0]} ended with {process.returncode}", *output])
        )
    return list(warnings)


def _directives(site: Profile | None, ranks: int, minutes: int) -> list[str]:
    if site is None or site.scheduler.kind not in ("slurm", "pbs"):
        return []
    if site.scheduler.kind == "slurm":
        options = [f"--job-name={PROGRAM}", f"--ntasks={ranks}", f"--time={minutes}"]
        return [f"#SBATCH {option}" for option in (*options, *node_requests(site, None))]
    per_node = min(site.nodes.usable_cores or site.nodes.cores or ranks, ranks)
    options = [
        f"-N {PROGRAM}",
        f"-l select={-(-ranks // per_node)}:mpiprocs={per_node}",
        f"-l walltime={minutes // 60}:{minutes % 60:02d}:00",
    ]
    return [f"#PBS {option}" for option in (*options, *node_requests(site, None))]


def job_script(
    launcher: Sequence[str],
    ranks: int,
    folder: Path,
    site: Profile | None,
    minutes: int,
    keep: bool,
) -> str:
    program = shutil.which(PROGRAM) or PROGRAM
    lines = [
        "#!/bin/bash",
        *_directives(site, ranks, minutes),
        f"# Needs no Python. Afterwards, give its {REPORT_FILE} to `tailrace report`.",
        "set -euo pipefail",
        shlex.join(["cd", str(folder)]),
        f"rm -rf {DATA_FOLDER}",
        *[f"trap 'rm -rf {DATA_FOLDER}' EXIT"] * (not keep),
        shlex.join([*launcher, "-n", str(ranks), program, str(folder)]),
    ]
    return "\n".join(lines) + "\n"
