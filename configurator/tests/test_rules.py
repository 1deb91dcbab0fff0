import re

import pytest
from rule_cases import CASES, layout
from rule_findings import FINDINGS
from strategies import checkpoint, content, job, site, stream

from tailrace_configurator.check import check
from tailrace_configurator.documents.edit import apply_edits
from tailrace_configurator.rules.base import RULES
from tailrace_configurator.strategy.compiler import StrategyText


def findings(rule, text, site=site(), job=job()):  # noqa: B008 (both are frozen)
    checked = check(StrategyText(text), site, job)
    assert checked.plan, checked.findings
    return [finding for finding in checked.findings if finding.rule == rule]


def test_every_rule_has_its_cases_a_reason_and_a_source():
    assert sorted(rule.name for rule in RULES) == sorted(CASES) == sorted(FINDINGS)
    assert all(rule.reason and rule.source for rule in RULES)


@pytest.mark.parametrize("rule", CASES)
def test_a_rule_fires_and_its_fix_silences_it(rule):
    bad = CASES[rule][0]
    found = findings(rule, **bad)
    severity, path, cause, remedy = FINDINGS[rule]
    first = found[0]
    assert (first.severity, first.path) == (severity, path)
    assert cause in first.message.partition("; ")[0] and remedy in first.message.partition("; ")[2]
    # A key that the strategy lacks is blamed on its stream, and the job on the first line.
    keys = re.findall(r"(\w+):", bad["text"].splitlines()[first.line - 1])
    assert set(keys) & set(path.split(".")) if path else first.line == 1
    if edits := [edit for finding in found if finding.fix for edit in finding.fix.edits]:
        mended = apply_edits(bad["text"], edits)
        assert findings(rule, **bad | {"text": mended}) == []
        assert content(mended)["data"] == content(bad["text"])["data"]


@pytest.mark.parametrize("rule", CASES)
def test_a_rule_is_silent_just_short_of_its_limit(rule):
    bad, good = CASES[rule]
    assert findings(rule, **bad | good) == []


def test_a_pool_and_a_sites_ceiling_limit_the_stripes(catalog):
    pooled = site({"pools": [{"name": "flash", "osts": 4}]})
    (found,) = findings("stripes-exceed-targets", layout("stripe_count: 5, pool: flash"), pooled)
    assert found.fix.edits[0].value == 4
    frontier = catalog.find("frontier").profile
    (found,) = findings("stripes-exceed-targets", layout("stripe_count: -1"), frontier)
    assert found.fix.edits[0].value == 450


@pytest.mark.parametrize(
    ("nodes", "level", "remedy"),
    [
        (12, "erasure: {group: 4, parity: 3}", "use 6 or 12"),
        (12, "erasure: {group: 6, parity: 3}", None),
        (257, "partner: {}", "use the builtin engine"),
        (251, "partner: {}", None),
    ],
)
def test_ftis_groups_are_those_that_the_runtime_takes(nodes, level, remedy):
    text = checkpoint(f"local: {{dir: /local/c}}, {level}", "engine: fti")
    found = findings("fti-layout", text, job=job(nodes))
    assert [finding.message.partition("; ")[2] for finding in found] == [remedy] * bool(remedy)


def test_the_arithmetic_of_io_ranks_is_shown():
    (found,) = findings("io-ranks-exceed-job", **CASES["io-ranks-exceed-job"][0])
    assert "7 x 4 = 28, but the job's last is 27" in found.message


def test_a_rule_of_thumb_gives_way_to_the_administrator():
    text = stream("rearrange: {io_ranks: 1}")
    tuned = site(tuned=[{"name": "t", "settings": {"rearrange": {"io_ranks": 1}}}])
    assert findings("too-few-io-ranks", text, tuned) == []
    assert findings("too-few-io-ranks", text.replace("ranks: 1", "ranks: 2"), tuned)
