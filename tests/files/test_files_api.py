"""<tailrace/file.h>. Files are read back with each format's own tools."""

import numpy as np
import pytest
from conformance import readers
from files.calls import CREATE, READ, UPDATE, Calls
from harness.launch import first_few, has_plugin, needs_plugin

FORMATS = {
    "hdf5": ("a.h5", readers.hdf5),
    "pnetcdf": ("a.nc", readers.netcdf),
    "netcdf": ("a.nc", readers.netcdf),
    "mpiio": ("a.bin", readers.raw),
}
ARRANGEMENTS = [
    {},
    {"rearrange": {"method": "box", "io_ranks": 3, "buffer": 4096}},
    {"rearrange": {"method": "subset", "io_ranks": 2}},
    {"rearrange": {"domains": "cyclic", "io_ranks": 2}},
    {"path": "library"},
]
pytestmark = needs_plugin("hdf5")


def field(shape, seed=0):
    return np.arange(np.prod(shape, dtype=int)).reshape(shape) + 1000 * seed


def halves(calls, shape=(4, 6)):
    return calls.boxes(shape, [[((0, 3 * rank), (4, 3))] for rank in range(2)])


def random_decomposition(calls, rng, shape):
    """Boxes or a map that covers the array once. Some ranks may have nothing."""
    if rng.random() < 0.4:
        order = np.insert(rng.permutation(int(np.prod(shape))), 0, [-1] * rng.integers(3))
        cuts = np.sort(rng.integers(0, order.size + 1, calls.ranks - 1))
        return calls.map(shape, np.split(rng.permutation(order), cuts))
    boxes = [(np.zeros(len(shape), int), np.array(shape))]
    for _ in range(rng.integers(8)):
        (start, size), axis = boxes.pop(rng.integers(len(boxes))), rng.integers(len(shape))
        step = np.eye(len(shape), dtype=int)[axis]
        cut = rng.integers(size[axis] + 1)
        boxes += [
            (start, size - step * (size[axis] - cut)),
            (start + step * cut, size - step * cut),
        ]
    owners = rng.integers(calls.ranks, size=len(boxes))
    own = [[b for b, o in zip(boxes, owners, strict=True) if o == r] for r in range(calls.ranks)]
    return calls.boxes(shape, own)


@pytest.mark.parametrize("seed", first_few(range(5), 2))
@pytest.mark.parametrize("backend", FORMATS)
def test_random_puts_and_gets_of_any_record_agree_with_a_model(tmp_path, backend, seed):
    if not has_plugin(backend):
        pytest.skip(f"the {backend} plugin is not built")
    rng = np.random.default_rng([seed, len(backend)])
    name, read = FORMATS[backend]
    settings = {"backend": backend} | ARRANGEMENTS[seed]
    calls = Calls(tmp_path, 4, nodes=2)
    shape = tuple(rng.integers(2, 7, rng.integers(1, 4)))
    ways = [random_decomposition(calls, rng, shape) for _ in range(3)] + [None]
    model, records = {}, 0
    calls.open(name, CREATE, settings)
    for variable in ("u", "v"):
        chunk = rng.integers(1, np.add(shape, 1)) if backend == "hdf5" and variable == "v" else ()
        calls.define(variable, shape, chunk, appended=True)
    for turn in range(8):
        record = rng.integers(records + 1) if turn % 2 else records
        records = max(records, record + 1)
        for variable in ("u", "v"):
            model[variable, record] = field(shape, int(rng.integers(1, 999)))
            calls.put(variable, model[variable, record], ways[rng.integers(4)], record)
        variable, record = list(model)[rng.integers(len(model))]
        calls.get(variable, model[variable, record], ways[rng.integers(4)], record)
        calls.complete(rng.choice(["wait", "commit", "close"]) if turn < 7 else "close")
        if calls.lines[-1][0] == "close" and turn < 7:
            calls.open(name, UPDATE, settings)
            for variable in ("u", "v"):
                calls.inquire(variable, shape=list(shape), records=records, type="float")
    calls.run()
    stored = read(tmp_path / name).values
    assert len(stored["u"]) == records
    for (variable, record), values in model.items():
        assert np.array_equal(stored[variable][record], values)


@pytest.mark.parametrize("backend", ["hdf5", "pnetcdf", "netcdf"])
def test_a_file_has_fixed_and_appended_variables_and_attributes(tmp_path, backend):
    if not has_plugin(backend):
        pytest.skip(f"the {backend} plugin is not built")
    name, read = FORMATS[backend]
    calls = Calls(tmp_path, 2)
    both, grid = halves(calls), field((4, 6))
    calls.open(name, CREATE, {"backend": backend, "record_dimension": "time"})
    calls.define("depth", (4, 6))
    calls.define("never_put", (3,), fill=True)
    calls.define("salt", (4, 6), appended=True)
    calls.call("put_attribute", "version", 3)
    calls.call("put_attribute", "salt/scale", 35)
    calls.put("depth", grid, both)
    for record in range(2):
        calls.put("salt", grid + record, both, record)
    calls.complete("close")
    calls.open(name, READ, {"backend": backend})
    calls.inquire("depth", shape=[4, 6], records=-1)
    calls.inquire("salt", shape=[4, 6], records=2)
    calls.inquire("pepper", fails="pepper")
    calls.call("get_attribute", "/", "version", value=3)
    calls.call("get_attribute", "salt", "scale", value=35)
    calls.call("get_attribute", "salt", "offset", fails="offset")
    calls.get("depth", grid, both)
    calls.get("salt", grid + 1, None, 1)
    calls.call("free", both.number)
    calls.complete("close")
    calls.run()
    stored = read(tmp_path / name)
    assert np.array_equal(stored.values["depth"], grid)
    assert np.array_equal(stored.values["salt"], [grid, grid + 1])
    assert list(stored.values["never_put"]) == [-9] * 3
    assert stored.attributes["salt"]["scale"] == 35


