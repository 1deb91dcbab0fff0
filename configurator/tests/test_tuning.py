"""The search on a modelled machine, whose times and clock are made up, and then on real replays."""

import json
import random
from pathlib import Path

import pytest
from strategies import GIB, content, job, stream

from tailrace_configurator.advice.advise import advise
from tailrace_configurator.replay.launch import OutOfTimeError, ReplayError
from tailrace_configurator.sites.catalog import read_profile
from tailrace_configurator.strategy.compiler import StrategyText
from tailrace_configurator.tuning import tune
from tailrace_configurator.tuning.noise import speedup
from tailrace_configurator.tuning.space import Space

POOR = """
streams:
  fields:
    path: library
    rearrange: {method: none}
    hints: {romio_cb_write: disable, romio_ds_write: disable}
"""


class Machine:
    """A trial takes `model(settings)` seconds at scale 1, give or take 5 %, and 0.3 s to launch."""

    def __init__(self, monkeypatch):
        self.model, self.tried, self.now = lambda settings: 1, [], 0.0
        self.chance, self.stop_after = random.Random(1), None
        real = tune.Trials
        monkeypatch.setattr(tune, "Trials", lambda *a: real(*a, clock=lambda: self.now))
        monkeypatch.setattr(tune.Session, "_run", lambda *arguments: self.run(*arguments))

    def run(self, session, changes, limit):
        if len(self.tried) == self.stop_after:
            raise KeyboardInterrupt
        replay = session._styled(changes)
        self.tried.append(replay.style.streams["fields"])
        seconds = self.model(self.tried[-1]) * replay.scale * self.chance.uniform(0.95, 1.05)
        self.now += min(seconds + 0.3, limit)
        if seconds + 0.3 > limit:
            raise OutOfTimeError("stopped")
        return seconds


@pytest.fixture
def machine(monkeypatch):
    return Machine(monkeypatch)


@pytest.fixture
def tuned(tailrace):
    Path("poor.yaml").write_text(POOR)

    def run(*options):
        ran = tailrace("tune", "interleaved", "--dir=d", "--ranks=2", "--json", *options)
        assert ran.status == 0, ran.err
        return json.loads(ran.out) | {"told": ran.err}

    return run


def rearranging_pays(settings):
    slow = 10 if settings.get("rearrange.method") == "none" else 1
    return slow * (0.1 if settings.get("rearrange.buffer") == "8MiB" else 0.2)


def test_a_poor_start_is_beaten_within_the_budget_in_interleaved_trials(machine, tuned):
    machine.model = rearranging_pays
    result = tuned("--strategy=poor.yaml", "--budget=60s")
    assert (result["verdict"], result["speedup"]) == ("winner", pytest.approx(20, rel=0.1))
    chosen = content(result["strategy"])["streams"]["fields"]
    assert chosen["rearrange"]["buffer"] == "8MiB" and chosen["rearrange"].get("method") != "none"
    assert machine.now <= 60
    starts = [i for i, settings in enumerate(machine.tried) if settings == machine.tried[0]]
    assert len(starts) >= 4 and starts[-1] - starts[1] > len(starts)
    assert list(Path("d").iterdir()) == []


@pytest.mark.parametrize("slowness", [10, 100, 1000])
def test_a_start_too_slow_for_the_budget_is_measured_at_a_smaller_scale(machine, tuned, slowness):
    machine.model = lambda settings: slowness if "hints.romio_ds_write" in settings else 0.5
    result = tuned("--strategy=poor.yaml", "--budget=60s")
    assert (result["verdict"], result["speedup"]) == (
        "winner",
        pytest.approx(2 * slowness, rel=0.1),
    )
    assert "the start is slow" in result["told"] and machine.now <= 60


def test_equal_candidates_are_called_equal_and_the_start_is_kept(machine, tuned):
    result = tuned("--budget=120s")
    assert (result["verdict"], result["chosen"], result["tuned"]) == ("equal", "start", None)
    assert "equal within the noise" in result["message"]


def test_noise_alone_seldom_makes_a_winner():
    chance = random.Random(2)

    def trials(factor):
        return [factor * chance.lognormvariate(0, 0.2) for _ in range(5)]

    assert sum(speedup(trials(1), trials(1)).certain for _ in range(1000)) <= 35
    assert sum(speedup(trials(2), trials(1)).certain for _ in range(1000)) >= 980
    assert speedup([9, 9], [1, 1]) is None


