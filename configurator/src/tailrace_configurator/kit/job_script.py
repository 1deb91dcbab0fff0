"""job.sh: the scheduler's requests, the run directory, a check of the launch, and the program."""

import textwrap

from tailrace_configurator.kit import launching
from tailrace_configurator.kit.defaults import band_layout
from tailrace_configurator.kit.image_contents import ABSENT_FROM_IMAGE
from tailrace_configurator.kit.model import Blank, KitFile
from tailrace_configurator.kit.shell import Lines, comment, expanding, literal, path_word
from tailrace_configurator.kit.target import Target
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.profiles.storage import StripeBand
from tailrace_configurator.strategy.suitable import MOST_STRIPES_UNCOUNTED, Layout
from tailrace_configurator.units import parse_bytes

_KIT_FOLDER = {"slurm": "${SLURM_SUBMIT_DIR:-.}", "pbs": "${PBS_O_WORKDIR:-.}"}
_EXAMPLE = "share/tailrace/examples/heat/strategies/history.yaml"
_STOP = """\
stop() {
    echo "job.sh: $1" >&2
    exit 1
}"""
_NEED = """\
need() {
    [ -z "${!1}" ] || return 0
    echo "job.sh: FILL IN $1: $2" >&2
    unfilled=1
}"""
_UNCHANGED = """\
# For a program that was not written for Tailrace.
case ${KIT_UNCHANGED:-} in
"") ;;
mpiio) set -- tailrace-run --report report.json -- "$@" ;;
pio) set -- tailrace-run --pio --report report.json -- "$@" ;;
*) stop "KIT_UNCHANGED is $KIT_UNCHANGED; use mpiio or pio" ;;
esac"""
_APPEND = """\
# append NAME SEPARATOR ITEM...: add to an exported list, which a module may have begun.
append() {
    local item
    for item in "${@:3}"; do
        [ -z "$item" ] || export "$1=${!1:+${!1}$2}$item"
    done
}"""


def node_requests(site: Profile, queue: str | None) -> list[str]:
    """The options that every job on these nodes needs, with `queue` in place of the profile's."""
    options = site.nodes.request + site.scheduler.directives
    if not queue:
        return options
    names = ("-q ",) if site.scheduler.kind == "pbs" else ("--partition=", "--partition ", "-p ")
    return [names[0] + queue, *(option for option in options if not option.startswith(names))]


def _end_time(target: Target) -> list[str]:
    """Slurm tells a job when it ends, and PBS does not."""
    if target.site.scheduler.kind != "pbs":
        return []
    return [
        "# For `before_walltime`. The server is asked, as qsub may have been given another limit.",
        'walltime=$(qstat -f "${PBS_JOBID:-}" 2> /dev/null |',
        "    awk -F '[=:]' '/Resource_List.walltime/ { print 3600 * $2 + 60 * $3 + $4 }') || true",
        f"TAILRACE_JOB_END_TIME=$(($(date +%s) - SECONDS + ${{walltime:-{60 * target.minutes}}}))",
        "export TAILRACE_JOB_END_TIME",
    ]


def _directives(target: Target) -> list[str]:
    site, job, ranks = target.site, target.job, target.ranks_per_node
    minutes = target.minutes
    time = f"{minutes // 60:02}:{minutes % 60:02}:00"
    if site.scheduler.kind == "slurm":
        mark = "#SBATCH"
        options = ["--job-name=tailrace", f"--nodes={target.nodes}", f"--time={time}"]
        options += [f"--ntasks-per-node={ranks}"] if ranks else []
    elif site.scheduler.kind == "pbs":
        mark = "#PBS"
        cores = site.nodes.usable_cores or site.nodes.cores
        chunk = f":ncpus={cores}" * bool(cores) + f":mpiprocs={ranks}" * bool(ranks)
        options = ["-N tailrace", f"-l select={target.nodes}{chunk}", "-l place=scatter"]
        options.append(f"-l walltime={time}")
    else:
        return []
    options += [f"-A {job.account}"] if job.account else []
    options += node_requests(site, job.queue)
    options += site.container.directives if target.launch else []
    options += [s.request for s in (target.filesystem, target.local_storage) if s and s.request]
    return [f"{mark} {option}" for option in dict.fromkeys(options)]


def _striping(target: Target) -> Layout:
    system, name, size = target.filesystem, target.site.name, target.job.file_size
    if system is None or system.kind != "lustre":
        return Layout("the profile does not put the run directory on Lustre")
    if not system.can_stripe:
        return Layout(f"users of {name} cannot set striping")
    band = system.band(size or 0, shared=True)
    if band and band.stripe_count == "inherit":
        by_size = size is None and len(system.advice.shared_file) > 1
        return Layout(f"{name} advises its default" + ", but for large files" * by_size)
    layout = band_layout(system, band or StripeBand(stripe_count="nodes"))
    count = layout["stripe_count"]
    if band is None and system.osts is None and system.max_stripe_count is None:
        count = min(count, MOST_STRIPES_UNCOUNTED)
    if band is None or band.stripe_count == "nodes":
        count = min(count, target.nodes)
    if band is None and system.advice.count_divides_ranks and target.ranks_per_node:
        ranks = target.nodes * target.ranks_per_node
        count = next(divisor for divisor in range(count, 0, -1) if ranks % divisor == 0)
    if band is None and len(system.default_layout or []) > 1:
        return Layout(f"{name}'s progressive default grows with the file")
    reason = f"as {name} advises" if band else "at most one stripe for each node"
    return Layout(reason, count, parse_bytes(layout["stripe_size"]), layout.get("pool"))


