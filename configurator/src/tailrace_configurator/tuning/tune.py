"""One tuning session: real replays behind the search, and a result that survives interruption."""

import datetime
import hashlib
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from tailrace_configurator.errors import InputError, TailraceError, UsageError
from tailrace_configurator.files import read_text, replace_text
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.replay.folder import replay_folder
from tailrace_configurator.replay.launch import launch
from tailrace_configurator.replay.layout import Replay, lay_out
from tailrace_configurator.replay.outcome import measure, report_of
from tailrace_configurator.replay.settings import Settings, Style
from tailrace_configurator.replay.strategy import run_strategy, strategies
from tailrace_configurator.reports.settings import effective_settings
from tailrace_configurator.tuning import advised, search
from tailrace_configurator.tuning.result import TUNING_VERSION, TuningResult, parse_tuning
from tailrace_configurator.tuning.space import Axes, Space, spelled
from tailrace_configurator.tuning.summary import decide, summarize_tuning
from tailrace_configurator.tuning.trials import BudgetSpentError, Entry, Trials
from tailrace_configurator.workloads.model import Workload
from tailrace_configurator.workloads.timeline import compute_seconds

# Shares of the budget. Confirming a winner takes several more trials of the start.
_LONGEST_FIRST_TRIAL, _SLOW_START, _WANTED_START = 1 / 8, 1 / 16, 1 / 32
_MOST_SHRINKS = 2
# A trial's volume for each rank and each second of the budget: some dozens of trials then fit.
_TRIAL_BYTES = 1 << 20
_COMPUTE_SHARE_OF_BUDGET = 0.005


@dataclass(frozen=True)
class Subject:
    """What one search is about."""

    workload: Workload
    style: Style
    stream: str | None = None
    """The stream of the user's strategy that the workload stands for."""
    kept: tuple[str, ...] = ()
    rewrite: Callable[[Settings], str] | None = None
    """Gives the user's strategy with such changes. It raises InputError if they do not suit it."""


@dataclass(frozen=True)
class Request:
    directory: Path
    launcher: Sequence[str]
    ranks: int
    budget_seconds: float
    limits: Axes
    sweep: bool
    site: Profile | None
    adviser: Profile
    """The site, or a stand-in for an unknown one."""
    result_file: Path | None
    scale: float | None = None
    """Like the next: None is as much as fits the budget."""
    time_scale: float | None = None
    sync: bool = True


def _fingerprint(subject: Subject, request: Request) -> str:
    """Without what follows from the budget, so that a search resumes with another one."""
    facts = [
        subject.workload.model_dump(mode="json"),
        [subject.style.streams, subject.style.top, request.limits, request.sweep, *subject.kept],
        [request.ranks, request.sync, request.scale],
        [request.time_scale is not None and request.time_scale],
        [str(request.directory.resolve()), list(request.launcher), request.adviser.name],
    ]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]


def _fitting_replay(subject: Subject, request: Request) -> Replay:
    workload, seconds = subject.workload, request.budget_seconds
    volume = sum(sum(workload.sizes(name)) for name in workload.streams)
    scale = request.scale or min(float(f"{_TRIAL_BYTES * request.ranks * seconds / volume:.1g}"), 1)
    time_scale = request.time_scale
    if time_scale is None:
        # Some compute time for background writes to hide behind, and no more than the job has.
        compute = compute_seconds(workload)
        time_scale = min(scale, _COMPUTE_SHARE_OF_BUDGET * seconds / compute) if compute else 0
    return Replay(workload, subject.style, request.ranks, scale, time_scale, sync=request.sync)


