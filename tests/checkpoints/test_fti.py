"""The `fti` engine, on the real library."""

import itertools
import os
import shutil
import time

import h5py
import numpy as np
import pytest
from checkpoints.support import App, flip, folder, strategy, tool
from harness import CLUSTER, Job, Status, has_plugin

needs_fti = pytest.mark.skipif(not has_plugin("fti"), reason="FTI 1.6 was not found (FTI_ROOT)")
ALL = {"engine": "fti", "partner": 2, "erasure": {"group": 4, "parity": 2, "every": 3}, "shared": 4}
HEADS = {"background": "server", "top": {"servers": {"per_node": 1}}}


def cluster(directory, heads=False, ranks=4):
    return App(directory, 8 if heads else ranks, nodes=4, workers=[0, 2, 4, 6] if heads else None)


def run(directory, restored, steps, heads=False, fails=None, ranks=4, **keys):
    app = cluster(directory, heads, ranks)
    app.start(**ALL | (HEADS if heads else {}) | keys)
    app.restore(restored, fails=fails)
    app.save(*steps)
    app.finalize()
    app.log = app.run().stderr
    return app


@needs_fti
@pytest.mark.parametrize("heads", [False, True])
@pytest.mark.parametrize(
    ("last", "lost", "level"),
    [(1, [], "local"), (2, [0], "partner"), (3, [1, 2], "erasure"), (4, range(4), "global")],
)
def test_each_level_survives_its_losses(tmp_path, heads, last, lost, level):
    run(tmp_path, None, range(1, last + 1), heads)
    assert len(list(tmp_path.glob(f"**/l{last}/Ckpt{last}-Rank*.fti"))) == 4
    for node in lost:
        shutil.rmtree(tmp_path / f"node{node}")
    app = run(tmp_path, last, [50], heads)
    assert app.source()["level"] == level
    assert app.report()["ranks"] == 4
    assert app.report()["checkpoints"]["state"]["count"] == 1
    run(tmp_path, 50, [], heads)


@needs_fti
def test_damage_falls_back_and_is_never_a_fresh_start(tmp_path):
    run(tmp_path, None, [1, 2, 3, 4, 5])
    flip(next(tmp_path.glob("node1/**/l1/Ckpt5-*.fti")))
    assert "skipping save 5" in run(tmp_path, 4, []).log
    for path in tmp_path.glob("**/Ckpt*.fti"):
        flip(path)
    if CLUSTER:
        time.sleep(1.5)  # Until then the nodes read the intact bytes from their caches.
    run(tmp_path, None, [6], fails=Status.CORRUPT)
    run(tmp_path, 6, [])


@needs_fti
def test_a_record_that_some_ranks_lack_is_named_and_does_not_hang(tmp_path):
    run(tmp_path, None, [1, 2, 3, 4, 5], ranks=8)
    (record,) = tmp_path.glob("**/meta-*/*/l1/sector0-group1.fti")
    record.unlink()
    app = cluster(tmp_path, ranks=8)
    app.init(strategy(**ALL), fails=Status.CORRUPT, match="l1/sector0-group1.fti cannot be opened")
    Job.run(app)
    shutil.rmtree(record.parent)
    run(tmp_path, 4, [], ranks=8)


@needs_fti
def test_a_killed_run_continues(tmp_path):
    app = cluster(tmp_path)
    app.start(**ALL)
    app.save(1, 2)
    app.call("barrier")
    app.call("kill", on=[2])
    app.save(3)
    assert app.run(dies=True).returncode != 0
    run(tmp_path, 2, [])
    assert "takes save 2 from its engine" in tool(tmp_path, "list").stdout


@needs_fti
@pytest.mark.parametrize("step", [1, 2, 3, 4])
def test_a_full_disk_fails_the_save_and_keeps_the_last(tmp_path, step):
    app = App(tmp_path, 4, nodes=4, whole=4000)
    app.start(**ALL | {"local": 1, "shared": 5, "partner": 3, "erasure": {"group": 4, "every": 4}})
    app.save(*range(1, step + 1))
    app.call("limit", number=10_000, on=[1])
    app.save(9, fails=Status.IO, match="rank 1")
    app.call("limit", on=[1])
    app.restore(step)
    app.save(10)
    app.restore(10)
    app.finalize()
    app.run(timeout=30)


