"""Settings for every pytest suite of the C parts."""

import fcntl
import os
import socket
import struct

import pytest

# An h5py built for MPI imports mpi4py, and a process that has started MPI cannot run mpiexec.
os.environ["MPI4PY_RC_INITIALIZE"] = "0"
SET_INTERFACE_FLAGS, UP = 0x8914, 1  # SIOCSIFFLAGS and IFF_UP.


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    """Under ci/cluster, the tests' folders are on its file system."""
    if "CLUSTER_DIR" in os.environ and not config.option.basetemp:
        config.option.basetemp = os.path.join(os.environ["CLUSTER_DIR"], "tests")


@pytest.fixture
def loopback_only():
    """ADIOS2's reader listens on every interface, so its tests get a network that has only one.
    The test cluster has no link out already."""
    if "CLUSTER_DIR" in os.environ:
        yield
        return
    with open("/proc/thread-self/ns/net") as outside:
        try:
            os.unshare(os.CLONE_NEWNET)
        except (AttributeError, PermissionError):
            pytest.skip("a network of its own needs root and Python 3.12")
        try:
            with socket.socket() as handle:
                fcntl.ioctl(handle, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
            yield
        finally:
            os.setns(outside, os.CLONE_NEWNET)
