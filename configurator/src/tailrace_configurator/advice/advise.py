"""The whole advice: choose, check, fix, and repeat until nothing changes.

Choices depend on each other (the layout on the files, the I/O ranks on the layout), and each round
reads the last one's text through the compiler. Ending at a fixed point is what makes a second
advice change nothing.
"""

import difflib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from tailrace_configurator.advice import comments
from tailrace_configurator.advice.checkpoints import advise_checkpoint, wants_server
from tailrace_configurator.advice.choice import Choice, choose, leave
from tailrace_configurator.advice.includes import with_includes_written_out
from tailrace_configurator.advice.streams import advise_stream
from tailrace_configurator.check import Checked, Finding, check, fix
from tailrace_configurator.convert import convert
from tailrace_configurator.documents.edit import apply_edits, set_at
from tailrace_configurator.documents.tree import parse
from tailrace_configurator.errors import InputError, UsageError
from tailrace_configurator.model import Model
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.strategy.compiler import StrategyText
from tailrace_configurator.strategy.job import Job
from tailrace_configurator.strategy.plan import Plan
from tailrace_configurator.strategy.suitable import affordable_staging
from tailrace_configurator.strategy.summary import (
    CheckpointSummary,
    OutputSummary,
    PlanSummary,
    summarize,
)
from tailrace_configurator.units import GIB, about_bytes, spell_bytes

_MOST_ROUNDS = 12


class Reason(Model):
    path: str
    """Dotted, such as streams.history.layout. The key may be absent: that too is a choice."""
    reason: str


class Advice(Model):
    text: str
    """The tuned strategy. When the strategy does not compile, it is the one given."""
    clean: bool
    """The text passes the check without errors or warnings."""
    reasons: list[Reason]
    fixed: list[Finding]
    """Errors and warnings that were mended on the way."""
    findings: list[Finding]
    """Of the tuned text."""
    summary: PlanSummary | None
    difference: str
    """From the text given, as a unified diff."""


def _servers(plan: Plan) -> Iterator[Choice]:
    servers = plan.settings["servers"]
    if plan.servers_per_node:
        yield leave(
            servers,
            f"of each node's {plan.job.ranks_per_node} ranks, {plan.ranks_per_node} compute and "
            "the rest only write; the application must use the communicator that tr_init returns",
        )
    elif any(plan.can_edit(c.settings.path) and wants_server(c) for c in plan.checkpoints):
        yield choose(servers, {"per_node": 1}, "one rank of each node only writes")


