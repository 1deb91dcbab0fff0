"""A rank of `plasma` is killed again and again, and the run must end as if it never had been."""

import random
import re
import sys
from pathlib import Path

import h5py
import pytest
from checkpoints.support import tool
from harness import BUILD, CLUSTER, ROOT, launch

MODES = ["off", "thread", "server"]
CALLS = {"pwrite64": 60, "fdatasync": 20, "fsync": 30, "rename": 20, "unlink": 30, "mkdir": 6}
STEPS_A_LAUNCH = 40
STRATEGY = """
include: %s
logging: info
checkpoints:
  state:
    data: [step, distribution]
    save_on: step_done
    restore_on: restart
    async: %s
    levels:
      local: {dir: 'node${tr.node}'}
      partner: {every: 2}
      erasure: {group: 2, every: 3}
      global: {dir: shared, every: 4}
"""


def plasma(directory, mode, steps, **how):
    text = STRATEGY % (ROOT / "examples/plasma/strategies/data.yaml", f"'{mode}'")
    (directory / "strategy.yaml").write_text(text + "servers: {per_node: 1}" * (mode == "server"))
    how = {"ranks": ranks_for(mode), "nodes": 2} | how
    return launch([BUILD / "bin" / "plasma", "strategy.yaml", 24, steps], directory, **how)


def ranks_for(mode):
    return 4 if mode == "server" else 3


def at_a_system_call(chance):
    call = chance.choice(list(CALLS))
    inject = f"inject={call}:signal=KILL:when={chance.randint(1, CALLS[call])}"
    return ["strace", "-f", "-o", "trace", "-e", f"trace={call}", "-e", inject]


def at_a_time(chance):
    return [
        sys.executable,
        Path(__file__).with_name("kill_later.py"),
        "node0",
        chance.expovariate(20),
    ]


def stored_step(directory):
    """By the tool, which must find no damage. Each step is one save, so their numbers agree."""
    result = tool(directory, "verify")
    assert "!" not in result.stdout, result.stdout
    found = re.search(r"takes save (\d+)", result.stdout)
    return int(found[1]) if found else 0


def check_start(result, step):
    assert re.findall(r"starting after step (\d+)", result.stdout) in ([], [str(step)])
    # MPICH 5.0 itself may crash in a collective whose peer died on another host.
    assert CLUSTER or "Segmentation" not in result.stdout, result.stdout + result.stderr
    assert not re.search("skipping|recovered|cannot", result.stderr), result.stderr


def outcome(directory):
    with h5py.File(max(directory.glob("shared/*/state.h5"))) as file:
        found = {name: file[name][()].tobytes() for name in file}
    with h5py.File(directory / "out/diagnostics.h5") as file:
        return found, {name: file[name][()].tobytes() for name in file}


def campaign(directory, seed, kills):
    chance, mode, step = random.Random(seed), MODES[seed % len(MODES)], 0
    run, reference = directory / "run", directory / "reference"
    run.mkdir()
    reference.mkdir()
    while kills:
        wrap = {
            chance.randrange(ranks_for(mode)): chance.choice([at_a_system_call, at_a_time])(chance)
        }
        result = plasma(run, mode, step + STEPS_A_LAUNCH, wrap=wrap, check=False)
        check_start(result, step)
        committed = re.findall(r"save (\d+) is committed", result.stderr)
        step, before = stored_step(run), step
        assert step >= max(map(int, [before, *committed]))
        kills -= result.returncode != 0
    end = step // 4 * 4 + 4  # A save to the global level.
    last = plasma(run, mode, end)
    assert "starting after" in last.stdout
    check_start(last, step)
    plasma(reference, "off", end, ranks=1, nodes=1)
    assert outcome(run) == outcome(reference)


@pytest.mark.parametrize("seed", range(3))
def test_a_few_kills(tmp_path, seed):
    campaign(tmp_path, seed, 2)


@pytest.mark.large
@pytest.mark.parametrize("seed", range(100, 120))
def test_two_hundred_kills(tmp_path, seed):
    campaign(tmp_path, seed, 10)
