"""Redundancy groups: adjacent nodes fail together, and a node knows only its own group."""

import random
import re
import shutil

import pytest
import yaml
from checkpoints.support import App, folder, strategy, tool
from checkpoints.test_levels import saved, without
from harness import Status


def effective(app, place):
    return app.report(f"{place}/report.json")["checkpoints"]["state"]["effective"]


@pytest.mark.parametrize(
    ("keys", "level", "survives"),
    [({"partner": 1}, "partner", 3), ({"erasure": {"group": 3}}, "erasure", 2)],
)
def test_any_adjacent_nodes_may_be_lost(tmp_path, keys, level, survives):
    app = saved(tmp_path, 8, 6, [10], **keys)
    assert effective(app, "saved")["survives"] == {level: survives}
    for first in range(7 - survives):
        app.restart(10, without(tmp_path, f"from{first}", *range(first, first + survives)), **keys)
    more = without(tmp_path, "more", *range(survives + 1))
    app.restart(None, more, fails=Status.CORRUPT, match="no node can replace", **keys)
    assert "Nothing can be restored" in tool(tmp_path, "verify", more).stdout
    assert f"takes save 1 from {level}" in tool(tmp_path, "verify", "from1").stdout
    app.run()
    assert app.source("from0")["level"] == level


def test_a_manifest_lists_its_own_group_alone(tmp_path):
    saved(tmp_path, 6, 6, [10], partner=1)
    for node in range(6):
        text = (folder(tmp_path / f"saved/node{node}", 1) / "manifest").read_text()
        assert re.findall(r"^piece (\d+)", text, re.MULTILINE) == [str(node % 3), str(node % 3 + 3)]


def test_one_nodes_commit_is_enough_for_all_groups(tmp_path):
    app = saved(tmp_path, 4, 4, [10, 20])
    for node in 0, 1, 2:
        (folder(tmp_path / f"saved/node{node}", 2) / "manifest").unlink()
    assert tool(tmp_path, "verify", "saved").returncode == 0
    app.restart(20, "saved")
    assert "skipping" not in app.run().stderr


def test_nodes_of_several_groups_may_share_a_directory(tmp_path):
    text = strategy(partner=1, erasure={"group": 2}, keep=1)
    text["checkpoints"]["state"]["levels"]["local"]["dir"] = "all"
    app = App(tmp_path, 5, nodes=4)
    app.init(text)
    app.metadata(rows=app.rows, first=app.first, whole=app.whole, width=app.width)
    app.save(1, 2)
    app.shell("rm all/*/data-1 all/*/copy-1 all/*/data-2")
    app.restore(2)
    app.finalize()
    app.run()


def test_nodes_come_back_in_any_order_and_then_lose_others(tmp_path):
    keys, chance = {"erasure": {"group": 3}}, random.Random(3)
    app = saved(tmp_path, 8, 6, [10], **keys)
    for case in range(6):
        order = chance.sample(range(6), 6)
        lost = [chance.choice([0, 2, 4]), chance.choice([1, 3, 5])]
        for node, old in enumerate(order):
            if old not in lost:
                shutil.copytree(tmp_path / f"saved/node{old}", tmp_path / f"{case}/node{node}")
        app.start(str(case), **keys)
        app.restore(10)
        app.restore(10)
        app.save(20)
        app.shell(f"rm -r {case}/node{case}")
        app.restore(20)
        app.finalize()
    app.run()


def test_the_failure_domain_sizes_open_groups_and_warns_of_given_ones(tmp_path):
    site = tmp_path / "site.yaml"
    site.write_text(yaml.safe_dump({"tailrace_defaults": 1, "site": "here", "failure_domain": 2}))
    app = App(tmp_path, 6, nodes=6, env={"TAILRACE_SITE_DEFAULTS": str(site)})
    cases = {
        "site": {"erasure": {"parity": 1}},
        "own": {"erasure": {"parity": 1}, "failure_domain": 3},
        "given": {"erasure": {"group": 6}},
    }
    for place, keys in cases.items():
        app.start(place, **keys)
        app.save(1)
        if place != "given":
            app.shell(f"rm -r {place}/node[2-{3 if place == 'site' else 4}]")
        app.restore(1)
        app.finalize()
    log = app.run().stderr
    assert [effective(app, place)["erasure"]["group"] for place in cases] == [3, 2, 6]
    assert log.count("survives the loss of only 1 adjacent") == log.count("did not take") == 1
