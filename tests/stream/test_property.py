"""Random arrays and decompositions, against what numpy makes of them."""

import subprocess
from dataclasses import dataclass

import h5py
import numpy as np
import pytest
from harness import Job
from harness.launch import first_few

RECORD = np.dtype([("id", "i2"), ("at", "f8", 2), ("tag", "S3")], align=True)
TYPES = [
    *((name, np.dtype(name)) for name in ["int8", "int16", "int32", "int64", "bool"]),
    *((name, np.dtype(name)) for name in ["uint8", "uint16", "uint32", "uint64"]),
    *((name, np.dtype(name)) for name in ["float32", "float64", "complex64", "complex128"]),
    ({"type": "string", "size": 5}, np.dtype("S5")),
    (
        {
            "type": "struct",
            "members": [
                {"id": "int16"},
                {"at": {"type": "array", "subtype": "double", "size": 2}},
                {"tag": {"type": "string", "size": 3}},
            ],
        },
        RECORD,
    ),
]
PATHS = ["direct", "library"]


def random_array(random, shape, dtype):
    if dtype.names:
        array = np.zeros(shape, dtype)
        for name in dtype.names:
            array[name] = random_array(random, array[name].shape, dtype[name].base)
        return array
    if dtype.kind == "S":
        return random.integers(0, 999, shape).astype(dtype)
    if dtype.kind == "b":
        return random.random(shape) < 0.5
    if dtype.kind in "iu":
        return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, True)
    imaginary = 1j * random.normal(size=shape) if dtype.kind == "c" else 0
    return (random.normal(size=shape) + imaginary).astype(dtype)


def cut(random, shape, ranks):
    """Cut a random box anywhere, also at its edge, until each rank has one."""
    boxes = [(np.zeros(len(shape), np.int64), np.array(shape, np.int64))]
    while len(boxes) < ranks:
        start, count = boxes.pop(random.integers(len(boxes)))
        along = np.arange(len(shape)) == random.integers(len(shape))
        at = random.integers(0, count[along][0], endpoint=True)
        boxes += [(start, np.where(along, at, count)), (start + at * along, count - at * along)]
    return [boxes[i] for i in random.permutation(ranks)]


def block(start, count):
    return tuple(slice(first, first + size) for first, size in zip(start, count, strict=True))


@dataclass
class Case:
    name: str
    declared: object
    whole: np.ndarray
    records: int  # 0: not appended.

    @classmethod
    def draw(cls, random, number):
        rank = 1 + number % 6
        longest = max(3, round(2 * random.choice([30, 600, 9000]) ** (1 / rank)))
        declared, dtype = TYPES[random.integers(len(TYPES))]
        records = int(random.choice([0, 0, 3]))
        shape = (max(1, records), *random.integers(1, longest, rank, endpoint=True))
        return cls(f"case{number}", declared, random_array(random, shape, dtype), records)

    def strategy(self, random, stream):
        """Small buffers make many rounds of small arrays."""
        sizes = {"type": "array", "subtype": "int64", "size": self.whole.ndim - 1}
        array = {"type": "array", "subtype": self.declared, "size": "$size", "start": "$ghosts"}
        array |= {"subsize": "$count", "global": {"size": "$whole", "start": "$start"}}
        streams = {}
        for path in PATHS:
            rearrange = {"method": str(random.choice(["auto", "box", "subset", "none"]))}
            if rearrange["method"] != "none":
                rearrange["io_ranks"] = ["auto", 1, 2, 3][random.integers(4)]
                rearrange["max_pending"] = [1, 64][random.integers(2)]
            rearrange["buffer"] = ["auto", 4096, 10000][random.integers(3)]
            streams[path] = {"on_event": path, "path": path, "rearrange": rearrange} | stream(path)
        streams["direct"]["transport"] = str(random.choice(["posix", "mpiio"]))
        names = ["size", "ghosts", "count", "whole", "start"]
        return {"metadata": dict.fromkeys(names, sizes), "data": {"a": array}, "streams": streams}

    def lay_out(self, random, job, boxes):
        """Returns, for each rank, a buffer of noise, its inside, and its place in the array."""
        shape = self.whole.shape[1:]
        ghosts = random.integers(0, 3, (job.ranks, 2, len(shape))) * (random.random() < 0.7)
        ghosts[:, :, : max(0, len(shape) - 3)] //= 2
        sizes = [count + ghosts[rank].sum(0) for rank, (_, count) in enumerate(boxes)]
        job.metadata(whole=shape, size=sizes.__getitem__, ghosts=lambda rank: ghosts[rank, 0])
        job.metadata(start=lambda rank: boxes[rank][0], count=lambda rank: boxes[rank][1])
        return [
            (random_array(random, size, self.whole.dtype), block(before, box[1]), block(*box))
            for size, before, box in zip(sizes, ghosts[:, 0], boxes, strict=True)
        ]


