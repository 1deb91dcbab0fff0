"""Buffers on a stand-in GPU give the same files, and get the same values, as the host's."""

import h5py
import numpy as np
import pytest
from files.calls import CREATE, Calls
from harness import Job, Memory, gpu, needs_plugin
from harness.launch import is_mpich

SIZES = {"type": "array", "subtype": "int64", "size": 3}
MIB = 2**20


def contents(path):
    with h5py.File(path) as file:
        return {name: (file[name].dtype, file[name][()].tobytes()) for name in file}


def ghosted_slabs(random, job, whole):
    """Each rank's box, cut along any axis, with ghost cells that hold -1."""
    axis, ghosts = random.integers(3), random.integers(0, 3, 3)
    pieces = np.array_split(whole, job.ranks, axis)
    starts = np.outer(np.cumsum([0] + [p.shape[axis] for p in pieces]), np.arange(3) == axis)
    job.metadata(ghosts=ghosts, count=lambda r: pieces[r].shape, start=lambda r: starts[r])
    job.metadata(size=lambda r: pieces[r].shape + 2 * ghosts)
    return [np.pad(piece, np.c_[ghosts, ghosts], constant_values=-1) for piece in pieces]


def shuffled_runs(random, job, whole):
    """Each rank's share of the elements, in runs of any length and order."""
    cuts = np.sort(random.integers(0, whole.size, random.choice([4, 60, whole.size])))
    runs = np.split(np.arange(whole.size), cuts)
    order = np.concatenate([runs[i] for i in random.permutation(len(runs))])
    maps = np.array_split(order, job.ranks)
    job.metadata(n=lambda r: len(maps[r]), map=lambda r: maps[r])
    return [whole.ravel()[indices] for indices in maps]


def draw_strategy(random, shape, mapped, folder):
    array = {"type": "array", "subtype": "double"}
    if mapped:
        array |= {"size": "$n", "global": {"size": list(shape), "map": "map"}}
    else:
        array |= {"size": "$size", "start": "$ghosts", "subsize": "$count"}
        array["global"] = {"size": list(shape), "start": "$start"}

    def pick(*choices):
        return choices[random.integers(len(choices))]

    rearrange = {"method": pick("auto", "box", "none"), "buffer": pick("auto", 4096, 20000)}
    common = {"rearrange": rearrange, "path": pick("direct", "library"), "on_event": "go"}
    filters = pick({}, {}, {"type": "float"}, {"type": "int32"}, {"precision": {"bits": 7}})
    plain = common | {"write": {"a": [{"as": "a"}, {"as": "b"} | filters]}, "append": True}
    plain |= pick({}, {}, {"compress": "deflate"}, {"async": "thread"})
    reduced = common | {"write": {"a": {"reduce": pick("mean", "max", "sum", "last")}}}
    back = common | {"on_event": "back", "read": {"a": {"as": pick("a", "b")}}, "record": -1}
    if back["path"] == "direct":  # Before 1.14, only HDF5 itself can find a file's chunks.
        back["path"] = "auto"
    return {
        "logging": "error",
        "metadata": dict.fromkeys(["size", "ghosts", "count", "start"], SIZES)
        | {"n": "int", "map": {"type": "array", "subtype": "int64", "size": "$n"}},
        "data": {"a": array},
        "streams": {
            "plain": plain | {"file": f"{folder}/plain.h5"},
            "reduced": reduced | {"file": f"{folder}/reduced.h5", "period": {"steps": 2}},
            "back": back | {"file": f"{folder}/plain.h5"},
        },
    }


def play(job, seed, folder):
    """Returns the whole array as it was last written, and the step that read it back."""
    random = np.random.default_rng(seed)
    shape = [int(n) for n in random.integers(1, [9, 14, 70])]
    mapped = random.random() < 0.4
    whole = random.integers(0, 10**6, shape) / 8
    job.init(draw_strategy(random, shape, mapped, folder))
    buffers = (shuffled_runs if mapped else ghosted_slabs)(random, job, whole)
    job.write("go", a=lambda rank: 3 - buffers[rank])
    job.write("go", a=buffers.__getitem__)
    read = job.read("back", a=lambda rank: np.full_like(buffers[rank], -7))["a"]
    job.finalize()
    return whole, read


