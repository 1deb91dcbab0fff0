"""What a store that Tailrace writes looks like, to Zarr's readers and on disk."""

import json

import numpy as np
import pytest
from background.crew import Crew, field
from conformance.readers import zarr
from harness import Job, Status, needs_plugin
from harness.rows import files_in, share_out, strategy, values
from harness.zarr_client import ask

pytestmark = needs_plugin("zarr")
KEYED = {"file": "u.zarr", "write": ["step", "u"], "append": {"key": "step"}}


def array(*size, subtype="double", **keys):
    return {"type": "array", "subtype": subtype, "size": list(size)} | keys


def append(job, steps, fails=None, match=None, **keys):
    job.init(strategy(save=KEYED | keys))
    u = share_out(job, 6)
    for step in steps:
        job.write("save", step=step, u=u(step), fails=fails, match=match)
    job.finalize()


def test_xarray_finds_dimensions_times_and_masks(tmp_path):
    data = {
        "lon": array(3, dimensions=["lon"]),
        "sst": array(2, 3, subtype="float", dimensions=["lat", "lon"], fill=1e20),
        "ice": array(3, subtype="int16", dimensions=["lon"], fill=-1),
    }
    write = {"lon": {"once": True}, "sst": {"reduce": "mean"}, "ice": {"as": "polar/ice"}}
    clock = {"now": "$step", "units": "days since 2000-01-01", "step": 1}
    save = {"file": "u.zarr", "period": "2 days", "write": write, "compress": "zstd"}
    job = Job(tmp_path, None)
    job.init(strategy(data=data, top={"clock": clock}, save=save))
    for step in range(1, 5):
        sst, ice = np.float32([[step, 0, 1e20]] * 2), np.int16([-1, step, 0])
        job.write("save", step=step, lon=np.array([10.0, 20, 30]), sst=sst, ice=ice)
    job.finalize()
    job.run()
    for consolidated in True, False:
        found = ask("xarray_reads", tmp_path / "u.zarr", consolidated=consolidated)
        assert found["sst"][0] == ("time", "lat", "lon") and list(found["lon"][1]) == [10, 20, 30]
        np.testing.assert_equal(found["sst"][1][:, 0], [[1.5, 0, np.nan], [3.5, 0, np.nan]])
        assert list(found["time"][1].astype("M8[D]").astype(str)) == ["2000-01-02", "2000-01-04"]
        polar = ask("xarray_reads", tmp_path / "u.zarr", consolidated=consolidated, group="polar")
        np.testing.assert_equal(polar["ice"][1], [[np.nan, 2, 0], [np.nan, 4, 0]])


def test_shards_are_runs_of_chunks_that_load_the_writers_evenly(tmp_path):
    shards = {(12,): [6], (7, 3): [4, 3], (3, 10): [1, 5], (1, 9, 2): [1, 5, 2], (3, 11): [1, 11]}
    wholes = {f"v{i}": values(np.prod(shape)).reshape(shape) for i, shape in enumerate(shards)}
    write = {n: {"compress": {"codec": "zstd", "chunk": [1] * w.ndim}} for n, w in wholes.items()}
    save = {"file": "u.zarr", "write": write, "rearrange": {"io_ranks": 2}}
    job = Job(tmp_path, 2)
    job.init(strategy(data={n: array(*w.shape) for n, w in wholes.items()}, save=save))
    job.write("save", **wholes)
    job.finalize()
    job.run()
    grids = [json.loads((tmp_path / f"u.zarr/{n}/zarr.json").read_text()) for n in wholes]
    assert [g["chunk_grid"]["configuration"]["chunk_shape"] for g in grids] == [*shards.values()]
    np.testing.assert_equal(zarr(tmp_path / "u.zarr").values, wholes)


