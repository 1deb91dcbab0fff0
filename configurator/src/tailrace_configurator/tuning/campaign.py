"""Sharing one budget among searches: a workload's one, or one for each stream of a strategy."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from tailrace_configurator.files import replace_text
from tailrace_configurator.strategy.compiler import StrategyText
from tailrace_configurator.tuning.result import TuningResult
from tailrace_configurator.tuning.tune import Request, Session, Subject
from tailrace_configurator.tuning.write_back import with_winners


def tune_strategy(
    source: StrategyText, subjects: Sequence[Subject], request: Request, tell: Callable[[str], None]
) -> TuningResult:
    """Each stream has a search of its own, as each has its own size, format and settings."""
    sessions, results, left = [], [], request.budget_seconds
    for done, subject in enumerate(subjects):
        share = left / (len(subjects) - done)
        tell(f"tuning {subject.stream}, for up to {share:.0f} s")
        own = replace(request, budget_seconds=share, result_file=None)
        sessions.append(Session(subject, own, tell))
        results.append(sessions[-1].run())
        left -= min(sessions[-1].trials.spent, share)
    first, *others = (result.model_copy(update={"strategy": None}) for result in results)
    result = first.model_copy(update={"others": others})
    result = result.model_copy(update={"strategy": with_winners(source, result)})
    if request.result_file:
        replace_text(request.result_file, result.to_json())
    for session in sessions:
        session.forget()
    return result


def tune_workload(subject: Subject, request: Request, tell: Callable[[str], None]) -> TuningResult:
    session = Session(subject, request, tell)
    result = session.run()
    session.forget()
    return result
