"""Print a packages.yaml that gives Spack the toolchain's libraries, so that it fetches nothing.

Run it through ci/env. MPI and HDF5 are left to `spack external find`, as in a kit's README.
"""

import json
import os
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

TOOLCHAIN = Path(os.environ["CONDA_PREFIX"])
# Spack's name, conda-forge's name, and the variants that its build has.
LIBRARIES = [
    ("cmake", "cmake", ""),
    ("gmake", "make", ""),
    ("ninja", "ninja", ""),
    ("pkg-config", "pkg-config", ""),
    ("node-js", "nodejs", ""),
    ("libyaml", "yaml", ""),
    ("isa-l", "isa-l", ""),
    ("xxhash", "xxhash", ""),
    ("zstd", "zstd", ""),
    ("c-blosc", "blosc", ""),
    ("parallel-netcdf", "libpnetcdf", "+pic +shared"),
    ("netcdf-c", "libnetcdf", "+mpi"),
    ("adios2", "libadios2", "+mpi +pic +shared +sst"),
    ("python", "python", "+shared"),
]
PYTHON_PACKAGES = [
    *("numpy", "mpi4py", "pip", "wheel", "setuptools", "scikit-build-core", "darshan", "fastapi"),
    *("httpx", "pydantic", "pyyaml", "rich", "ruamel-yaml", "typer", "uvicorn"),
]


def conda_version(name: str) -> str:
    records = (path.name.rsplit("-", 2) for path in (TOOLCHAIN / "conda-meta").iterdir())
    return next(record[1] for record in records if record[0] == name)


def external(spec: str, prefix: object, **more: object) -> dict[str, Any]:
    return {"buildable": False, "externals": [{"spec": spec, "prefix": str(prefix), **more}]}


def main() -> None:
    packages = {
        name: external(f"{name}@{conda_version(conda)} {variants}", TOOLCHAIN)
        for name, conda, variants in LIBRARIES
    }
    npm = subprocess.check_output([TOOLCHAIN / "bin/npm", "--version"], text=True).strip()
    packages["npm"] = external(f"npm@{npm}", TOOLCHAIN)
    programs = {"c": "gcc", "cxx": "g++", "fortran": "gfortran"}
    compilers = {language: str(TOOLCHAIN / "bin" / name) for language, name in programs.items()}
    packages["gcc"] = external(
        f"gcc@{conda_version('gcc')} languages=c,c++,fortran",
        TOOLCHAIN,
        extra_attributes={"compilers": compilers},
    )
    for name in PYTHON_PACKAGES:
        found = metadata.distribution(name)
        prefix = Path(str(found.locate_file(""))).parents[2]  # Above lib/pythonX.Y/site-packages.
        packages[f"py-{name}"] = external(f"py-{name}@{found.version}", prefix)
    for name, version in (("fti", "1.6"), ("sionlib", "1.7.6"), ("typhonio", "1.6_CMake")):
        if root := os.environ.get(f"{name.upper()}_ROOT"):
            packages[name] = external(f"{name}@{version}", root)
    json.dump({"packages": packages}, sys.stdout, indent=2)


if __name__ == "__main__":
    main()
