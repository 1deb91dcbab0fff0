"""`tailrace check`, sizes, and the same through the API."""

import json
import subprocess
import sys

import pytest
from strategies import DATA, GIB, MIB, checkpoint, job, site, stream

from tailrace_configurator.check import check
from tailrace_configurator.strategy.compiler import StrategyText
from tailrace_configurator.strategy.job import Job
from tailrace_configurator.strategy.summary import summarize

LUMI = ["--site=lumi", "--nodes=64", "--ranks-per-node=128", "--set", "n=1048576"]
GHOSTS = """\
metadata: {local: {type: array, subtype: int, size: 2}, whole: {type: array, subtype: int, size: 2}}
data:
  x:
    type: array
    subtype: double
    size: ['$local[0] + 2', '$local[1] + 2']
    start: [1, 1]
    subsize: ['$local[0]', '$local[1]']
    global: {size: ['$whole[0]', '$whole[1]'], start: [0, 0]}
"""


def test_json_gives_the_compilers_diagnostic_with_its_place(tailrace, tmp_path):
    (tmp_path / "s.yaml").write_text(stream("compres: zstd"))
    ran = tailrace("check", "s.yaml", "--json")
    (found,) = json.loads(ran.out)["findings"]
    assert ran.status == 1
    assert (found["rule"], found["severity"]) == ("unknown-key", "error")
    assert (found["line"], found["column"], found["path"]) == (10, 5, "streams.s.compres")
    assert found["fix"]["description"] == "Change compres to compress"


def test_a_warning_is_printed_and_does_not_fail(tailrace, tmp_path):
    (tmp_path / "s.yaml").write_text(stream())
    ran = tailrace("check", "s.yaml", *LUMI)
    assert ran.status == 0
    assert ran.out.startswith("s.yaml:6:3: warning: stream s puts 64 GiB in a file with one stripe")


def test_fix_mends_in_rounds_and_keeps_everything_else(tailrace, tmp_path):
    keys = "when: $stpe > 0  # why; layot: {stripe_count: 64,   stripe_size: 1MB}; async: tread"
    text = stream(keys).replace("[x]", "[X]").replace("\n", "\r\n")
    (tmp_path / "s.yaml").write_bytes(text.encode())
    assert tailrace("check", "s.yaml", "--fix", *LUMI).status == 0
    for wrong, right in [("stpe", "step"), ("layot", "layout"), ("t: 64", "t: 32"), ("1MB", "1MiB"),
                         ("tread", "thread"), ("[X]", "[x]"),
                         ("$step > 0", "'$step > 0'")]:  # fmt: skip
        text = text.replace(wrong, right)
    assert (tmp_path / "s.yaml").read_bytes().decode() == text


def test_a_finding_in_an_included_file_names_it_and_has_no_fix(tailrace, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/io.yaml").write_text(stream("layout: {stripe_count: 64}"))
    (tmp_path / "run/s.yaml").write_text("include: io.yaml\n")
    ran = tailrace("check", "run/s.yaml", "--fix", "--json", *LUMI)
    (found,) = json.loads(ran.out)["findings"]
    assert (found["file"], found["line"], found["fix"]) == ("run/io.yaml", 10, None)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["absent.yaml"], 1, "cannot read absent.yaml"),
        (["s.yaml", "--set", "local"], 2, "NAME=VALUE"),
        (["s.yaml", "--set", "lcoal=1,2"], 2, "did you mean local?"),
        (["s.yaml", "--set", "local=1,024,512"], 2, "holds 2 values, but 3 are given"),
        (["s.yaml", "--set", "local=1.5,2"], 2, "whole numbers"),
        (["s.yaml", "--nodes=0"], 2, "--nodes"),
        (["s.yaml", "--node-mtbf=soon"], 2, "write it like"),
        (["-", "--fix"], 2, "in place"),
    ],
)
def test_wrong_usage_says_what_to_do(tailrace, tmp_path, arguments, status, message):
    (tmp_path / "s.yaml").write_text(stream(data=GHOSTS))
    ran = tailrace("check", *arguments)
    assert (ran.status, ran.out) == (status, "")
    assert message in ran.err


@pytest.mark.parametrize(
    ("text", "values", "size"),
    [
        (stream(data=GHOSTS), {"local": "10,20"}, 6 * 10 * 20 * 8),
        (stream(data=GHOSTS), {"whole": "[7, 9]"}, 7 * 9 * 8),
        (stream(data=GHOSTS), {}, None),
        (stream().replace("[x]", "{x: {type: float}, step: {}}"), {"n": "5"}, 6 * 5 * 4 + 4),
        (stream().replace("[x]", "{x: {memory: {start: 1, size: 2}}}"), {"n": "5"}, 6 * 2 * 8),
        (stream().replace("$n", "'${env.N} * ${tr.nodes}'"), {"env.N": "5"}, 6 * 10 * 8),
        (stream(data=DATA.replace(", global: concatenate", "")), {"n": "5"}, 5 * 8),
        (stream() + "servers: {per_node: 1}\n", {"n": "5"}, 4 * 5 * 8),
        (checkpoint(), {"n": "5"}, 6 * (5 * 8 + 4)),
    ],
)
def test_the_bytes_of_a_write_from_six_ranks(text, values, size):
    plan = check(StrategyText(text), None, Job(nodes=2, ranks_per_node=3, values=values)).plan
    assert plan.parts[0].bytes == size


