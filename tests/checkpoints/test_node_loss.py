"""A node of the test cluster dies with its file-system client, and loses what it had not synced.

`make test-node-loss` runs these one at a time, since they take their nodes from under any other.
"""

import os
import random
import re
import shutil
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

import h5py
import pytest
from checkpoints.support import tool
from checkpoints.test_kills import MODES, outcome, plasma
from harness import CLUSTER

NODES, KILLS_A_RUN = 3, 10
pytestmark = pytest.mark.skipif(
    not os.environ.get("TAILRACE_NODE_LOSS"), reason="make test-node-loss runs it"
)


def crash(node):
    subprocess.run([os.environ["CLUSTER_CRASH"], CLUSTER[node]], check=True, timeout=60)


def test_a_crash_loses_the_writes_that_were_not_synced(tmp_path):
    script = f"""
import os, time
for name in "synced", "held":
    file = os.open("{tmp_path}/" + name, os.O_WRONLY | os.O_CREAT)
    os.write(file, b"data")
    if name == "synced":
        os.fsync(file)
print(flush=True)
time.sleep(60)"""
    command = [os.environ["CLUSTER_RSH"], CLUSTER[0], "python"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as node:
        node.stdin.write(script)
        node.stdin.close()
        node.stdout.readline()
        crash(0)
    assert [(tmp_path / name).read_text() for name in ("synced", "held")] == ["data", ""]


def crash_later(watched, before, node, seconds, ended):
    """Counting from the job's first save leaves out MPI's start, whose length varies."""
    while set(watched.glob("*")) == before and not ended.is_set():
        time.sleep(0.002)
    time.sleep(seconds)
    crash(node)


def is_running():
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if re.search(r"\(plasma\) [^Z]", path.read_text()):
                return True
    return False


def run(directory, mode, steps, **how):
    ranks = NODES * (2 if mode == "server" else 1)
    return plasma(directory, mode, steps, ranks=ranks, nodes=NODES, **how)


def run_and_crash(directory, mode, node, seconds):
    watched, ended = directory / "node0", threading.Event()
    arguments = watched, set(watched.glob("*")), node, seconds, ended
    killer = threading.Thread(target=crash_later, args=arguments)
    killer.start()
    result = run(directory, mode, 100_000, check=False)
    ended.set()
    killer.join()
    # The launcher may return before the other nodes' ranks have gone, with their locks.
    while is_running():
        time.sleep(0.02)
    return result


def newest_save(directory):
    found = re.search(r"takes save (\d+)", tool(directory, "verify").stdout)
    return int(found[1]) if found else 0


def recorded_steps(directory):
    if not (directory / "out/diagnostics.h5").exists():
        return []
    with h5py.File(directory / "out/diagnostics.h5") as file:
        return list(file["step"])


@pytest.mark.parametrize("seed", range(10))
def test_every_restart_continues_as_if_no_node_had_died(tmp_path, seed):
    """From seed 6 on, a node also loses its own disk, so a restart may go back to an older save."""
    chance, mode, keeps_disk = random.Random(seed), MODES[seed % len(MODES)], seed < 6
    job, reference = tmp_path / "job", tmp_path / "reference"
    job.mkdir()
    reference.mkdir()
    for _ in range(KILLS_A_RUN):
        node, save, recorded = chance.randrange(NODES), newest_save(job), recorded_steps(job)
        result = run_and_crash(job, mode, node, chance.uniform(0, 0.6))
        for start in map(int, re.findall(r"starting after step (\d+)", result.stdout)):
            assert recorded[: start // 2] == list(range(2, start + 1, 2))
            assert start == save or not keeps_disk
        committed = map(int, re.findall(r"save (\d+) is committed", result.stderr))
        assert newest_save(job) >= max([save, *committed])
        if not keeps_disk and newest_save(job) >= 4:
            shutil.rmtree(job / f"node{node}")
    end = max(newest_save(job), *recorded_steps(job)) // 4 * 4 + 8
    run(job, mode, end)
    plasma(reference, "off", end, ranks=1, nodes=1)
    (state, history), (unbroken_state, unbroken_history) = outcome(job), outcome(reference)
    assert history == unbroken_history
    assert state == unbroken_state or not keeps_disk  # Otherwise it is of another step.
