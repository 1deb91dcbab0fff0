import json
import sys
from pathlib import Path

import pytest
from harness import BUILD, SANITIZED, launch

RUN = BUILD / "bin/tailrace-run"


@pytest.fixture
def unchanged(tmp_path):
    """Runs a command in a folder, under tailrace-run unless `served` is false."""

    def run(*command, ranks=2, served=True, options=(), folder=".", env=None, **how):
        (tmp_path / folder).mkdir(exist_ok=True)
        prefix = [RUN, "--report", "io.json", *options] if served else []
        env = {"LD_PRELOAD": "", "MPI4PY_RC_INITIALIZE": "1"} | (env or {})
        return launch([*prefix, *command], tmp_path / folder, ranks, env=env, **how)

    return run


@pytest.fixture
def scenario(unchanged):
    """Runs a function of scenarios.py."""
    if SANITIZED:
        pytest.skip("Python is not built with the sanitizers")
    pytest.importorskip("mpi4py")
    script = Path(__file__).parent / "scenarios.py"
    return lambda name, **how: unchanged(sys.executable, "-m", "mpi4py", script, name, **how)


@pytest.fixture
def streams(tmp_path):
    return lambda folder=".": json.loads((tmp_path / folder / "io.json").read_text())["streams"]
