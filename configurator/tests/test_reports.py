"""Run reports and tuning results: in the terminal, as a page, and through the API."""

import json
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest

from tailrace_configurator.reports.analysis import analyze
from tailrace_configurator.reports.run import parse_report
from tailrace_configurator.reports.suggestions import suggestions

DATA = Path(__file__).parent / "data"
REPORT, GIB = DATA / "report-1.json", 1 << 30


def test_a_version_1_report_gives_the_split_the_bandwidth_and_what_to_change(tailrace):
    (run,) = json.loads(tailrace("report", REPORT, "--json").out)["runs"]
    history, _, state = run["parts"]
    assert (run["blocked_share"], run["bytes_written"]) == (0.205, 24 * GIB)
    assert list(history["split"].values()) == [0.5, 0.5, 2, 16, 0.5, 0.5]
    assert (history["bandwidth"], history["maybe_cached"]) == (GIB, True)
    assert (state["bandwidth"], state["storage_bandwidth"]) == (8 * GIB, GIB)
    assert [(s["key"], s["requested"], s["effective"]) for s in history["ineffective"]] == [
        ("hints.cb_nodes", "2", None),
        ("layout.stripe_count", "8", "1"),
    ]
    rules = [suggestion["rule"] for suggestion in run["suggestions"]]
    assert rules == ["few-stripes", "hide-writes", "never-fired", "undeclared"]
    shown = tailrace("report", REPORT).out
    assert "1 GiB/s *" in shown and "May show a cache's speed" in shown


def test_a_version_1_tuning_result_gives_its_verdict(tailrace):
    shown = json.loads(tailrace("report", DATA / "tuning-1.json", "--json").out)
    assert (shown["verdict"], shown["speedup"]) == ("winner", pytest.approx(4))
    assert [row["standing"] for row in shown["candidates"]] == ["chosen", "slower", "failed"]


@pytest.mark.parametrize(
    ("rule", "phase", "requested", "effective"),
    [
        ("replanning", "plan", {}, {"rearrange": {"plans": 1, "plans_built": 9}}),
        ("durable-cost", "close", {}, {"durable": True}),
        ("many-files", "create", {}, {"files": "per_rank"}),
        ("file-per-event", "create", {}, {"backend": "hdf5"}),
        ("small-writes", "close", {"append": True}, {}),
        ("few-io-ranks", "rearrange", {}, {"rearrange": {"io_ranks": 1}}),
        ("rearranging", "rearrange", {}, {"rearrange": {"io_ranks": 8}}),
        ("no-rearrangement", "write", *[{"rearrange": {"method": "none"}}] * 2),
        ("library-path", "write", {"path": "library"}, {"backend": "hdf5"}),
        ("background-behind", "background", {}, {"async": "thread"}),
    ],
)
def test_a_suggestion_follows_the_phase_that_took_the_time(rule, phase, requested, effective):
    def rules(blocked, run_seconds):
        part = {"count": 9, "bytes": 9000, "seconds": {"blocked": blocked, phase: 0.9 * blocked}}
        part |= {"requested": requested, "effective": effective}
        report = {"tailrace_report": 1, "ranks": 8, "nodes": 2, "seconds": run_seconds}
        text = json.dumps(report | {"streams": {"s": part}})
        return [found.rule for found in suggestions(parse_report(text, "r"))]

    assert rules(10, 11) == [rule]
    assert rules(10, 10_000) == []


def test_two_real_runs_side_by_side(replay, tailrace):
    Path("s.yaml").write_text("streams: {fields: {path: library, layout: {stripe_count: 8}}}")
    replay("interleaved", "--scale=0.01", "--report=a.json")
    replay("interleaved", "--scale=0.01", "--report=b.json", "--strategy=s.yaml")
    analysis = json.loads(tailrace("report", "a.json", "b.json", "--json").out)
    (row,) = analysis["comparison"]
    assert {"key": "path", "values": ["direct", "library"]} in row["differences"]
    assert row["speedup"] == pytest.approx(
        [1, row["blocked_seconds"][0] / row["blocked_seconds"][1]]
    )
    plain, striped = (run["parts"][0] for run in analysis["runs"])
    if striped["settings"]["filesystem"] != "lustre":
        assert (plain["ineffective"], [s["key"] for s in striped["ineffective"]]) == (
            [],
            ["layout"],
        )
    assert re.search(r"path +direct +library", tailrace("report", "a.json", "b.json").out)


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.attributes = set(), set()
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}


