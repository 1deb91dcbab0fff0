"""What `tailrace advise` prints, given to the real runtime."""

import json
import random
import re
import sys
from importlib.util import find_spec

import h5py
import numpy as np
import pytest
from harness import BUILD, SANITIZED, Job, launch
from harness.launch import ROOT

pytest.importorskip("tailrace_configurator", reason="needs `make configurator`")

from tailrace_configurator.advice.advise import advise
from tailrace_configurator.advice.includes import with_absolute_includes
from tailrace_configurator.check import check
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.sites.catalog import SHIPPED, read_profile
from tailrace_configurator.strategy.compiler import StrategyText
from tailrace_configurator.strategy.job import Job as JobSize

EXAMPLES = ROOT / "examples"
STRATEGIES = {
    f"{example}-{path.stem}": path
    for example, pattern in (("heat", "strategies/*"), ("plasma", "strategies/*"), ("python", "h*"))
    for path in sorted((EXAMPLES / example).glob(f"{pattern}.yaml"))
    if path.stem != "data"
}
COMMANDS = {
    "heat": [BUILD / "bin/heat"],
    "plasma": [BUILD / "bin/plasma"],
    "python": [sys.executable, "-m", "mpi4py", EXAMPLES / "python/ripple.py"],
}
SIZE, STEPS = 24, 20


def advised(path, site, nodes, ranks_per_node, side, portable=False, **facts):
    values = {} if path.parent.name == "python" else {"local": f"{side},{side}"}
    size = JobSize(nodes=nodes, ranks_per_node=ranks_per_node, values=values, **facts)
    advice = advise(with_absolute_includes(StrategyText.from_file(path)), site, size, portable)
    assert advice.clean, (path, site.name, size, advice.findings)
    return advice.text


def run(name, strategy, folder, ranks, nodes=1, steps=STEPS):
    folder.mkdir(exist_ok=True)
    command = [*COMMANDS[name.split("-")[0]], strategy, SIZE, steps]
    env = {"MPI4PY_RC_INITIALIZE": "1", "TMPDIR": str(folder)}
    return launch(command, folder, ranks, nodes=nodes, env=env)


def written(folder):
    """Every dataset of the streams' HDF5 files, without the parts under an index."""
    found = {}
    for path in folder.glob("out/*.h5"):
        with h5py.File(path) as file:
            found |= {(path.name, key): file[key][()] for key in file}
    return found


@pytest.mark.large
def test_advice_for_every_site_and_size_loads(tmp_path):
    chance, texts = random.Random(1), set()
    for site in map(read_profile, sorted(SHIPPED.iterdir())):
        most, cores = site.nodes.count, site.nodes.usable_cores or site.nodes.cores or 4
        for nodes in sorted({1, min(chance.randint(2, 9), most), chance.randint(1, most), most}):
            for path in chance.sample(list(STRATEGIES.values()), 3):
                side, portable = chance.choice([8, 128, 512]), chance.random() < 0.3
                text = advised(path, site, nodes, cores, side, portable, node_mtbf="5y")
                texts.add(re.sub(r"(?m)^ *#.*\n", "", text))
    # Server ranks end with their first finalize, so such a strategy takes a launch of its own.
    served = sorted(text for text in texts if "servers:" in text)
    env = dict.fromkeys(re.findall(r"\$\{env\.(\w+)\}", "".join(texts)), "unused")
    for group in [sorted(texts - set(served)), *([text] for text in chance.sample(served, 3))]:
        job = Job(tmp_path, ranks=8, nodes=4, env=env, timeout=600)
        for text in group:
            job.init(text)
            job.finalize()
        job.run(dies=group[0] in served)
        assert all(step.statuses for step in job.steps)


