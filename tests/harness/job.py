"""An MPI program written in Python and played in C, so that sanitizers see only Tailrace."""

import enum
import itertools
import json
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import yaml

from harness.launch import BUILD, launch

Status = enum.IntEnum(
    "Status", "OK STRATEGY VALUE STATE PLUGIN IO NOT_FOUND CORRUPT MEMORY", start=0
)
# FREED and TOO_SHORT are mistakes: a dangling pointer, and an allocation that lacks one byte.
Memory = enum.IntEnum("Memory", "DEVICE MANAGED POOLED FREED TOO_SHORT", start=0)
serial_numbers = itertools.count()


@dataclass
class Step:
    """One call. After the run, each dict has an entry for every rank that made it."""

    verb: str
    name: str
    values: dict
    fails: object
    match: object
    statuses: dict = field(default_factory=dict)
    messages: dict = field(default_factory=dict)
    arrays: dict = field(default_factory=dict)

    def check(self):
        where = f"{self.verb} {self.name}"
        if self.fails is None:
            assert not any(self.statuses.values()), f"{where}: {set(self.messages.values())}"
        elif self.fails is not ...:
            assert set(self.statuses.values()) == {self.fails}, f"{where}: {self.messages}"
            assert len(set(self.messages.values())) == 1, f"{where}: {self.messages}"
            message = next(iter(self.messages.values()))
            for words in [self.match] if isinstance(self.match, str) else self.match or []:
                assert words in message, message


def as_array(value):
    """Python's ints are C ints, its floats doubles, and its strings C strings."""
    if isinstance(value, str):
        return np.frombuffer(value.encode() + b"\0", np.uint8)
    if type(value) is int:
        return np.array(value, np.int32)
    return np.asarray(value, order="C")


class Job:
    """Collects calls, then runs them on `ranks` ranks (None: a serial program without MPI).

    A value is the same on all ranks, or a function of the rank. Every call must succeed, unless it
    says `fails=Status.X` (on all its ranks, with one message that holds each of `match`) or
    `fails=...` (the test looks for itself). `on` limits a call to some ranks.
    """

    def __init__(self, directory, ranks=2, **launch_options):
        self.directory, self.ranks, self.launch_options = directory, ranks, launch_options
        self.steps = []
        self.scripts = [[] for _ in range(ranks or 1)]
        self.played = [[] for _ in range(ranks or 1)]
        self.work = directory / ".job"
        self.work.mkdir(exist_ok=True)
        self.prefix = self.work / str(next(serial_numbers))

    def call(self, verb, name="", value=None, *, number=0, on=None, fails=None, match=None):
        step = Step(verb, name, {}, fails, match)
        for rank in range(self.ranks or 1) if on is None else on:
            own = value(rank) if callable(value) else value
            data = b""
            if own is not None:
                step.values[rank] = as_array(own)
                data = step.values[rank].tobytes()
            own_number = number(rank) if callable(number) else number
            self.scripts[rank] += [f"{verb}\t{name}\t{own_number}\t{len(data)}\n".encode(), data]
            self.played[rank].append(step)
        self.steps.append(step)
        return step

    def init(self, strategy, **how):
        """`strategy` is YAML text, or what to dump as YAML."""
        path = self.work / f"{next(serial_numbers)}.yaml"
        text = strategy if isinstance(strategy, str) else yaml.safe_dump(strategy, sort_keys=False)
        path.write_text(text)
        return self.call("init", str(path), **how)

    def finalize(self, **how):
        return self.call("finalize", **how)

    def flush(self, **how):
        return self.call("flush", **how)

    def event(self, name, **how):
        return self.call("event", name, **how)

    def expose(self, name, value, **how):
        return self.call("expose", name, value, **how)

    def load(self, name, value, **how):
        """tr_import. The step's `arrays` then hold each rank's buffer."""
        return self.call("import", name, value, **how)

    def metadata(self, **values):
        """Expose each; lists and tuples of ints are int64 arrays."""
        for name, value in values.items():
            self.expose(name, value)

    @contextmanager
    def transaction(self, event, **how):
        self.call("begin", event)
        yield
        self.call("end", **how)

    def write(self, event, *, fails=None, match=None, **values):
        """Expose `values` in one transaction."""
        with self.transaction(event, fails=fails, match=match):
            self.metadata(**values)

    def read(self, event, *, fails=None, match=None, **values):
        """Import `values` in one transaction, and return their steps by name."""
        with self.transaction(event, fails=fails, match=match):
            return {name: self.load(name, value) for name, value in values.items()}

    def shell(self, command):
        """Run a command on rank 0, between two barriers."""
        self.call("barrier")
        self.call("shell", command, on=[0])
        self.call("barrier")

    def on_gpu(self, *names, memory=Memory.DEVICE, **how):
        """From now on, these names' buffers are on a GPU; "*" is all. Needs `env=gpu(...)`."""
        self.call("gpu", ",".join(names), number=int(memory), **how)

    def usage(self):
        """Its `arrays` hold each rank's peak memory in bytes, and its open files."""
        return self.call("usage", value=np.zeros(2, np.int64))

    def traffic(self):
        """Its `arrays` hold the bytes that each rank has read and written with system calls."""
        return self.call("traffic", value=np.zeros(2, np.int64))

    def report(self, path="report.json"):
        return json.loads((self.directory / path).read_text())

    def run(self, *, dies=False, **options):
        """Run and check every step. With `dies`, the program may end early."""
        for rank, script in enumerate(self.scripts):
            self.prefix.with_suffix(f".{rank}.script").write_bytes(b"".join(script))
        command = [BUILD / "bin" / "tailrace-drive", self.prefix] + ["serial"] * (not self.ranks)
        options = self.launch_options | options
        result = launch(command, self.directory, self.ranks, check=not dies, **options)
        for rank, steps in enumerate(self.played):
            self.collect(rank, steps)
        for step in self.steps:
            if step.statuses or not dies:
                step.check()
        return result

    def collect(self, rank, steps):
        path = self.prefix.with_suffix(f".{rank}.records")
        if not path.exists():
            return
        with path.open("rb") as records:
            while line := records.readline():
                index, status, size = map(int, line.split())
                step, data = steps[index], records.read(size)
                if status >= 0:
                    step.statuses[rank] = Status(status)
                    step.messages[rank] = data.decode(errors="replace")
                    if rank in step.values and step.values[rank].size == 0:
                        step.arrays[rank] = step.values[rank]
                else:
                    like = step.values[rank]
                    step.arrays[rank] = np.frombuffer(data, like.dtype).reshape(like.shape)
