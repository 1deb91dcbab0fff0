"""The child process that reads a log and prints its facts as JSON.

Darshan's library is C, and a damaged log can crash it. Records are fetched from it directly,
because the Python wrappers take a failed read for the end of a module.
"""

import gc
import math
import os
import re
import resource
import sys
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from darshan.backend import cffi_backend as backend
from pydantic import TypeAdapter

from tailrace_configurator.darshan.counters import Counters, Picker
from tailrace_configurator.darshan.facts import (
    DIRECTIONS,
    Burst,
    FileFacts,
    LogFacts,
    Traffic,
    merge_bursts,
    pause_of,
)

_MEMORY_LIMIT = 16 << 30
_MOST_RANKS = 10**9
_MOST_BYTES = 1 << 56
_LONGEST_RUN = 10**8
_MOST_NAMESAKES = 1000
_STANDARD_STREAMS = ("<STDIN>", "<STDOUT>", "<STDERR>")
_NUMBERS = re.compile(r"[0-9]+")
_FORMATS = {".h5": "hdf5", ".hdf5": "hdf5", ".nc": "pnetcdf", ".nc4": "netcdf", ".bp": "adios2"}
_COUNTED = {
    "POSIX": "darshan_posix_file",
    "MPI-IO": "darshan_mpiio_file",
    "STDIO": "darshan_stdio_file",
    "DFS": "darshan_dfs_file",
    "H5D": "darshan_hdf5_dataset",
    "PNETCDF_VAR": "darshan_pnetcdf_var",
}
_LIBRARIES = {"H5D": "hdf5", "H5F": "hdf5", "PNETCDF_VAR": "pnetcdf", "PNETCDF_FILE": "pnetcdf"}
_TRACED = {"DXT_POSIX": "POSIX", "DXT_MPIIO": "MPI-IO"}
_HEATED = {f"heatmap:{layer.replace('-', '')}": layer for layer in _COUNTED}

ffi, library = backend.ffi, backend.libdutil

# Later releases of Darshan add members after these.
_SEGMENT = np.dtype(
    {
        "names": ["offset", "length", "start", "end"],
        "formats": ["i8", "i8", "f8", "f8"],
        "itemsize": ffi.sizeof("struct segment_info"),
    }
)


class DamagedError(Exception):
    pass


def _plausible(seconds: float) -> float:
    return seconds if 0 <= seconds < _LONGEST_RUN else 0.0


