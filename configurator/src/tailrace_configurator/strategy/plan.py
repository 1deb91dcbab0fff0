"""What a strategy would do in one job on one site. What cannot be known is None."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.profiles.storage import Component, FileSystem, LocalStorage
from tailrace_configurator.profiles.tuned import Tuned
from tailrace_configurator.strategy.compiler import Checkpoint, Strategy, Stream, Transfer
from tailrace_configurator.strategy.job import Job
from tailrace_configurator.strategy.location import Location, Locator
from tailrace_configurator.strategy.planner import Prediction, Situation, Workload, workload_of
from tailrace_configurator.strategy.setting import Setting
from tailrace_configurator.strategy.sizes import Selection, Variable, measure

BUFFERS_PER_IO_RANK = 4
"""Two that are written in turns, one that receives and one that sends."""
_WITHOUT_MPIIO = ("adios2", "sionlib", "null", "sst")
WITH_OWN_WRITERS = ("adios2", "sionlib")
"""These libraries take every rank's data as it is, and split files in their own way."""


def _total(variables: Iterable[tuple[Variable, int | None]]) -> int | None:
    """Metadata of unknown size is taken to be small."""
    total = 0
    for variable, size in variables:
        if size is None and not variable.symbol.metadata:
            return None
        total += size or 0
    return total


class Plan:
    def __init__(self, strategy: Strategy, site: Profile | None, job: Job) -> None:
        self.strategy = strategy
        self.settings = strategy.settings
        self.site = site = site.on_partition(job.partition) if site else None
        self.site_name = site.name if site else "this site"
        self.job = job
        self.nodes = job.nodes
        self.node_memory = site.nodes.memory if site else None
        self.disks = site.local_storage if site else None
        self.servers_per_node = self.settings["servers.per_node"].number or 0
        self.ranks_per_node = job.ranks_per_node and max(
            1, job.ranks_per_node - self.servers_per_node
        )
        """Like `ranks`, without the servers."""
        self.ranks = self.ranks_per_node * job.nodes if self.ranks_per_node and job.nodes else None
        self.locator = Locator(site, job.directory, job.values)
        sizes = measure(strategy, job.values, self.ranks, self.nodes)
        self.variables, self.refused_values = sizes.variables, sizes.refusals
        self.streams = [
            Output(self, stream, selections, position)
            for position, (stream, selections) in enumerate(
                zip(strategy.streams, sizes.selections, strict=True)
            )
        ]
        self.checkpoints = [
            CheckpointPlan(self, entry, part)
            for part, entry in enumerate(strategy.checkpoints, len(self.streams))
        ]
        shared = [checkpoint.shared for checkpoint in self.checkpoints if checkpoint.shared]
        self.parts: list[Output | CheckpointPlan] = [*self.streams, *self.checkpoints]
        self.outputs = [output for output in self.streams + shared if output.has_files]
        self.live = [stream for stream in self.streams if stream.live]

    @cached_property
    def _included(self) -> set[tuple[str, ...]]:
        parts = [part.settings for part in self.parts]
        parts += [self.settings["staging"], self.settings["servers"]]
        return {part.path for part in parts if part.place[0] != self.strategy.file}

    def can_edit(self, path: Sequence[str]) -> bool:
        """False for what an included file defines, and in a PDI file, whose keys are others."""
        if self.strategy.from_pdi:
            return False
        return tuple(path[:1]) not in self._included and tuple(path[:2]) not in self._included

    @cached_property
    def data_bytes_per_node(self) -> int | None:
        """Of the variables whose size is known."""
        known = (v for v in self.variables if v.symbol.layout != "blocks" or v.local_shape)
        sizes = [variable.rank_bytes(self.ranks) or 0 for variable in known]
        return sum(sizes) * self.ranks_per_node if self.ranks_per_node else None

    @cached_property
    def background(self) -> list[Output | CheckpointPlan]:
        return [part for part in self.parts if part.mode != "off"]

    @cached_property
    def staging_ranks_per_node(self) -> int | None:
        """The ranks that may each fill `staging.memory`."""
        if self.background and all(part.mode == "server" for part in self.background):
            return self.servers_per_node
        return self.job.ranks_per_node

    @cached_property
    def missing_values(self) -> list[str]:
        """What to give, so that every size that matters is known."""
        parts = [part for part in self.parts if part.bytes is None]
        unsized = [v for part in parts for v in part.variables if not v.symbol.metadata]
        return list(dict.fromkeys(name for variable in unsized for name in variable.missing))

    @cached_property
    def files_read(self) -> set[str | None]:
        return {stream.target.text for stream in self.streams if stream.reading}

    @cached_property
    def main_writers(self) -> dict[str | None, Output]:
        """By file, the stream that writes the most to it, where one of its streams appends."""
        writers = [s for s in self.streams if s.has_files and not (s.reading or s.alone)]
        appended = {stream.target.text for stream in writers if stream.appending}
        ranked = sorted(writers, key=lambda stream: (stream.bytes or 0, stream.appending))
        return {stream.target.text: stream for stream in ranked if stream.target.text in appended}

    @cached_property
    def mtbf_seconds(self) -> float | None:
        """The mean time between failures of any of the job's nodes."""
        of_one = self.job.node_mtbf or (self.site.nodes.mtbf if self.site else None)
        return of_one / self.nodes if of_one and self.nodes else None


