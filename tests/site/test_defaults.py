"""Site defaults fill in what a strategy leaves open, and the report says so."""

import os

import h5py
import numpy as np
import pytest
import yaml
from harness import Job, Status, needs_plugin

pytestmark = needs_plugin("hdf5")
ROW = {"type": "array", "subtype": "double", "size": 16, "global": "per_rank"}  # 128 bytes a rank.


def site(tmp_path, **content):
    path = tmp_path / "defaults.yaml"
    path.write_text(yaml.safe_dump({"tailrace_defaults": 1, "site": "lab"} | content))
    return {"TAILRACE_SITE_DEFAULTS": str(path)}


def rule(name, settings, **conditions):
    return {"name": name, "settings": settings} | conditions


def writers(count, name=None, **conditions):
    return rule(name or f"{count} writers", {"rearrange": {"io_ranks": count}}, **conditions)


def run(tmp_path, streams, env, ranks=4, top=None, **options):
    """Write twice with each stream, check the files, and give the report and the messages."""
    streams = {
        name: {"on_event": "save", "write": ["x"], "file": f"{name}.h5"} | keys
        for name, keys in streams.items()
    }
    job = Job(tmp_path, ranks=ranks, env=env, **options)
    job.init({"data": {"x": ROW}, "streams": streams, "report": "report.json"} | (top or {}))
    for step in range(2):
        job.write("save", x=lambda rank, step=step: np.arange(16.0) + 100 * rank + step)
    job.finalize()
    messages = job.run().stderr
    for stream in streams.values():
        with h5py.File(tmp_path / stream["file"]) as file:
            assert file["x"][:, 3].tolist() == [4 + 100 * rank for rank in range(ranks)]
    return job.report(), messages


def io_ranks(report):
    return {
        name: (part["effective"]["rearrange"]["io_ranks"], part["origins"]["rearrange"]["io_ranks"])
        for name, part in report["streams"].items()
    }


def test_without_defaults_a_value_is_the_strategys_or_automatic(tmp_path):
    streams = {
        "open": {},
        "set": {"rearrange": {"io_ranks": 2}},
        "many": {"rearrange": {"io_ranks": 9}},
    }
    report, _ = run(tmp_path, streams, {"TAILRACE_SITE_DEFAULTS": "none"})
    assert "site" not in report
    assert io_ranks(report) == {
        "open": (1, "automatic"),
        "set": (2, "strategy"),
        "many": (4, "automatic"),
    }


def test_the_strategy_wins_and_auto_is_open(tmp_path):
    env = site(tmp_path, profile_hash="abc", tuned=[writers(3)])
    streams = {
        "unset": {},
        "auto": {"rearrange": {"io_ranks": "auto"}},
        "set": {"rearrange": {"io_ranks": 2}},
        "strided": {"rearrange": {"stride": 2}},
        "split": {"files": 2},
        "background": {"async": "thread"},
    }
    report, messages = run(tmp_path, streams, env)
    tuned = (3, "site lab, tuned: 3 writers")
    assert io_ranks(report) == {
        **{"unset": tuned, "auto": tuned, "set": (2, "strategy"), "background": tuned},
        **{"strided": (2, "automatic"), "split": (2, "automatic")},
    }
    assert report["site"] == {
        "name": "lab",
        "profile_hash": "abc",
        "defaults": env["TAILRACE_SITE_DEFAULTS"],
    }
    assert "origins" not in report["streams"]["unset"]["effective"]
    assert "did not take effect" not in messages


@pytest.mark.parametrize(
    ("condition", "matches"),
    [
        ({"min_size": 512, "max_size": 512}, True),
        ({"min_size": 513}, False),
        ({"max_size": 511}, False),
        ({"min_nodes": 1, "max_nodes": 1, "backend": "hdf5", "shared": True}, True),
        ({"min_nodes": 2}, False),
        ({"backend": "pnetcdf"}, False),
        ({"shared": False}, False),
        ({"filesystem": "elsewhere"}, False),
    ],
)
def test_the_first_rule_whose_conditions_hold_is_used(tmp_path, condition, matches):
    env = site(tmp_path, tuned=[writers(1, **condition), writers(2), writers(3)])
    report, _ = run(tmp_path, {"out": {}}, env)
    assert io_ranks(report)["out"][0] == (1 if matches else 2)


def test_a_file_system_is_known_by_its_longest_root_through_links(tmp_path):
    for name in ("fast", "real"):
        (tmp_path / name).mkdir()
    (tmp_path / "shortcut").symlink_to("fast")
    (tmp_path / "projects").mkdir()
    (tmp_path / "projects/mine").symlink_to("../real")
    systems = {
        "all": ["/"],
        "flash": ["${env.UNSET_ROOT:-}", "${env.FLASH}/"],
        "links": [str(tmp_path / "projects")],
    }
    tuned = [writers(n, name, filesystem=name) for n, name in enumerate(systems, 1)]
    env = site(tmp_path, filesystems=systems, tuned=tuned) | {"FLASH": str(tmp_path / "fast")}
    files = {
        "new": "fast/new/a.h5",
        "linked": "shortcut/b.h5",
        "sibling": "faster/c.h5",
        "up": "fast/../d.h5",
        "project": "projects/mine/e.h5",
    }
    report, _ = run(tmp_path, {name: {"file": file} for name, file in files.items()}, env)
    found = {name: count for name, (count, _) in io_ranks(report).items()}
    assert found == {"new": 2, "linked": 2, "sibling": 1, "up": 1, "project": 3}


