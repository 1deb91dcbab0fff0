"""Compressed chunks on the direct path."""

import h5py
import numpy as np
import pytest
from harness import Job, Status
from harness.grid import Grid, strategy


@pytest.mark.parametrize("seed", range(4))
def test_chunks_of_any_shape_are_coded_and_decoded_by_the_aggregators(tmp_path, seed):
    rng = np.random.default_rng(seed)
    job, shape, streams, chunks = Job(tmp_path, 4, nodes=2), tuple(rng.integers(20, 90, 2)), {}, []
    for i in range(6):
        chunks.append([int(rng.integers(1, n + 1)) for n in shape])
        compress = {"codec": ["deflate", "zstd"][i % 2], "chunk": chunks[i], "shuffle": i < 4}
        both = {"file": f"{i}.h5", "rearrange": {"io_ranks": 1 + i % 3, "buffer": 4096 << i}}
        streams[f"out{i}"] = both | {"compress": compress, "append": i % 3 == 2}
        streams[f"back{i}"] = both | {"read": "u"} | ({"record": 0} if i % 3 == 2 else {})
    job.init(strategy(**streams))
    grid = Grid(job, shape, [(2, 2), (1, 4), (4, 1)][seed % 3])
    for i in range(6):
        grid.write(f"out{i}", i)
    others = Grid(job, shape, (2, 2))
    checks = [others.read(f"back{i}", i) for i in range(6)]
    job.finalize()
    job.run()
    for i, check in enumerate(checks):
        check()
        with h5py.File(tmp_path / f"{i}.h5") as file:
            assert list(file["u"].chunks[-2:]) == chunks[i]
            if file["u"].compression == "gzip":  # h5py has no zstd.
                assert np.array_equal(file["u"][()].reshape(shape), grid.whole(i))
    assert {facts["effective"]["path"] for facts in job.report()["streams"].values()} == {"direct"}


def read_back(directory, **how):
    job = Job(directory, 2)
    job.init(strategy(back={"file": "a.h5", "read": "u"}))
    grid = Grid(job, (10, 12), (1, 2))
    got = job.read("back", u=np.zeros((10, 6)), **how)
    job.finalize()
    job.run()
    return grid, got


@pytest.mark.parametrize("filters", [{}, {"shuffle": True}, {"fletcher32": True}])
def test_another_programs_chunks_may_be_missing_or_unfiltered(tmp_path, filters):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        u = file.create_dataset(
            "u", (10, 12), "f8", chunks=(4, 5), compression="gzip", fillvalue=7, **filters
        )
        u[1:7, 2:9] = np.arange(42).reshape(6, 7)
        u.id.write_direct_chunk((8, 10), np.full((4, 5), 3.0).tobytes(), filter_mask=0xFF)
    with h5py.File(tmp_path / "a.h5") as file:
        expected = file["u"][()]
    _, got = read_back(tmp_path)
    assert np.array_equal(np.hstack([got["u"].arrays[rank] for rank in (0, 1)]), expected)


def test_a_damaged_chunk_is_an_error_on_all_ranks(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        u = file.create_dataset("u", data=np.ones((10, 12)), chunks=(4, 5), compression="gzip")
        u.id.write_direct_chunk((4, 5), b"not deflate at all")
    read_back(tmp_path, fails=Status.CORRUPT, match="'u'")