class Output:
    """A stream, or a checkpoint's global level, as files on a file system."""

    def __init__(self, plan: Plan, stream: Stream, selections: list[Selection], part: int) -> None:
        """`part` counts the streams, and then the checkpoints."""
        self.plan, self.part = plan, part
        position = part if part < len(plan.strategy.streams) else None
        self.name, self.settings, self.backend = stream.name, stream.settings, stream.backend
        self.reading, self.appending = stream.reading, stream.appending
        self.live = self.backend == "sst"
        """Its writes go to running readers."""
        self.has_files = not self.live and self.backend != "null"
        self.transfers = stream.transfers
        self.position = position
        """Among the streams. None for a checkpoint's level."""
        self.alone = stream.communicator == "self"
        self.ranks = None if stream.communicator == "named" else plan.ranks
        self.nodes = None if stream.communicator == "named" else plan.nodes
        self.lenient = bool(stream.settings["lenient"].integer)
        """As what comes from a PDI file is."""
        shared = [
            plan.variables[transfer.slot].as_stored(
                transfer, selection.memory, self.lenient and transfer.into
            )
            for transfer, selection in zip(stream.transfers, selections, strict=True)
        ]
        self.variables = [
            variable.reduced_to(selection.subset, self.ranks, self.alone)
            for variable, selection in zip(shared, selections, strict=True)
        ]
        copy_per_rank = self.alone or position is None
        pairs = list(zip(self.transfers, self.variables, strict=True))
        each_time = (v for transfer, v in pairs if not (transfer.once and self.appending))
        self.bytes = _total((v, v.total_bytes(self.ranks, copy_per_rank)) for v in each_time)
        """Of one write, from all ranks, before compression, without what is written only once."""
        self.period = stream.period
        self.accumulators = [
            (
                transfer,
                replace(v, element_bytes=held or plan.variables[transfer.slot].element_bytes),
            )
            for transfer, v in zip(self.transfers, shared, strict=True)
            if stream.period
            for held in [transfer.accumulator_bytes]
        ]
        """What it holds through a period, before `select` and `coarsen`, with each transfer."""
        self.target = self.settings["dir" if position is None else "file"]
        self.location: Location = plan.locator.locate(self.target.text or "")
        self.filesystem: FileSystem | None = None if self.live else self.location.filesystem
        self.mode = self.settings["async"].text or "off"
        self.label = f"{'checkpoint' if position is None else 'stream'} {self.name}"

    @cached_property
    def distributed(self) -> bool:
        return self.position is None or any(variable.distributed for variable in self.variables)

    @cached_property
    def awaited(self) -> bool:
        """The application, or another stream, expects the data on disk when the call returns."""
        in_place = self.settings["exists"].text in ("update", "renew")
        durable = bool(self.settings["durable"].integer)
        return durable or in_place or self.lenient or self.target.text in self.plan.files_read

    @cached_property
    def compressed(self) -> bool:
        return any(transfer.compressed for transfer in self.transfers)

    @cached_property
    def files(self) -> int | None:
        files = self.settings["files"]
        if self.alone or files.text == "per_rank":
            return self.ranks
        if self.backend == "zarr":
            # Each I/O rank has a shard. Their stripes follow from this count, and do not change it.
            return self._predict(None, None, automatic=False).certain(lambda c: c.io_ranks)
        # Unless told otherwise, BP5 keeps a data file for each node inside its directory.
        if files.text == "per_node" or (self.backend == "adios2" and not files.number):
            return self.nodes
        return files.number or 1

    @property
    def shared(self) -> bool:
        return self.files == 1 and not self.alone

    @cached_property
    def file_bytes(self) -> int | None:
        size = self.main_writer.bytes
        return None if size is None or not self.files else -(-size // self.files)

    @property
    def main_writer(self) -> Output:
        """Of the streams that write this file, the one whose needs decide its layout."""
        shares = not (self.reading or self.alone or self.position is None)
        return self.plan.main_writers.get(self.target.text, self) if shares else self

    @cached_property
    def shared_file_bandwidth(self) -> int | None:
        """A site that advises MPI-IO hints measured it with them, so it holds for MPI-IO alone."""
        system = self.filesystem
        if system is None or (system.advice.hints and not self.uses_mpiio):
            return None
        return system.shared_file_bandwidth

    def _workloads(self, writers: int) -> set[Workload]:
        ranks = 1 if self.alone else self.ranks or writers
        facts = self.reading, self.variables, self.transfers, ranks, self.position is None
        return {workload_of(*facts, unknown_bytes) for unknown_bytes in (1, 2**50)}

    def predict(self, automatic: bool = False) -> Prediction:
        """With `automatic`, as if `io_ranks` and `stride` were not given."""
        return self._predict(self.stripes, self.stripe_size, automatic)

    def _predict(self, stripes: int | None, stripe_size: int | None, automatic: bool) -> Prediction:
        ranks, nodes = (1, 1) if self.alone else (self.ranks, self.nodes)
        if self.mode == "server" and nodes and self.plan.servers_per_node and not self.alone:
            ranks = nodes * self.plan.servers_per_node
        kind = self.filesystem.kind if self.filesystem else "local" if self.location.local else None
        situation = Situation(ranks, nodes, kind, stripes, stripe_size)
        return Prediction(self.plan.strategy, self.part, situation, self._workloads, automatic)

    @cached_property
    def prediction(self) -> Prediction:
        return self.predict()

    @cached_property
    def split(self) -> bool:
        """Into subfiles under an index, each with one I/O rank."""
        several = (self.settings["files"].text or "shared") != "shared"
        return several and self.backend not in WITH_OWN_WRITERS

    @cached_property
    def io_ranks(self) -> int | None:
        return self.ranks if self.alone else self.prediction.certain(lambda c: c.io_ranks)

    @cached_property
    def direct(self) -> bool:
        return self.prediction.largest.direct

    @cached_property
    def uses_mpiio(self) -> bool | None:
        library = self.backend not in _WITHOUT_MPIIO
        return self.prediction.certain(lambda c: c.mpiio if c.direct else library)

    @cached_property
    def default_stripes(self) -> int | None:
        component = self.filesystem.default_component(self.file_bytes) if self.filesystem else None
        return self._counted(component.stripe_count) if component else None

    def _counted(self, count: int | None) -> int | None:
        osts = self.filesystem.osts if self.filesystem else None
        if not count:
            return None
        if count < 0:
            return osts and osts * -count
        return count if self.settings["layout.overstripe"].integer else min(count, osts or count)

    @cached_property
    def sets_layout(self) -> bool:
        """Whether the strategy gives a layout that takes effect."""
        layout = self.settings["layout"]
        able = self.filesystem is not None and self.filesystem.can_stripe
        return (
            able
            and not self.reading
            and any(i.integer or (i.key == "pool" and i.given) for i in layout)
        )

    @cached_property
    def _inherited(self) -> Component | None:
        """A layout of its own takes what it leaves out from the default's last component."""
        file_bytes = None if self.sets_layout else self.file_bytes
        return self.filesystem.default_component(file_bytes) if self.filesystem else None

    @cached_property
    def stripes(self) -> int | None:
        """Of each file. Only overstriping makes them more than the OSTs."""
        if self.sets_layout and (count := self.settings["layout.stripe_count"].number):
            return self._counted(count)
        return self._counted(self._inherited.stripe_count) if self._inherited else None

    @cached_property
    def stripe_size(self) -> int | None:
        if self.sets_layout and (size := self.settings["layout.stripe_size"].number):
            return size
        return self._inherited.stripe_size if self._inherited else None

    @cached_property
    def buffer_bytes_per_node(self) -> int | None:
        if not self.io_ranks or not self.nodes:
            return None
        held = BUFFERS_PER_IO_RANK * self.prediction.largest.buffer_bytes
        if self.bytes is not None:
            held = min(held, BUFFERS_PER_IO_RANK * -(-self.bytes // self.io_ranks))
        return held * -(-self.io_ranks // self.prediction.largest.io_nodes)

    @cached_property
    def accumulator_bytes_per_node(self) -> int | None:
        held = _total((v, v.rank_bytes(self.ranks)) for _, v in self.accumulators)
        ranks = self.plan.ranks_per_node
        return held and (held * ranks if ranks else None)

    def live_option(self, key: str, parameter: str) -> Setting:
        """An option of a live stream, or SST's own parameter if that is given instead."""
        options = self.settings["options"]
        given = (p for p in options["parameters"] if (p.key or "").lower() == parameter.lower())
        return next(given, options[key])

    @cached_property
    def queue(self) -> Setting:
        return self.live_option("queue", "QueueLimit")

    @cached_property
    def queue_bytes_per_node(self) -> int | None:
        """Of a live stream's steps: those in a full queue, and the one being written."""
        if not self.live:
            return 0
        if self.bytes is None or not self.nodes:
            return None
        return ((self.queue.integer or int(self.queue.text or 0)) + 1) * -(
            -self.bytes // self.nodes
        )

    def staged_bytes(self, mode: str) -> int | None:
        """What the busiest rank holds while one write waits in the background."""
        holders = (
            self.io_ranks if mode == "thread" else self.plan.servers_per_node * (self.nodes or 0)
        )
        return -(-self.bytes // holders) if self.bytes is not None and holders else None

    @cached_property
    def least_seconds(self) -> float | None:
        """For one write, from the tightest of the bandwidths that the site states."""
        system = self.filesystem
        if system is None or self.bytes is None:
            return None
        pool = system.pool(self.settings["layout.pool"].text) or system
        peak = pool.read_bandwidth if self.reading else pool.write_bandwidth
        limits: list[float | None] = [peak]
        # Where the OSTs are not counted, there are at least as many as a file may use.
        osts = pool.osts or system.max_stripe_count
        if peak and osts and self.stripes and self.files:
            limits.append(peak / osts * self.stripes * self.files)
        if self.shared and not self.reading:
            limits.append(self.shared_file_bandwidth)
            if 1 in (self.stripes, self.io_ranks):
                limits.append(system.single_writer_bandwidth)
        return max((self.bytes / limit for limit in limits if limit), default=None)

    @cached_property
    def tuned(self) -> Tuned | None:
        """The administrator's settings for such a write."""
        if not self.plan.site or not self.nodes or self.reading or self.alone:
            return None
        system = self.filesystem.name if self.filesystem else None
        fitting = (
            t
            for t in self.plan.site.tuned
            if t.applies(system, self.backend, self.nodes, self.bytes)
        )
        return next(fitting, None)


class CheckpointPlan:
    def __init__(self, plan: Plan, checkpoint: Checkpoint, part: int) -> None:
        self.plan = plan
        self.name, self.settings = checkpoint.name, checkpoint.settings
        self.label = f"checkpoint {self.name}"
        self.levels = self.settings["levels"]
        self.mode = self.settings["async"].text or "off"
        self.uses_fti = self.settings["engine"].text == "fti"
        self.saves = self.settings["save_on"].has_items
        compress = self.levels["global.compress"]
        compressed = bool(compress.integer) and compress["codec"].text != "none"
        transfers = [
            Transfer(item.integer, item.place, compressed=compressed)
            for item in self.settings["data"]
        ]
        # Open windows are saved too.
        transfers += [
            Transfer(t.slot, t.place, v.symbol.kind, v.element_bytes or 0, compressed)
            for stream in plan.streams
            for t, v in stream.accumulators
            if not t.once
        ]
        self.variables = [plan.variables[t.slot].as_stored(t, None, False) for t in transfers]
        self.bytes = _total((v, v.total_bytes(plan.ranks, True)) for v in self.variables)
        self.rank_bytes = _total((v, v.rank_bytes(plan.ranks)) for v in self.variables)
        self.node_bytes = None
        if self.bytes is not None and self.rank_bytes is not None and plan.nodes:
            self.node_bytes = max(
                -(-self.bytes // plan.nodes), self.rank_bytes * (plan.ranks_per_node or 1)
            )
        self.shared: Output | None = None
        """The global level."""
        if checkpoint.backend:
            reading = not self.saves and not self.settings["final_on"].has_items
            level = Stream(
                self.name,
                self.levels["global"],
                checkpoint.backend,
                reading,
                False,
                "world",
                transfers,
            )
            self.shared = Output(plan, level, [Selection()] * len(transfers), part)

    def has(self, level: str) -> bool:
        return self.levels[level].given

    @cached_property
    def local_location(self) -> Location:
        folder = self.levels["local.dir"].text or ""
        if folder == "auto":  # The disk that a kit's site defaults name.
            disks = (disk for disk in self.plan.disks or [] if disk.kind != "memory")
            return Location(local=next(disks, None))
        return self.plan.locator.locate(folder)

    @cached_property
    def disk(self) -> LocalStorage | None:
        """The one that the local level is on. An unplaced path is taken to be on the first."""
        if not self.has("local") or self.local_location.filesystem:
            return None
        return self.local_location.local or next(iter(self.plan.disks or []), None)

    def local_bytes(self, keep: int, partner: bool, erasure: bool) -> int | None:
        """On each node: those kept, and the one being written."""
        if self.node_bytes is None:
            return None
        group, parity = self.levels["erasure.group"].integer, self.levels["erasure.parity"].integer
        copies = 1 + partner + erasure * parity / (group - parity)
        return int(self.node_bytes * (keep + 1) * copies)

    @cached_property
    def local_bytes_per_node(self) -> int | None:
        if not self.has("local"):
            return None
        return self.local_bytes(
            self.settings["keep"].integer, self.has("partner"), self.has("erasure")
        )

    def staged_bytes(self, mode: str) -> int | None:
        if mode == "server":
            return self.node_bytes and -(-self.node_bytes // max(1, self.plan.servers_per_node))
        return self.rank_bytes

    @cached_property
    def least_seconds(self) -> float | None:
        """For one save to the cheapest level."""
        if not self.has("local"):
            return self.shared.least_seconds if self.shared else None
        bandwidth = self.disk.write_bandwidth if self.disk else None
        return self.node_bytes / bandwidth if bandwidth and self.node_bytes is not None else None
