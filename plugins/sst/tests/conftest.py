"""Readers that run beside a job, on the loopback interface."""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from harness.launch import CLUSTER


class Reader:
    """The methods that take a job add steps to it."""

    def __init__(self, directory, name, process):
        self.directory, self.name, self.process = directory, name, process

    def join(self, job):
        """Register with a stream that is open. It is admitted at the end of the next write."""
        registered = f"grep -q 'Waiting for writer response' {self.name}.log"
        job.shell(f"touch {self.name}.go; until {registered}; do sleep 0.02; done; sleep 0.3")

    def reach(self, job, mark):
        """Wait for its Nth step, or for "closed", and for its message to arrive."""
        job.shell(f"until [ -e {self.name}.{mark} ]; do sleep 0.02; done; sleep 0.1")

    def signal(self, job, name):
        job.shell(f"kill -{name} {self.process.pid}; sleep 0.1")

    def steps(self, *, ended=True):
        if ended:
            status = self.process.wait(60)
            assert status == 0, (self.directory / f"{self.name}.log").read_text()[-3000:]
        return pickle.loads((self.directory / f"{self.name}.steps").read_bytes())

    def numbers(self, **how):
        return [step["number"] for step in self.steps(**how)]


class Readers:
    def __init__(self, directory):
        self.directory, self.started = directory, []

    def start(self, *, file="live", late=False, limit=None, then="close"):
        """After `limit` steps it does `then`: "close", "pause", or a signal's name. With
        "while " before that name, the signal comes while it fetches the next step."""
        name = f"reader{len(self.started)}"
        if not late:
            (self.directory / f"{name}.go").touch()
        how = {"name": name, "file": file, "limit": limit, "then": then}
        with (self.directory / f"{name}.log").open("w") as log:
            process = subprocess.Popen(
                [
                    sys.executable,
                    Path(__file__).with_name("reader.py"),
                    json.dumps(how),
                ],
                cwd=self.directory,
                # With this address, ADIOS2 sends nothing to its makers' server of names.
                env=os.environ | {"SstCPVerbose": "4", "ATOM_SERVER_HOST": "0.0.0.0"},
                stdout=log,
                stderr=log,
            )
        self.started.append(process)
        return Reader(self.directory, name, process)


@pytest.fixture(autouse=True)
def isolated(loopback_only):
    pass


@pytest.fixture
def readers(tmp_path):
    if CLUSTER:
        pytest.skip("each node of the test cluster has a loopback interface of its own")
    made = Readers(tmp_path)
    yield made
    for process in made.started:
        process.kill()
        process.wait()
