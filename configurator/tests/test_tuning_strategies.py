"""Tuning the user's own strategy, and taking the result to a strategy or a profile."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from strategies import content, site, stream

from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.tuning import tune

MINE = stream("rearrange: {method: none}  # from an old note; append: false", "out.nc")
DATA = Path(__file__).parent / "data"


@pytest.fixture
def tried(monkeypatch):
    """A modelled machine on which rearranging is ten times as fast."""
    trials, real = [], tune.Trials

    def run(session, changes, limit):
        trials.append(next(iter(session._styled(changes).style.streams.values())))
        return (1 if trials[-1].get("rearrange.method") == "none" else 0.1) + len(trials) % 3 / 1000

    monkeypatch.setattr(tune, "Trials", lambda *a: real(*a, clock=lambda: len(trials) * 0.5))
    monkeypatch.setattr(tune.Session, "_run", run)
    return trials


@pytest.fixture
def result(tried, tailrace):
    Path("io.yaml").write_text(MINE)
    ran = tailrace("tune", "io.yaml", "--set=n=4000000", "--dir=d", "--ranks=2", "--result=r.json")
    assert ran.status == 0, ran.err
    return ran.out, {"name": "r.json", "text": Path("r.json").read_text()}


def test_the_strategy_comes_back_with_its_comments_its_format_and_the_winner(result, tried):
    text, _ = result
    tuned, mine = content(text), content(MINE)
    assert tuned["streams"]["s"].get("rearrange", {}).get("method") != "none"
    assert text.startswith("# The user's own words.\n") and tuned["data"] == mine["data"]
    assert tuned["streams"]["s"]["file"] == "out.nc"
    assert len({settings.get("backend") for settings in tried}) == 1


def test_a_result_applies_to_the_strategy_as_it_is_now(result, client):
    edited = MINE.replace("out.nc", "later.nc")
    answer = client.post("/api/v1/tuning/apply", json={"result": result[1], "text": edited}).json()
    assert answer["text"] == result[0].replace("out.nc", "later.nc")


def test_a_strategy_without_sizes_says_what_to_give(tailrace):
    Path("io.yaml").write_text(MINE)
    ran = tailrace("tune", "io.yaml", "--dir=d")
    assert ran.status != 0 and "--set n=" in ran.err


def test_a_real_runs_report_names_the_strategy_and_its_sizes(tailrace, needs_plugin, repository):
    needs_plugin("hdf5")
    shutil.copytree(repository / "examples/heat/strategies", "io")
    heat = ["mpiexec", "-n", "2", "heat", "io/history.yaml", "256", "40"]
    subprocess.run(heat, check=True, timeout=60)
    ran = tailrace("tune", "out/report.json", "--dir=d", "--budget=4s", "--no-sync", "--json")
    assert ran.status == 0, ran.err
    summary = json.loads(ran.out)
    assert summary["stream"] == "history"
    assert summary["strategy"].startswith("# One file, with a record every ten steps.\n")


def attached(client, profile, **changes):
    changed = json.loads((DATA / "tuning-1.json").read_text()) | {"site": "pond"} | changes
    result = {"name": "r.json", "text": json.dumps(changed)}
    return client.post("/api/v1/tuning/attach", json={"result": result, "yaml": profile})


def test_results_of_two_backends_are_two_whole_entries(client, result):
    measured = json.loads(result[1]["text"]) | {"site": "pond", "filesystem": "scratch"}
    measured["filesystem_kind"] = "lustre"
    first = attached(client, site().to_yaml(), **measured).json()["text"]
    for candidate in measured["candidates"]:
        candidate["settings"]["backend"] = "adios2"
    both = Profile.from_yaml(attached(client, first, **measured).json()["text"], "p").tuned
    assert both[0].backend == "adios2" and both[1:] == Profile.from_yaml(first, "p").tuned
    assert all(entry.filesystem == "scratch" and entry.max_size < 1 << 30 for entry in both)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"site": "lake"}, "says nothing about pond"),
        ({"filesystem": None, "filesystem_kind": "local"}, "lists none such"),
    ],
)
def test_a_result_from_elsewhere_is_refused(client, changes, words):
    answer = attached(client, site().to_yaml(), **changes)
    assert answer.is_client_error and words in answer.text
