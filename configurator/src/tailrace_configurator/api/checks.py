"""Checking, editing and tuning a strategy's text. Nothing is stored, and no file is read."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field, JsonValue

from tailrace_configurator import check as checking
from tailrace_configurator.advice.advise import Advice, advise
from tailrace_configurator.api.access import CatalogDep
from tailrace_configurator.convert import Conversion, convert
from tailrace_configurator.documents.edit import Edit, apply_edits
from tailrace_configurator.documents.tree import parse
from tailrace_configurator.errors import UsageError
from tailrace_configurator.fields import Line, SiteName
from tailrace_configurator.model import Model
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.sites.catalog import Catalog
from tailrace_configurator.strategy.compiler import StrategyText
from tailrace_configurator.strategy.job import Job
from tailrace_configurator.strategy.summary import PlanSummary, summarize

router = APIRouter(tags=["checks"])

_EXAMPLE = """\
data: {x: {type: array, subtype: double, size: 1000000, global: concatenate}}
streams: {out: {write: x, file: x.h5, layout: {stripe_count: 64}}}
"""


class Text(Model):
    text: Annotated[str, Field(examples=[_EXAMPLE])]
    """A strategy or a PDI file, as YAML."""


class StrategyRequest(Text):
    includes: dict[Line, str] = {}
    """The files that `include` names, by path."""
    site: Annotated[SiteName | None, Field(examples=["lumi"])] = None
    profile: Profile | None = None
    """A draft, in place of a stored site."""
    job: Job = Job()

    def source(self) -> StrategyText:
        return StrategyText.from_request(self.text, self.includes)

    def site_profile(self, catalog: Catalog) -> Profile | None:
        return self.profile or (catalog.find(self.site).profile if self.site else None)


class AdviceRequest(StrategyRequest):
    portable: bool = False
    """The run will continue on another machine."""


class CheckResult(Model):
    findings: list[checking.Finding]
    summary: PlanSummary | None
    """Null when the strategy does not compile."""


class FixResult(CheckResult):
    text: str
    fixed: list[checking.Finding]


class EditRequest(Text):
    edits: Annotated[list[Edit], Field(max_length=10_000)]


class Content(Model):
    value: JsonValue
    """Aliases are written out. Of scalars, only whole numbers, booleans and null are not text."""


@router.post("/check")
def check_strategy(request: StrategyRequest, catalog: CatalogDep) -> CheckResult:
    """Give the findings, and the sizes and layout that the strategy would have in the job."""
    checked = checking.check(request.source(), request.site_profile(catalog), request.job)
    return CheckResult(
        findings=checked.findings, summary=summarize(checked.plan) if checked.plan else None
    )


@router.post("/fix")
def fix_strategy(request: StrategyRequest, catalog: CatalogDep) -> FixResult:
    """Apply the fixes of all errors and warnings, and check the result."""
    source, fixed, checked = checking.fix(
        request.source(), request.site_profile(catalog), request.job
    )
    summary = summarize(checked.plan) if checked.plan else None
    return FixResult(text=source.text, fixed=fixed, findings=checked.findings, summary=summary)


@router.post("/advise")
def advise_strategy(request: AdviceRequest, catalog: CatalogDep) -> Advice:
    """Tune the strategy for a site and a job's size, with a reason for each choice."""
    site = request.site_profile(catalog)
    if site is None:
        raise UsageError("advice needs a site; give its name or a profile")
    return advise(request.source(), site, request.job, request.portable)


@router.post("/convert")
def convert_pdi_file(request: StrategyRequest) -> Conversion:
    """Rewrite a PDI file as a strategy."""
    return convert(request.source())


@router.post("/edit")
def edit_strategy(request: EditRequest) -> Text:
    """Apply one finding's `fix.edits`, or a form's change. Comments and spacing stay."""
    return Text(text=apply_edits(request.text, request.edits))


@router.post("/parse")
def parse_strategy(request: Text) -> Content:
    """Give the YAML as JSON, for forms."""
    return Content(value=parse(request.text.removeprefix("\ufeff"), "strategy").value())