def test_the_summary_of_a_striped_write():
    text = stream("layout: {stripe_count: 12, stripe_size: 8MiB}; async: thread")
    summary = summarize(check(StrategyText(text), site({"write_bandwidth": "48GiB/s"}), job()).plan)
    (write,) = summary.streams
    assert (summary.ranks, write.io_ranks, write.files, write.stripe_count) == (1024, 48, 1, 12)
    assert write.memory_per_node == 4 * 4 * 8 * MIB + GIB
    assert write.least_seconds == pytest.approx(64 / 12)


def test_check_does_not_load_the_servers_libraries(tmp_path):
    (tmp_path / "s.yaml").write_text(stream())
    command = [sys.executable, "-X", "importtime", "-m", "tailrace_configurator", "check", "s.yaml"]
    ran = subprocess.run(
        [*command, *LUMI], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    loaded = {line.rpartition(" ")[2] for line in ran.stderr.splitlines()}
    assert "tailrace_configurator.check" in loaded
    assert not loaded & {"fastapi", "uvicorn", "httpx", "ruamel.yaml", "rich.console"}


def test_a_findings_edits_can_be_sent_back(client):
    request = {
        "text": stream("layout: {stripe_count: 64}"),
        "site": "lumi",
        "job": job().model_dump(),
    }
    result = client.post("/api/v1/check", json=request).json()
    assert result["summary"]["streams"][0]["bytes"] == 64 * GIB
    edit = {"text": request["text"], "edits": result["findings"][0]["fix"]["edits"]}
    expected = stream("layout: {stripe_count: 32}")
    assert client.post("/api/v1/edit", json=edit).json()["text"] == expected
    assert client.post("/api/v1/fix", json=request).json()["text"] == expected
    parsed = client.post("/api/v1/parse", json={"text": expected}).json()["value"]
    assert parsed["streams"]["s"]["layout"] == {"stripe_count": 32}


@pytest.mark.parametrize("route", ["check", "fix", "advise"])
def test_a_request_reaches_no_file_variable_or_plugin(client, tmp_path, monkeypatch, route):
    monkeypatch.setenv("PRIVATE", "987654")
    (tmp_path / "private.yaml").write_text("private_key: 1\n")
    (tmp_path / "pond.yaml").write_text(site().to_yaml())

    def send(text, **more):
        request = {"text": text, "site": "lumi", "job": {"nodes": 1, "ranks_per_node": 1}} | more
        return client.post(f"/api/v1/{route}", json=request)

    included = send(f"include: {tmp_path}/private.yaml\n")
    assert "was not sent with the strategy" in included.text
    assert "private_key" not in included.text
    assert send(stream().replace("$n", "'${env.PRIVATE}'")).json()["summary"]["missing_values"] == [
        "env.PRIVATE"
    ]
    assert "unchecked-plugin" in send(f"plugin_path: {tmp_path}\nplugins: {{ours: }}\n").text
    assert send(stream(), site=str(tmp_path / "pond.yaml")).status_code == 422
    sent = send("include: ./io.yaml\n", includes={"io.yaml": stream()})
    assert sent.json()["summary"]["streams"][0]["name"] == "s"


def test_an_alias_bomb_is_a_finding(client):
    lines = [f"x-{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 20)]
    text = "\n".join(["x-0: &a0 [1]", *lines])
    for route in ("check", "fix", "advise"):
        request = {"text": text, "site": "lumi", "job": {"nodes": 1, "ranks_per_node": 1}}
        findings = client.post(f"/api/v1/{route}", json=request).json()["findings"]
        assert [finding["rule"] for finding in findings] == ["limit"]


@pytest.mark.parametrize(
    "content", [b"# caf\xe9\ndata: {}\n", b"#" * (5 << 20)], ids=["latin", "huge"]
)
def test_a_file_that_the_runtime_cannot_read_is_a_finding(tailrace, tmp_path, content):
    (tmp_path / "s.yaml").write_bytes(content)
    ran = tailrace("check", "s.yaml", "--json", "--fix")
    assert [finding["severity"] for finding in json.loads(ran.out)["findings"]] == ["error"]
    assert (tmp_path / "s.yaml").read_bytes() == content


def test_more_streams_than_can_be_checked_are_refused(client):
    streams = ", ".join(f"s{n}: *s" for n in range(10_001))
    text = f"x-s: &s {{write: x, file: a.h5}}\ndata: {{x: int}}\nstreams: {{{streams}}}\n"
    assert client.post("/api/v1/check", json={"text": text}).status_code == 413
