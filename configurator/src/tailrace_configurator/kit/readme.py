"""A kit's README: the commands for this site, and what is left to fill in."""

import re

from tailrace_configurator.kit.model import KitFile
from tailrace_configurator.kit.shell import literal, words
from tailrace_configurator.kit.spack import UNDETECTABLE, mpi_package
from tailrace_configurator.kit.target import SIF_RUNTIMES, Target

_VARIABLES = """\
| Variable | Replaces |
|---|---|
| `KIT_MODE` | `container` runs the image, `native` Spack's installation |
| `KIT_RUN_DIR` | The directory that the program runs in |
| `KIT_RANKS_PER_NODE` | The ranks on each node |
| `KIT_IMAGE`, `KIT_PREFIX` | `tailrace.sif` and `view`, in this folder |
| `KIT_UNCHANGED` | Nothing: `mpiio` or `pio` runs another library's program under `tailrace-run` |
| `KIT_CONTAINER_OPTIONS` | Nothing: more options for the container, such as `--userns` |"""


def _prose(text: str) -> str:
    """Text from a profile, without Markdown's links, images and HTML."""
    return re.sub(r"([\\<\[])", r"\\\1", text)


def _commands(*lines: str) -> str:
    return "\n".join(["```sh", *lines, "```"])


def _spack(target: Target, files: list[KitFile]) -> list[str]:
    blanks = [blank.name for file in files for blank in file.blanks if file.name == "spack.yaml"]
    findable = [n for n in blanks if n in ("hdf5", mpi_package(target)) and n not in UNDETECTABLE]
    return [
        "## Install with Spack",
        _commands(
            *(f"module load {literal(module)}" for module in target.site.mpi.modules),
            'spack -e . repo add "$TAILRACE_SOURCE/spack-repo/spack_repo/tailrace"',
            'spack -e . develop --no-clone --path "$TAILRACE_SOURCE" tailrace@main',
            *[f"spack -e . external find {' '.join(findable)}"] * bool(findable),
            "spack -e . install",
        ),
        "It appears under `view`. `spack env activate .` puts it on the search paths.",
    ]


def _image(target: Target) -> list[str]:
    container = target.site.container
    on_site = container.runtime == "apptainer"
    options = (
        words(container.build_arguments) + " " if on_site and container.build_arguments else ""
    )
    return [
        "## Build the image",
        _commands(
            *(f"module use {literal(path)}" for path in container.module_paths if on_site),
            *(f"module load {literal(module)}" for module in container.modules if on_site),
            'git -C "$TAILRACE_SOURCE" archive -o "$PWD/tailrace.tar" HEAD',
            f"apptainer build {options}tailrace.sif tailrace.def",
        ),
        "Add `--build-arg IMAGE=development` for an image with compilers, to build your code in.",
    ]


def _run(target: Target) -> list[str]:
    kind, account = target.site.scheduler.kind, "" if target.job.account else "-A PROJECT "
    start = {"slurm": f"sbatch {account}job.sh", "pbs": f"qsub -V {account}job.sh"}.get(kind or "")
    asks = target.job.queue or target.site.nodes.request
    queue = " Add your queue, if the site needs one." * bool(start and not asks)
    mode = "the image" if target.launch else "Spack's installation"
    return [
        "## Run",
        _commands(start or "./job.sh"),
        f"It runs `tailrace-doctor` and then the program, from {mode}.{queue}",
        _VARIABLES,
    ]


def readme(target: Target, files: list[KitFile]) -> KitFile:
    site = target.site
    blanks = [f"- `{b.file}`, `{b.name}`: {_prose(b.what)}." for f in files for b in f.blanks]
    notes = [f"- {_prose(note)}" for note in (*(n for f in files for n in f.notes), *site.notes)]
    blocks = [
        f"# Tailrace on {site.name}",
        f"Made from `profile.yaml` ({target.profile_hash[:12]}). The installation and the image "
        "both carry `site-defaults.yaml`.\nRun these commands in this folder, with "
        "`TAILRACE_SOURCE` set to a clone of Tailrace.",
        *["## Fill in first", "\n".join(blanks)] * bool(blanks),
        *_spack(target, files),
        *(_image(target) if site.container.runtime in SIF_RUNTIMES else []),
        *_run(target),
        *["## Notes", "\n".join(notes)] * bool(notes),
    ]
    return KitFile(name="README.md", text="\n\n".join(blocks) + "\n")
