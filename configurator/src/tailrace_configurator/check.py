"""Checking a strategy: the compiler's diagnostics, then the rules. And applying their fixes."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from tailrace_configurator.documents.edit import Edit, apply_edits, remove_at, rename_at, set_at
from tailrace_configurator.documents.tree import Node, parse
from tailrace_configurator.errors import InputError
from tailrace_configurator.model import Model
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.rules.base import RULES, Fix, Problem, Rule
from tailrace_configurator.strategy.compiler import (
    Diagnostic,
    Severity,
    StrategyText,
    compile_strategy,
)
from tailrace_configurator.strategy.job import Job
from tailrace_configurator.strategy.plan import Plan

_MOST_FIX_ROUNDS = 10
_FIXED_RULES = ("no-effect", "coordinate-in-records")


class Finding(Model):
    rule: str
    severity: Severity
    message: str
    """The cause and the remedy."""
    file: str | None
    """The included file that it is in. Null: the strategy itself."""
    line: int
    column: int
    """Both count from 1."""
    path: str
    """Dotted, such as streams.history.layout. Empty for the job as a whole."""
    fix: Fix | None


@dataclass(frozen=True)
class Checked:
    findings: list[Finding]
    plan: Plan | None
    """None when the strategy does not compile."""

    @property
    def faults(self) -> list[Finding]:
        """The errors and the warnings."""
        return [finding for finding in self.findings if finding.severity != "note"]


class _Diagnoser:
    """Turns the compiler's diagnostics into findings, with a fix where it says what it meant."""

    def __init__(self, source: StrategyText) -> None:
        self._source = source

    @cached_property
    def _root(self) -> Node | None:
        try:
            return parse(self._source.text, self._source.name)
        except InputError:
            return None

    def finding(self, found: Diagnostic) -> Finding:
        file, line, column = found.place
        included = file if file != self._source.label else None
        fixable = not included and (found.replacement or found.rule in _FIXED_RULES)
        return Finding(
            rule=found.rule,
            severity=found.severity,
            message=found.message,
            file=included,
            line=line,
            column=column,
            path=found.path,
            fix=self._fix(found) if fixable else None,
        )

    def _fix(self, found: Diagnostic) -> Fix | None:
        followed = self._root and self._root.follow(found.path)
        if not followed:
            return None
        path, parent, node = followed
        if found.rule == "coordinate-in-records":
            is_bare_name = node.kind == "scalar" and node.value() is not None
            once = (
                set_at(path, {node.text: {"once": True}})
                if is_bare_name
                else set_at([*path, "once"], True)
            )
            return Fix(description="Write it once", edits=[once])
        if not found.replacement and str(path[-1]) not in found.message:
            return None  # The key is one that a PDI file implies, and does not have.
        if not found.replacement:
            return Fix(description=f"Remove {path[-1]}", edits=[remove_at(path)])
        quoted = re.search(r"'(.+?)'; ", found.message)
        wrong, right = quoted[1] if quoted else "", found.replacement
        whole_word = rf"(?<!\w){re.escape(wrong)}(?!\w)"
        at_value = (node.line, node.column) == found.place[1:] and node.kind == "scalar"
        edit: Edit
        if at_value and re.search(whole_word, node.text):
            edit = set_at(path, re.sub(whole_word, lambda _: right, node.text))
        elif path[-1] == wrong and not parent.member(right):
            edit = rename_at(path, right)
        else:
            return None
        return Fix(description=f"Change {wrong} to {right}", edits=[edit])


def _rule_finding(rule: Rule, problem: Problem, plan: Plan) -> Finding:
    file, line, column = problem.at.place
    included = file if file != plan.strategy.file else None
    editable = (
        not included and problem.fix and all(plan.can_edit(e.path) for e in problem.fix.edits)
    )
    return Finding(
        rule=rule.name,
        severity=problem.severity or rule.severity,
        message=problem.message,
        file=included,
        line=line,
        column=column,
        path=".".join(problem.at.path),
        fix=problem.fix if editable else None,
    )


def compiler_findings(source: StrategyText, diagnostics: list[Diagnostic]) -> list[Finding]:
    return list(map(_Diagnoser(source).finding, diagnostics))


def check(source: StrategyText, site: Profile | None, job: Job) -> Checked:
    diagnostics, strategy = compile_strategy(source)
    findings = compiler_findings(source, diagnostics)
    if strategy is None:
        return Checked(findings, None)
    plan = Plan(strategy, site, job)
    findings += [
        _rule_finding(rule, found, plan) for rule in RULES for found in rule.problems(plan)
    ]
    findings.sort(key=lambda finding: (finding.file or "", finding.line, finding.column))
    return Checked(findings, plan)


def _independent(findings: list[Finding]) -> list[Finding]:
    """Fixes that can be applied together: one for each stream or section, errors first."""
    chosen: list[Finding] = []
    taken: set[tuple[str, ...]] = set()
    for finding in sorted(findings, key=lambda finding: finding.severity != "error"):
        edits = finding.fix.edits if finding.fix else []
        # These fixes touch one word each, so any number of them can go together.
        respells = finding.rule.startswith("unknown-") or finding.rule in (
            "bad-value",
            "coordinate-in-records",
        )
        touched = {tuple(edit.path if respells else edit.path[:2]) for edit in edits}
        if touched and not touched & taken:
            chosen.append(finding)
            taken |= touched
    return chosen


def fix(
    source: StrategyText, site: Profile | None, job: Job
) -> tuple[StrategyText, list[Finding], Checked]:
    """Apply the fixes of errors and warnings until none is left. A note's fix is only a suggestion.

    Gives the new text, the findings that were fixed, and the check of the new text.
    """
    checked = check(source, site, job)
    fixed: list[Finding] = []
    for _ in range(_MOST_FIX_ROUNDS):
        chosen = _independent(checked.faults)
        edits = [edit for finding in chosen if finding.fix for edit in finding.fix.edits]
        if not edits:
            break
        edited = replace(source, text=apply_edits(source.text, edits, source.name))
        after = check(edited, site, job)
        if edited.text == source.text or (checked.plan and not after.plan):
            break
        source, checked = edited, after
        fixed += chosen
    return source, fixed, checked
