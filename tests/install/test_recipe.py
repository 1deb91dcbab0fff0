"""The Spack recipe against the build's own options. ci/spack-test installs it with a real Spack."""

import re
import runpy
import sys
from types import ModuleType, SimpleNamespace

import pytest
from harness import ROOT

RECIPE = ROOT / "spack-repo/spack_repo/tailrace/packages/tailrace/package.py"
PLUGINS = {path.parent.name for path in ROOT.glob("plugins/*/options.c")}
# What each variant must bring, beyond the libraries of the core.
LIBRARIES = {
    "hdf5": {"hdf5"},
    "vtkhdf": {"hdf5"},
    "pnetcdf": {"parallel-netcdf"},
    "netcdf": {"netcdf-c", "hdf5"},
    "adios2": {"adios2"},
    "sionlib": {"sionlib"},
    "typhonio": {"typhonio", "hdf5"},
    "fti": {"fti"},
    "python": {"python", "py-numpy", "py-mpi4py"},
}


class Spec:
    def __init__(self, variants):
        self.variants = variants

    def satisfies(self, text):
        wanted = [(word[1:], word[0] == "+") for word in text.split() if word != "site=none"]
        return all(self.variants[name] == on for name, on in wanted)

    def __getitem__(self, package):
        return SimpleNamespace(prefix=f"/{package}", mpicc="mpicc")


class Package:
    """Gives (name, value) where Spack gives -DNAME=VALUE."""

    run_tests = False

    def define(self, name, value):
        return name, value

    def define_from_variant(self, name, variant):
        return name, self.spec.variants[variant]


class When:
    def __init__(self, conditions, condition):
        self.conditions, self.condition = conditions, condition

    def __enter__(self):
        self.conditions.append(self.condition)

    def __exit__(self, *_):
        self.conditions.pop()


@pytest.fixture
def recipe(monkeypatch):
    """The recipe, run with directives that only take notes."""
    defaults, dependencies, conditions = {}, [], []

    def depends_on(spec, when="", **_):
        dependencies.append((re.match(r"[\w-]+", spec)[0], " ".join([*conditions, when])))

    api = ModuleType("spack.package")
    vars(api).update(
        dict.fromkeys(("license", "version", "conflicts", "extends"), lambda *_, **__: None),
        variant=lambda name, default, **_: defaults.update({name: default}),
        depends_on=depends_on,
        when=lambda condition: When(conditions, condition),
        run_after=lambda _: lambda method: method,
        EnvironmentModifications=object,
        python_platlib="/site-packages",
    )
    cmake = SimpleNamespace(CMakePackage=Package)
    monkeypatch.setitem(sys.modules, "spack.package", api)
    monkeypatch.setitem(sys.modules, "spack_repo.builtin.build_systems.cmake", cmake)
    package = runpy.run_path(str(RECIPE))["Tailrace"]()
    switches = [name for name, default in defaults.items() if isinstance(default, bool)]

    def concretize(*on):
        """With these variants alone: CMake's options, and the packages that it depends on."""
        package.spec = Spec({name: name in on for name in switches})
        needed = {name for name, when in dependencies if package.spec.satisfies(when)}
        return dict(package.cmake_args()), needed

    return SimpleNamespace(concretize=concretize, switches=switches, defaults=defaults)


def plugins_of(options):
    chosen = (re.fullmatch("TAILRACE_PLUGIN_(.*)", name) for name, on in options.items() if on)
    return {found[1].lower() for found in chosen if found}


def test_every_plugin_is_switched_on_or_off_and_none_is_left_to_chance(recipe):
    nothing, everything = recipe.concretize()[0], recipe.concretize(*recipe.switches)[0]
    assert plugins_of(everything) == PLUGINS
    assert {nothing[f"TAILRACE_PLUGIN_{name.upper()}"] for name in PLUGINS} == {False}
    for name in PLUGINS.intersection(recipe.switches):
        assert plugins_of(recipe.concretize(name)[0]) == {name}
    assert plugins_of(recipe.concretize("pdi")[0]) == {"pdi_fti"}
    assert plugins_of(recipe.concretize("pdi", "sionlib")[0]) == {"pdi_fti", "pdi_sion", "sionlib"}


def test_every_other_option_is_one_that_the_build_reads(recipe):
    lists = [ROOT / "CMakeLists.txt", *ROOT.glob("[cp]*/**/CMakeLists.txt")]
    words = set(re.findall(r"\w+", "".join(path.read_text() for path in lists)))
    options = recipe.concretize(*recipe.switches)[0]
    own = {name for name in options if re.match("TAILRACE_(?!PLUGIN_)|.*_ROOT", name)}
    assert {"TAILRACE_FORTRAN", "SIONLIB_ROOT"} <= own <= words


@pytest.mark.parametrize("variant", LIBRARIES)
def test_a_variant_brings_its_libraries(recipe, variant):
    options, needed = recipe.concretize(variant)
    assert needed - recipe.concretize()[1] - {"cxx"} == LIBRARIES[variant]
    assert recipe.defaults[variant] == (variant in ("hdf5", "vtkhdf"))
    roots = {name: value for name, value in options.items() if name.endswith("_ROOT")}
    by_root = variant in ("fti", "sionlib", "typhonio")
    assert roots == ({f"{variant.upper()}_ROOT": f"/{variant}"} if by_root else {})