def test_a_decomposition_serves_several_files_and_gaps_are_filled(tmp_path):
    calls = Calls(tmp_path, 2)
    some = calls.map((6,), [[4, -1, 0], [2]])
    for name in ("a.h5", "b.h5"):
        calls.open(name, CREATE)
        calls.define("u", (6,), fill=True)
        calls.put("u", field((6,)), some)
        calls.complete("close")
    calls.run()
    for name in ("a.h5", "b.h5"):
        assert list(readers.hdf5(tmp_path / name).values["u"]) == [0, -9, 2, -9, 4, -9]


def test_groups_of_ranks_have_their_own_files(tmp_path):
    calls = Calls(tmp_path, 4)
    own = calls.boxes((4,), [[((rank % 2 * 2,), (2,))] for rank in range(4)])
    calls.open(lambda rank: f"{rank // 2}.h5", CREATE, colour=lambda rank: rank // 2)
    calls.define("u", (4,))
    calls.put("u", field((4,)), own)
    calls.complete("close")
    calls.run()
    for group in range(2):
        assert list(readers.hdf5(tmp_path / f"{group}.h5").values["u"]) == [0, 1, 2, 3]


def test_a_failure_on_one_rank_reaches_all_and_keeps_the_old_file(tmp_path):
    calls = Calls(tmp_path, 2)
    both, grid = halves(calls), field((4, 6))
    calls.open("a.h5", CREATE)
    calls.define("u", (4, 6))
    calls.put("u", grid, both)
    calls.complete("close")
    calls.open("a.h5", CREATE)
    calls.define("u", (4, 6))
    calls.define("v", (4, 6))
    calls.put("u", grid + 1, both)
    calls.complete("wait")
    calls.put("v", grid, both, record=lambda rank: rank - 1, fails=lambda rank: rank and "record")
    calls.complete("wait", fails="record")
    calls.complete("close", fails="a.h5")
    calls.run()
    assert np.array_equal(readers.hdf5(tmp_path / "a.h5").values["u"], grid)
    assert [path.name for path in tmp_path.glob("*h5*")] == ["a.h5"]


def test_mistakes_are_named(tmp_path):
    calls = Calls(tmp_path, 2)
    both, grid = halves(calls), field((4, 6))
    twice = calls.boxes((4, 6), [[((0, 0), (4, 4))], [((0, 3), (4, 3))]])
    box_outside = calls.boxes((4, 6), [[], [((0, 4), (4, 3))]])
    index_outside = calls.map((4, 6), [[], [24]])
    calls.open("absent.h5", READ, fails="absent.h5")
    calls.open("a.h5", CREATE, {"rearange": {}}, fails="rearrange")
    for mistake, message in [
        (lambda: calls.put("u", grid, twice), "overlap"),
        (lambda: calls.call("put", 0, -1, box_outside.number, [0] * 12), "outside"),
        (lambda: calls.put("u", field((25,)), index_outside), "the last is 24"),
        (lambda: calls.put("r", grid, both, record=1), "record"),
        (lambda: calls.put("short", grid, both, fails="shape"), "shape"),
    ]:
        calls.open("a.h5", CREATE)
        calls.define("u", (4, 6))
        calls.define("r", (4, 6), appended=True)
        calls.define("short", (4, 5))
        mistake()
        calls.complete("close", fails=message)
    calls.run()
    assert not list(tmp_path.glob("*h5*"))


@pytest.mark.parametrize(
    ("name", "settings", "refusal"),
    [
        ("a.h5", {"files": 2}, "split"),
        ("a.bin", {"files": 2}, "split"),
        pytest.param("a.bp", {}, "adios2", marks=needs_plugin("adios2")),
        pytest.param("a.zarr", {}, "zarr", marks=needs_plugin("zarr")),
    ],
)
def test_some_files_take_new_records_but_no_changes(tmp_path, name, settings, refusal):
    calls = Calls(tmp_path, 2)
    both = halves(calls)
    calls.open(name, CREATE, settings)
    calls.define("u", (4, 6), appended=True)
    for record in range(2):
        calls.put("u", field((4, 6), record), both, record)
    calls.complete("close")
    calls.open(name, UPDATE, settings)
    calls.inquire("u", records=2)
    calls.put("u", field((4, 6), 2), both, 2)
    calls.get("u", field((4, 6), 1), None, 1)
    calls.complete("wait")
    calls.put("u", field((4, 6), 9), both, 0)
    calls.complete("close", fails=refusal)
    calls.run()
    read = {"h5": readers.hdf5, "bin": readers.raw, "bp": readers.bp, "zarr": readers.zarr}[
        name[2:]
    ]
    stored = read(tmp_path / name).values["u"]
    assert np.array_equal(stored, [field((4, 6), record) for record in range(3)])