def test_advice_fills_in_what_the_tuned_entry_leaves(tmp_path):
    tuned = {"rearrange": {"max_pending": 5}, "hints": {"cb_buffer_size": 2097152}}
    advised = {"rearrange": {"max_pending": 7, "io_ranks": 2}, "transport": "mpiio"}
    advised["hints"] = {"cb_buffer_size": 1, "romio_cb_write": "enable"}
    env = site(tmp_path, tuned=[rule("best", tuned)], advised=[rule("scratch", advised)])
    streams = {"out": {"hints": {"romio_cb_write": "disable"}}, "background": {"async": "thread"}}
    report, _ = run(tmp_path, streams, env)
    effective, origins = (report["streams"]["out"][key] for key in ("effective", "origins"))
    assert (effective["rearrange"]["max_pending"], effective["transport"]) == (5, "mpiio")
    assert origins["rearrange"]["max_pending"] == "site lab, tuned: best"
    assert origins["transport"] == origins["rearrange"]["io_ranks"] == "site lab, advised: scratch"
    assert effective["hints"]["cb_buffer_size"] in ("2097152", "unknown")
    assert origins["hints"]["cb_buffer_size"] == "site lab, tuned: best"
    if "romio_cb_write" in effective["hints"]:  # Open MPI's own MPI-IO may drop it.
        assert origins["hints"]["romio_cb_write"] == "strategy"
    background = report["streams"]["background"]["effective"]
    assert (background["async"], background["transport"]) == ("thread", "posix")


def test_a_default_that_does_not_fit_neither_fails_nor_warns(tmp_path):
    settings = {"rearrange": {"io_ranks": 64, "stride": 8}, "layout": {"stripe_count": 8}}
    env = site(tmp_path, tuned=[rule("large", settings | {"hints": {"cb_nodes": 4}})])
    report, messages = run(tmp_path, {"out": {}}, env)
    effective = report["streams"]["out"]["effective"]
    assert effective["rearrange"]["io_ranks"] == 4 and "stride" not in effective["rearrange"]
    assert effective["notes"]["layout"] == "a site default: the file is not on Lustre"
    assert "did not take effect" not in messages


def test_server_ranks_take_the_defaults(tmp_path):
    job = Job(tmp_path, ranks=3, env=site(tmp_path, tuned=[rule("r", {"transport": "mpiio"})]))
    stream = {"write": ["x"], "file": "x.h5", "async": "server"}
    top = {"servers": {"per_node": 1}, "report": "report.json"}
    job.init({"data": {"x": ROW}, "streams": {"out": stream}} | top)
    job.expose("x", np.arange(16.0))
    job.finalize()
    job.run()
    part = job.report()["streams"]["out"]
    assert (part["effective"]["async"], part["effective"]["transport"]) == ("server", "mpiio")
    assert part["origins"]["transport"] == "site lab, tuned: r"


@pytest.mark.parametrize("overridden", [False, True])
def test_a_directory_on_auto_is_the_nodes_own(tmp_path, overridden):
    env = site(tmp_path, local_dir="${env.DISK}/site") | {"DISK": str(tmp_path)}
    env |= {"TAILRACE_LOCAL_DIR": str(tmp_path / "job")} if overridden else {}
    run(tmp_path, {"out": {"async": "thread"}}, env, 2, {"staging": {"dir": "auto", "memory": 1}})
    made = [path.parent.name for path in tmp_path.glob(f"*/tailrace-{os.getuid()}")]
    assert made == ["job" if overridden else "site"]


def test_a_checkpoint_takes_the_local_directory_and_the_writers(tmp_path):
    env = site(tmp_path, local_dir=str(tmp_path / "nvme"), tuned=[writers(1)])
    levels = {"local": {"dir": "auto"}, "global": {"dir": "restart"}}
    state = {"data": ["x"], "save_on": "save", "levels": levels}
    report, _ = run(tmp_path, {}, env, 2, {"checkpoints": {"state": state}})
    effective, origins = (report["checkpoints"]["state"][key] for key in ("effective", "origins"))
    local = tmp_path / "nvme" / f"tailrace-{os.getuid()}"
    assert effective["levels"]["local.dir"] == str(local) and any(local.iterdir())
    assert origins["levels"]["local.dir"] == "site lab"
    assert origins["rearrange"]["io_ranks"] == "site lab, tuned: 1 writers"


def test_auto_without_a_local_directory_is_refused(tmp_path):
    job = Job(tmp_path, env={"TAILRACE_SITE_DEFAULTS": "none"})
    streams = {"out": {"write": ["x"], "file": "x.h5", "async": "thread"}}
    strategy = {"data": {"x": ROW}, "streams": streams, "staging": {"dir": "auto"}}
    job.init(strategy, fails=Status.VALUE, match=["`staging.dir` is auto", "TAILRACE_LOCAL_DIR"])
    job.run()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "No such file"),
        ("", "tailrace_defaults: 1"),
        ("tailrace_defaults: 2\nnew: 1", "defaults.yaml:1:20"),
        ("tailrace_defaults: 1\nsite: [", "defaults.yaml:"),
        ("tailrace_defaults: 1\nsite: a\nlocal_dir: $step", "step"),
        ("tailrace_defaults: 1\nsite: a\ntuned: [{name: b, settings: {files: 2}}]", "'files'"),
    ],
)
def test_bad_defaults_name_the_place_and_the_way_out(tmp_path, text, words):
    if text is not None:
        (tmp_path / "defaults.yaml").write_text(text)
    job = Job(tmp_path, env={"TAILRACE_SITE_DEFAULTS": "defaults.yaml"})
    job.init("{}", fails=Status.STRATEGY, match=[words, "TAILRACE_SITE_DEFAULTS=none"])
    job.run()


def test_defaults_saved_on_windows_are_read(tmp_path):
    env = site(tmp_path, tuned=[writers(1)])
    path = tmp_path / "defaults.yaml"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert io_ranks(run(tmp_path, {"out": {}}, env, 2)[0])["out"][0] == 1
