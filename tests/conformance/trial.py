"""One case on one variant. A case adds calls to a harness.Job, which it shares with other cases,
and checks that are made after the run. Files are checked on copies, taken at the time."""

import itertools
import json
import os
from contextlib import contextmanager
from shlex import quote

import numpy as np
from harness import Status

from conformance.items import boxes, declarations, mapped, replicated

MESH_ITEMS = {"one_particle": replicated([[1.0, 2.0, 3.0]])}


def equal(found, expected, what=""):
    assert np.array_equal(found, expected), f"{what}: {found!r} instead of {expected!r}"


class CannotAppendError(Exception):
    """The case goes no further on this variant."""


def put_beside_mesh(stream):
    """For a format that needs a mesh, where a case has none."""

    def beside(transfer):
        if isinstance(transfer, list):
            return [beside(each) for each in transfer]
        return (transfer or {}) | {"association": "none"}

    write = stream["write"]
    if not isinstance(write, dict):
        write = dict.fromkeys([write] if isinstance(write, str) else write)
    write = {name: beside(transfer) for name, transfer in write.items()}
    return stream | {"write": write, "mesh": {"kind": "particles", "points": list(MESH_ITEMS)}}


class Trial:
    def __init__(self, job, variant, directory):
        self.job, self.variant, self.directory = job, variant, directory
        self.ranks = job.ranks
        self.file = directory / f"out{variant.suffix}"
        self.steps, self.checks, self.crash = [], [], None
        self.numbers = itertools.count()
        self.top = {}  # More keys for the top level of its strategies.
        self.adds_mesh = False
        directory.mkdir()

    def can(self, ability):
        return ability in self.variant.can

    def then(self, check):
        """A decorator for what to assert after the run."""
        self.checks.append(check)

    def verify(self):
        assert not self.crash, self.crash
        for step in self.steps:
            step.check()
        for check in self.checks:
            check()

    def call(self, verb, name="", value=None, **how):
        return self.job.call(verb, name, value, **{"on": range(self.ranks)} | how)

    def aside(self, suffix=""):
        return self.directory.with_name(f"{self.directory.name}.{next(self.numbers)}{suffix}")

    @contextmanager
    def first(self, ranks):
        """Go on with the first few ranks alone."""
        self.job.call("first", number=ranks)
        self.ranks = ranks
        yield
        self.ranks = self.job.ranks
        self.job.call("first", number=self.ranks)

    def shell(self, command):
        self.call("barrier")
        self.call("shell", f"cd {quote(str(self.directory))} && {command}", on=[0])
        self.call("barrier")

    def split(self, whole, axis=0, **keys):
        starts = np.zeros((self.ranks, whole.ndim), int)
        counts = np.tile(whole.shape, (self.ranks, 1))
        cuts = whole.shape[axis] * np.arange(self.ranks + 1) // self.ranks
        starts[:, axis], counts[:, axis] = cuts[:-1], np.diff(cuts)
        return boxes(whole, starts, counts, **keys)

    def dealt(self, whole, **keys):
        """An index map that gives the ranks an element each in turn."""
        return mapped(whole, [range(r, whole.size, self.ranks) for r in range(self.ranks)], **keys)

    def init(self, items, stream, **how):
        if "read" not in stream:
            stream = {"write": list(items)} | stream
        self.adds_mesh = self.can("mesh") and "write" in stream and "mesh" not in stream
        if self.adds_mesh:
            items, stream = items | MESH_ITEMS, put_beside_mesh(stream)
        stream = {"on_event": "go", "file": str(self.file)} | self.variant.settings | stream
        self.report = self.aside(".json")
        rest = {"streams": {"s": stream}, "logging": "error", "report": str(self.report)}
        text = json.dumps(declarations(items) | rest | self.top, ensure_ascii=False)
        if self.can("no-append") and (stream.get("append") or "period" in stream):
            self.job.init(
                text, on=range(self.ranks), fails=Status.STRATEGY, match=["append", "hdf5"]
            )
            raise CannotAppendError
        self.job.init(text, on=range(self.ranks), **how)

    def refused(self, items, match, fails=Status.STRATEGY, **stream):
        self.init(items, stream, fails=fails, match=match)

    @contextmanager
    def session(self, items, **stream):
        self.init(items, stream)
        yield
        self.call("finalize")

    def fire(self, items, blank=False, **how):
        """Exchange the items. Their steps' `arrays` will be the buffers as they came back."""
        items = items | (MESH_ITEMS if self.adds_mesh else {})
        for name, item in items.items():
            for key, values in item.metadata.items():
                self.call("expose", f"{name}_{key}", lambda r, v=values: np.array(v(r), np.int64))
        if "TAILRACE_TEST_GPU" in os.environ:
            self.job.on_gpu(*items, on=range(self.ranks))
        self.call("begin", "go")
        steps = {}
        for name, item in items.items():
            if item.offsets:
                self.call("blocks", name, item.offsets)
            steps[name] = self.call("exchange", name, item.blank if blank else item.buffer)
        self.call("end", **how)
        return {name: step for name, step in steps.items() if name not in MESH_ITEMS}

    def full_disk(self, rank, limit, items, **how):
        """Fire while `rank` cannot write past `limit` bytes of any file."""
        self.call("limit", number=limit, on=[rank])
        self.fire(items, **how)
        self.call("limit", on=[rank])

    def gives(self, step, buffer):
        for rank in step.values:
            self.then(lambda r=rank: equal(step.arrays[r], buffer(r), f"{step.name} on rank {r}"))

    def write(self, items, fails=None, match=None, **stream):
        with self.session(items, **stream):
            for name, step in self.fire(items, fails=fails, match=match).items():
                self.gives(step, items[name].buffer)

    def read(self, items, fails=None, match=None, **stream):
        with self.session(items, **{"read": list(items)} | stream):
            return self.fire(items, blank=True, fails=fails, match=match)

    def reads_back(self, items, **stream):
        for name, step in self.read(items, **stream).items():
            self.gives(step, items[name].buffer)

    def copy(self, file=None):
        """Where `file` will be in a copy of the directory as it is now."""
        copy = self.aside()
        self.shell(f"cp -a . {quote(str(copy))}")
        return copy / (file or self.file).relative_to(self.directory)

    def stored(self, check, file=None):
        """A decorator, like then(), whose function gets what the format's own reader finds."""
        path = self.copy(file)
        self.then(lambda: check(self.variant.reader(path)))

    def holds(self, expected, file=None):
        def check(stored):
            for name, array in expected.items():
                equal(stored.values[name], array, f"{name} in the file")

        self.stored(check, file)

    def round_trip(self, items, expected, **stream):
        self.write(items, **stream)
        self.holds(expected)
        self.reads_back(items, **{k: v for k, v in stream.items() if k == "rearrange"})

    def lists(self, names):
        listing = self.aside(".txt")
        self.shell(f"ls -A > {quote(str(listing))}")
        self.then(lambda: equal(sorted(listing.read_text().splitlines()), sorted(names)))

    def reports(self, section, key, expected):
        """What took effect between the last init and finalize."""
        path = self.report
        self.then(
            lambda: equal(
                json.loads(path.read_text())["streams"]["s"]["effective"][section][key], expected
            )
        )
