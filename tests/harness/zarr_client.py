"""Calls the functions of zarr_server.py. Zarr's libraries are in the environment of ci/readers.yml
and take a second to load, so each pytest worker keeps one process of them."""

import atexit
import functools
import os
import pickle
import subprocess
from pathlib import Path

import pytest

from harness.launch import ROOT

PYTHON = ROOT / "build/readers/bin/python"


@functools.cache
def server():
    left_out = ("PYTHONPATH", "LD_LIBRARY_PATH", "LD_PRELOAD")
    env = {key: value for key, value in os.environ.items() if key not in left_out}
    command = [PYTHON, "-P", Path(__file__).with_name("zarr_server.py")]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)
    atexit.register(process.communicate)
    return process


def ask(function, *arguments, **keywords):
    if not list(PYTHON.parents[1].glob("lib/*/site-packages/tensorstore")):
        pytest.skip("Zarr's readers are not installed; `ci/toolchain readers` does that")
    pickle.dump((function, arguments, keywords), server().stdin)
    server().stdin.flush()
    failure, result = pickle.load(server().stdout)
    assert not failure, failure
    return result
