"""What the configurator makes of a stream that goes to running readers."""

import json

import pytest
from strategies import GIB, content, job, site, stream

from tailrace_configurator.advice.advise import advise
from tailrace_configurator.check import check
from tailrace_configurator.kit.model import KitJob
from tailrace_configurator.kit.needs import fitted_job
from tailrace_configurator.strategy.compiler import StrategyText
from tailrace_configurator.strategy.summary import summarize

ONE_STRIPE = {"default_layout": [{"stripe_count": 1, "stripe_size": "1MiB"}]}


def live(options=""):
    return StrategyText(stream(f"backend: adios2; options: {{engine: sst, {options}}}", "live"))


@pytest.mark.parametrize(
    ("options", "steps"), [("", 3), ("queue: 5", 6), ("parameters: {queuelimit: 1}", 2)]
)
def test_the_plan_has_a_queue_and_no_storage(options, steps):
    checked = check(live(options), site(ONE_STRIPE), job())
    assert checked.findings == []
    (output,) = summarize(checked.plan).streams
    assert (output.backend, output.bytes, output.files) == ("sst", 64 * GIB, 0)
    assert (output.filesystem, output.least_seconds, output.uses_mpiio) == (None, None, False)
    assert output.memory_per_node - checked.plan.streams[0].buffer_bytes_per_node == steps * GIB


def test_the_advice_changes_nothing():
    advice = advise(live(), site(ONE_STRIPE), job())
    assert content(advice.text) == content(live().text)
    assert "3 GiB of each node's memory" in advice.model_dump_json()


def test_a_site_or_a_kit_needs_the_plugin():
    (found,) = check(live(), site(plugins=["adios2"]), job()).findings
    assert "lacks the sst plugin" in found.message
    fitted = fitted_job(KitJob(), site(), live(), {"n": "1000000"})
    assert (fitted.plugins, fitted.file_size) == (["sst"], None)


def test_tuning_passes_it_over(tailrace, tmp_path):
    (tmp_path / "s.yaml").write_text(live().text)
    ran = tailrace("tune", "s.yaml", "--set", "n=1000", "--dir", ".")
    assert ran.status != 0
    assert "it goes to readers" in ran.err


@pytest.mark.parametrize("dropped", [7, 0, "unknown"])
def test_the_report_tells_of_dropped_steps(tailrace, tmp_path, dropped):
    part = {"count": 10, "bytes": 80, "seconds": {"blocked": 10, "close": 10}}
    part["effective"] = {"backend": "sst", "dropped_steps": dropped}
    report = {"tailrace_report": 1, "ranks": 2, "seconds": 11, "streams": {"live": part}}
    (tmp_path / "report.json").write_text(json.dumps(report))
    ran = tailrace("report", "report.json")
    said = " ".join(ran.out.split())
    assert ran.status == 0
    assert ("No reader got 7 of the 10 steps of live." in said) == (dropped == 7)
    assert "append" not in said
