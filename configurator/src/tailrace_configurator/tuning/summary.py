"""What a tuning result shows: a ranking, and a verdict that respects the noise."""

from typing import Literal, get_args

from pydantic import ValidationError

from tailrace_configurator.model import Model
from tailrace_configurator.profiles.tuned import Measurement, TunableKey, TunableSettings, Tuned
from tailrace_configurator.replay.settings import Settings, changed, nested
from tailrace_configurator.tuning.noise import Speedup, speedup, typical
from tailrace_configurator.tuning.result import Candidate, TuningResult
from tailrace_configurator.units import about_bytes

Verdict = Literal["winner", "equal", "undecided"]
Standing = Literal["chosen", "equal", "slower", "unconfirmed", "failed"]


class CandidateSummary(Model):
    label: str
    origin: Literal["start", "advice", "search", "sweep"]
    settings: Settings
    standing: Standing
    """Against the chosen one. unconfirmed: too few trials to tell."""
    trials: list[float]
    seconds: float | None
    """Their geometric mean."""
    bandwidth: float | None
    speedup: float | None
    """Over the start."""
    failure: str | None


class TuningSummary(Model):
    workload: str
    stream: str | None
    """Of the user's strategy, if that was tuned."""
    incomplete: bool
    ranks: int
    nodes: int
    bytes: int
    synced: bool
    finished: bool
    spent_seconds: float
    verdict: Verdict
    """winner: faster than the start, beyond the noise. undecided: too few trials to tell."""
    message: str
    chosen: str | None
    """A candidate's label: the winner's, or else the start's."""
    speedup: float | None
    speedup_low: float | None
    """Of the 95 % interval."""
    speedup_high: float | None
    candidates: list[CandidateSummary]
    """The fastest first."""
    strategy: str | None
    tuned: Tuned | None
    """An entry for a profile's `tuned`, with the measurements."""
    others: list["TuningSummary"]
    """For the strategy's other streams."""


def _trials(candidate: Candidate) -> list[float]:
    return [] if candidate.failure else candidate.seconds + candidate.confirmation


def decide(result: TuningResult) -> tuple[Verdict, Candidate | None, Speedup | None]:
    """The finalist is the one that the search liked best, and fresh trials alone judge it."""
    start = result.candidates[0]
    rivals = [c for c in result.candidates[1:] if c.seconds and not c.failure]
    finalists = [candidate for candidate in rivals if candidate.confirmation]
    best = min(finalists or rivals, key=lambda c: typical(c.seconds), default=None)
    if start.failure or best is None:
        return "undecided", best if start.failure else start, None
    gain = speedup(start.confirmation, best.confirmation)
    if gain is None:
        return "undecided", start, None
    return ("winner", best, gain) if gain.certain else ("equal", start, gain)


def _standing(candidate: Candidate, chosen: Candidate | None) -> Standing:
    if candidate.failure:
        return "failed"
    if candidate is chosen:
        return "chosen"
    gain = speedup(_trials(candidate), _trials(chosen)) if chosen else None
    if candidate.confirmation and chosen:
        gain = speedup(candidate.confirmation, chosen.confirmation) or gain
    return "unconfirmed" if gain is None else "slower" if gain.certain else "equal"


def _message(
    result: TuningResult, verdict: Verdict, gain: Speedup | None, rows: list[CandidateSummary]
) -> str:
    chosen = next((row.label for row in rows if row.standing == "chosen"), None)
    equals = "; ".join(row.label for row in rows if row.standing == "equal")
    if chosen is None:
        return "Every candidate failed."
    if result.candidates[0].failure:
        return f"The starting strategy failed. Of the others, the fastest was {chosen}."
    if len(rows) == 1:
        return "Only the start was measured, so it is kept."
    if gain is None:
        return "Too few trials to name a winner, so the start is kept. Give it a larger budget."
    interval = f"95 % interval {gain.low:.2f} to {gain.high:.2f}"
    if verdict == "winner":
        claim = f"{chosen} is {gain.ratio:.2f} times as fast as the start ({interval})."
        return claim + f" Equal to it within the noise: {equals}." * bool(equals)
    if gain.high < 1:
        return f"No winner: the start is the fastest, and is kept (best other: {interval})."
    return (
        "No winner: the best candidate and the start are equal within the noise "
        f"({gain.ratio:.2f} times as fast, {interval}), so the start is kept."
    )


def _tunable(result: TuningResult, candidate: Candidate) -> TunableSettings:
    settings = nested(changed(result.base, candidate.settings))
    return {key: settings[key] for key in get_args(TunableKey) if key in settings}


def profile_entry(result: TuningResult) -> Tuned | None:
    """The winner's. It holds from half to twice the nodes, and the size, that were measured."""
    verdict, chosen, _ = decide(result)
    if verdict != "winner" or chosen is None:
        return None
    backend = changed(result.base, chosen.settings).get("backend")
    # Where a result lacks the size of one write, a trial's volume is the most that it can be.
    size = result.write_bytes or result.bytes
    facts = [backend, result.filesystem, result.write_bytes and about_bytes(size)]
    detail = ", ".join(str(fact) for fact in facts if fact)
    try:
        measurements = [
            Measurement(
                label=candidate.label,
                date=result.date,
                workload=result.workload,
                nodes=result.nodes,
                ranks=result.ranks,
                size=result.bytes,
                seconds=[round(seconds, 4) for seconds in _trials(candidate)],
                bandwidth=int(float(f"{result.bytes / typical(_trials(candidate)):.3g}")),
                settings={} if candidate is chosen else _tunable(result, candidate),
            )
            for candidate in result.candidates
            if _trials(candidate)
        ]
        entry = {
            "name": f"{result.workload} on {result.ranks} ranks" + f" ({detail})" * bool(detail),
            "filesystem": result.filesystem,
            "backend": backend,
            "min_nodes": -(-result.nodes // 2),
            "max_nodes": 2 * result.nodes,
            "min_size": result.write_bytes and size // 2,
            "max_size": 2 * size,
            "settings": _tunable(result, chosen),
            "measurements": measurements,
        }
        return Tuned.model_validate(entry)
    except ValidationError:
        return None


def summarize_tuning(result: TuningResult) -> TuningSummary:
    verdict, chosen, gain = decide(result)
    start = _trials(result.candidates[0])
    rows = []
    for candidate in result.candidates:
        trials = _trials(candidate)
        seconds = typical(trials) if trials else None
        if trials or candidate.failure:
            rows.append(
                CandidateSummary(
                    label=candidate.label,
                    origin=candidate.origin,
                    settings=candidate.settings,
                    standing=_standing(candidate, chosen),
                    trials=trials,
                    seconds=seconds,
                    bandwidth=result.bytes / seconds if seconds else None,
                    speedup=typical(start) / seconds if seconds and start else None,
                    failure=candidate.failure,
                )
            )
    rows.sort(key=lambda row: row.seconds or float("inf"))
    return TuningSummary(
        workload=result.workload,
        stream=result.stream,
        incomplete=result.incomplete,
        ranks=result.ranks,
        nodes=result.nodes,
        bytes=result.bytes,
        synced=result.synced,
        finished=result.finished,
        spent_seconds=result.spent_seconds,
        verdict=verdict,
        message=_message(result, verdict, gain, rows) if rows else "No trial has run yet.",
        chosen=chosen.label if chosen else None,
        speedup=gain.ratio if gain else None,
        speedup_low=gain.low if gain else None,
        speedup_high=gain.high if gain else None,
        candidates=rows,
        strategy=result.strategy,
        tuned=profile_entry(result),
        others=[summarize_tuning(other) for other in result.others],
    )