@needs_fti
def test_a_run_with_heads_goes_back_to_its_own_save(tmp_path):
    app = cluster(tmp_path, heads=True)
    app.start(**ALL | HEADS)
    for step in 1, 2, 3, 4:
        app.save(step)
        app.restore(step)
    app.finalize()
    app.run(timeout=30)


@needs_fti
def test_another_rank_count_or_no_save_is_never_a_silent_fresh_start(tmp_path):
    app = cluster(tmp_path)
    app.restart(None, fails=Status.NOT_FOUND, **ALL, required=True)
    app.run()
    run(tmp_path, None, [1, 2])
    app = App(tmp_path, 8, nodes=4)
    app.restart(None, fails=Status.VALUE, match=["4 ranks", "8"], **ALL)
    app.run(timeout=30)


def named(hosts):
    """Give each rank a host name and a disk of its own."""
    script = 'hostname "$0" && DISK="disk-$0" exec "$@"'
    return {r: ["unshare", "--uts", "sh", "-c", script, f"n{h}"] for r, h in enumerate(hosts)}


@needs_fti
@pytest.mark.skipif(os.geteuid() != 0, reason="host names can be set only by root")
@pytest.mark.parametrize("shared", [False, True])
def test_a_job_returns_on_a_spare_node_and_in_another_order(tmp_path, shared):
    def launch(hosts, restored, steps):
        app = cluster(tmp_path)
        text = strategy(**ALL)
        text["checkpoints"]["state"]["levels"]["local"]["dir"] = "disk" if shared else "${env.DISK}"
        app.init(text)
        app.metadata(rows=app.rows, first=app.first, whole=app.whole, width=app.width)
        app.restore(restored)
        app.save(*steps)
        app.finalize()
        app.run(wrap=named(hosts), timeout=30)

    launch([0, 1, 2, 3], None, [1, 2])
    launch([3, 4, 1, 2], 2, [])


@needs_fti
def test_fti_saves_often_and_hdf5_at_the_end(tmp_path):
    app = cluster(tmp_path)
    app.start(**ALL, final_on="bye")
    app.save(1, 2)
    app.save(3, event="bye")
    app.finalize()
    app.run()
    with h5py.File(folder(tmp_path / "shared", 3) / "state.h5") as file:
        assert (file["field"] == app.values(3)).all()
    run(tmp_path, 3, [4])
    elsewhere = App(tmp_path, 3)
    elsewhere.restart(3, shared=1)
    elsewhere.run()


@needs_fti
def test_sizes_come_first_and_arrays_may_grow(tmp_path):
    text = """
metadata: {n: int}
data: {x: {type: array, subtype: double, size: $n}}
checkpoints:
  state: {data: [n, x], save_on: save, restore_on: restore, sizes_on: sizes, engine: fti,
          levels: {local: {dir: 'node${tr.node}'}}}
"""
    for before, after in [(None, 100), (100, 250), (250, 10)]:
        job = Job(tmp_path, 4, nodes=4)
        job.init(text)
        sizes = job.read("sizes", n=0)
        got = job.read("restore", x=np.zeros(before or 0))
        job.write("save", n=after, x=np.arange(after + 0.0))
        job.finalize()
        job.run()
        assert sizes["n"].arrays[3] == (before or 0)
        assert list(got["x"].arrays[3]) == list(range(before or 0))


@needs_fti
@pytest.mark.parametrize(
    ("ranks", "nodes", "keys", "words"),
    [
        (2, 2, {}, "FTI needs 4 nodes, and this job has 2"),
        (6, 4, {}, "run 8 ranks"),
        (5, 5, {"erasure": {"group": 4}}, "use `group: 5` or `engine: builtin`"),
        (4, 4, HEADS, "each node's only rank"),
        (4, 4, {"place": "long" * 40}, "too long for FTI"),
    ],
)
def test_a_job_beyond_ftis_limits_is_refused(tmp_path, ranks, nodes, keys, words):
    job = Job(tmp_path, ranks, nodes=nodes)
    job.init(strategy(engine="fti", **keys), fails=Status.VALUE, match=words)
    job.run()


