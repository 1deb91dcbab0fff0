"""spack.yaml: an environment that builds Tailrace on the site's compiler, MPI and HDF5."""

import textwrap
from typing import Any

from ruamel.yaml.scalarstring import LiteralScalarString

from tailrace_configurator.documents.typed import dump, plain
from tailrace_configurator.kit.model import Blank, KitFile
from tailrace_configurator.kit.target import Target

MPI_PACKAGES = {"intel-mpi": "intel-oneapi-mpi"}
# The plugins that are off unless asked for, because they need a library.
PLUGIN_VARIANTS = ("pnetcdf", "netcdf", "adios2", "sst", "sionlib", "typhonio", "fti", "pycall")
# Each architecture's baseline. Left alone, Spack builds for the login node.
GENERIC_TARGETS = [f"target={name}" for name in ("x86_64", "aarch64", "ppc64le")]
MPI_PROVIDERS = (
    *("cray-mpich", "mpich", "openmpi", "intel-oneapi-mpi", "mvapich", "mvapich2"),
    *("spectrum-mpi", "hpcx-mpi", "fujitsu-mpi"),
)
# Those whose recipes `spack external find` cannot detect.
UNDETECTABLE = ("cray-mpich", "hpcx-mpi", "fujitsu-mpi")


def mpi_package(target: Target) -> str | None:
    site = target.site
    family = site.mpi.family and MPI_PACKAGES.get(site.mpi.family, site.mpi.family)
    return next((name for name in MPI_PROVIDERS if name in site.spack.externals), family)


def _spec(target: Target) -> str:
    site = target.site
    named = {*(site.plugins or []), *site.spack.externals, *target.job.plugins}
    named |= {"pnetcdf"} if "parallel-netcdf" in named else set()
    named |= {"netcdf"} if "netcdf-c" in named else set()
    named |= {"adios2"} if "sst" in named else set()
    named |= {"sionlib"} if "pdi_sion" in named else set()
    variants = "".join(f" +{name}" for name in PLUGIN_VARIANTS if name in named)
    variants += " +pio" * ("netcdf" in named)  # For KIT_UNCHANGED=pio. It needs only netCDF-C.
    variants += " +blosc" * ("c-blosc" in named)
    python = " +python" * ("pycall" in named or target.needs_python)
    built_for = f"site={site.name}-{target.profile_hash[:12]}"
    return f"tailrace@main +hdf5 +fortran +pdi{variants}{python} {built_for}"


def _how_to_locate(name: str) -> str:
    if name in UNDETECTABLE:
        return f"give it `externals: [{{spec: {name}@VERSION, modules: [MODULE]}}]`"
    package = "MPI-PACKAGE" if name == "mpi" else name
    return (
        f"load its module, then run `spack -e . external find {package}`, "
        "or write its `externals` by hand"
    )


def _blanks(target: Target) -> list[Blank]:
    mpi, externals = mpi_package(target), target.site.spack.externals
    unknown = {mpi or "mpi": "MPI", "hdf5": "parallel HDF5"}
    return [
        Blank(
            file="spack.yaml",
            name=name,
            what=f"where the site's {label} is: {_how_to_locate(name)}",
        )
        for name, label in unknown.items()
        if name not in externals or not (externals[name].prefix or externals[name].modules)
    ]


def _packages(target: Target, defaults: str) -> dict[str, Any]:
    spack, mpi = target.site.spack, mpi_package(target)
    cpu = f"target={spack.target}" if spack.target else {"one_of": GENERIC_TARGETS}
    packages: dict[str, Any] = {"all": {"require": [cpu]}}
    for language in ("c", "cxx", "fortran") if spack.compiler else ():
        packages[language] = {"require": [spack.compiler]}
    packages["mpi"] = {"buildable": False} | ({"require": [mpi]} if mpi else {})
    for name in (*filter(None, [mpi]), "hdf5", *spack.externals):
        external = spack.externals.get(name)
        located = external and (external.prefix or external.modules)
        packages[name] = {"buildable": False}
        packages[name] |= {"externals": [plain(external)]} if external and located else {}
    packages["tailrace"] = {"package_attributes": {"site_defaults": LiteralScalarString(defaults)}}
    return packages


def spack_environment(target: Target, defaults: str) -> KitFile:
    spack, blanks = target.site.spack, _blanks(target)
    concretizer: dict[str, Any] = {"unify": True}
    if spack.target:  # Compute nodes may be newer than the node that builds.
        concretizer["targets"] = {"host_compatible": False}
    content = {"specs": [_spec(target)], "view": "view", "concretizer": concretizer}
    text = f"# Tailrace {target.heading}.\n{dump({'spack': content})}  packages:\n"
    for name, package in _packages(target, defaults).items():
        for blank in (blank for blank in blanks if blank.name == name):
            lines = textwrap.wrap(f"FILL IN {blank.what}.", 92, break_on_hyphens=False)
            text += "".join(f"    # {line}\n" for line in lines)
        text += textwrap.indent(dump({name: package}), "    ")
    notes = []
    if not spack.target:
        notes.append("The profile names no CPU, so Spack builds for the architecture's baseline.")
    if not spack.compiler:
        notes.append("The profile names no compiler. Load the one that built the site's MPI.")
    return KitFile(name="spack.yaml", text=text, blanks=blanks, notes=notes)