@pytest.mark.parametrize(("vendor", "first"), [("cuda", 0), ("hip", 100), ("hip5", 200)])
def test_random_streams_match_the_hosts(tmp_path, vendor, first):
    job = Job(tmp_path, 3, nodes=2 if is_mpich() else 1, env=gpu(vendor))
    cases = []
    for seed in range(first, first + (15 if vendor == "cuda" else 6)):
        job.on_gpu()
        whole, on_host = play(job, seed, f"host{seed}")
        job.on_gpu("a" if seed % 2 else "*", memory=Memory(seed % 3))
        cases.append((seed, whole, on_host, play(job, seed, f"gpu{seed}")[1]))
    job.run()
    for seed, whole, on_host, on_gpu in cases:
        with h5py.File(tmp_path / f"gpu{seed}/plain.h5") as file:
            np.testing.assert_array_equal(file["a"][1], whole)
        for name in ("plain.h5", "reduced.h5"):
            assert contents(tmp_path / f"gpu{seed}/{name}") == contents(
                tmp_path / f"host{seed}/{name}"
            ), seed
        for rank, wanted in on_host.arrays.items():
            np.testing.assert_array_equal(on_gpu.arrays[rank], wanted, f"seed {seed}")


ROWS = """
logging: error
metadata: {rows: int}
data:
  a: {type: array, subtype: double, size: [$rows, 1026], start: [0, 1], subsize: [$rows, 1024],
      global: concatenate}
"""


def rows_of(count):
    return lambda rank: np.arange(count * 1026.0).reshape(count, 1026) + rank / 2


@pytest.mark.parametrize("method", ["none", "box"])
def test_an_array_beyond_the_bounce_buffers_crosses_the_bus_once(tmp_path, method):
    rows, job = 4500, Job(tmp_path, None, env=gpu("cuda"))
    job.init(f"""{ROWS}streams:
  out: {{on_event: go, write: a, file: a.h5, rearrange: {{method: {method}}}}}
  in: {{on_event: back, read: a, file: a.h5, rearrange: {{method: {method}}}}}""")
    job.metadata(rows=rows)
    job.on_gpu("a")
    job.write("go", a=rows_of(rows))
    written = job.call("gpu_count", value=np.zeros(4, np.int64))
    read = job.read("back", a=np.full((rows, 1026), -1.0))["a"]
    filled = job.call("gpu_count", value=np.zeros(4, np.int64))
    job.finalize()
    job.run()
    wanted = rows_of(rows)(0)
    with h5py.File(tmp_path / "a.h5") as file:
        assert np.array_equal(file["a"], wanted[:, 1:-1])
    wanted[:, [0, -1]] = -1
    assert np.array_equal(read.arrays[0], wanted)
    for calls, moved, pageable, _ in (written.arrays[0], filled.arrays[0]):
        assert calls < rows / 100 and moved == rows * 1024 * 8 > 32 * MIB and pageable == 0


@pytest.mark.parametrize("level", ["local", "global"])
@pytest.mark.parametrize("mode", ["'off'", "thread"])
def test_a_checkpoint_goes_from_a_gpu_to_a_gpu_or_the_host(tmp_path, level, mode):
    job = Job(tmp_path, 2, env=gpu("hip"))
    strategy = f"""{ROWS}  step: int
checkpoints:
  state: {{data: [step, a], save_on: save, restore_on: load, async: {mode},
           levels: {{{level}: {{dir: saved}}}}}}"""
    restored = []
    for names in (["a", "step"], ["a", "step"], []):
        job.init(strategy)
        job.metadata(rows=300)
        job.on_gpu(*names)
        restored.append(job.read("load", step=0, a=np.full((300, 1026), -1.0)))
        if len(restored) == 1:
            job.write("save", step=17, a=rows_of(300))
        job.finalize()
    job.run()
    for steps in restored[1:]:
        for rank in range(2):
            wanted = rows_of(300)(rank)
            wanted[:, [0, -1]] = -1
            assert steps["step"].arrays[rank] == 17
            assert np.array_equal(steps["a"].arrays[rank], wanted)


