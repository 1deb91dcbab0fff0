"""Calls the functions of zarr_server.py, which runs where Zarr's libraries are installed."""

import pickle
from pathlib import Path

from harness.launch import reader_process


def ask(function, *arguments, **keywords):
    server = reader_process(Path(__file__).with_name("zarr_server.py"), "tensorstore")
    pickle.dump((function, arguments, keywords), server.stdin)
    server.stdin.flush()
    failure, result = pickle.load(server.stdout)
    assert not failure, failure
    return result
