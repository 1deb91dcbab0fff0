import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, SANITIZED, launch

SOURCE = Path(__file__).parent / "history.f90"
LIBRARIES = BUILD / "lib/tailrace/pio/lib"
MODULES = BUILD / "core/bindings/pio/fortran/tailrace_piof-modules"


def run(folder, modules, libraries, nodes=None):
    folder.mkdir()
    link = [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lpiof", "-lpioc"]
    # mpifort would put its own folder, which has ParallelIO, first.
    compiler, *mpi = subprocess.check_output(["mpifort", "-show"], text=True).split()
    sanitizers = ["-fsanitize=address,undefined"] * SANITIZED
    launch([compiler, f"-I{modules}", *sanitizers, SOURCE, *link, *mpi, "-o", "history"], folder)
    assert str(libraries) in launch(["ldd", "history"], folder).stdout
    printed = launch(["./history"], folder, 2, nodes=nodes).stdout
    return printed, launch(["ncdump", "h.nc"], folder).stdout


@pytest.mark.skipif(not (LIBRARIES / "libpiof.so").exists(), reason="libpiof is not built")
def test_a_model_prints_and_writes_the_same_with_either_module(tmp_path, real_pio):
    if not shutil.which("mpifort") or not real_pio.with_name("libpiof.so").exists():
        pytest.skip("ParallelIO's Fortran library is not installed")
    theirs = run(tmp_path / "theirs", real_pio.parents[1] / "include", real_pio.parent, nodes=1)
    assert '"three"' in theirs[1]
    assert run(tmp_path / "ours", MODULES, LIBRARIES) == theirs
