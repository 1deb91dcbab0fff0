"""Using an installation from outside the checkout, after it has been moved (pitfall P4)."""

import re
import shutil

import h5py
import pytest
from harness import BUILD, ROOT, launch, needs_plugin

pytestmark = needs_plugin("hdf5")


def run_heat(program, prefix, folder, env):
    strategy = prefix / "share/tailrace/examples/heat/strategies/history.yaml"
    launch([program, strategy, 16, 20], folder, 2, env=env)
    with h5py.File(folder / "out/history.h5") as file:
        assert file["step"][:].tolist() == [10, 20]
        assert file["temperature"].shape == (2, 16, 16) and file["temperature"][1].any()


def test_its_programs_find_their_library_plugins_and_defaults(prefix, outside, tmp_path):
    copy = shutil.copytree(prefix, tmp_path / "with space", symlinks=True)
    (copy / "lib/tailrace/site-defaults.yaml").write_text("{tailrace_defaults: 1, site: lab}")
    env = outside | {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(tmp_path / "loaded")}
    printed = launch([copy / "bin/tailrace-doctor", "--quick"], tmp_path, env=env).stdout
    assert f"lab, from {copy}/" in printed and "all is well" in printed
    log = "".join(path.read_text() for path in tmp_path.glob("loaded.*"))
    loaded = re.findall(r"calling init: (.*libtailrace.*)", log)
    assert len(loaded) > 2 and all(path.startswith(f"{copy}/") for path in loaded), loaded
    run_heat(copy / "bin/heat", prefix, tmp_path, outside)


def test_a_cmake_project_builds_against_it(prefix, outside, tmp_path):
    source = prefix / "share/tailrace/examples/heat"
    launch(
        ["cmake", "-S", source, "-B", "b", f"-DCMAKE_PREFIX_PATH={prefix}"], tmp_path, env=outside
    )
    launch(["cmake", "--build", "b"], tmp_path, env=outside)
    assert f"Tailrace_DIR:PATH={prefix}/" in (tmp_path / "b/CMakeCache.txt").read_text()
    run_heat(tmp_path / "b/heat", prefix, tmp_path, outside)


@pytest.mark.skipif(not (BUILD / "bin/orbits").exists(), reason="needs a C++ compiler")
def test_a_cxx_project_builds_against_it(prefix, outside, tmp_path):
    source = prefix / "share/tailrace/examples/cpp"
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror"]
    launch(["cmake", "-S", source, "-B", "b", *options], tmp_path, env=outside)
    launch(["cmake", "--build", "b"], tmp_path, env=outside)
    launch(["b/orbits", source / "orbits.yaml", 5, 20], tmp_path, 2, env=outside)
    with h5py.File(tmp_path / "out/tracks.h5") as file:
        assert file["id"][:].tolist() == [0, 1, 2, 3, 4]
        assert (file["position"][1, 0] ** 2).sum() == pytest.approx(1, abs=1e-4)


def test_a_program_builds_with_pkg_config(prefix, outside, tmp_path):
    env = outside | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = launch(["pkg-config", "--cflags", "--libs", "tailrace"], tmp_path, env=env).stdout
    source = prefix / "share/tailrace/examples/heat/heat.c"
    launch(["mpicc", source, *flags.split(), "-o", "heat"], tmp_path, env=env)
    run_heat(tmp_path / "heat", prefix, tmp_path, outside)


@pytest.mark.parametrize("language", ["c", "c++"])
def test_each_header_compiles_alone(prefix, outside, tmp_path, language):
    headers = [prefix / "include/tailrace.h", *(prefix / "include/tailrace").glob("*.h")]
    flags = ["-fsyntax-only", "-Wall", "-Wextra", "-Werror", "-DOMPI_SKIP_MPICXX"]
    launch(
        ["mpicc", *flags, f"-I{prefix}/include", "-x", language, *headers], tmp_path, env=outside
    )


def test_no_text_file_names_the_build(prefix):
    for path in filter(lambda path: path.is_file(), prefix.rglob("*")):
        content = path.read_bytes()
        if b"\0" not in content:
            for tree in (BUILD, ROOT / "core", ROOT / "build/stage"):
                assert str(tree).encode() not in content, path
