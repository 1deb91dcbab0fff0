"""Blocks together with servers, GPUs and periods, and the room that they take."""

import numpy as np
import pytest
from background.crew import Crew
from conformance.cases.subsets import means
from conformance.items import blocks, covered, scatter
from harness import Job, Status, gpu, needs_plugin

from blocks.patches import FILL, SHAPE, declared, field, read, share, stored, write

PARTS = [{}, {"as": "plane", "select": {"start": [0, 4, 0], "size": [12, 1, 14]}}]
PARTS.append({"as": "coarse", "coarsen": [3, 2, 4]})


def check_parts(path, step, owned):
    whole = covered(field(step), owned, FILL)
    np.testing.assert_array_equal(stored(path), whole)
    np.testing.assert_array_equal(stored(path, "plane"), whole[:, 4:5])
    np.testing.assert_allclose(stored(path, "coarse"), means(whole, [3, 2, 4]), rtol=1e-14)


@pytest.mark.parametrize("name", ["h5", pytest.param("vtkhdf", marks=needs_plugin("vtkhdf"))])
def test_servers_write_new_boxes_in_each_step(tmp_path, name):
    job, random = Crew(tmp_path, "server", 3, servers=2), np.random.default_rng(0)
    stream = {"file": f"${{step}}.{name}", "write": {"u": PARTS}}
    if name == "vtkhdf":
        stream |= {"mesh": "image", "write": {"u": [{"as": "shown"}]}}
        stream["write"]["u"] += [part | {"association": "none"} for part in PARTS]
    job.start(stream, top=declared())
    steps = [scatter(random, SHAPE, 3, 20, kept) for kept in (1, 0.5, 0.5)]
    for step, owned in enumerate(steps):
        write(job, "go", step, owned)
    job.finalize()
    job.run()
    assert job.report()["streams"]["out"]["effective"]["async"] == "server"
    for step, owned in enumerate(steps):
        check_parts(tmp_path / f"{step}.{name}", step, owned)
        if name == "vtkhdf":
            shown = stored(tmp_path / f"{step}.{name}", "VTKHDF/PointData/shown")
            np.testing.assert_array_equal(shown, covered(field(step), owned, FILL))


def test_blocks_on_a_gpu_are_written_and_read(tmp_path):
    job, random = Job(tmp_path, env=gpu("cuda")), np.random.default_rng(1)
    out = {"on_event": "go", "file": "out.h5", "write": {"u": PARTS, "step": {}}}
    back = {"on_event": "back", "file": "out.h5", "read": ["u"]}
    job.init(declared() | {"streams": {"out": out, "back": back}})
    job.on_gpu("u", "u_starts")
    owned = scatter(random, SHAPE, 2, 20, 0.8)
    write(job, "go", 1, owned)
    check = read(job, "back", covered(field(1), owned, FILL), scatter(random, SHAPE, 2))
    job.finalize()
    job.run()
    check_parts(tmp_path / "out.h5", 1, owned)
    check()


def test_a_period_refuses_boxes_that_change_within_it(tmp_path):
    job, random = Job(tmp_path), np.random.default_rng(2)
    out = {"on_event": "go", "file": "out.h5", "period": {"steps": 2}}
    out["write"] = {"u": {"reduce": "mean"}}
    job.init(declared() | {"streams": {"out": out}, "on_error": "return"})
    first, second = scatter(random, SHAPE, 2), scatter(random, SHAPE, 2, kept=0.7)
    for step, owned in enumerate([first, first, second, second, first]):
        write(job, "go", step, owned)
    write(job, "go", 5, second, fails=Status.VALUE, match="'u'")
    job.finalize(fails=...)
    job.run()
    wanted = [field(0.5), covered(field(2.5), second, FILL)]
    np.testing.assert_array_equal(stored(tmp_path / "out.h5")[:2], wanted)


@pytest.mark.parametrize(
    ("backend", "keys"),
    [
        ("hdf5", {}),
        ("hdf5", {"compress": "deflate", "append": True}),
        pytest.param("netcdf", {"append": True}, marks=needs_plugin("netcdf")),
        pytest.param("adios2", {}, marks=needs_plugin("adios2")),
    ],
)
def test_a_nearly_empty_array_takes_little_room_and_time(tmp_path, backend, keys):
    """The array has 8 TiB."""
    shape, job = (2**13, 2**13, 2**14), Job(tmp_path)
    whole = np.broadcast_to(np.arange(shape[2], dtype=float), shape)
    owned = [[((0, 0, 0), (32, 32, 32))], [((8000, 100, 16000), (16, 32, 20))]]
    common = {"file": "out/sparse", "backend": backend}
    back = common | {"on_event": "back", "read": ["u"]} | ({"record": 0} if keys else {})
    out = common | {"on_event": "go", "write": ["u"]} | keys
    job.init(declared(shape) | {"streams": {"out": out, "back": back}})
    with job.transaction("go"):
        share(job, "expose", whole, owned)
    check = read(job, "back", whole, owned[::-1])
    job.finalize()
    job.run()
    check()
    sizes = [path.stat().st_size for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert blocks(whole, owned).buffer(0).nbytes / 100 < sum(sizes) < 2**22


def test_a_hook_does_not_take_blocks_for_single_numbers(tmp_path):
    job = Job(tmp_path, 1)
    hook = {"json": [{"file": "u.json", "write": ["u"]}]}
    job.init(declared() | {"plugins": hook, "on_error": "return"})
    step, _ = share(job, "expose", field(0), scatter(np.random.default_rng(0), SHAPE, 1))
    step.fails, step.match = Status.VALUE, "consists of blocks"
    job.finalize()
    job.run()
    assert not (tmp_path / "u.json").exists()