@pytest.mark.skipif(has_plugin("fti"), reason="this build has FTI")
def test_a_build_without_fti_says_how_to_get_it(tmp_path):
    job = Job(tmp_path)
    job.init(strategy(engine="fti"), fails=Status.PLUGIN, match="FTI_ROOT")
    job.run()


@needs_fti
@pytest.mark.parametrize("call", ["rename", "rmdir", "unlink"])
def test_a_kill_while_fti_replaces_its_save_loses_only_one(tmp_path, call):
    keys = {"engine": "fti", "partner": 1}
    for count in itertools.count(1):
        place = tmp_path / str(count)
        place.mkdir()
        app = cluster(place)
        app.start(**keys)
        app.save(1)
        app.finalize()
        app.run()
        app = cluster(place)
        app.start(**keys)
        app.restore(1)
        app.save(2)
        app.finalize()
        inject = ["-e", f"trace={call}", "-e", f"inject={call}:signal=KILL:when={count}"]
        tracing = ["strace", "-o", "trace", *inject]
        killed = Job.run(app, dies=True, wrap={0: tracing}).returncode
        app = cluster(place)
        app.start(**keys)
        app.restore({1, 2} if killed else 2)
        app.save(3)
        app.restore(3)
        app.finalize()
        app.run()
        assert not list(place.glob("**/previous"))
        if not killed:
            break
    assert count > 3


@needs_fti
def test_one_node_alone_makes_the_shared_directories_of_a_new_execution(tmp_path):
    """GlusterFS may take back a directory that several nodes make at once."""
    app = cluster(tmp_path)
    app.start(**ALL)
    app.save(1, 2, 3, 4)
    app.finalize()
    Job.run(app, wrap={n: ["strace", "-o", f"trace{n}", "-e", "trace=mkdir"] for n in range(4)})
    for role in "meta", "global":
        (execution,) = tmp_path.glob(f"**/*.engine/{role}-*/*/l4/..")
        name = "/".join(execution.resolve().parts[-2:])
        makers = [n for n in range(4) if f'{name}"' in (tmp_path / f"trace{n}").read_text()]
        assert makers == [0]
    assert not [path for path in tmp_path.rglob("*") if path.is_symlink()]
    run(tmp_path, 4, [])


@needs_fti
@pytest.mark.parametrize("heads", [False, True])
def test_a_link_that_one_node_cannot_make_fails_the_start_on_all(tmp_path, heads):
    app = cluster(tmp_path, heads)
    app.init(strategy(**ALL | (HEADS if heads else {})), fails=Status.IO, match="create the link")
    refuse = ["strace", "-o", "/dev/null", "-e", "inject=symlink:error=EPERM"]
    Job.run(app, wrap=dict.fromkeys(range(2, 4), refuse))
    run(tmp_path, None, [1], heads)
    run(tmp_path, 1, [], heads)


@needs_fti
@pytest.mark.large
def test_a_start_that_fails_on_one_rank_ends_the_job(tmp_path):
    def start(place, *inject, **options):
        place.mkdir()
        app = cluster(place)
        app.start(engine="fti")
        app.finalize()
        tracing = ["strace", "-o", "trace", "-e", "trace=openat", *inject]
        return Job.run(app, wrap={0: tracing}, **options)

    # The file's name has the time in it, and MPI opens a varying number of files before it.
    inject = []
    for attempt in range(20):
        ran = start(tmp_path / str(attempt), *inject, dies=bool(inject))
        calls = (tmp_path / str(attempt) / "trace").read_text().splitlines()
        first = next((n for n, call in enumerate(calls, 1) if "Topology.fti" in call), None)
        if first and "INJECTED" in calls[first - 1]:
            break
        inject = ["-e", f"inject=openat:error=EIO:when={first}"] if first else []
    assert ran.returncode
    assert "FTI could not start on some ranks" in ran.stderr


@needs_fti
def test_ftis_groups_survive_the_loss_of_adjacent_nodes(tmp_path):
    for restored, steps in [(None, [1]), (1, [])]:
        app = App(tmp_path, 8, nodes=8)
        app.start(engine="fti", partner=1)
        app.restore(restored)
        app.save(*steps)
        app.finalize()
        app.run()
        for node in 2, 3:
            shutil.rmtree(tmp_path / f"node{node}")
