"""What a site's image is built on, and what it lacks."""

import re

from tailrace_configurator.errors import InputError
from tailrace_configurator.profiles.profile import Profile

# conda-forge has no FTI, SIONlib or TyphonIO.
ABSENT_FROM_IMAGE = frozenset({"fti", "pdi_sion", "sionlib", "typhonio"})


def mpi_abi(site: Profile) -> str | None:
    family = site.mpi.family or site.container.image_mpi
    return site.mpi.abi or (family and ("openmpi" if family == "openmpi" else "mpich"))


def image_mpi_version(site: Profile) -> str:
    """The series, such as 3.4: the oldest that the site names, which its MPI surely covers."""
    series = []
    versions = site.container.image_mpi_versions
    if site.container.image_mpi == "intel-mpi":
        versions = []
    if not versions and site.mpi.family == mpi_abi(site) and site.mpi.version:
        versions = [site.mpi.version]
    for version in versions:
        if not (match := re.match(r"([0-9]{1,4})\.([0-9]{1,4})", version)):
            raise InputError(f"the MPI version {version} is not a number; write it like 4.1.2")
        series.append((int(match[1]), int(match[2])))
    if series:
        return "{}.{}".format(*min(series))
    # Cray MPICH 8 derives from MPICH 3.4, and lacks the functions of later ones.
    return "3.4" if site.mpi.family == "cray-mpich" else "any"
