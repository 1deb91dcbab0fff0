"""Records whose variables have mixed types, and boxes that change from one record to the next."""

from dataclasses import dataclass

import numpy as np
import pytest
from conformance.readers import bp, hdf5, raw
from harness import Job, has_plugin, needs_plugin
from harness.launch import is_mpich

READERS = {".h5": hdf5, ".bin": raw, ".bp": bp}
BACKENDS = {".h5": "hdf5", ".bin": "mpiio", ".bp": "adios2"}
TYPES = ["int8", "int16", "int32", "int64", "float32", "float64", "complex128"]


@dataclass
class Series:
    """One appended file. `arrays` holds every record of each variable, as it should be stored."""

    file: str
    arrays: dict
    settings: dict

    def strategy(self):
        metadata, data = {"step": "int"}, {}
        for name, array in self.arrays.items():
            metadata |= {f"{name}_first": "int64", f"{name}_rows": "int64"}
            rest = list(array.shape[2:])
            place = {"size": list(array.shape[1:]), "start": [f"${name}_first"] + [0] * len(rest)}
            data[name] = {"type": "array", "subtype": array.dtype.name, "global": place}
            data[name]["size"] = [f"${name}_rows", *rest]
        both = {"file": self.file}
        save = {"on_event": "save", "write": list(data), "append": {"key": "step"}} | self.settings
        load = {"on_event": "load", "read": list(data), "record": "$step"}
        streams = {"save": both | save, "load": both | load}
        return {"metadata": metadata, "data": data, "streams": streams}

    def pieces(self, job, step, cuts):
        """Rank r has rows cuts[name][r] to cuts[name][r + 1]."""
        job.metadata(step=step)
        pieces = {}
        for name, at in cuts.items():
            at = np.array(at, np.int64)
            job.expose(f"{name}_first", at.__getitem__)
            job.expose(f"{name}_rows", np.diff(at).__getitem__)
            pieces[name] = np.split(self.arrays[name][step], at[1:-1])
        return pieces

    def write(self, job, step, cuts):
        pieces = self.pieces(job, step, cuts)
        job.write("save", **{name: own.__getitem__ for name, own in pieces.items()})

    def read(self, job, step, cuts):
        """Returns each variable's step, and the pieces that it should give."""
        pieces = self.pieces(job, step, cuts)
        blanks = {name: [np.zeros_like(piece) for piece in own] for name, own in pieces.items()}
        steps = job.read("load", **{name: own.__getitem__ for name, own in blanks.items()})
        return [(steps[name], pieces[name]) for name in pieces]

    def verify(self, directory):
        path = directory / self.file
        stored = READERS[path.suffix](path).values
        for name, array in self.arrays.items():
            assert stored[name].dtype == array.dtype
            assert np.array_equal(stored[name], array), (self.file, name, self.settings)


def numbers(random, shape, dtype):
    return random.integers(-100, 100, shape).astype(dtype)


@pytest.mark.parametrize(
    "suffix", [pytest.param(s, marks=needs_plugin(BACKENDS[s])) for s in READERS]
)
def test_a_split_file_keeps_its_parts_when_boxes_come_to_differ(tmp_path, suffix):
    random, job, all_series = np.random.default_rng(0), Job(tmp_path, 2), []
    for size in 1000, 2560, 3000:
        for apart in [2, 3], [0, 1, 3]:
            arrays = {"t": numbers(random, (5, size), "f8"), "n": numbers(random, (5, size), "i4")}
            series = Series(f"{len(all_series)}{suffix}", arrays, {"files": 2})
            all_series.append(series)
            for steps in range(3), range(3, 5):
                job.init(series.strategy())
                for step in steps:
                    middle = 300 if step in apart else 500
                    series.write(job, step, {"t": [0, 500, size], "n": [0, middle, size]})
                job.finalize()
    job.run()
    for series in all_series:
        series.verify(tmp_path)


def draw_series(random, number, records):
    suffix = random.choice([s for s in READERS if has_plugin(BACKENDS[s])])
    shapes = [(random.integers(1, 6000),), (random.integers(1, 90), random.integers(1, 90))]
    arrays = {
        f"v{i}": numbers(random, (records, *shapes[random.random() < 0.3]), random.choice(TYPES))
        for i in range(random.integers(2, 6))
    }
    settings = {"files": ["shared", 2, 3, "per_rank", "per_node"][random.integers(5)]}
    settings["rearrange"] = {"buffer": ["auto", 4096, 10000][random.integers(3)]}
    if suffix != ".bp":
        settings |= [{}, {"path": "library"}, {"async": "thread"}][random.integers(3)]
    if suffix == ".h5" and random.random() < 0.25:
        settings["compress"] = "deflate"
    return Series(f"{number}{suffix}", arrays, settings)


def draw_cuts(random, series, ranks):
    """Two ways to cut, so that variables sometimes share their boxes and sometimes do not."""
    ways = np.sort(random.random((2, ranks - 1)))
    return {
        name: [0, *(ways[random.integers(2)] * array.shape[1]).astype(int), array.shape[1]]
        for name, array in series.arrays.items()
    }


def check_random_series(directory, seed, count):
    random, records = np.random.default_rng(seed), 6
    job = Job(directory, 3, nodes=2 if is_mpich() else 1, timeout=900)
    all_series, reads = [draw_series(random, number, records) for number in range(count)], []
    for series in all_series:
        stop = int(random.integers(2, records))
        for steps in range(stop), range(random.integers(1, stop + 1), records):
            job.init(series.strategy())
            for step in steps:
                series.write(job, step, draw_cuts(random, series, job.ranks))
            reads += series.read(job, steps[-1] - 1, draw_cuts(random, series, job.ranks))
            job.finalize()
    job.run()
    for series in all_series:
        series.verify(directory)
    for step, pieces in reads:
        for rank, piece in enumerate(pieces):
            assert np.array_equal(step.arrays[rank], piece)


def test_split_files_restarts_boxes_and_types_combine(tmp_path):
    check_random_series(tmp_path, 0, 16)


@pytest.mark.large
@pytest.mark.parametrize("seed", range(1, 5))
def test_many_more_series(tmp_path, seed):
    check_random_series(tmp_path, seed, 100)
