"""What a profile says about building and launching. None always means unknown.

Paths and environment values may name the host's variables as $NAME or ${NAME}. Nothing else in them
has a meaning to a shell.
"""

from typing import Annotated, Literal

from tailrace_configurator.fields import AbsolutePath, AnyCase, Line, VariableName
from tailrace_configurator.model import Model


class Scheduler(Model):
    kind: Annotated[Literal["slurm", "pbs", "none"], AnyCase] | None = None
    version: Line | None = None
    launcher: Line | None = None
    """The command that starts ranks, such as srun."""
    launcher_arguments: list[Line] = []
    directives: list[Line] = []
    """Options that every job needs, without #SBATCH or #PBS."""


class Mpi(Model):
    family: (
        Annotated[Literal["mpich", "cray-mpich", "openmpi", "intel-mpi", "mvapich"], AnyCase] | None
    ) = None
    version: Line | None = None
    abi: Annotated[Literal["mpich", "openmpi"], AnyCase] | None = None
    io: Annotated[Literal["romio", "cray", "ompio"], AnyCase] | None = None
    """Its MPI-IO layer, which decides the hints that have an effect."""
    modules: list[Line] = []
    abi_module: Line | None = None
    """The module that offers the library under the ABI's standard names."""
    environment: dict[VariableName, Line] = {}


class ContainerLaunch(Model):
    """One way to run an image under the site's launcher."""

    name: Line
    mpi: Annotated[Literal["host", "image"], AnyCase]
    """Whose MPI library the program runs on."""
    multi_node: bool | None = None
    modules: list[Line] = []
    """Loaded in this order, after the container's own."""
    setup: list[Line] = []
    """What a user must do once beforehand, in words."""
    launcher_arguments: list[Line] = []
    command: list[Line] = []
    """What goes between the launcher and the image, such as [apptainer, exec]."""
    binds: list[Line] = []
    """HOST or HOST:INSIDE. Each hides what the image has at that place."""
    libraries: list[Line] = []
    """Single host libraries to mount."""
    library_path: list[Line] = []
    """LD_LIBRARY_PATH inside the image, in order."""
    environment: dict[VariableName, Line] = {}
    missing: list[Line] = []
    """What this recipe needs and the profile does not know."""


class Container(Model):
    runtime: (
        Annotated[Literal["apptainer", "singularity", "podman-hpc", "shifter", "none"], AnyCase]
        | None
    ) = None
    other_runtimes: list[Line] = []
    version: Line | None = None
    module_paths: list[AbsolutePath] = []
    """For `module use`."""
    modules: list[Line] = []
    directives: list[Line] = []
    """Scheduler options that a job with a container needs."""
    environment: dict[VariableName, Line] = {}
    """For the runtime itself."""
    compute_nodes_only: bool | None = None
    user_namespaces: bool | None = None
    build_arguments: list[Line] = []
    image_mpi: Annotated[Literal["mpich", "openmpi", "intel-mpi"], AnyCase] | None = None
    """The MPI to build against in an image."""
    image_mpi_versions: list[Line] = []
    image_folder: AbsolutePath | None = None
    """Where an image must be kept for compute nodes to see it."""
    launches: list[ContainerLaunch] = []
    """The preferred one first."""


class SpackExternal(Model):
    """A package that the site has installed."""

    spec: Line
    prefix: AbsolutePath | None = None
    modules: list[Line] = []


class Spack(Model):
    target: Line | None = None
    """The CPU to build for, as Spack spells it."""
    compiler: Line | None = None
    externals: dict[Line, SpackExternal] = {}
    """By package name, such as cray-mpich or hdf5."""
