"""GPU memory through Python, and through the MPI-IO of an unchanged program."""

import importlib.util
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import BUILD, SANITIZED, gpu, launch

pytestmark = pytest.mark.skipif(
    SANITIZED or not importlib.util.find_spec("tailrace"), reason="needs the Python package"
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where gpu_arrays.py has run, which checks its own reads."""
    folder = tmp_path_factory.mktemp("arrays")
    program = [Path(__file__).with_name("gpu_arrays.py"), BUILD / "standin/gpu.so"]
    command = [BUILD / "bin/tailrace-run", sys.executable, "-m", "mpi4py", *program]
    env = gpu("cuda") | {"MPI4PY_RC_INITIALIZE": "1", "TAILRACE_SERVE": "all"}
    launch(command, folder, 2, env=env)
    return folder


def test_strided_arrays_of_both_protocols_are_written(folder):
    own = [[41, 31, 21, 11], [43, 33, 23, 13], [45, 35, 25, 15]]
    with h5py.File(folder / "a.h5") as file:
        assert file["a"][:].tolist() == file["b"][:].tolist() == own + (np.add(own, 100)).tolist()
        assert file["p"][:].tolist() == [(1, 0.5), (2, 1.5)]


def test_a_pointer_on_the_host_may_lead_to_the_gpu(folder):
    with h5py.File(folder / "link.h5") as file:
        assert list(file["link"]) == [7, 8, 9]


def test_a_temporary_is_copied_when_it_is_shared(folder):
    with h5py.File(folder / "brief.h5") as file:
        assert list(file["brief"]) == [7, 8, 9]


def test_collective_mpi_io_takes_scattered_gpu_memory(folder):
    assert np.fromfile(folder / "raw.bin").tolist() == [20, 21, 3, 7, 120, 121, 103, 107]