@pytest.mark.parametrize(
    ("command", "sample", "word"),
    [
        (["report"], "report-1.json", "history"),
        (["report", REPORT], "report-1.json", "history"),
        (["report"], "tuning-1.json", "hdf5 with defaults"),
        (["workload", "show"], "workload-1.yaml", "The sizes."),
    ],
)
def test_a_page_has_charts_needs_no_other_file_and_keeps_text_as_text(
    tailrace, command, sample, word
):
    Path(sample).write_text((DATA / sample).read_text().replace(word, "a <blink>b</blink>"))
    assert tailrace(*command, sample, "--html=page.html").status == 0
    page = Path("page.html").read_text()
    found = Tags(page)
    assert {"svg", "rect", "table"} <= found.tags and not found.tags & {"blink", "script", "link"}
    assert not found.attributes & {"src", "href"} and "url(" not in page
    assert "a &lt;blink&gt;b" in page


def test_the_api_gives_what_the_command_does(tailrace, client):
    request = {"reports": [{"name": str(REPORT), "text": "\ufeff" + REPORT.read_text()}]}
    shown = json.loads(tailrace("report", REPORT, "--json", "--html=r.html").out)
    assert client.post("/api/v1/reports/analyze", json=request).json() == shown
    assert (
        client.post("/api/v1/reports/page", json=request).json()["html"]
        == Path("r.html").read_text()
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"tailrace_report": 1,\n "ranks"', "r.json:2:9: this is not JSON"),
        ("{}", "not a run report"),
        ('{"tailrace_report": 2, "ranks": 1}', "upgrade Tailrace"),
        ('{"tailrace_report": 1, "ranks": 1, "streams": {"s": {"bytes": -1}}}', "streams.s.bytes"),
    ],
)
def test_a_bad_report_is_named(tailrace, text, message):
    Path("r.json").write_text(text)
    ran = tailrace("report", "r.json")
    assert ran.status == 1 and message in ran.err


def report_of(seconds=20, never_fired=(), ranks=8, **changes):
    part = {"count": 9, "bytes": 9000, "seconds": {"blocked": 10, "close": 4.5, "write": 4.5}}
    part |= {"requested": {}, "effective": {"backend": "hdf5"}} | changes
    report = {"tailrace_report": 1, "ranks": ranks, "seconds": seconds, "streams": {"s": part}}
    return parse_report(json.dumps(report | {"never_fired": list(never_fired)}), "r")


@pytest.mark.parametrize(
    ("rule", "untrue"),
    [
        ("file-per-event", {"requested": {"append": {}}}),
        ("file-per-event", {"requested": {"append": {"key": "step"}}}),
        ("hide-writes", {"seconds": 10.1}),
    ],
)
def test_advice_that_is_untrue_of_the_run_is_not_given(rule, untrue):
    assert rule in [each.rule for each in suggestions(report_of())]
    assert rule not in [each.rule for each in suggestions(report_of(**untrue))]


def test_a_template_took_effect_and_a_stream_that_never_fired_did_not():
    def ineffective(report):
        return [each.reason for each in analyze([("r", report)]).runs[0].parts[0].ineffective]

    assert ineffective(report_of(requested={"id": "run$n"}, effective={"id": "run3"})) == []
    assert ineffective(report_of(never_fired=["s"], count=0)) == ["it never fired"]


def test_a_comparison_lists_all_that_differs():
    other = report_of(ranks=16, bytes=90_000, requested={"append": {}, "compress": "deflate"})
    (row,) = analyze([("a", report_of()), ("b", other)]).comparison
    assert {each.key for each in row.differences} == {"ranks", "volume", "append", "compress"}
