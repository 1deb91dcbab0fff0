"""When a checkpoint saves, whose it is, and what is kept."""

import shutil
import time

import pytest
from checkpoints.support import App, flip, folder, saves, strategy
from harness import Status


def effective(app, place="."):
    return app.report(f"{place}/report.json")["checkpoints"]["state"]["effective"]


def test_nothing_to_restore_is_an_error_only_if_required(tmp_path):
    app = App(tmp_path)
    app.restart(None, shared=1, top={"logging": "info"})
    app.restart(None, shared=1, required=True, fails=Status.NOT_FOUND, match="nothing to restore")
    assert "starts afresh" in app.run().stderr


def test_when_and_interval_choose_the_saves(tmp_path):
    app = App(tmp_path)
    for place, keys, last in [
        ("when", {"when": "$step % 2 = 0"}, 4),
        ("seldom", {"interval": "10h"}, None),
        ("often", {"interval": "0.000001s", "when": "$step < 4"}, 3),
    ]:
        app.start(place, **keys)
        app.save(1, 2, 3, 4, 5)
        app.restore(last)
        app.finalize()
    app.run()
    state = app.report("when/report.json")["checkpoints"]["state"]
    assert (state["count"], state["bytes"]) == (2, 2 * (10 * 5 * 8 + 2 * 4))
    assert state["seconds"]["blocked"] > 0


@pytest.mark.parametrize("background", ["off", "thread"])
def test_keep_counts_each_level_and_the_sequence_goes_on(tmp_path, background):
    keys = {"partner": 3, "shared": 4, "keep": 2, "background": background}
    app = App(tmp_path, nodes=2)
    for steps in (range(1, 8), range(8, 15)):
        app.start(**keys)
        app.restore(steps[0] - 1 or None)
        app.save(*steps)
        app.finalize()
    app.run()
    assert saves(tmp_path / "node0") == saves(tmp_path / "node1") == [9, 12, 13, 14]
    assert saves(tmp_path / "shared") == [8, 12]
    assert {p.name for p in folder(tmp_path / "node0", 9).iterdir()} == {
        "copy-1",
        "data-0",
        "group-0",
        "manifest",
    }
    assert effective(app)["async"] == background


def test_only_files_that_tailrace_wrote_are_deleted(tmp_path):
    app = App(tmp_path)
    app.start(shared=1, keep=1)
    app.save(1)
    app.shell(
        "for d in node0/* shared/*; do mkdir $d/plots; "
        "touch $d/notes $d/data-old $d/state.h5.bak $d/plots/data-0 $d.tar; done"
    )
    app.save(2, 3)
    app.restore(3)
    app.finalize()
    app.run()
    for level in ("node0", "shared"):
        [archive] = (tmp_path / level).glob("*.tar")
        old = archive.with_suffix("")
        left = {str(path.relative_to(old)) for path in old.rglob("*")}
        assert left == {"notes", "data-old", "state.h5.bak", "plots", "plots/data-0"}


def test_a_damaged_checkpoint_takes_no_sound_ones_place(tmp_path):
    app = App(tmp_path)
    app.start(keep=2)
    app.save(1, 2)
    app.finalize()
    app.run()
    flip(folder(tmp_path / "node0", 2) / "data-0")
    app = App(tmp_path)
    app.start(keep=2)
    app.restore(1)
    app.save(3)
    app.finalize()
    app.run()
    assert saves(tmp_path / "node0") == [1, 2, 3]


def test_another_id_is_never_read_or_deleted(tmp_path):
    app = App(tmp_path)
    for name, steps in [("a", [1]), ('b ../%"é', [2, 3, 4])]:
        app.start(id=name, shared=1, keep=1)
        app.restore(None)
        app.save(*steps)
        app.finalize()
    app.restart(1, id="a", shared=1)
    assert "checkpoints of another simulation" in app.run().stderr
    assert saves(tmp_path / "node0") == saves(tmp_path / "shared") == [1, 3]


def test_runs_in_two_directories_share_storage_and_keep_apart(tmp_path):
    for name, found, step in [("one", None, 1), ("two", None, 2), ("one", 1, 3)]:
        (tmp_path / name).mkdir(exist_ok=True)
        app = App(tmp_path / name, None)
        app.start(tmp_path, id=None, shared=1)
        app.restore(found)
        app.save(step)
        app.finalize()
        app.run()


@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
def test_a_global_directory_that_was_moved_still_restores(tmp_path, carry):
    (tmp_path / "0").mkdir()
    for step in range(3):
        app = App(tmp_path / str(step), None)
        app.start(id=None, local=0, shared=1)
        app.restore(step or None)
        app.save(step + 1)
        app.finalize()
        app.run()
        carry(tmp_path / str(step) / "shared", tmp_path / str(step + 1) / "shared")


def test_final_on_saves_to_the_global_level(tmp_path):
    keys = {"shared": 100, "when": "$step = 1", "background": "thread"}
    app = App(tmp_path, env={"TAILRACE_JOB_END_TIME": str(int(time.time()) + 7200)})
    app.start("event", final_on="bye", **keys)
    app.save(1)
    app.save(2, event="bye")
    app.finalize()
    app.start("signal", final_on={"signal": "USR1"}, **keys)
    app.save(1, 2)
    app.call("shell", "kill -USR1 $PPID", on=[1])
    app.save(3, 4)
    app.finalize()
    for place, margin in [("late", "3h"), ("early", "10min")]:
        app.start(place, final_on={"before_walltime": margin}, **keys)
        app.save(5, 6)
        app.finalize()
    for place, step in [("event", 2), ("signal", 3), ("late", 5), ("early", None)]:
        app.restart(step, place, local=0, shared=1)
    app.run()


def test_settings_that_cannot_take_effect_are_reported(tmp_path):
    app = App(tmp_path, env={"TAILRACE_JOB_END_TIME": "", "SLURM_JOB_END_TIME": ""})
    app.start(partner=1, erasure={"group": 4}, shared=9, final_on={"before_walltime": "1h"})
    app.save(1)
    app.restore(1)
    app.finalize()
    assert app.run().stderr.count("did not take effect") == 3
    notes = effective(app)["notes"]
    assert set(notes) == {"levels.partner", "levels.erasure", "final_on.before_walltime"}


def test_mistakes_fail_on_all_ranks_and_cost_nothing(tmp_path):
    (tmp_path / "file").touch()
    app = App(tmp_path)
    app.start()
    app.save(1)
    app.event("save", fails=Status.VALUE, match="'field' is not shared")
    app.write("restore", step=0, field=app.blank, fails=Status.STATE, match="tr_import")
    app.restore(1)
    app.finalize()
    app.start("file", top={"report": "report.json"})
    app.save(1, fails=Status.IO, match="file/node0")
    app.finalize()
    app.init(strategy(id="$rows"))
    app.metadata(rows=lambda rank: rank, first=0, whole=1, width=1)
    app.event("restore", fails=Status.VALUE, match="ranks disagree")
    app.finalize()
    app.run()


def test_many_saves_leak_no_descriptor(tmp_path):
    app = App(tmp_path, nodes=2)
    app.start(partner=1, erasure={"group": 2}, shared=2, background="thread")
    marks = []
    for _ in range(2):
        app.save(*range(1, 7))
        app.restore(6)
        marks.append(app.usage())
    app.finalize()
    app.run()
    assert [m.arrays[0][1] for m in marks] == [marks[0].arrays[0][1]] * 2
