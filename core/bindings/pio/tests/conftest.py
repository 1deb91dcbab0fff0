import os
import shutil
import sys
from pathlib import Path

import pytest
from harness import BUILD, SANITIZED, launch

HERE = Path(__file__).parent
OURS = BUILD / "lib/tailrace/pio/lib/libpioc.so"


@pytest.fixture
def real_pio():
    """The toolchain's ParallelIO, which lies beside its MPI."""
    library = Path(os.path.realpath(shutil.which("mpiexec"))).parents[1] / "lib/libpioc.so"
    if not library.exists():
        pytest.skip("ParallelIO itself is not installed")
    return library


@pytest.fixture
def run_pio(tmp_path):
    if not OURS.exists():
        pytest.skip("TAILRACE_PIO is off")

    def run(script, *words, ranks=2, library=OURS, folder=tmp_path, strategy=None, **how):
        folder.mkdir(exist_ok=True)
        env = {"LIBPIOC": str(library), "MPI4PY_RC_INITIALIZE": "1"}
        if SANITIZED:
            pytest.skip("Python is not built with the sanitizers")
        if strategy:
            (folder / "rules.yaml").write_text(strategy)
            env["TAILRACE_STRATEGY"] = "rules.yaml"
        command = [sys.executable, "-m", "mpi4py", HERE / script, *words]
        return launch(command, folder, ranks, env=env | how.pop("env", {}), **how)

    return run
