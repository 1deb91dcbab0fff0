"""Stores that other programs wrote, and damaged ones."""

import json
import shutil

import numpy as np
import pytest
from harness import Job, Status, needs_plugin
from harness.rows import share_out, strategy, values
from harness.zarr_client import ask

pytestmark = needs_plugin("zarr")
WHOLE = values(5 * 8 * 9).reshape(5, 8, 9)


def codec(name, **configuration):
    return {"name": name, "configuration": configuration}


LITTLE, BIG = codec("bytes", endian="little"), codec("bytes", endian="big")
CRC, GZIP, ZSTD = {"name": "crc32c"}, codec("gzip", level=5), codec("zstd", level=3, checksum=True)


def shards(*codecs, index=(LITTLE, CRC), location="end"):
    inner = {"chunk_shape": [2, 3, 2], "codecs": codecs, "index_codecs": index}
    return [codec("sharding_indexed", index_location=location, **inner)]


def write(path, whole, codecs, **metadata):
    grid = codec("regular", chunk_shape=[4, 6, 4])
    ask("tensorstore_writes", path, whole, chunk_grid=grid, codecs=codecs, **metadata)


def read(job, file, like, name="/", fails=None, match=None, **keys):
    """Each rank reads all of an array like this one."""
    element = (
        {"type": "string", "size": like.itemsize} if like.dtype.kind == "S" else like.dtype.name
    )
    data = {"v": {"type": "array", "subtype": element, "size": list(like.shape)}}
    job.init(strategy(data=data, load={"file": file, "read": {"v": {"as": name}}} | keys))
    step = job.read("load", v=np.zeros_like(like), fails=fails, match=match)["v"]
    job.finalize()
    return step


def test_any_layout_is_read_whole_and_by_record(tmp_path):
    layouts = [
        (WHOLE, [LITTLE], {}),
        (WHOLE.astype("i2"), [BIG, GZIP], {"chunk_key_encoding": codec("v2")}),
        (WHOLE.astype("c8") * 1j, [BIG, CRC], {"chunk_key_encoding": codec("v2", separator="/")}),
        (WHOLE, [LITTLE, CRC, ZSTD, CRC], {}),
        (WHOLE.astype("u8"), shards(LITTLE, ZSTD), {}),
        (WHOLE % 3 == 0, shards("bytes", GZIP, index=[BIG], location="start"), {}),
        (WHOLE.astype("f4"), shards(BIG, index=[BIG, CRC], location="start"), {}),
    ]
    job, reads = Job(tmp_path, 3), []
    spread = {"rearrange": {"io_ranks": 3, "buffer": "4KiB"}}
    for number, (whole, codecs, metadata) in enumerate(layouts):
        write(tmp_path / f"{number}.zarr", whole, codecs, **metadata)
        reads.append((whole, read(job, f"{number}.zarr", whole, **spread)))
        reads += [(whole[r], read(job, f"{number}.zarr", whole[r], record=r)) for r in (3, -1)]
    job.run()
    for expected, step in reads:
        np.testing.assert_equal(list(step.arrays.values()), [expected] * 3)


@pytest.mark.parametrize("shuffle", ["shuffle", "bitshuffle"])
def test_blosc_is_read(tmp_path, shuffle):
    blosc = codec("blosc", cname="lz4", clevel=5, shuffle=shuffle, typesize=8, blocksize=0)
    write(tmp_path / "u.zarr", WHOLE, [LITTLE, blosc])
    job = Job(tmp_path, None)
    step = read(job, "u.zarr", WHOLE, fails=...)
    if "build Tailrace with c-blosc" in job.run().stderr:
        pytest.skip("the zarr plugin is built without c-blosc")
    assert np.array_equal(step.arrays[0], WHOLE)


