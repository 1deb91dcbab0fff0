"""`async: server`: the servers make the same checkpoints as the ranks would."""

import shutil

import h5py
import pytest
from checkpoints.support import App, folder, saves, tool
from harness import Status

LEVELS = {"partner": 1, "erasure": {"group": 3, "parity": 2}, "shared": 1}


def served(per_node=1, **top):
    return {"background": "server", "top": {"servers": {"per_node": per_node}} | top}


def pieces(directory):
    return {p.relative_to(directory): p.read_bytes() for p in directory.glob("node*/*/[dcp]*-*")}


@pytest.mark.parametrize(
    ("ranks", "per_node", "workers", "alike"),
    [
        (8, 1, [0, 1, 3, 4, 6], 5),
        pytest.param(12, 2, [0, 1, 4, 5, 8, 9], 6, marks=pytest.mark.large),
    ],
)
def test_servers_write_every_level(tmp_path, ranks, per_node, workers, alike):
    app = App(tmp_path, ranks, nodes=3, workers=workers)
    app.start("served", **LEVELS, **served(per_node))
    app.save(1, 2, 3)
    app.restore(3)
    app.finalize()
    app.run()
    state = app.report("served/report.json")["checkpoints"]["state"]
    assert (state["count"], state["effective"]["async"]) == (3, "server")
    assert saves(tmp_path / "served/node2") == saves(tmp_path / "served/shared") == [2, 3]
    assert tool(tmp_path, "verify", "served").returncode == 0
    with h5py.File(folder(tmp_path / "served/shared", 3) / "state.h5") as file:
        assert (file["field"] == app.values(3)).all()
    written = pieces(tmp_path / "served")
    for node in ("node0", "node1"):
        shutil.rmtree(tmp_path / "served" / node)
    app = App(tmp_path, alike, nodes=3)
    app.start("plain", **LEVELS)
    app.save(1, 2, 3)
    app.finalize()
    app.restart(3, "served", **LEVELS)
    app.run()
    assert app.source("served")["level"] == "erasure"
    assert pieces(tmp_path / "plain") == written


def test_a_save_that_has_no_room_goes_to_the_thread(tmp_path):
    app = App(tmp_path, 3, workers=[0, 1], width=20_000)
    app.start(shared=1, **served(staging={"memory": "1MiB"}))
    app.save(1, 2)
    app.restore(2)
    app.finalize()
    assert "did not take effect" in app.run().stderr
    assert tool(tmp_path, "verify").returncode == 0


def test_a_servers_failure_reaches_the_application(tmp_path):
    app = App(tmp_path, 4, nodes=2, workers=[0, 2])
    app.start(partner=1, keep=1, **served())
    app.save(1)
    app.flush()
    app.shell("for d in node1/*; do mkdir -p ${d%1.local}2.local/copy-0.partial; done")
    app.save(2)
    app.flush(fails=Status.IO, match=["save 2", "on the servers", "copy-0"])
    app.restore(1)
    app.finalize()
    app.run()


def test_servers_outlast_the_signal_for_the_last_save(tmp_path):
    note_pid = ["sh", "-c", 'echo $$ > server.pid; exec "$@"', "sh"]
    app = App(tmp_path, 2, workers=[0], wrap={1: note_pid})
    app.start(shared=100, when="$step = 0", final_on={"signal": "TERM"}, **served())
    app.shell("kill -TERM $PPID $(cat server.pid)")
    app.save(1, 2)
    app.restore(1)
    app.finalize()
    app.run()
