"""PDI files in the check, the advice and `tailrace convert`."""

import json
from pathlib import Path

import pytest
import yaml

FILE = """\
duration: 10
pdi:
  include: [data.yml]
  plugins:
    mpi:
    decl_hdf5:
      file: field_${step:04}.h5
      on_event: dump
      communicator: $MPI_COMM_WORLD
      collision_policy: replace
      datasets: {field: {type: array, subtype: float, size: [1048576, $n]}}
      write:
        field: {dataset_selection: {start: ['$MPI_COMM_WORLD_rank * 128', 0]}}
"""
DATA = """\
metadata: {step: int, n: int}
data: {field: {type: array, subtype: double, size: [128, $n]}}
"""
JOB = ["--site", "lumi", "--nodes", 64, "--ranks-per-node", 128, "--set", "n=65536"]


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "io.yml").write_text(FILE)
    (tmp_path / "data.yml").write_text(DATA)


@pytest.mark.parametrize(
    ("right", "wrong", "line", "severity"),
    [
        ("plugins", "plugin", 4, "warning"),
        ("decl_hdf5", "decl_hfd5", 6, "error"),
        ("on_event", "on_events", 8, "error"),
        ("replace", "replcae", 10, "error"),
        ("subtype", "sub_type", 11, "warning"),
        ("dataset_selection", "dataset_selecton", 13, "error"),
        ("start", "strat", 13, "error"),
        ("step", "setp", 7, "warning"),
    ],
)
def test_a_misspelling_is_found_on_its_line(tailrace, right, wrong, line, severity):
    Path("io.yml").write_text(FILE.replace(right, wrong))
    findings = json.loads(tailrace("check", "io.yml", "--json").out)["findings"]
    (found,) = [f for f in findings if f"did you mean '{right}'" in f["message"]]
    assert (found["line"], found["severity"]) == (line, severity)
    if severity == "error":
        assert tailrace("check", "io.yml", "--fix").status == 0
        assert Path("io.yml").read_text() == FILE


def test_rules_apply_but_never_edit_a_pdi_file(tailrace):
    striped = FILE + "      layout: {stripe_count: 2000}\n"
    Path("io.yml").write_text(striped)
    findings = json.loads(tailrace("check", "io.yml", *JOB, "--fix", "--json").out)["findings"]
    assert any(f["line"] == 14 and not f["fix"] for f in findings)
    assert Path("io.yml").read_text() == striped


def test_convert_gives_a_strategy_that_passes_the_check(tailrace):
    converted = tailrace("convert", "io.yml")
    stream = yaml.safe_load(converted.out)["streams"]["decl_hdf5_1"]
    assert (stream["communicator"], stream["exists"]) == ("world", "replace")
    assert stream["write"][0]["field"]["into"]["shape"] == [1048576, "$n"]
    Path("native.yaml").write_text(converted.out)
    assert "no findings" in tailrace("check", "native.yaml").err
    assert tailrace("convert", "native.yaml").out == converted.out


def test_convert_prints_nothing_after_an_error(tailrace):
    Path("io.yml").write_text("plugins: {decl_sionlib: ~}")
    ran = tailrace("convert", "io.yml")
    assert (ran.status, ran.out) == (1, "")
    assert "io.yml:1:11: error: unknown plugin 'decl_sionlib'" in ran.err


def test_advice_counts_all_ranks_blocks_and_keeps_writes_synchronous(tailrace):
    advice = tailrace("advise", "io.yml", *JOB).out
    stream = yaml.safe_load(advice)["streams"]["decl_hdf5_1"]
    assert "256 GiB a write" in advice
    assert stream["layout"]["stripe_count"] > 1
    assert "async" not in stream


def test_the_api_checks_and_converts(client):
    request = {"text": FILE, "includes": {"data.yml": DATA}}
    assert client.post("/api/v1/check", json=request).json()["findings"] == []
    assert "decl_hdf5_1:" in client.post("/api/v1/convert", json=request).json()["text"]
