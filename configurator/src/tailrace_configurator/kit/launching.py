"""The parts of a job script that start ranks: the launcher, and an image or an installation."""

from tailrace_configurator.kit.shell import Lines, comment, expanding, literal, words
from tailrace_configurator.kit.target import IMAGE_PREFIX, Target
from tailrace_configurator.profiles.software import ContainerLaunch

_NODES = {
    "slurm": "${SLURM_JOB_NUM_NODES:?submit this script with sbatch}",
    "pbs": '$(sort -u "${PBS_NODEFILE:?submit this script with qsub}" | wc -l)',
}


def launcher(target: Target) -> Lines:
    """Sets the array `launch`."""
    part, scheduler = Lines(), target.site.scheduler
    if not scheduler.launcher or not scheduler.kind:
        part.blank("KIT_LAUNCH", "the command that starts the job's ranks, with its options")
        part.add('read -r -a launch <<< "$KIT_LAUNCH"')
        return part
    if target.ranks_per_node:
        part.add(f"ranks_per_node=${{KIT_RANKS_PER_NODE:-{target.ranks_per_node}}}")
    elif scheduler.kind == "none":
        part.add("ranks_per_node=${KIT_RANKS_PER_NODE:-$(nproc)}")
    else:
        part.blank("KIT_RANKS_PER_NODE", "how many ranks to start on each node")
        part.add("ranks_per_node=$KIT_RANKS_PER_NODE")
    program = scheduler.launcher.split()[0].rpartition("/")[2]
    placing = '-n "$((nodes * ranks_per_node))"'
    if program == "srun":
        placing += ' --ntasks-per-node="$ranks_per_node"'
    elif scheduler.kind != "none" and program in ("mpiexec", "mpirun"):
        per_node = {"openmpi": ' -N "$ranks_per_node"', "mpich": ' -ppn "$ranks_per_node"'}
        placing += per_node.get(target.mpi_abi or "", "")
    elif program == "aprun":
        placing += ' -N "$ranks_per_node"'
    for_storage = target.filesystem.launcher_arguments if target.filesystem else []
    options = words(scheduler.launcher_arguments + for_storage)
    part.add(
        f"nodes={_NODES.get(scheduler.kind, target.nodes)}",
        f"launch=({words(scheduler.launcher.split())} {placing}{options and ' '}{options})",
    )
    return part


def native(target: Target) -> Lines:
    part = Lines()
    part.load_modules(target.site.mpi.modules)
    part.add(
        "prefix=${KIT_PREFIX:-$kit/view}",
        '[ -x "$prefix/bin/tailrace-doctor" ] ||',
        '    stop "Tailrace is not installed in $prefix; see README.md, or set KIT_PREFIX"',
        "export PATH=$prefix/bin:$PATH",
    )
    if target.needs_python:
        part.add(
            "# For a program that runs on another Python than the view's.",
            'for packages in "$prefix"/lib/python3*/site-packages; do',
            "    export PYTHONPATH=$packages${PYTHONPATH:+:$PYTHONPATH}",
            "done",
        )
    return part


def container(target: Target, recipe: ContainerLaunch) -> Lines:
    """Adds the container's command to `launch`."""
    part, site = Lines(), target.site.container
    # Apptainer reads SINGULARITY_ names too, but warns about them.
    stem = "SINGULARITY" if site.runtime == "singularity" else "APPTAINER"
    part.add(*(comment(step) for step in recipe.setup))
    part.add(*(f"module use {literal(path)}" for path in site.module_paths))
    part.load_modules([*site.modules, *recipe.modules])
    part.export(site.environment | recipe.environment)
    part.add(
        'image=$(realpath -m -- "${KIT_IMAGE:-$kit/tailrace.sif}")',
        '[ -f "$image" ] || stop "there is no image $image; see README.md, or set KIT_IMAGE"',
        '[[ $run_dir$kit${TAILRACE_STRATEGY:-} != *[,:\\"]* ]] ||',
        '    stop "$run_dir, $kit or the strategy cannot be bound; use paths without , : or \\""',
        f"export {stem}_NO_EVAL=1",
        f"prefix={IMAGE_PREFIX}",
    )
    if recipe.library_path:
        directories = words(recipe.library_path, optional=True)
        part.add(f"append {stem}ENV_LD_LIBRARY_PATH : {directories}")
    if recipe.libraries:
        part.add(f"append {stem}_CONTAINLIBS , {words(recipe.libraries)}")
    local = target.local_storage
    binds = [*map(expanding, recipe.binds), '"$run_dir"', '"$kit"']
    binds += [expanding(local.path)] if local and local.path else []
    part.add(f"append {stem}_BIND , {' '.join(binds)}")
    if target.job.strategy:
        part.add(
            '[[ $TAILRACE_STRATEGY = "$kit"/* || $TAILRACE_STRATEGY = "$run_dir"/* ]] ||',
            f'    append {stem}_BIND , "$(dirname -- "$TAILRACE_STRATEGY")"',
        )
    if recipe.missing:
        part.blank(
            "KIT_CONTAINER_OPTIONS",
            f"options for the container's command (--bind, --env) that give: "
            f"{'; '.join(recipe.missing)}",
        )
    command = [*recipe.launcher_arguments, *(recipe.command or [str(site.runtime), "exec"])]
    part.add(
        'read -r -a options <<< "${KIT_CONTAINER_OPTIONS:-}"',
        f'launch+=({words(command)} "${{options[@]}}" "$image")',
    )
    return part
