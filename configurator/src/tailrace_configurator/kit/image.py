"""tailrace.def: the project's definition, with the site's values and files."""

from pathlib import Path

from tailrace_configurator.kit.image_contents import image_mpi_version
from tailrace_configurator.kit.model import Blank, KitFile
from tailrace_configurator.kit.target import SIF_RUNTIMES, Target

DEFINITION = Path(__file__).parent / "tailrace.def"
SITE_FILES = ("profile.yaml", "site-defaults.yaml")
# Spack's names for processors, and GCC's.
_MARCH = {
    **{"zen": "znver1", "a64fx": "armv8.2-a+sve", "neoverse_v1": "armv8.4-a+sve"},
    **{"neoverse_v2": "armv9-a", "neoverse_n1": "armv8.2-a", "x86_64": "generic"},
    **{"icelake": "icelake-server", "skylake_avx512": "skylake-avx512"},
    **{f"zen{number}": f"znver{number}" for number in range(2, 6)},
    **{f"x86_64_v{level}": f"x86-64-v{level}" for level in range(2, 5)},
    **{name: name for name in ("haswell", "broadwell", "skylake", "cascadelake", "sapphirerapids")},
}


def _notes(target: Target) -> list[str]:
    site, container = target.site, target.site.container
    notes = []
    if container.runtime == "singularity":
        notes.append(
            f"{site.name} runs Singularity, which reads the images that Apptainer builds. Build "
            "on a Linux machine of your own, of the same architecture, and copy the image over."
        )
    elif container.runtime is None:
        notes.append(
            f"The profile does not say whether {site.name} has Apptainer, so the job runs Spack's "
            "installation."
        )
    elif container.runtime not in SIF_RUNTIMES:
        has = "" if container.runtime == "none" else f" (it has {container.runtime})"
        notes.append(
            f"{site.name} has no Apptainer{has}, so the job runs Spack's installation. "
            "tailrace.def is of use only on other machines."
        )
    if container.compute_nodes_only:
        notes.append("The container runtime works on compute nodes only, so build in a job.")
    if container.image_folder:
        notes.append(f"Compute nodes see the image only under {container.image_folder}.")
    if container.image_mpi == "intel-mpi":
        notes.append("The site's recipe is for Intel MPI. The image has MPICH, of the same ABI.")
    if site.spack.target and site.spack.target not in _MARCH:
        notes.append(f"GCC's name for {site.spack.target} is unknown, so the image is generic.")
    return notes


def definition(target: Target) -> KitFile:
    text, blanks = DEFINITION.read_text(encoding="utf-8"), []
    # No value here is free text: each is a word of ours, a number, a checked name or a hash.
    lines = {
        "MPI=mpich": f"MPI={target.mpi_abi}",
        "MPI_VERSION=any": f"MPI_VERSION={image_mpi_version(target.site)}",
        "CPU=generic": f"CPU={_MARCH.get(target.site.spack.target or '', 'generic')}",
        "tailrace.site none": f"tailrace.site {target.site.name}",
        "tailrace.profile-hash none": f"tailrace.profile-hash {target.profile_hash}",
    }
    if target.mpi_abi is None:
        what = "the site's MPI ABI: build with --build-arg MPI=mpich or MPI=openmpi"
        blanks.append(Blank(file="tailrace.def", name="MPI", what=what))
        lines["MPI=mpich"] = f"# FILL IN {what}"
    for old, new in lines.items():
        text = text.replace(f"\n    {old}\n", f"\n    {new}\n")
    files = "".join(f"    {name} /build/site/{name}\n" for name in SITE_FILES)
    text = text.replace("\n%files\n", f"\n%files\n{files}")
    return KitFile(name="tailrace.def", text=text, blanks=blanks, notes=_notes(target))