def test_an_array_keeps_its_shards_and_codec_when_another_job_appends(tmp_path):
    for ranks, steps, chunk in (3, [0, 1], 1), (2, [2], 5), (None, [3], 12):
        write = {"step": {}, "u": {"compress": {"codec": "zstd", "chunk": [chunk]}}}
        job = Job(tmp_path, ranks)
        job.init(strategy(save=KEYED | {"write": write, "rearrange": {"io_ranks": ranks or 1}}))
        u = share_out(job, 12 // (ranks or 1))
        for step in steps:
            job.write("save", step=step, u=u(step))
        job.finalize()
        job.run()
    shards = [f"c.{record}.{shard}" for record in range(4) for shard in range(3)]
    assert files_in(tmp_path / "u.zarr/u") == [
        ".tailrace-appended",
        ".tailrace-dense",
        *shards,
        "zarr.json",
    ]
    assert np.array_equal(zarr(tmp_path / "u.zarr").values["u"], [values(12, s) for s in range(4)])


def test_a_dropped_record_does_not_show_where_a_variable_is_left_out(tmp_path):
    job = Job(tmp_path, None)
    append(job, range(4))
    append(job, [2], write=["step"])
    job.run()
    assert np.array_equal(zarr(tmp_path / "u.zarr").values["u"], [values(6), values(6, 1), [0] * 6])
    assert len(zarr(tmp_path / "u.zarr.backup-1").values["u"]) == 4


def test_a_lost_shard_is_not_read_as_fill_values(tmp_path):
    job = Job(tmp_path, None)
    append(job, range(2))
    job.shell("rm u.zarr/u/c.0.0")
    job.init(strategy(load={"file": "u.zarr", "read": ["u"], "record": 0}))
    u = share_out(job, 6)
    job.read("load", u=u(9), fails=Status.CORRUPT, match=["u/c.0.0", "u/.tailrace-dense"])
    job.shell("rm u.zarr/u/.tailrace-dense")
    got = job.read("load", u=u(9))["u"]
    job.finalize()
    job.run()
    assert list(got.arrays[0]) == [0] * 6


def test_blocks_store_only_the_chunks_that_they_touch(tmp_path, serial_program):
    text = """
        metadata:
          starts: &table {type: array, subtype: int, size: [2, 2]}
          sizes: *table
        data:
          u: {type: blocks, subtype: double, count: 2, starts: starts, sizes: sizes, fill: -1,
              global: {size: [1000, 1000]}}
        streams:
          out: {write: {u: {compress: {codec: none, chunk: [10, 10]}}}, file: u.zarr, append: true}
    """
    body = """
        double a[] = {1, 2}, b[] = {3, 4}, *blocks[] = {a, b};
        OK(tr_expose(io, "sizes", (int[]){1, 2, 2, 1}));
        for (int row = 500; row < 900; row += 300) {
            OK(tr_expose(io, "starts", (int[]){row, 9, 990, 995}));
            OK(tr_expose(io, "u", blocks));
        }
    """
    serial_program(text, body)
    expected = np.full((2, 1000, 1000), -1.0)
    expected[0, 500, 9:11] = expected[1, 800, 9:11] = 1, 2
    expected[:, 990:992, 995] = 3, 4
    assert np.array_equal(ask("tensorstore_reads", tmp_path / "u.zarr/u"), expected)
    index_bytes, chunk_bytes = 16 * 100 * 100 + 4, 800
    sizes = [shard.stat().st_size for shard in tmp_path.glob("u.zarr/u/c.*")]
    assert sizes == [index_bytes + 3 * chunk_bytes] * 2


@pytest.mark.parametrize("mode", ["thread", "server"])
def test_records_are_written_in_the_background(tmp_path, mode):
    job = Crew(tmp_path, mode, servers=2)
    keys = {"append": {"key": "step"}, "compress": "zstd", "rearrange": {"io_ranks": 2}}
    job.start({"file": "u.zarr"} | keys)
    job.split((300, 500))
    for step in range(3):
        job.step(step)
    job.finalize()
    job.run()
    assert job.report()["streams"]["out"]["effective"]["async"] == mode
    found = zarr(tmp_path / "u.zarr").values["field"]
    assert np.array_equal(found, [field((300, 500), step) for step in range(3)])


def test_replacing_keeps_files_that_are_not_zarrs(tmp_path):
    job = Job(tmp_path, None)
    job.shell("mkdir u.zarr photos.zarr && touch photos.zarr/1")
    append(job, [0, 1])
    job.shell("echo mine > u.zarr/step/notes.txt")
    append(job, [5], exists="replace", write=["u"], append=False)
    append(job, [0], Status.IO, "not Zarr", file="photos.zarr", exists="replace")
    job.run()
    kept = ["step/notes.txt", "u/.tailrace-dense", "u/c.0", "u/zarr.json", "zarr.json"]
    assert files_in(tmp_path) == ["photos.zarr/1", *(f"u.zarr/{name}" for name in kept)]


def test_an_append_keeps_what_another_program_added(tmp_path):
    store, job = tmp_path / "u.zarr", Job(tmp_path, None)
    append(job, [0])
    job.run()
    note = {"by": ["é", 1, {"1": None}], "version": "2"}
    ask("zarr_writes", store, "extra/names", np.array(["north", "süd"]), attributes=note)
    job = Job(tmp_path, None)
    append(job, [1])
    job.run()
    found = zarr(store)
    assert list(found.values["step"]) == [0, 1] and found.attributes["extra/names"] == note
    assert list(found.values["extra/names"]) == ["north", "süd"]


@pytest.mark.parametrize(
    ("variables", "group"),
    [({"mean": (["time"], [1.5])}, "means"), ({"mask": (["m"], [1, 0])}, None)],
)
def test_a_store_goes_on_after_xarray_has_added_to_it(tmp_path, variables, group):
    store, job = tmp_path / "u.zarr", Job(tmp_path, None)
    named = strategy(save=KEYED, load={"file": "u.zarr", "read": ["step"], "record": 2})
    append(job, range(3))
    job.run()
    ask("xarray_writes", store, variables, group=group, mode="a")
    job = Job(tmp_path, None)
    job.init(named)
    read = job.read("load", step=0)["step"]
    job.finalize()
    append(job, [3])
    job.run()
    found = zarr(store).values
    assert read.arrays[0] == 2 and list(found["step"]) == [0, 1, 2, 3]
    for name, (_, given) in variables.items():
        assert list(found[f"{group}/{name}" if group else name]) == given


def test_appends_that_would_lose_another_programs_records_are_refused(tmp_path):
    job = Job(tmp_path, None)
    append(job, range(3))
    append(job, [3], Status.VALUE, ["'time'", "append.dimension"], append={"dimension": "t"})
    job.run()
    ask("xarray_writes", tmp_path / "theirs.zarr", {"u": (["time", "x"], [values(6)] * 2)})
    short = {"dimension_names": ["time"], "chunks": (1,)}
    short["chunk_key_encoding"] = {"name": "default", "separator": "."}
    ask("zarr_writes", tmp_path / "u.zarr", "short", np.ones(1), **short)
    before = {name: (tmp_path / name).read_bytes() for name in files_in(tmp_path)}
    job = Job(tmp_path, None)
    append(job, [3], Status.VALUE, ["'/u'", "new store"], file="theirs.zarr")
    append(job, [3], Status.CORRUPT, ["3 records", "only 1"])
    job.run()
    assert {name: (tmp_path / name).read_bytes() for name in files_in(tmp_path)} == before


def test_what_zarr_cannot_hold_is_refused(tmp_path):
    job = Job(tmp_path, None)
    data = {"a": array(2, dimensions=["x"]), "b": array(3, dimensions=["x"])}
    data["pair"] = {"type": "struct", "members": [{"x": "int"}]}
    for keys, match in [
        ({"path": "library"}, "remove `path`"),
        ({"transport": "mpiio"}, "remove `transport`"),
        ({"compress": {"codec": "zstd", "shuffle": True}}, "remove `shuffle`"),
        ({"write": ["pair"]}, "use hdf5"),
        *(({"write": {"u": {"as": n}}}, "`as`") for n in ["../u", "a//b", "__u", "zarr.json"]),
    ]:
        text = strategy(data=data, save={"file": "u.zarr"} | keys)
        job.init(text, fails=Status.STRATEGY, match=match)
    for keys, match in [
        ({"write": ["a", "b"]}, "'x' has the length 2 in 'a' and 3 in 'b'"),
        ({"write": {"a": {}, "b": {"as": "a/b"}}}, "'/a' is an array"),
        ({"write": ["a"], "append": {"dimension": "x"}}, "append.dimension"),
    ]:
        job.init(strategy(data=data, save={"file": "u.zarr"} | keys))
        job.write("save", a=np.ones(2), b=np.ones(3), fails=Status.VALUE, match=match)
        job.finalize()
    job.run()
    assert files_in(tmp_path) == []