class _Reader:
    def __init__(self, path: str) -> None:
        self.handle = library.darshan_log_open(path.encode(errors="surrogateescape"))
        job, seconds = ffi.new("struct darshan_job *"), ffi.new("double *")
        if not self.handle or library.darshan_log_get_job(self.handle, job) < 0:
            raise DamagedError("its job record cannot be read")
        library.darshan_log_get_job_runtime(self.handle, job[0], seconds)
        if not 0 < job.nprocs <= _MOST_RANKS:
            raise DamagedError(f"it claims {job.nprocs} ranks")
        finalised = 0 <= seconds[0] < _LONGEST_RUN
        self.facts = LogFacts(job.nprocs, seconds[0] if finalised else 0, finalised)
        self.names: dict[int, str] = {}
        self.families: dict[str, int] = {}
        self.files: dict[int, FileFacts] = {}
        self.variables: dict[int, set[int]] = {}

    def read(self) -> LogFacts:
        modules = self.modules()
        if modules:
            self.read_names()
        # The counters come first, as traces add to what they found.
        for name, index in sorted(modules.items(), key=lambda module: module[0] in _TRACED):
            if name in _COUNTED:
                self.read_counters(name, index)
            elif name in _TRACED:
                self.read_trace(name, index)
            elif name in _LIBRARIES:
                for record in self.records(name, index, "darshan_base_record"):
                    self.file(record.id).format = _LIBRARIES[name]
            elif name == "HEATMAP":
                self.read_heat(index)
        for identity, variables in self.variables.items():
            self.files[identity].variables = len(variables)
        self.facts.files = [file for file in self.files.values() if file.write or file.read]
        return self.facts

    def modules(self) -> dict[str, int]:
        found, count = ffi.new("struct darshan_mod_info **"), ffi.new("int *")
        library.darshan_log_get_modules(self.handle, found, count)
        known = {}
        for module in found[0][0 : count[0]]:
            # The library has no name to point at for a module that is newer than it.
            if module.idx >= len(backend._mod_names):
                self.facts.unknown_modules.append(f"number {module.idx}")
                continue
            name = backend._mod_names[module.idx]
            known[name] = module.idx
            if module.partial_flag:
                self.facts.partial_modules.append(name)
        return known

    def read_names(self) -> None:
        found, count = ffi.new("struct darshan_name_record **"), ffi.new("int *")
        library.darshan_log_get_name_records(self.handle, found, count)
        if count[0] <= 0:
            raise DamagedError("its file names cannot be read")
        for record in found[0][0 : count[0]]:
            self.names[record.id] = ffi.string(record.name).decode(errors="replace")

    def records(self, module: str, index: int, struct: str) -> Iterator[Any]:
        any_read, buffer, pointer = False, ffi.new("void **"), ffi.typeof(f"struct {struct} *")
        while True:
            buffer[0] = ffi.NULL
            status = library.darshan_log_get_record(self.handle, index, buffer)
            if status < 0 and any_read:
                raise DamagedError(f"its {module} records break off")
            if status < 0:
                self.facts.unreadable_modules.append(module)
            if status < 1:
                return
            any_read = True
            yield ffi.cast(pointer, buffer[0])
            library.darshan_free(buffer[0])

    def file(self, identity: int) -> FileFacts:
        if identity not in self.files:
            name = self.names.get(identity, "")
            family = self.families.setdefault(_NUMBERS.sub("#", name), len(self.families))
            self.files[identity] = FileFacts(
                family, _FORMATS.get(os.path.splitext(name)[1].lower())
            )
        return self.files[identity]

    def read_counters(self, layer: str, index: int) -> None:
        names = backend.counter_names(layer) + backend.fcounter_names(layer)
        pickers = [(direction, Picker(names, direction)) for direction in DIRECTIONS]
        for record in self.records(layer, index, _COUNTED[layer]):
            counts, times, base = record.counters, record.fcounters, record.base_rec
            values = [*ffi.unpack(counts, len(counts)), *ffi.unpack(times, len(times)), 0]
            identity = base.id
            if self.names.get(identity) in _STANDARD_STREAMS:
                moved = (max(values[picker.moved_at], 0) for _, picker in pickers)
                self.facts.standard_stream_bytes += sum(moved)
                continue
            if layer == "DFS":
                identity = self.seen_above(identity)
            elif layer in _LIBRARIES:
                identity = self.variable_of_file(record, layer, pickers[0][1].counters(values))
                if not identity:
                    continue
            for direction, picker in pickers:
                size = values[picker.moved_at]
                if 0 < size <= _MOST_BYTES:
                    layers = self.file(identity).traffic(direction)
                    traffic = self.add(layers, layer, base.rank, picker.counters(values))
                    traffic.operations += picker.operations(values)
                elif size == -1:
                    self.facts.unrecorded_counts += 1
                elif size:
                    self.facts.impossible_counts += 1

    @cached_property
    def by_last_name(self) -> dict[str, list[int]]:
        """The files of the modules that come before DFS."""
        found: dict[str, list[int]] = {}
        for identity in self.files:
            found.setdefault(os.path.basename(self.names.get(identity, "")), []).append(identity)
        return found

    def seen_above(self, identity: int) -> int:
        """DFS has identities of its own, and names a file by its path within the container."""
        tail = "/" + self.names.get(identity, "").lstrip("/")
        alike = self.by_last_name.get(os.path.basename(tail), [])[:_MOST_NAMESAKES]
        return next((i for i in alike if f"/{self.names.get(i)}".endswith(tail)), identity)

    def variable_of_file(self, record: Any, layer: str, counters: Counters) -> int:
        """The file's identity, which the oldest HDF5 records lack."""
        identity: int = record.file_rec_id
        if identity not in self.names:
            return 0
        file = self.file(identity)
        file.format, file.element_bytes = _LIBRARIES[layer], counters.element_bytes
        self.variables.setdefault(identity, set()).add(record.base_rec.id)
        return identity

    def add(self, layers: dict[str, Traffic], layer: str, rank: int, new: Counters) -> Traffic:
        start, end, ranks = _plausible(new.start), _plausible(new.end), self.facts.ranks
        busy, share = _plausible(new.busy), new.moved
        if rank < 0:
            # One record stands for all ranks, and its slowest rank's figures mix both directions.
            both = new.moved + max(new.moved_back, 0)
            share = min(max(new.slowest_bytes, new.fastest_bytes, 0) * new.moved // both, new.moved)
            busy = max(busy / ranks, _plausible(new.slowest_busy) * new.moved / both)
        if traffic := layers.get(layer):
            traffic.start, traffic.end = min(traffic.start, start), max(traffic.end, end)
            traffic.first_rank = min(traffic.first_rank, rank)
        else:
            traffic = layers[layer] = Traffic(start, max(start, end), rank)
        traffic.bytes += new.moved
        traffic.consecutive += max(new.consecutive, 0)
        traffic.views += max(new.views, 0)
        if new.common_count > traffic.common_count and new.common_size > 0:
            traffic.common_size, traffic.common_count = new.common_size, new.common_count
        traffic.ranks = ranks if rank < 0 else min(traffic.ranks + 1, ranks)
        traffic.largest_share = max(traffic.largest_share, share)
        traffic.busy_seconds = max(traffic.busy_seconds, busy)
        return traffic

    def read_trace(self, module: str, index: int) -> None:
        pause = pause_of(self.facts.seconds)
        touched: dict[int, Traffic] = {}
        for record in self.records(module, index, "dxt_file_record"):
            file, writes = self.files.get(record.base_rec.id), record.write_count
            size = (writes + record.read_count) * _SEGMENT.itemsize
            segments = np.frombuffer(ffi.buffer(record + 1, size), _SEGMENT)
            for direction, part in zip(DIRECTIONS, np.split(segments, [writes]), strict=True):
                traffic = file.traffic(direction).get(_TRACED[module]) if file else None
                sound = (part["length"] > 0) & (part["start"] >= 0) & (part["end"] < _LONGEST_RUN)
                if traffic and sound.any():
                    _add_segments(traffic, part[sound], pause)
                    touched[id(traffic)] = traffic
        for traffic in touched.values():
            traffic.bursts = merge_bursts(traffic.bursts, pause)

    def read_heat(self, index: int) -> None:
        bins: dict[tuple[str, float, int], Any] = {}
        for record in self.records("HEATMAP", index, "darshan_heatmap_record"):
            layer, width = (
                _HEATED.get(self.names.get(record.base_rec.id, "")),
                record.bin_width_seconds,
            )
            if not layer or record.nbins <= 0 or not math.isfinite(width) or width <= 0:
                continue
            for direction, row in (("write", record.write_bins), ("read", record.read_bins)):
                key = f"{layer} {direction}", width, record.nbins
                values = np.frombuffer(ffi.buffer(row, 8 * record.nbins), np.int64)
                bins[key] = bins.get(key, 0) + values.clip(0)
        for (name, width, _), row in bins.items():
            busy = [
                Burst(i * width, (i + 1) * width, n) for i, n in enumerate(row.tolist()) if n > 0
            ]
            self.facts.heat[name] = merge_bursts([*self.facts.heat.get(name, []), *busy], width / 2)


def _add_segments(traffic: Traffic, segments: Any, pause: float) -> None:
    """One rank's accesses, in the order that it made them."""
    offsets, lengths = segments["offset"], segments["length"]
    # The first version of the MPI-IO trace has no offsets.
    if (offsets >= 0).all():
        traffic.traced += len(segments) - 1
        traffic.jumps += int((offsets[1:] != (offsets + lengths)[:-1]).sum())
    firsts = np.flatnonzero(np.r_[True, segments["start"][1:] - segments["end"][:-1] > pause])
    ends, sizes = np.maximum.reduceat(segments["end"], firsts), np.add.reduceat(lengths, firsts)
    traffic.bursts += map(Burst, segments["start"][firsts].tolist(), ends.tolist(), sizes.tolist())


def main(path: str) -> int:
    _, hard = resource.getrlimit(resource.RLIMIT_AS)
    if hard == resource.RLIM_INFINITY or hard > _MEMORY_LIMIT:
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_LIMIT, hard))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # A log may have millions of records, and all that is made from them stays alive.
    gc.disable()
    try:
        facts = _Reader(path).read()
    except DamagedError as error:
        print(error)
        return 3
    sys.stdout.buffer.write(TypeAdapter(LogFacts).dump_json(facts, exclude_defaults=True))
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