class Session:
    def __init__(self, subject: Subject, request: Request, tell: Callable[[str], None]) -> None:
        self.subject, self.request, self.tell = subject, request, tell
        self.replay = _fitting_replay(subject, request)
        self.main = advised.main_stream(self.replay)
        self.fingerprint = _fingerprint(subject, request)
        self.file = request.result_file or request.directory / f"tuning-{self.fingerprint}.json"
        self.system = advised.filesystem_of(request.site, request.directory)
        self.trials = Trials(self._run, self._identify, request.budget_seconds, self._on_trial)
        self.nodes, self.earlier_seconds = 1, 0.0
        self.filesystem_kind: str | None = None

    def _rescale(self, scale: float, time_scale: float) -> None:
        self.replay = replace(self.replay, scale=scale, time_scale=time_scale)

    def _styled(self, changes: Settings) -> Replay:
        return replace(self.replay, style=self.replay.style.changed(changes))

    def _identify(self, changes: Settings) -> str:
        if self.subject.rewrite:
            self.subject.rewrite(changes)
        replay = self._styled(changes)
        layouts = lay_out(replay)
        strategies(replay, layouts)
        return json.dumps([layout.settings for layout in layouts], sort_keys=True)

    def _run(self, changes: Settings, timeout_seconds: float) -> float:
        replay, request = self._styled(changes), self.request
        with replay_folder(replay, request.directory) as folder:
            launch(request.launcher, replay.ranks, folder.path, timeout_seconds=timeout_seconds)
            outcome = measure(replay, folder, [])
            effective = effective_settings(report_of(folder).streams[self.main])
        self.nodes = outcome.nodes
        self.filesystem_kind = self.filesystem_kind or effective.get("filesystem")
        return outcome.seconds.io

    def _on_trial(self, entry: Entry) -> None:
        self._save(self._result())
        times = entry.confirmation or entry.seconds
        what = f"failed: {entry.failure}" if entry.failure else f"{times[-1]:.3f} s"
        self.tell(f"[{self.trials.spent:4.0f} s] {entry.label}: {what}")

    def _save(self, result: TuningResult) -> None:
        replace_text(self.file, result.to_json())

    def _result(self) -> TuningResult:
        request, replay = self.request, self.replay
        payloads = {layout.name: layout.shapes.payloads() for layout in lay_out(replay)}
        fields = {
            "tailrace_tuning": TUNING_VERSION,
            "workload": replay.workload.name,
            "stream": self.subject.stream,
            "incomplete": replay.workload.incomplete,
            "date": datetime.datetime.now(datetime.UTC).date(),
            "site": request.site and request.site.name,
            "filesystem": self.system and self.system.name,
            "filesystem_kind": self.filesystem_kind,
            "base": replay.style.streams[self.main],
            "ranks": replay.ranks,
            "nodes": self.nodes,
            "scale": replay.scale,
            "time_scale": replay.time_scale,
            "bytes": sum(map(sum, payloads.values())),
            "write_bytes": sum(payloads[self.main]) // len(payloads[self.main]),
            "synced": replay.sync,
            "mode": "sweep" if request.sweep else "search",
            "constraints": [
                " or ".join(spelled({key: value}) for value in values)[:2000]
                for key, values in request.limits.items()
            ],
            "spent_seconds": round(self.earlier_seconds + self.trials.spent, 1),
            "fingerprint": self.fingerprint,
            "candidates": [asdict(entry) for entry in self.trials.entries.values()],
        }
        return TuningResult.model_validate(fields)

    def _earlier(self) -> TuningResult | None:
        with suppress(InputError):
            earlier = parse_tuning(read_text(self.file), str(self.file))
            return earlier if earlier.fingerprint == self.fingerprint else None
        return None

    def _resume(self, earlier: TuningResult) -> None:
        self._rescale(earlier.scale, earlier.time_scale)
        self.trials.resume(earlier.candidates)
        self.nodes, self.filesystem_kind = earlier.nodes, earlier.filesystem_kind
        self.earlier_seconds = earlier.spent_seconds
        done = sum(len(c.seconds) + len(c.confirmation) for c in earlier.candidates)
        self.tell(f"resuming from {self.file}, which has {done} trials")

    def _space(self) -> Space:
        replay, own = self.replay, self.subject.stream is not None
        stripes = advised.most_stripes(self.system, self.filesystem_kind)
        return Space(
            base=replay.style.streams[self.main],
            limits=self.request.limits,
            ranks=replay.ranks,
            nodes=self.nodes,
            stripes=stripes,
            compressible=any(s.compressibility > 1 for s in replay.workload.streams.values()),
            overlaps=len(replay.workload.sizes(self.main)) > 1
            or compute_seconds(replay.workload) * replay.time_scale > 0,
            # A layout has no effect here, which is no reason to take it out of a user's strategy.
            kept=self.subject.kept + ("layout",) * (own and not stripes),
        )

    def _advice(self, space: Space) -> Settings | None:
        request, start = self.request, self.trials.start.settings
        try:
            replay = self._styled(start)
            changes = advised.advised_changes(
                replay, request.adviser, self.nodes, request.directory
            )
        except TailraceError as error:
            self.tell(f"note: searching without advice: {error}")
            return None
        return space.allowed({**start, **changes})

    def _shrink_for(self, start: Entry) -> None:
        """A slow start would use up the budget, and leave no time to show how slow it is."""
        budget = self.request.budget_seconds
        try:
            reserve = (1 - _LONGEST_FIRST_TRIAL) * budget - self.trials.spent
            self.trials.measure(start, reserve=reserve)
            seconds = start.seconds[0]
        except BudgetSpentError:
            seconds = budget / 2
        if seconds > _SLOW_START * budget:
            scale = float(f"{self.replay.scale * _WANTED_START * budget / seconds:.1g}")
            self.tell(f"note: the start is slow, so trials now run at --scale {scale:g}")
            self._rescale(scale, self.replay.time_scale)
            start.seconds.clear()

    def _measure_start(self) -> None:
        changes = self._space().allowed({})
        self._identify(changes)
        start = self.trials.entry(changes, "start", "start")
        for _ in range(_MOST_SHRINKS if self.request.scale is None else 0):
            if not start.seconds:
                self._shrink_for(start)
        try:
            self.trials.ensure(start, 1)
        except BudgetSpentError as error:
            raise UsageError(
                "one trial takes longer than the whole budget; raise --budget, or lower --scale"
            ) from error

    def run(self) -> TuningResult:
        earlier = self._earlier()
        if earlier and not earlier.finished:
            self._resume(earlier)
        elif earlier and not self.request.result_file:
            self.tell(f"resuming from {self.file}, which has the whole search")
            return earlier
        elif self.request.scale is None and self.replay.scale < 1:
            self.tell(f"note: trials run at --scale {self.replay.scale:g}, to fit the budget")
        self._measure_start()
        space = self._space()
        if not any(entry.confirmation for entry in self.trials.entries.values()):
            if not self.request.sweep:
                search.search(self.trials, space, self._advice(space))
            elif missed := search.sweep(self.trials, space):
                self.tell(f"warning: the budget ended before {missed} of the grid's points had run")
        search.confirm(self.trials)
        return self._finish()

    def _finish(self) -> TuningResult:
        result = self._result()
        _, chosen, _ = decide(result)
        replay = self._styled(chosen.settings if chosen else {})
        comments = [f"Tuned on {result.ranks} ranks. {summarize_tuning(result).message}"]
        comments += ["The workload is incomplete: the job did more I/O."] * result.incomplete
        text = "".join(f"# {line}\n" for line in comments) + run_strategy(replay, lay_out(replay))
        result = result.model_copy(update={"finished": True, "strategy": text})
        self._save(result)
        return result

    def forget(self) -> None:
        """Remove what was saved only so that the search could be resumed."""
        if not self.request.result_file:
            self.file.unlink(missing_ok=True)