def test_the_search_covers_every_kind_of_setting():
    space = Space({"backend": "hdf5"}, {}, 256, 8, stripes=48, compressible=True, overlaps=True)
    axes = space.axes({"transport": "mpiio"})
    assert {key.split(".")[0] for key in axes} == {
        *("backend", "files", "rearrange", "layout", "hints", "compress", "async"),
        *("path", "transport"),
    }
    assert axes["rearrange.io_ranks"] == [None, 8, 16, 32, 64]
    assert max(filter(None, axes["layout.stripe_count"])) == 48


def test_one_netcdf_file_is_all_that_is_ever_tried(machine, tuned):
    machine.model = lambda settings: 0.2 if settings["backend"] == "netcdf" else 0.5
    result = tuned("--format=netcdf", "--one-file")
    assert {settings["backend"] for settings in machine.tried} == {"pnetcdf", "netcdf"}
    assert not any("files" in settings for settings in machine.tried)
    assert content(result["strategy"])["streams"]["fields"]["backend"] == "netcdf"


def test_advice_is_the_first_rival_and_a_failing_candidate_is_passed_over(machine, tuned):
    def model(settings):
        if settings["backend"] == "adios2":
            raise ReplayError("not installed")
        return 0.2 if settings.get("rearrange.buffer") == "3MiB" else 0.6

    machine.model = model
    known = "tuned: [{name: ours, settings: {rearrange: {buffer: 3MiB}}}]"
    Path("p.yaml").write_text(f"tailrace_profile: 1\nname: pond\n{known}\n")
    result = tuned("--site=p.yaml")
    assert machine.tried[1]["rearrange.buffer"] == "3MiB"
    assert result["verdict"] == "winner" and "rearrange.buffer=3MiB" in result["chosen"]
    assert [row["failure"] for row in result["candidates"] if row["failure"]] == ["not installed"]


def test_an_interrupted_search_resumes_even_with_another_budget(machine, tuned, tailrace):
    machine.model, machine.stop_after = rearranging_pays, 6
    arguments = ["tune", "interleaved", "--dir=d", "--ranks=2", "--strategy=poor.yaml"]
    assert tailrace(*arguments, "--budget=20s").status != 0
    (saved,) = Path("d").iterdir()
    assert "was interrupted" in tailrace("report", saved).out
    machine.stop_after = None
    result = tuned("--strategy=poor.yaml", "--budget=90s")
    assert "resuming from" in result["told"]
    assert machine.tried[6] != machine.tried[0] and result["verdict"] == "winner"
    assert not saved.exists()


def test_a_winner_goes_through_a_profile_into_advice(machine, tuned, tailrace):
    machine.model = rearranging_pays
    Path("p.yaml").write_text("tailrace_profile: 1\nname: pond  # ours\n")
    tuned("--strategy=poor.yaml", "--profile=p.yaml")
    assert "# ours" in Path("p.yaml").read_text()
    assert tailrace("site", "publish", "p.yaml").status == 0
    profile = read_profile(Path("p.yaml"))
    (entry,) = profile.tuned
    assert entry.measurements[0].label == "start" and len(entry.measurements[0].seconds) >= 4
    text = stream(f"backend: {entry.backend}", file="out")
    advice = advise(StrategyText(text), profile, job(1, 2, entry.max_size))
    assert content(advice.text)["streams"]["s"]["rearrange"]["buffer"] == "8MiB"
    assert "8MiB" not in advise(StrategyText(text), profile, job(1, 2, 8 * GIB)).text


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--budget=soon", "like 0.5s"),
        ("--allow=colour=red", "KEY is one of"),
        ("--allow=files=per_rank --one-file", "no value for files"),
        ("--budget=1s --scale=100", "longer than the whole budget"),
    ],
)
def test_wrong_usage_is_named(machine, tailrace, option, message):
    ran = tailrace("tune", "interleaved", "--dir=d", *option.split())
    assert ran.status == 2 and message in ran.err


def test_a_real_sweep_runs_its_grid_and_its_result_replays(tuned, replay, tailrace, client):
    options = ["--sweep", "--allow=async=off,thread", "--scale=0.01", "--budget=1h"]
    result = tuned(*options, "--result=t.json", "--html=t.html")
    rows = {row["label"]: len(row["trials"]) for row in result["candidates"]}
    assert rows == {"start": 11, "hdf5 with async=thread": 11}
    Path("best.yaml").write_text(result["strategy"])
    assert replay("interleaved", "--strategy=best.yaml", "--scale=0.01", "--verify")["verified"]
    assert result["message"] in tailrace("report", "t.json").out
    request = {"text": Path("t.json").read_text()}
    page = client.post("/api/v1/tuning/page", json=request).json()["html"]
    assert page == Path("t.html").read_text() and page.count("<circle") == 22