@pytest.mark.parametrize("name", STRATEGIES)
def test_advice_for_the_workstation_runs_an_example_to_the_same_values(tmp_path, name):
    if name.startswith("python") and (SANITIZED or not find_spec("tailrace")):
        pytest.skip("needs the Python package")
    site = read_profile(SHIPPED / "workstation.yaml")
    (tmp_path / "tuned.yaml").write_text(advised(STRATEGIES[name], site, 1, 2, SIZE))
    ran = run(name, tmp_path / "tuned.yaml", tmp_path / "tuned", 2)
    assert "warning" not in ran.stderr
    plain = STRATEGIES["plasma-debug" if name.startswith("plasma") else name]
    run(name, plain, tmp_path / "plain", 2)
    assert written(tmp_path / "plain")
    np.testing.assert_equal(written(tmp_path / "tuned"), written(tmp_path / "plain"))


def test_advice_for_a_cluster_saves_to_local_disks_and_restarts(tmp_path):
    facts = {
        "nodes": {"count": 4, "cores": 4, "memory": "256GiB"},
        "local_storage": [{"kind": "nvme", "path": str(tmp_path / "ssd"), "capacity": "1TB"}],
        "filesystems": [{"name": "scratch", "kind": "gpfs", "mount": "/scratch"}],
    }
    site = Profile.model_validate({"tailrace_profile": 1, "name": "pond", **facts})
    (tmp_path / "tuned.yaml").write_text(advised(STRATEGIES["plasma-disks"], site, 4, 1, 4096))
    run("plasma", tmp_path / "tuned.yaml", tmp_path, 4, nodes=4)
    assert any((tmp_path / "ssd").iterdir())
    again = run("plasma", tmp_path / "tuned.yaml", tmp_path, 4, nodes=4, steps=STEPS + 10)
    assert f"after step {STEPS}\n" in again.stdout
    assert json.loads((tmp_path / "out/report.json").read_text())["checkpoints"]["state"]["count"]


DATA = "data: {x: {type: array, subtype: double, size: 4, global: concatenate}}\n"
STREAM = DATA + "streams: {NAME: {on_event: e, write: [x], file: x.h5, %s}}\n"
LEVELS = "{local: {dir: l}, global: {dir: g}, %s}"
CHECKPOINT = DATA + "checkpoints: {NAME: {save_on: e, data: [x], levels: " + LEVELS + "}}\n"
LIMITS = [
    STREAM % "rearrange: {io_ranks: 2, stride: 2}",
    STREAM % "rearrange: {io_ranks: 2, stride: 3}",
    STREAM % "rearrange: {io_ranks: 2, stride: 4}",
    STREAM % "files: 9",
    CHECKPOINT % "partner: {}",
    CHECKPOINT % "erasure: {group: 2}",
    CHECKPOINT % "erasure: {group: 4}",
]


@pytest.mark.parametrize(("nodes", "ranks_per_node"), [(1, 3), (2, 2)])
def test_the_check_and_the_runtime_agree_on_limits(tmp_path, nodes, ranks_per_node):
    """An error means that the job fails, or warns that it does not get what it asks for."""
    job, steps = Job(tmp_path, ranks=nodes * ranks_per_node, nodes=nodes), []
    texts = [text.replace("NAME", f"case{number}") for number, text in enumerate(LIMITS)]
    for text in texts:
        job.init(text, fails=...)
        job.call("begin", "e", fails=...)
        job.expose("x", np.zeros(4), fails=...)
        steps.append(job.call("end", fails=...))
        job.finalize(fails=...)
    printed = job.run().stderr
    size, outcomes = JobSize(nodes=nodes, ranks_per_node=ranks_per_node), set()
    for number, (text, step) in enumerate(zip(texts, steps, strict=True)):
        fails, warns = any(step.statuses.values()), f"case{number}" in printed
        worst = {finding.severity for finding in check(StrategyText(text), None, size).faults}
        assert (fails or warns) == bool(worst), (text, worst, printed)
        assert "error" in worst or not fails, text
        outcomes.add(fails)
    assert outcomes == {True, False}
