"""What each level survives."""

import itertools
import random
import shutil

import h5py
import pytest
from checkpoints.support import App, flip, folder, saves, tool, truncate
from harness import Status, has_plugin


def without(directory, name, *nodes, source="saved"):
    shutil.copytree(directory / source, directory / name)
    for node in nodes:
        shutil.rmtree(directory / name / f"node{node}")
    return name


def saved(directory, ranks, nodes, steps, size=None, **keys):
    """Returns the application of a second launch."""
    first, second = (App(directory, ranks, nodes=nodes, **size or {}) for _ in range(2))
    first.start("saved", **keys)
    first.save(*steps)
    first.finalize()
    first.run()
    return second


@pytest.mark.parametrize("background", ["off", "thread"])
def test_partner_survives_the_loss_of_any_node(tmp_path, background):
    keys = {"partner": 1, "background": background}
    app = saved(tmp_path, 5, 3, [10, 20], **keys)
    for node in range(3):
        app.restart(20, without(tmp_path, f"lost{node}", node), **keys)
    both = without(tmp_path, "both", 0, 1)
    app.restart(None, both, fails=Status.CORRUPT, match="no intact checkpoint", **keys)
    assert app.run().stderr.count("recovered from the partner level") == 3
    assert [app.source(f"lost{node}")["level"] for node in range(3)] == ["partner"] * 3


