"""What run reports and tuning results say. Nothing is stored."""

from difflib import unified_diff
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from tailrace_configurator.fields import Line
from tailrace_configurator.model import Model
from tailrace_configurator.presentation.pages import report_page, tuning_page
from tailrace_configurator.reports.analysis import Analysis, analyze
from tailrace_configurator.reports.run import parse_report
from tailrace_configurator.strategy.compiler import StrategyText
from tailrace_configurator.tuning.attaching import Attached, attach
from tailrace_configurator.tuning.result import parse_tuning
from tailrace_configurator.tuning.summary import TuningSummary, summarize_tuning
from tailrace_configurator.tuning.write_back import with_winners

router = APIRouter(tags=["reports"])

_EXAMPLE = '{"tailrace_report": 1, "ranks": 2, "streams": {"out": {"count": 1, "bytes": 8}}}'


class NamedText(Model):
    name: Line = "report.json"
    text: Annotated[str, Field(examples=[_EXAMPLE])]
    """The file's content."""


class Page(Model):
    html: str
    """Self-contained, to be saved as a file."""


class ReportsRequest(Model):
    reports: Annotated[list[NamedText], Field(min_length=1, max_length=8)]
    """Several are compared with the first."""


@router.post("/reports/analyze")
def analyze_reports(request: ReportsRequest) -> Analysis:
    """Give the time split, the bandwidth, the settings without effect, and what to change."""
    return analyze([(file.name, parse_report(file.text, file.name)) for file in request.reports])


@router.post("/tuning/summarize")
def summarize_tuning_result(request: NamedText) -> TuningSummary:
    """Give the ranking and the verdict of the file that `tailrace tune --result` wrote."""
    return summarize_tuning(parse_tuning(request.text, request.name))


@router.post("/reports/page")
def render_reports(request: ReportsRequest) -> Page:
    """Give the page that `tailrace report --html` writes."""
    return Page(html=report_page(analyze_reports(request)))


@router.post("/tuning/page")
def render_tuning_result(request: NamedText) -> Page:
    """Give a tuning result as one page with charts."""
    return Page(html=tuning_page(summarize_tuning_result(request)))


class ResultForStrategy(Model):
    result: NamedText
    text: str
    """The strategy as it is now."""
    includes: dict[str, str] = {}


class TunedStrategy(Model):
    text: str
    difference: str
    """From the text given, as a unified diff."""
    summary: TuningSummary


@router.post("/tuning/apply")
def apply_tuning_result(request: ResultForStrategy) -> TunedStrategy:
    """Put the winning settings of `tailrace tune STRATEGY` into that strategy, as it is now."""
    result = parse_tuning(request.result.text, request.result.name)
    source = StrategyText.from_request(request.text, request.includes)
    text = with_winners(source, result)
    lines = unified_diff(source.text.splitlines(True), text.splitlines(True), "given", "tuned")
    return TunedStrategy(text=text, difference="".join(lines), summary=summarize_tuning(result))


class ResultForProfile(Model):
    result: NamedText
    yaml: str
    filesystem: Line | None = None
    """The one that was measured, for a result that does not say."""


@router.post("/tuning/attach")
def attach_tuning_result(request: ResultForProfile) -> Attached:
    """Add a result's winners to a profile's text, for the site, file system and size measured."""
    result = parse_tuning(request.result.text, request.result.name)
    return attach(request.yaml, "profile", result, request.filesystem)
