"""pip builds the library with the Python package. This needs an index, for the build backend."""

import sys

import h5py
import pytest
from harness import ROOT, SANITIZED, launch, needs_plugin

pytestmark = [
    pytest.mark.large,
    needs_plugin("hdf5"),
    pytest.mark.skipif(SANITIZED, reason="pip makes a build of its own"),
]
PACKAGE = "core/bindings/python"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_example_runs_in_a_new_environment(source, outside, tmp_path):
    env = outside | {"CMAKE_BUILD_PARALLEL_LEVEL": "2", "MPI4PY_RC_INITIALIZE": "1"}

    def run(*command, ranks=None):
        # The harness puts the build's library on LD_LIBRARY_PATH, and `outside` takes it off.
        return launch(command, tmp_path, ranks, env=env, timeout=1800).stdout

    run(sys.executable, "-m", "venv", "venv")
    if source == "wheel":
        run("venv/bin/pip", "wheel", "--no-deps", "--wheel-dir=dist", ROOT / PACKAGE)
        run("venv/bin/pip", "install", *tmp_path.glob("dist/tailrace-*.whl"))
    else:
        run("venv/bin/pip", "install", f"git+{ROOT.as_uri()}#subdirectory={PACKAGE}")

    maps = run("venv/bin/python", "-c", "import tailrace; print(open('/proc/self/maps').read())")
    libraries = {line.split()[-1] for line in maps.splitlines() if "libtailrace" in line}
    assert [path.startswith(f"{tmp_path}/venv/") for path in libraries] == [True]
    assert "all is well" in run("venv/bin/tailrace-doctor", "--quick", ranks=2)

    example = ROOT / "examples/python"
    for strategy in ("history.yaml", "in_situ.yaml"):
        ripple = [example / "ripple.py", example / strategy, 16, 20]
        run("venv/bin/python", "-m", "mpi4py", *ripple, ranks=2)
    with h5py.File(tmp_path / "out/ripple.h5") as history:
        assert list(history["step"]) == [10, 20] and history["height"].shape == (2, 16, 16)
        with h5py.File(tmp_path / "out/crests.h5") as crests:
            assert crests["crest"][19] == history["height"][1].max() > 0