@pytest.mark.parametrize(
    ("ranks", "nodes", "group", "parity", "background"),
    [(4, 4, 4, 2, "thread"), (5, 3, 3, 1, "off"), (5, 5, 2, 1, "off")],
)
def test_erasure_survives_any_parity_nodes(tmp_path, ranks, nodes, group, parity, background):
    keys = {"erasure": {"group": group, "parity": parity}, "background": background}
    app = saved(tmp_path, ranks, nodes, [10], {"whole": 23, "width": 700}, **keys)
    losses = list(itertools.combinations(range(nodes), parity))
    for case, lost in enumerate(losses):
        app.restart(10, without(tmp_path, f"case{case}", *lost), **keys)
    more = without(tmp_path, "more", *range(0, nodes, nodes // group)[: parity + 1])
    app.restart(None, more, fails=Status.CORRUPT, match="no node can replace", **keys)
    app.run()
    assert {app.source(f"case{case}")["level"] for case in range(len(losses))} == {"erasure"}


def test_pieces_of_several_blocks_are_copied_and_rebuilt(tmp_path):
    keys = {"partner": 1, "erasure": {"group": 3, "parity": 2}, "background": "thread"}
    keys["top"] = {"staging": {"memory": "4MiB"}}
    app = saved(tmp_path, 3, 3, [10], {"whole": 17, "width": 100_003}, **keys)
    app.restart(10, without(tmp_path, "lost", 0, 1), **keys)
    app.run()
    assert app.source("lost")["level"] == "erasure"


def test_losses_beyond_the_redundancy_fall_back_to_the_global_level(tmp_path):
    keys = {"partner": 2, "shared": 3}
    app = saved(tmp_path, 3, 3, [10, 20, 30, 40, 50], **keys)
    app.restart(50, without(tmp_path, "none"), **keys)
    app.restart(40, without(tmp_path, "one", 2), **keys)
    app.restart(30, without(tmp_path, "two", 0, 1), **keys)
    app.restart(30, without(tmp_path, "all", 0, 1, 2), **keys)
    assert "skipping save 5" in app.run().stderr
    levels = [app.source(place)["level"] for place in ("none", "one", "two", "all")]
    assert levels == ["local", "partner", "global", "global"]


@pytest.mark.parametrize("backend", ["hdf5", "pnetcdf", "netcdf", "adios2", "mpiio", "zarr"])
def test_the_global_level_restores_on_any_rank_count(tmp_path, backend):
    if not has_plugin(backend):
        pytest.skip(f"the {backend} plugin is not built")
    keys = {"shared": 1, "backend": backend, "keep": 1}
    saved(tmp_path, 4, 1, [10, 20], **keys)
    assert saves(tmp_path / "saved/shared") == [2]
    for ranks in (None, 3, 6) if backend == "hdf5" else (3,):
        app = App(tmp_path, ranks)
        app.restart(20, "saved", **keys)
        assert "saved by 4 ranks" in app.run().stderr
    assert tool(tmp_path, "verify").returncode == 0
    if backend == "hdf5":
        with h5py.File(folder(tmp_path / "saved/shared", 2) / "state.h5") as file:
            assert file["step"][()] == 20
            assert (file["field"] == app.values(20)).all()


def test_local_levels_name_both_rank_counts_rather_than_start_afresh(tmp_path):
    saved(tmp_path, 4, 1, [10])
    app = App(tmp_path, 3)
    app.restart(None, "saved", fails=Status.VALUE, match=["saved by 4 ranks", "this job has 3"])
    app.run()


def test_ranks_on_other_nodes_find_their_data(tmp_path):
    keys = {"erasure": {"group": 3, "parity": 1}}
    app = saved(tmp_path, 6, 3, [10], **keys)
    for case, order in enumerate([(1, 2, 0), (2, 1, 0), (2, None, 1), (None, 0, 2)]):
        for node, old in enumerate(order):
            if old is not None:  # Otherwise a spare.
                shutil.copytree(tmp_path / f"saved/node{old}", tmp_path / f"case{case}/node{node}")
        app.restart(10, f"case{case}", **keys)
    app.run()
    regrouped = App(tmp_path, 6, nodes=2)
    regrouped.restart(10, "saved", **keys)
    regrouped.run()


def test_damage_is_found_before_the_buffers_are_touched(tmp_path):
    keys = {"partner": 2, "shared": 1}
    app = saved(tmp_path, 2, 2, [10, 20], **keys)
    copies = [
        ["node1/2/data-1"],
        ["node0/2/copy-1"],
        ["shared/2/state.h5"],
        ["node0/1/manifest", "node1/1/manifest"],
        ["shared/1/manifest"],
    ]
    outcomes = [(20, "partner"), (20, "global"), (10, "local"), (10, "global"), (None, None)]
    places = {}
    for harm, count in itertools.product((flip, truncate), range(len(copies))):
        place = without(tmp_path, f"{harm.__name__}{count}")
        for name in itertools.chain(*copies[: count + 1]):
            where, number, file = name.split("/")
            harm(folder(tmp_path / place / where, int(number)) / file)
        step, places[place] = outcomes[count]
        app.restart(step, place, fails=None if step else Status.CORRUPT, **keys)
    log = app.run().stderr
    assert "data-1 does not match its checksum" in log
    assert "bytes instead of" in log
    assert log.count("restored save 1") == 4
    for place, level in places.items():
        assert not level or app.source(place)["level"] == level


def test_a_manifest_on_one_node_is_enough(tmp_path):
    app = saved(tmp_path, 2, 2, [10, 20])
    flip(folder(tmp_path / "saved/node0", 2) / "manifest")
    app.restart(20, "saved")
    assert "manifest is damaged" in app.run().stderr


def test_the_tool_predicts_the_restore_after_random_damage(tmp_path):
    keys = {"partner": 2, "erasure": {"group": 4, "parity": 2}, "shared": 3, "keep": 3}
    app = saved(tmp_path, 5, 4, [1, 2, 3, 4, 5], **keys)
    chance, predicted = random.Random(1), set()
    for case in range(12):
        place = without(tmp_path, f"case{case}")
        for path in sorted((tmp_path / place).glob("*/*/*")):
            if chance.random() < 0.07 * case:
                chance.choice([flip, truncate, type(path).unlink])(path)
        last = tool(tmp_path, "verify", place).stdout.splitlines()[-1].split()
        step = int(last[4]) if "takes" in last else None
        predicted.add(step)
        app.restart(step, place, fails=None if step else Status.CORRUPT, **keys)
    app.run()
    assert len(predicted) >= 3