def filled(layout, whole):
    buffers = [noise.copy() for noise, _, _ in layout]
    for buffer, (_, inside, place) in zip(buffers, layout, strict=True):
        buffer[inside] = whole[place]
    return buffers


def write(random, job, case):
    def stream(path):
        return {"write": "a", "file": f"{case.name}-{path}.h5", "append": case.records > 0}

    job.init(case.strategy(random, stream))
    for whole in case.whole:  # Each record has a decomposition of its own.
        layout = case.lay_out(random, job, cut(random, whole.shape, job.ranks))
        for path in PATHS:
            job.write(path, a=filled(layout, whole).__getitem__)
    job.finalize()


def read(random, job, case):
    """Each path reads what the other wrote. Returns the steps, and what they should give."""
    record = int(random.integers(len(case.whole)))
    shape = np.array(case.whole.shape[1:])

    def stream(path):
        other = PATHS[path == PATHS[0]]
        chosen = {"record": record} if case.records else {}
        return {"read": "a", "file": f"{case.name}-{other}.h5"} | chosen

    boxes = cut(random, shape, job.ranks)
    if random.random() < 0.4:  # Readers may overlap, and leave gaps.
        starts = random.integers(0, shape, (job.ranks, len(shape)))
        boxes = [(start, random.integers(0, shape - start) + 1) for start in starts]
    job.init(case.strategy(random, stream))
    layout = case.lay_out(random, job, boxes)
    steps = [job.read(path, a=lambda rank: layout[rank][0])["a"] for path in PATHS]
    job.finalize()
    return steps, filled(layout, case.whole[record])


def round_trip(directory, seed, writers, readers, count):
    random = np.random.default_rng([seed, writers])
    cases = [Case.draw(random, number) for number in range(count)]
    job = Job(directory, writers, nodes=1 + (writers > 4), timeout=900)
    for case in cases:
        write(random, job, case)
    job.run()
    for case in cases:
        for path in PATHS:
            with h5py.File(directory / f"{case.name}-{path}.h5") as file:
                assert file["a"].dtype == case.whole.dtype
                expected = case.whole if case.records else case.whole[0]
                assert np.array_equal(file["a"][()], expected), (case.name, path)
    dump = subprocess.run(["h5dump", *directory.glob("*.h5")], capture_output=True)
    assert (dump.returncode, dump.stderr) == (0, b"")

    job = Job(directory, readers, timeout=900)
    reads = [read(random, job, case) for case in cases]
    job.run()
    for case, (steps, expected) in zip(cases, reads, strict=True):
        for path, step in zip(PATHS, steps, strict=True):
            for rank in range(readers):
                assert np.array_equal(step.arrays[rank], expected[rank]), (case.name, path, rank)


RANKS = [(1, 3), (2, 5), (3, 1), (4, 7), (5, 2), (6, 4), (7, 6)]


@pytest.mark.parametrize(("writers", "readers"), first_few(RANKS, 4))
def test_both_paths_store_the_array_and_other_ranks_read_it(tmp_path, writers, readers):
    round_trip(tmp_path, 0, writers, readers, 12 if max(writers, readers) < 6 else 6)


@pytest.mark.large
@pytest.mark.parametrize(("writers", "readers"), RANKS)
def test_many_more_arrays(tmp_path, writers, readers):
    round_trip(tmp_path, 1, writers, readers, 120)
