"""A site's kit, whole or in part. Nothing is stored."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import Field

from tailrace_configurator.api.access import CatalogDep
from tailrace_configurator.errors import UsageError
from tailrace_configurator.fields import Line, SiteName
from tailrace_configurator.kit.assemble import archive, archive_name, make_kit, placed_inside
from tailrace_configurator.kit.job_script import job_script
from tailrace_configurator.kit.model import Kit, KitFile, KitJob
from tailrace_configurator.kit.needs import fitted_job
from tailrace_configurator.kit.target import Target
from tailrace_configurator.model import Model
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.sites.catalog import Catalog
from tailrace_configurator.strategy.compiler import StrategyText

router = APIRouter(prefix="/kit", tags=["kits"])

_GZIP = "application/gzip"


class KitRequest(Model):
    site: Annotated[SiteName | None, Field(examples=["lumi"])] = None
    profile: Profile | None = None
    """A draft, in place of a stored site."""
    job: KitJob = KitJob()
    strategies: Annotated[dict[Line, str], Field(max_length=100)] = {}
    """By relative path: the job's strategy, which the kit is fitted to, and what it includes."""
    values: dict[Line, Annotated[str, Field(max_length=100_000)]] = {}
    """Metadata values on a typical rank, for the files' sizes."""

    def site_profile(self, catalog: Catalog) -> Profile:
        if self.profile:
            return self.profile
        if self.site is None:
            raise UsageError("a kit needs a site; give its name or a profile")
        return catalog.find(self.site).profile

    def resolved(self, catalog: Catalog) -> tuple[Profile, KitJob]:
        site, job, name = self.site_profile(catalog), self.job, self.job.strategy
        if name not in self.strategies:
            return site, job
        source = StrategyText.from_request(self.strategies[name], self.strategies)
        job = fitted_job(job, site, replace(source, name=name), self.values)
        return site, job.model_copy(update={"strategy": placed_inside(self.strategies)[name]})


@router.post("")
def get_kit(request: KitRequest, catalog: CatalogDep) -> Kit:
    """Give each file of the kit, with its blanks and notes."""
    return make_kit(*request.resolved(catalog))


@router.post(
    "/archive",
    response_class=Response,
    responses={200: {"content": {_GZIP: {"schema": {"type": "string", "format": "binary"}}}}},
)
def download_kit(request: KitRequest, catalog: CatalogDep) -> Response:
    """Give the kit as a .tar.gz file."""
    kit = make_kit(*request.resolved(catalog))
    disposition = f'attachment; filename="{archive_name(kit)}.tar.gz"'
    places = placed_inside(request.strategies)
    packed = archive(kit, {places[name]: text for name, text in request.strategies.items()})
    return Response(packed, media_type=_GZIP, headers={"Content-Disposition": disposition})


@router.post("/job-script")
def get_job_script(request: KitRequest, catalog: CatalogDep) -> KitFile:
    """Give the job script alone."""
    return job_script(Target.of(*request.resolved(catalog)))