def test_absent_chunks_and_shards_hold_the_fill_value(tmp_path):
    job, reads = Job(tmp_path, None), []
    for name, fill in {"f8": np.nan, "f4": -np.inf, "i1": -128, "c16": 1 - 2j, "S4": b"ab"}.items():
        whole = np.full(12, fill, name)
        whole[:2] = 7
        layout = {"chunks": (2,), "shards": (6,), "fill_value": fill}
        ask("zarr_writes", tmp_path / "u.zarr", f"a/{name}", whole, np.s_[:2], **layout)
        reads.append((whole, read(job, "u.zarr", whole, f"a/{name}")))
    job.run()
    assert not list(tmp_path.glob("u.zarr/a/*/c/1"))
    for expected, step in reads:
        np.testing.assert_equal(step.arrays[0], expected)


def test_xarrays_packed_numbers_are_physical_in_memory(tmp_path):
    packing = {"dtype": "i2", "scale_factor": 0.5, "add_offset": 280, "_FillValue": -9}
    variables = {"u": (["x"], [270.5, np.nan, 290]), "n": ((), 4.5)}
    ask("xarray_writes", tmp_path / "u.zarr", variables, encoding={"u": packing})
    job = Job(tmp_path, None)
    load = {"file": "u.zarr", "read": {"u": {}, "n": {"attributes": {"_FillValue": "$fill"}}}}
    job.init(strategy(data={"n": "double", "fill": "double"}, load=load))
    share_out(job, 3)
    got = job.read("load", u=np.zeros(3), n=0.0, fill=0.0)
    job.finalize()
    job.run()
    np.testing.assert_equal([got[n].arrays[0] for n in got], [[270.5, np.nan, 290], 4.5, np.nan])


def test_what_cannot_be_read_is_named(tmp_path):
    write(tmp_path / "turned.zarr", WHOLE, [codec("transpose", order=[2, 1, 0]), LITTLE])
    write(tmp_path / "half.zarr", WHOLE.astype("f2"), [LITTLE])
    ask("zarr_writes", tmp_path / "old.zarr", "u", WHOLE, zarr_format=2)
    job = Job(tmp_path, None)
    read(job, "turned.zarr", WHOLE, "/", Status.VALUE, ["codec 'transpose'", "copy the array"])
    read(job, "half.zarr", WHOLE, "/", Status.VALUE, ["data type 'float16'", "copy the array"])
    read(job, "half.zarr", WHOLE, "u", Status.NOT_FOUND, "`as: /`")
    read(job, "old.zarr", WHOLE, "u", Status.VALUE, ["version 2", "zarr migrate v3"])
    job.run()


def test_damage_is_an_error_that_names_the_file(tmp_path):
    sound, job = tmp_path / "sound.zarr", Job(tmp_path, None)
    write(sound, WHOLE, shards(LITTLE, GZIP))
    shard, text = (sound / "c/0/0/0").read_bytes(), (sound / "zarr.json").read_bytes()

    def edited(**keys):
        return json.dumps(json.loads(text) | keys).encode()

    def flipped(at):
        return shard[:at] + bytes([shard[at] ^ 1]) + shard[at + 1 :]

    for number, (file, contents, match) in enumerate(
        [
            ("c/0/0/0", flipped(30), "does not decode"),
            ("c/0/0/0", flipped(len(shard) - 20), "checksum"),
            ("c/0/0/0", shard[:-1], "checksum"),
            ("c/0/0/0", b"", "passes the end"),
            ("zarr.json", text[:-20], "line"),
            ("zarr.json", b"", "not a JSON object"),
            ("zarr.json", edited(shape=[5, -8, 9]), "`shape`"),
            ("zarr.json", edited(shape=[2**62] * 3), "`shape`"),
            ("zarr.json", edited(fill_value="1"), "`fill_value`"),
            ("zarr.json", edited(chunk_grid=codec("regular", chunk_shape=[4, 0, 4])), "chunk_grid"),
            ("zarr.json", edited(chunk_grid=codec("regular", chunk_shape=[4, 5, 4])), "`codecs`"),
        ]
    ):
        shutil.copytree(sound, tmp_path / f"{number}.zarr")
        (tmp_path / f"{number}.zarr" / file).write_bytes(contents)
        read(job, f"{number}.zarr", WHOLE, "/", Status.CORRUPT, [file, match])
    job.run()
