"""ADIOS2's own reader, as a program that a job steers through files named after it.

It opens the stream once NAME.go exists, creates NAME.N after its Nth step, and pickles what it
has read to NAME.steps. Its one argument is JSON; see `Readers.start`.
"""

import json
import os
import pickle
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import adios2
import numpy as np


def wait_for(path: str) -> None:
    while not os.path.exists(path):
        time.sleep(0.01)


def read_array(stream: Any, name: str) -> Any:
    """Stream.read() divides by zero for an array without elements."""
    shape = stream.inquire_variable(name).shape()
    return np.empty(shape) if 0 in shape else np.copy(stream.read(name))


def read_step(stream: Any, io: Any) -> dict[str, Any]:
    step = {name: read_array(stream, name) for name in stream.available_variables()}
    step["attributes"] = {name: stream.read_attribute(name) for name in io.available_attributes()}
    return step | {"number": stream.engine.current_step()}


def main(name: str, file: str, limit: int | None, then: str) -> None:
    library = adios2.Adios()
    io = library.declare_io("reader")
    io.set_engine("SST")
    io.set_parameters({"DataTransport": "WAN", "NetworkInterface": "lo"})
    Path(f"{name}.ready").touch()
    wait_for(f"{name}.go")
    wait_for(f"{file}.sst")  # ADIOS2 would look only now and then.
    stream = adios2.Stream(io, file, "r")
    steps: list[dict[str, Any]] = []
    while stream.begin_step() == adios2.bindings.StepStatus.OK:
        if len(steps) == limit and then.startswith("while "):
            subprocess.Popen(["sh", "-c", f"sleep 0.01; kill -{then[9:]} {os.getpid()}"])
        steps.append(read_step(stream, io))
        stream.end_step()
        Path(f"{name}.steps").write_bytes(pickle.dumps(steps))
        Path(f"{name}.{len(steps)}").touch()
        if len(steps) != limit:
            continue
        if then == "close":
            break
        if then == "pause":
            wait_for(f"{name}.resume")
        elif not then.startswith("while "):
            os.kill(os.getpid(), signal.Signals[then])
    stream.close()
    Path(f"{name}.closed").touch()


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
