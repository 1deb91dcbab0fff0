"""Writes small Darshan logs, of format 3.41, for jobs that the real logs do not show."""

import struct
import zlib
from collections import defaultdict
from pathlib import Path

from darshan.backend import cffi_backend as backend

USER, COMMAND = "someuser", "/opt/secret/solver --case hush"

# Each module's index and record version.
MODULES = {
    "POSIX": (1, 4),
    "MPI-IO": (2, 3),
    "H5D": (4, 2),
    "STDIO": (9, 2),
    "DXT_POSIX": (10, 1),
    "HEATMAP": (15, 1),
    "DFS": (16, 1),
    "FUTURE": (40, 1),
}
_HEADER = struct.Struct("<8sqB7xQ130Q64I")


def _positions(names):
    return {name.split("_", 1)[1]: position for position, name in enumerate(names)}


class Log:
    def __init__(self, ranks=4, seconds=1000):
        self.ranks, self.seconds = ranks, seconds
        self.names, self.records = {}, defaultdict(list)
        self.partial, self.versions, self.layouts = [], {}, {}

    def identity(self, name):
        return self.names.setdefault(name, len(self.names) + 1)

    def add(self, module, name, size, start=1, end=None, *, rank=-1, read=False, of=None, **more):
        """One record. Rank -1 stands for all; `of` is a dataset's file; `more` sets counters."""
        if module not in self.layouts:
            counts, times = backend.counter_names(module), backend.fcounter_names(module)
            self.layouts[module] = _positions(counts + times), f"{len(counts)}q{len(times)}d"
        positions, layout = self.layouts[module]
        word, ranks = "READ" if read else "WRITE", self.ranks if rank < 0 else 1
        given = {
            "BYTES_READ" if read else "BYTES_WRITTEN": size,
            f"{'COLL_' * (module == 'MPI-IO')}{word}S": ranks,
            f"F_{word}_START_TIMESTAMP": start,
            f"F_{word}_END_TIMESTAMP": end or start + 1,
            f"F_{word}_TIME": ranks,
            "SLOWEST_RANK_BYTES": size // ranks,
        }
        values = [0] * len(positions)
        for key, value in (given | more).items():
            values[positions[key]] = value
        head = struct.pack("<Qq", self.identity(name), rank)
        head += struct.pack("<Q", self.identity(of)) if of else b""
        uuids = bytes(32 * (module == "DFS"))
        self.records[module].append(head + struct.pack(f"<{layout}", *values) + uuids)
        return self

    def trace(self, name, rank, writes):
        """`writes`: each one's offset, length, start and end."""
        head = struct.pack("<Qqq64sqq", self.identity(name), rank, 0, b"host", len(writes), 0)
        self.records["DXT_POSIX"].append(head + b"".join(struct.pack("<qqdd", *w) for w in writes))
        return self

    def heat(self, rank, width, written):
        count = len(written)
        head = struct.pack("<Qqdq16x", self.identity("heatmap:POSIX"), rank, width, count)
        self.records["HEATMAP"].append(head + struct.pack(f"<{count}q{8 * count}x", *written))
        return self

    def save(self, path):
        start = 1_700_000_000
        end = 0 if self.seconds is None else start + self.seconds
        job = struct.pack("<7q1024s", 4242, start, 0, end, 0, self.ranks, 987654, b"")
        body = zlib.compress(job + f"{COMMAND}\nlustre\t/scratch/{USER}".encode())
        names = b"".join(struct.pack("<Q", i) + n.encode() + b"\0" for n, i in self.names.items())
        regions = {MODULES[module][0]: b"".join(each) for module, each in self.records.items()}
        places, versions = [0] * 130, [0] * 64
        for index, content in sorted({-1: names, **regions}.items()):
            packed = zlib.compress(content, 1)
            places[2 * index + 2 : 2 * index + 4] = _HEADER.size + len(body), len(packed)
            body += packed
        for module, (index, version) in MODULES.items():
            versions[index] = self.versions.get(module, version)
        flags = sum(1 << MODULES[module][0] for module in self.partial)
        Path(path).write_bytes(_HEADER.pack(b"3.41", 6567223, 0, flags, *places, *versions) + body)
        return Path(path)