def _run_directory(target: Target) -> Lines:
    part, system = Lines(), target.filesystem
    if system:
        part.add(*(f"module use {literal(path)}" for path in system.module_paths))
        part.load_modules(system.modules)
        part.add(*(comment(step) for step in system.setup))
    if target.directory:
        default = path_word(target.directory)
    elif system and system.variables:
        default = expanding(f"${system.variables[0]}/tailrace")
    elif target.site.scheduler.kind == "none" and (system is None or system.kind == "local"):
        default = "$kit/run"
    else:
        default = ""
        place = f" on {system.name}" if system else " that all nodes share"
        under = f", under {system.mount}" if system and system.mount else ""
        part.blank("KIT_RUN_DIR", f"a directory of yours{place}{under}")
    if default:
        part.add(f'[ -n "${{KIT_RUN_DIR:-}}" ] || KIT_RUN_DIR={default}')
    part.add('run_dir=$(realpath -m -- "$KIT_RUN_DIR")')
    striping = _striping(target)
    if striping.stripe_count is None:
        part.add(f"# No striping is set: {striping.reason}.", 'mkdir -p "$run_dir"')
    else:
        part.add(
            f"# A new directory is striped for shared files: {striping.reason}.",
            'if [ ! -d "$run_dir" ]; then',
            '    mkdir -p "$run_dir"',
            f'    {striping.as_command()} "$run_dir" ||',
            '        { rmdir "$run_dir"; stop "cannot stripe $run_dir; is it on Lustre?"; }',
            "fi",
        )
    return part


def _blank_lines(blanks: list[Blank]) -> list[str]:
    lines = []
    for blank in blanks:
        lines += [f"{blank.name}=${{{blank.name}:-}} # FILL IN"]
        lines += [f"need {blank.name} {literal(blank.what)}"]
    return lines


def _indented(lines: list[str]) -> str:
    return textwrap.indent("\n".join(lines), "    ")


def job_script(target: Target) -> KitFile:
    site, job, system = target.site, target.job, target.filesystem
    directory, launcher = _run_directory(target), launching.launcher(target)
    native, command = launching.native(target), target.command
    container = launching.container(target, target.launch) if target.launch else Lines()
    common = Lines()
    common.export(site.mpi.environment | (system.advice.environment if system else {}))
    if system and system.locking is False:
        common.export({"HDF5_USE_FILE_LOCKING": "FALSE"})
    if job.strategy:
        directory.add(f"TAILRACE_STRATEGY=$(realpath -- {path_word(job.strategy)})")
        directory.add("export TAILRACE_STRATEGY")
    local = target.local_storage
    if local and not local.path:
        common.blank("TAILRACE_LOCAL_DIR", f"where a job finds its node's {local.kind} storage")
        common.add("export TAILRACE_LOCAL_DIR")

    always = [*directory.blanks, *launcher.blanks, *common.blanks]
    blanks = always + container.blanks
    checks = _blank_lines(always)
    if container.blanks:
        checks += ['if [ "$mode" = container ]; then', _indented(_blank_lines(container.blanks))]
        checks += ["fi"]
    if blanks:
        title = "# What the profile does not know. Fill it in here, or in the environment."
        checks = [title, _NEED, "unfilled=", *checks, '[ -z "$unfilled" ] || exit 1']
    modes = ["case $mode in", "native)", _indented([*native.lines, ";;"])]
    modes += ["container)", _indented([*container.lines, ";;"])] if target.launch else []
    modes += [f'*) stop "KIT_MODE is $mode; use native{" or container" * bool(target.launch)}" ;;']
    uses_modules = any(
        line.startswith("module ") for line in native.lines + container.lines + directory.lines
    )
    folder = _KIT_FOLDER.get(site.scheduler.kind or "", '$(dirname -- "$0")')
    sections = [
        ["#!/bin/bash" + " -l" * uses_modules, *_directives(target)],
        [
            f"# A Tailrace job {target.heading}.",
            "# Arguments, if any, are the program to run. README.md lists the KIT_ variables.",
            "set -eo pipefail",
            _STOP,
            *[_APPEND] * bool(target.launch),
        ],
        [
            f'cd -- "{folder}"',
            "kit=$(pwd -P)",
            f"mode=${{KIT_MODE:-{'container' if target.launch else 'native'}}}",
            *[f"[ $# -gt 0 ] || set -- {' '.join(command)}"] * bool(command),
            "# A program's path counts from here, though it runs in the run directory.",
            '[[ ${1:-} != */* || ! -e $1 ]] || set -- "$(realpath -s -- "$1")" "${@:2}"',
        ],
        checks,
        directory.lines,
        launcher.lines,
        [*modes, "esac"],
        common.lines,
        _end_time(target),
        [
            'cd "$run_dir"',
            "# Stops the job if the ranks do not see each other, or cannot write here.",
            '"${launch[@]}" tailrace-doctor --quick',
            *[f'[ $# -gt 0 ] || set -- heat "$prefix/{_EXAMPLE}"'] * (not command),
            _UNCHANGED,
            'exec "${launch[@]}" "$@"',
        ],
    ]
    text = "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"
    notes = [*(system.setup if system else []), *(target.launch.setup if target.launch else [])]
    if site.scheduler.kind is None:
        notes.append("The profile names no scheduler, so job.sh has no directives. Add the site's.")
    if site.container.runtime in ("apptainer", "singularity") and not (target.launch or job.launch):
        lacking = " and ".join(sorted(ABSENT_FROM_IMAGE.intersection(job.plugins)))
        cause = f"The image lacks {lacking}" if lacking else "No container recipe spans nodes here"
        notes.append(f"{cause}, so the job runs Spack's installation.")
    return KitFile(name="job.sh", text=text, blanks=blanks, notes=notes)
