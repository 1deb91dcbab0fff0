# SPDX-License-Identifier: BSD-3-Clause

import os
import pathlib
from typing import List

from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import *

# Variant, default and description. Each is CMake's TAILRACE_PLUGIN_<VARIANT>.
PLUGINS = (
    ("hdf5", True, "HDF5 backend"),
    ("vtkhdf", True, "VTKHDF backend"),
    ("pnetcdf", False, "PnetCDF backend"),
    ("netcdf", False, "netCDF-4 backend"),
    ("adios2", False, "ADIOS2 backend"),
    ("sionlib", False, "SIONlib backend"),
    ("typhonio", False, "TyphonIO backend"),
    ("mpiio", True, "backend for raw binary files"),
    ("zarr", True, "Zarr backend"),
    ("null", True, "backend that discards its data"),
    ("sst", False, "backend that streams to running readers through ADIOS2's SST"),
    ("json", True, "hook that writes values as JSON"),
    ("pycall", False, "hook that runs Python code"),
    ("serialize", True, "hook that shares dense copies"),
    ("set_value", True, "hook that sets values"),
    ("timer", True, "hook that times events"),
    ("trace", True, "hook that logs every call"),
    ("user_code", True, "hook that calls the application's functions"),
)


class Tailrace(CMakePackage):
    """Parallel I/O for MPI simulations. A simulation says what data it has, and a strategy
    file says how that data reaches storage."""

    # The clone that holds this recipe. packages:tailrace:package_attributes:git names another.
    git = pathlib.Path(__file__).resolve().parents[5].as_uri()

    license("BSD-3-Clause")

    tags = ["hpc", "io"]
    test_requires_compiler = True
    sanity_check_is_file = ["include/tailrace.h", "bin/tailrace-doctor"]

    # The text of a kit's site-defaults.yaml. A kit's spack.yaml sets it, as a package attribute.
    site_defaults = ""

    version("main", branch="main")

    for _name, _default, _what in PLUGINS:
        variant(_name, default=_default, description=f"Build the {_what}")
    variant("mpi_hook", default=True, description="Build the hook that shares communicators")
    variant("blosc", default=False, description="Read Zarr arrays that Blosc compressed")
    variant("fti", default=False, description="Build the FTI checkpoint engine")
    variant("fortran", default=False, description="Build the Fortran module")
    variant("python", default=False, description="Install the Python package")
    variant("pdi", default=False, description="Build the stand-ins for PDI and paraconf")
    variant("pio", default=False, description="Build the stand-ins for ParallelIO")
    variant("examples", default=True, description="Build and install the examples")
    variant("static_plugins", default=False, description="Link the plugins into the library")
    variant(
        "site",
        default="none",
        values=str,
        description="The site and profile whose defaults are installed; set by `tailrace kit`",
    )

    conflicts("+pycall", when="~python", msg="The pycall hook needs the Python package")
    conflicts("+sst", when="~adios2", msg="Streaming is built on the ADIOS2 backend")
    conflicts("+pdi", when="~mpi_hook", msg="PDI programs need the mpi hook for parallel files")
    conflicts("+blosc", when="~zarr", msg="Only the Zarr backend uses Blosc")
    conflicts("+pio", when="~netcdf", msg="The ParallelIO library is built on netCDF-C")
    for _platform in ("darwin", "freebsd", "windows"):
        conflicts(f"platform={_platform}", msg="Tailrace runs on Linux only")

    depends_on("c", type="build")
    depends_on("cxx", type="build", when="+adios2")
    depends_on("cxx", type="build", when="+user_code")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.25:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("cmocka", type="test")

    depends_on("mpi@3:")
    depends_on("isa-l")
    depends_on("libyaml")
    depends_on("xxhash@0.8:")
    depends_on("zstd")
    depends_on("hdf5@1.10.7: +mpi", when="+hdf5")
    depends_on("hdf5@1.10.7: +mpi", when="+vtkhdf")
    depends_on("parallel-netcdf@1.12: +pic", when="+pnetcdf")
    with when("+netcdf"):
        depends_on("netcdf-c@4.9: +mpi")
        depends_on("hdf5@1.10.7: +mpi")
    depends_on("adios2@2.9: +mpi +pic", when="+adios2")
    depends_on("c-blosc@1.16:", when="+blosc")
    depends_on("adios2 +sst +shared", when="+sst")
    depends_on("sionlib@1.7", when="+sionlib")
    with when("+typhonio"):
        depends_on("typhonio")
        depends_on("hdf5@1.10.7: +mpi")
    depends_on("fti@1.6", when="+fti")
    with when("+python"):
        extends("python")
        depends_on("python@3.11:", type=("build", "link", "run"))
        depends_on("py-numpy@1.24:", type="run")
        depends_on("py-mpi4py@3.1:", type="run")
    depends_on("python +shared", when="+pycall")

    def cmake_args(self) -> List[str]:
        args = [self.define_from_variant(f"TAILRACE_PLUGIN_{p.upper()}", p) for p, *_ in PLUGINS]
        for name in ("fti", "fortran", "python", "pdi", "pio", "examples", "static_plugins"):
            args.append(self.define_from_variant(f"TAILRACE_{name.upper()}", name))
        args += [
            self.define_from_variant("TAILRACE_BLOSC", "blosc"),
            self.define_from_variant("TAILRACE_PLUGIN_MPI", "mpi_hook"),
            self.define_from_variant("TAILRACE_PLUGIN_PDI_FTI", "pdi"),
            self.define("TAILRACE_PLUGIN_PDI_SION", self.spec.satisfies("+pdi +sionlib")),
            self.define("BUILD_TESTING", self.run_tests),
            self.define("CMAKE_INSTALL_LIBDIR", "lib"),
            self.define("MPI_C_COMPILER", self.spec["mpi"].mpicc),
        ]
        for name in ("fti", "sionlib", "typhonio"):
            if self.spec.satisfies(f"+{name}"):
                args.append(self.define(f"{name.upper()}_ROOT", self.spec[name].prefix))
        if self.spec.satisfies("+python"):
            args.append(self.define("TAILRACE_PYTHON_DIR", python_platlib))
        if not self.spec.satisfies("site=none") and not self.site_defaults:
            raise InstallError(
                "site= needs that site's defaults; install from its kit's spack.yaml"
            )
        return args

    @run_after("install")
    def install_site_defaults(self) -> None:
        if not self.spec.satisfies("site=none"):
            mkdirp(self.prefix.lib.tailrace)
            path = pathlib.Path(self.prefix.lib.tailrace, "site-defaults.yaml")
            path.write_text(self.site_defaults, encoding="utf-8")

    @run_after("install")
    def cache_test_sources(self) -> None:
        cache_extra_test_sources(self, [join_path("examples", "heat")])

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        env.set("TAILRACE_ROOT", self.prefix)
        if self.spec.satisfies("+pdi"):
            env.set("PDI_ROOT", self.prefix)
            env.set("paraconf_ROOT", self.prefix)

    def _launch(self, *command: str) -> str:
        """Run on two ranks if the MPI has a launcher of its own, else on one."""
        mpiexec = which("mpiexec", path=self.spec["mpi"].prefix.bin)
        if mpiexec:
            return mpiexec("-n", "2", *command, output=str.split, error=str.split)
        return Executable(command[0])(*command[1:], output=str.split, error=str.split)

    def test_doctor(self) -> None:
        """load every plugin, and write and verify a file with each backend"""
        no_files = ("null", "sst")
        writers = [name for name, _, what in PLUGINS if "backend" in what and name not in no_files]
        if not any(self.spec.satisfies(f"+{name}") for name in writers):
            raise SkipTest("Needs a backend that writes files")
        check_outputs("all is well", self._launch(self.prefix.bin.join("tailrace-doctor")))

    def test_heat(self) -> None:
        """build the heat example against the installation, and run it"""
        if not self.spec.satisfies("+hdf5"):
            raise SkipTest("Needs +hdf5")
        source = join_path(self.test_suite.current_test_cache_dir, "examples", "heat")
        mpicc = Executable(self.spec["mpi"].mpicc)
        flags = [f"-I{self.prefix.include}", f"-L{self.prefix.lib}", "-ltailrace", "-lm"]
        mpicc(join_path(source, "heat.c"), "-o", "heat", *flags, f"-Wl,-rpath,{self.prefix.lib}")
        self._launch("./heat", join_path(source, "strategies", "history.yaml"), "32", "20")
        assert os.path.getsize(join_path("out", "history.h5")) > 2 * 32 * 32 * 8

    def test_python(self) -> None:
        """import the Python package, which loads the library"""
        if not self.spec.satisfies("+python"):
            raise SkipTest("Needs +python")
        self.spec["python"].command("-c", "import tailrace")
