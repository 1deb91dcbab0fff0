"""Settings for every pytest suite of the C parts."""

import os

import pytest

# An h5py built for MPI imports mpi4py, and a process that has started MPI cannot run mpiexec.
os.environ["MPI4PY_RC_INITIALIZE"] = "0"


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    """Under ci/cluster, the tests' folders are on its file system."""
    if "CLUSTER_DIR" in os.environ and not config.option.basetemp:
        config.option.basetemp = os.path.join(os.environ["CLUSTER_DIR"], "tests")