def test_servers_write_what_a_gpu_holds(tmp_path):
    job = Job(tmp_path, 3, env=gpu("cuda"))
    clients = [0, 1]
    job.init(
        ROWS + "servers: {per_node: 1}\nstreams: {out: {write: a, file: a.h5, async: server}}",
    )
    job.expose("rows", 5, on=clients)
    job.on_gpu("a", on=clients)
    job.expose("a", rows_of(5), on=clients)
    job.finalize(on=clients)
    job.run()
    with h5py.File(tmp_path / "a.h5") as file:
        assert np.array_equal(file["a"], np.vstack([rows_of(5)(r)[:, 1:-1] for r in clients]))


def test_a_read_fills_repeated_entries_and_spares_undeclared_members(tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["a"] = np.arange(2000.0)
        file["p"] = np.array([(1.5,), (2.5,)], [("x", "f8")])
        file.attrs["range"] = [3, 4]
    indices = np.random.default_rng(1).integers(0, 2000, (2, 3000))
    job = Job(tmp_path, 2, env=gpu("cuda"))
    job.init("""
metadata: {map: {type: array, subtype: int64, size: 3000}}
data:
  a: {type: array, subtype: float, size: 3000, global: {size: [2000], map: map}}
  p: {type: array, size: 2,
      subtype: {type: record, buffersize: 16, members: {x: {type: double, disp: 8}}}}
  range: {type: array, subtype: int, size: 2}
streams: {in: {on_event: load, read: [a, p], attributes: {range: $range}, file: in.h5}}""")
    job.on_gpu("*")
    job.metadata(map=indices.__getitem__)
    read = job.read("load", a=np.zeros(3000, "f4"), p=np.full(4, 9.0), range=np.int32([0, 0]))
    job.finalize()
    job.run()
    for rank in range(2):
        assert np.array_equal(read["a"].arrays[rank], indices[rank])
        assert read["p"].arrays[rank].tolist() == [9, 1.5, 9, 2.5]
        assert read["range"].arrays[rank].tolist() == [3, 4]


@needs_plugin("serialize")
@needs_plugin("set_value")
def test_expressions_and_hooks_see_a_copy_whose_changes_go_back(tmp_path):
    job = Job(tmp_path, 2, env=gpu("cuda"))
    job.init("""
metadata: {step: int}
data: {a: &row {type: array, subtype: double, size: 3}, b: *row, c: *row, dense: *row}
plugins:
  serialize: {a: dense}
  set_value: {on_event: {go: [set: [b: [7, '$c[2]', 9]]]}}
streams:
  out: {on_event: go, when: '$c[0] > 0', write: [dense, b], file: 'a${step}.h5',
        attributes: {c: $c}}
  in: {on_event: back, read: dense, file: a4.h5}""")
    job.on_gpu("*")
    for step, sign in [(3, -1), (4, 1)]:
        with job.transaction("go"):
            job.metadata(step=step, a=np.float64([1, 2, 3]), c=sign * np.float64([4, 5, 6]))
            b = job.call("exchange", "b", np.zeros(3))
    a = job.read("back", a=np.zeros(3))["a"]
    job.finalize()
    job.run()
    assert [path.name for path in tmp_path.glob("*.h5")] == ["a4.h5"]
    with h5py.File(tmp_path / "a4.h5") as file:
        assert list(file["dense"]) == a.arrays[1].tolist() == [1, 2, 3]
        assert list(file["b"]) == b.arrays[1].tolist() == [7, 6, 9]
        assert list(file.attrs["c"]) == [4, 5, 6]


def test_puts_and_gets_of_the_file_layer(tmp_path):
    calls, grid = Calls(tmp_path, 2), np.arange(24).reshape(4, 6)
    halves = calls.boxes((4, 6), [[((0, 3 * rank), (4, 3))] for rank in range(2)])
    calls.open("a.h5", CREATE)
    calls.define("a", (4, 6))
    calls.put("a", grid, halves)
    calls.complete("commit")
    calls.get("a", grid, calls.map((4, 6), [np.arange(23, 0, -2), np.arange(5)]))
    calls.get("a", grid)
    calls.complete("close")
    calls.run(env=gpu("cuda"))
    with h5py.File(tmp_path / "a.h5") as file:
        assert np.array_equal(file["a"], grid)
