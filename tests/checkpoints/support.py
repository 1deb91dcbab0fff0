"""A small application for the checkpoint tests: a step, and rows of a field with ghost cells."""

import lzma
import re
from collections import namedtuple
from contextlib import contextmanager

import numpy as np
import yaml
from harness import BUILD, Job, launch

Traffic = namedtuple("Traffic", "read written")
UNTOUCHED = -7
DATA = yaml.safe_load("""
metadata: {step: int, rows: int, first: int, whole: int, width: int}
data:
  field:
    type: array
    subtype: double
    size: ['$rows + 2', '$width + 2']
    start: [1, 1]
    subsize: [$rows, $width]
    global: {size: [$whole, $width], start: [$first, 0]}
""")


def strategy(place=".", top=None, *, erasure=None, **keys):
    """`local`, `partner` and `shared` (the global level) give each level's `every`, and `file` has
    more keys of the last."""
    levels = {}
    if every := keys.pop("local", 1):
        levels["local"] = {"dir": f"{place}/node${{tr.node}}", "every": every}
    if every := keys.pop("partner", 0):
        levels["partner"] = {"every": every}
    if erasure:
        levels["erasure"] = erasure
    if every := keys.pop("shared", 0):
        levels["global"] = {"dir": f"{place}/shared", "every": every}
    if backend := keys.pop("backend", None):
        levels["global"]["backend"] = backend
    if file := keys.pop("file", None):
        levels["global"] |= file
    keys["async"] = keys.pop("background", "off")
    state = {"data": ["step", "field"], "save_on": "save", "restore_on": "restore", "id": "run"}
    state = {k: v for k, v in (state | keys | {"levels": levels}).items() if v is not None}
    return DATA | {"checkpoints": {"state": state}, "report": f"{place}/report.json"} | (top or {})


class App(Job):
    """What `restore` expects is checked by `run`. `workers` are the ranks that are not servers."""

    def __init__(self, directory, ranks=2, *, whole=10, width=5, workers=None, **options):
        super().__init__(directory, ranks, **{"nodes": 1} | options)
        self.whole, self.width, self.expected = whole, width, []
        self.workers = workers or range(ranks or 1)

    def first(self, rank, further=0):
        index = self.workers.index(rank) if rank in self.workers else 0
        return self.whole * (index + further) // len(self.workers)

    def rows(self, rank):
        return self.first(rank, 1) - self.first(rank)

    def values(self, step):
        return np.random.default_rng(step).random((self.whole, self.width))

    def field(self, step, rank, ghost):
        rows = self.values(step)[self.first(rank) : self.first(rank, 1)]
        return np.pad(rows, 1, constant_values=ghost)

    def blank(self, rank):
        return np.full((self.rows(rank) + 2, self.width + 2), float(UNTOUCHED))

    def start(self, *place, **keys):
        self.init(strategy(*place, **keys))
        self.metadata(rows=self.rows, first=self.first, whole=self.whole, width=self.width)

    def save(self, *steps, event="save", **how):
        for step in steps:
            self.write(event, step=step, field=lambda r, s=step: self.field(s, r, -1), **how)

    def restore(self, step, **how):
        """With `step` None, the buffers must stay as they were."""
        got = self.read("restore", step=UNTOUCHED, field=self.blank, **how)
        self.expected.append((step, got))

    def restart(self, step, *place, fails=None, match=None, **keys):
        self.start(*place, **keys)
        self.restore(step, fails=fails, match=match)
        self.finalize()

    def run(self, **options):
        """Sets `restored`. A `step` may be a set of those that would do."""
        result = super().run(**options)
        self.restored = []
        for case, (wanted, got) in enumerate(self.expected):
            [step] = {int(got["step"].arrays[rank]) for rank in self.workers}
            step = None if step == UNTOUCHED else step
            assert step in (wanted if isinstance(wanted, set) else {wanted}), (case, step, wanted)
            self.restored.append(step)
            for rank in self.workers:
                field = self.blank(rank) if step is None else self.field(step, rank, UNTOUCHED)
                assert got["field"].arrays[rank].tobytes() == field.tobytes(), (case, rank)
        return result

    def source(self, place="."):
        return self.report(f"{place}/report.json")["checkpoints"]["state"]["effective"]["restored"]


def saves(directory):
    """The numbers of the checkpoints' folders in a directory."""
    return sorted(int(re.search(r"-(\d+)\.\w+$", path.name)[1]) for path in directory.glob("*-*-*"))


def folder(directory, number):
    [found] = directory.glob(f"*-{number:06}.*")
    return found


def flip(path, at=None):
    data = bytearray(path.read_bytes())
    data[len(data) // 2 if at is None else at] ^= 4
    path.write_bytes(data)


def truncate(path):
    path.write_bytes(path.read_bytes()[:-1])


def tool(directory, *words):
    return launch([BUILD / "bin" / "tailrace-checkpoint", *words], directory, check=False)


@contextmanager
def metered(job):
    """After the run, the result gives the bytes that all ranks read and wrote in the block."""
    marks = [job.traffic()]
    yield lambda: Traffic(*(sum(marks[1].arrays.values()) - sum(marks[0].arrays.values())))
    marks.append(job.traffic())


def crc64_xz(data):
    """From the stream that liblzma makes, whose last block ends with this check."""
    if not data:
        return 0
    stream = lzma.compress(data, check=lzma.CHECK_CRC64, preset=0)
    index_bytes = 4 * (int.from_bytes(stream[-8:-4], "little") + 1)
    return int.from_bytes(stream[-20 - index_bytes : -12 - index_bytes], "little")
