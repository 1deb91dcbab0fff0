"""Readers for the formats whose libraries a site provides, through those libraries' own code."""

import io
import json
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from harness import BUILD
from harness.launch import environment

from conformance.readers import Contents, raw_attributes, raw_dtype


def sion_tool(name, *arguments):
    cache = (BUILD / "CMakeCache.txt").read_text()
    folder = Path(re.search(r"^SIONLIB_CONFIG:\w+=(.*)$", cache, re.MULTILINE)[1]).parent
    return subprocess.check_output([folder / name, *arguments], timeout=60).decode()


def sion_tasks(path):
    """The bytes of each task."""
    with tempfile.TemporaryDirectory() as folder:
        sion_tool("sionsplit", path, f"{folder}/")
        return [task.read_bytes() for task in sorted(Path(folder).iterdir())]


def described(about):
    """All but the values, which hold what is read where nothing was written."""
    out = Contents()
    out.attributes["/"] = raw_attributes(about)
    for name, item in about["variables"].items():
        first = [about.get("record_dimension")] * (
            "record_dimension" in about and "once" not in item
        )
        out.attributes[name] = raw_attributes(item)
        out.dimensions[name] = first + item.get("dimensions", [])
        out.values[name] = np.zeros(item["shape"], raw_dtype(item["dtype"]))
        if "_FillValue" in out.attributes[name]:
            out.values[name][...] = out.attributes[name]["_FillValue"]
    return out


def sion(path):
    tasks = sion_tasks(path)
    text_bytes, table_bytes = np.frombuffer(tasks[0][-24:-8], np.int64)
    index = tasks[0][-24 - table_bytes - text_bytes : -24]
    out = described(json.loads(index[:text_bytes]))
    table = iter(np.frombuffer(index[text_bytes:], np.int64))
    streams, decompositions = [io.BytesIO(task) for task in tasks], {}
    for number, array in enumerate(out.values.values()):
        if (model := next(table)) == number:
            owners = [stream for stream in streams for _ in range(next(table))]
            rows = [[next(table) for _ in range(2 * array.ndim)] for _ in owners]
            decompositions[number] = list(zip(owners, rows, strict=True))
        for stream, row in decompositions[model]:
            start, size = row[: array.ndim], row[array.ndim :]
            box = array[(*(slice(a, a + n) for a, n in zip(start, size, strict=True)), ...)]
            box[...] = np.frombuffer(stream.read(box.nbytes), box.dtype).reshape(size)
    return out


def typhon_states(path):
    """Each state as a dict. Its `objects` are dicts too, with their `values`."""
    command = [BUILD / "bin/typhonio-dump", path]
    env = environment(None) | {"ASAN_OPTIONS": "detect_leaks=0"}  # TyphonIO has some.
    stream, states = io.BytesIO(subprocess.check_output(command, env=env, timeout=60)), []
    for line in iter(stream.readline, b""):
        found = json.loads(line)
        dtype = np.dtype(found["dtype"])
        found["values"] = np.frombuffer(stream.read(found["count"] * dtype.itemsize), dtype)
        if "state" in found:
            states.append(found | {"objects": []})
        else:
            states[-1]["objects"].append(found)
    return states


def typhon(path):
    states = typhon_states(path)
    abouts = [json.loads(state["objects"][0]["values"].tobytes()) for state in states]
    out, records = described(abouts[-1]), []
    for state, about in zip(states, abouts, strict=True):
        blanks, values = described(about).values, {}
        for found in state["objects"]:
            if name := found.get("quantity") or found.get("scalar"):
                values[name] = found["values"].view(blanks[name].dtype).reshape(blanks[name].shape)
        if state["state"] == "once" or "record_dimension" not in about:
            out.values |= values
        else:
            records.append(values)
    for name, item in abouts[-1]["variables"].items():
        if "record_dimension" in abouts[-1] and "once" not in item:
            out.values[name] = np.array([found.get(name, out.values[name]) for found in records])
    return out