def _staging(plan: Plan) -> Iterator[Choice]:
    budget = plan.settings["staging.memory"]
    staged = max((part.staged_bytes(part.mode) or 0 for part in plan.background), default=0)
    room = affordable_staging(plan, plan.staging_ranks_per_node)
    wanted = min(-(-staged // GIB) * GIB, room or 0)
    reason = f"a rank holds up to {about_bytes(staged)} of one write in the background"
    if min(staged, wanted) > budget.integer:
        yield choose(budget, spell_bytes(wanted), reason)
    elif staged and budget.given:
        yield leave(budget, reason)


def _choices(plan: Plan, portable: bool) -> list[Choice]:
    choices = list(_servers(plan))
    for stream in (stream for stream in plan.streams if stream.backend != "null"):
        choices += advise_stream(stream, portable)
    for checkpoint in plan.checkpoints:
        choices += advise_checkpoint(checkpoint, portable)
    return [choice for choice in choices if plan.can_edit(choice.path)]


def _with_levels(source: StrategyText) -> StrategyText:
    """A checkpoint may leave its levels to the advice, though the compiler wants them."""
    with suppress(InputError):
        found = parse(source.text, source.name).follow("checkpoints")
        section = found[2].value() if found else None
        edits = [
            set_at(["checkpoints", name, "levels", "global", "dir"], f"checkpoints/{name}")
            for name, keys in (section.items() if isinstance(section, dict) else ())
            if isinstance(keys, dict) and not keys.get("levels")
        ]
        return replace(source, text=apply_edits(source.text, edits, source.name))
    return source


@dataclass(frozen=True)
class _Settled:
    source: StrategyText
    choices: list[Choice]
    fixed: list[Finding]


def _overruled(choices: list[Choice], fixed: list[Finding]) -> list[Choice]:
    """Where a fix undid part of a choice, the fix's reason is added to the choice's."""
    undone = {
        tuple(edit.path[:3]): finding.message.partition(";")[0]
        for finding in fixed
        if finding.fix
        for edit in finding.fix.edits
    }
    return [
        replace(choice, reason=f"{choice.reason}; changed, because {undone[choice.path[:3]]}")
        if choice.path[:3] in undone
        else choice
        for choice in choices
    ]


def _settle(source: StrategyText, plan: Plan, site: Profile, portable: bool) -> _Settled | Checked:
    """The tuned text, or the check of a choice that the compiler refused."""
    mended: list[Finding] = []
    for _ in range(_MOST_ROUNDS):
        choices = _choices(plan, portable)
        text = apply_edits(
            source.text, [e for choice in choices for e in choice.edits], source.name
        )
        if text == source.text:
            # Last, because the budget is only ever raised, and unsettled choices may need more.
            staging = [choice for choice in _staging(plan) if plan.can_edit(choice.path)]
            text = apply_edits(text, [e for choice in staging for e in choice.edits], source.name)
            choices += staging
        edited, fixed, checked = fix(replace(source, text=text), site, plan.job)
        if checked.plan is None:
            return checked
        if edited.text == source.text:
            return _Settled(source, _overruled(choices, fixed), mended)
        source, plan = edited, checked.plan
        mended += fixed
    raise InputError(
        "the site's settings contradict each other for this job; tell its administrator"
    )


def _remarks(plan: Plan, choices: list[Choice]) -> Iterator[tuple[tuple[str, ...], str]]:
    summary = summarize(plan)
    yield (), comments.describe_job(plan)
    figures: list[OutputSummary | CheckpointSummary] = [*summary.streams, *summary.checkpoints]
    for part, sizes in zip(plan.parts, figures, strict=True):
        path = part.settings.path
        if not plan.can_edit(path):
            yield (
                (),
                f"{part.label} is not tuned: advise {part.settings.place[0]}, which defines it.",
            )
        elif not getattr(part, "reading", False):
            yield path, comments.describe_sizes(sizes)
    for choice in choices:
        yield choice.path, f"{choice.path[-1]}: {choice.reason}."


def advise(
    source: StrategyText, site: Profile, job: Job, portable: bool = False, join: bool = True
) -> Advice:
    """`portable`: the output and the last checkpoint are to be used on another machine.

    `join`: write the included files out, if they hold something to tune.
    """
    if not job.nodes or not job.ranks_per_node:
        raise UsageError("advice needs the job's size; give the nodes and the ranks a node")
    given = source.text
    checked = check(source, site, job)
    if checked.plan and checked.plan.strategy.from_pdi:
        source = replace(source, text=convert(source).text or given)
        checked = check(source, site, job)
    if checked.plan is None:
        source = _with_levels(source)
        checked = check(source, site, job)
    if checked.plan is None:
        return _advice(given, given, checked, None)
    plan = checked.plan
    if (
        join
        and not plan.strategy.from_pdi
        and not all(plan.can_edit(p.settings.path) for p in plan.parts)
    ):
        joined = with_includes_written_out(source)
        if joined_plan := check(joined, site, job).plan:
            source, plan = joined, joined_plan
    bare = replace(source, text=comments.strip_comments(source.text))
    settled = _settle(bare, plan, site, portable)
    refusal: list[tuple[tuple[str, ...], str]] = []
    if isinstance(settled, Checked) and site.tuned:
        refusal = [
            ((), "The administrator's tuned settings do not fit this strategy, and are not used.")
        ]
        site = site.model_copy(update={"tuned": []})
        settled = _settle(bare, Plan(plan.strategy, site, job), site, portable)
    if isinstance(settled, Checked):
        raise InputError(
            f"the advised settings do not fit this strategy: {settled.faults[0].message}"
        )
    plan = check(settled.source, site, job).plan or plan
    remarks = [*_remarks(plan, settled.choices), *refusal]
    text = comments.write_comments(settled.source.text, remarks, source.name)
    return _advice(given, text, check(replace(source, text=text), site, job), settled)


def _advice(given: str, text: str, checked: Checked, settled: _Settled | None) -> Advice:
    lines = difflib.unified_diff(given.splitlines(True), text.splitlines(True), "given", "advised")
    choices = settled.choices if settled else []
    return Advice(
        text=text,
        clean=not checked.faults,
        reasons=[Reason(path=".".join(choice.path), reason=choice.reason) for choice in choices],
        fixed=settled.fixed if settled else [],
        findings=checked.findings,
        summary=summarize(checked.plan) if checked.plan else None,
        difference="".join(lines),
    )
