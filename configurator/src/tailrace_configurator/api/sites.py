"""Stored sites and their revisions."""

from typing import Annotated

from fastapi import APIRouter, Path, Query
from pydantic import StringConstraints

from tailrace_configurator.api.access import CallerDep, CatalogDep, require_administrator
from tailrace_configurator.api.profiles import ProfileInput, ProfileView
from tailrace_configurator.errors import InputError
from tailrace_configurator.fields import NAME_PATTERN, Tally
from tailrace_configurator.profiles.difference import ProfileDifference, compare_profiles
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.profiles.provenance import credit_edits
from tailrace_configurator.sites.catalog import Catalog, SiteSummary
from tailrace_configurator.sites.publishing import require_usable_tuning
from tailrace_configurator.store.revisions import Revision

router = APIRouter(prefix="/sites", tags=["sites"])

Name = Annotated[str, Path(pattern=NAME_PATTERN, examples=["frontier"])]
Number = Annotated[int, Path(ge=1, le=10**9)]


class Submission(ProfileInput):
    survey: Profile | None = None
    """The draft as `lfs` or a probe left it, if it began so. Later changes are the editor's."""

    def credited(self, name: str, catalog: Catalog, editor: str) -> Profile:
        profile = self.read()
        if profile.name != name:
            raise InputError(f"the profile is named {profile.name}, not {name}; change its name")
        earlier = [self.survey] if self.survey else []
        return credit_edits(profile, earlier + catalog.earlier(name), editor)


class Publication(Submission):
    base_revision: Tally
    """The revision that the edit started from; 0 when the site has none."""
    note: Annotated[str, StringConstraints(max_length=10_000)] = ""


@router.get("")
def list_sites(catalog: CatalogDep) -> list[SiteSummary]:
    """List published, local and shipped profiles."""
    return catalog.summaries()


@router.get("/{name}")
def get_site(name: Name, catalog: CatalogDep) -> ProfileView:
    """Get a site's current profile, with the sources of each fact."""
    return ProfileView.of(catalog.find(name).profile)


@router.get("/{name}/revisions")
def list_revisions(name: Name, catalog: CatalogDep) -> list[Revision]:
    """List a site's published revisions, the newest first."""
    return catalog.revisions.history(catalog.find(name).profile.name)


@router.post("/{name}/revisions", status_code=201)
def publish_revision(
    name: Name, publication: Publication, catalog: CatalogDep, caller: CallerDep
) -> Revision:
    """Publish, with an administrator's token for this site. A stale `base_revision` gets 409."""
    token = require_administrator(caller, name)
    profile = publication.credited(name, catalog, token.holder)
    require_usable_tuning(profile)
    return catalog.revisions.publish(
        profile, base=publication.base_revision, author=token.holder, note=publication.note
    )


@router.post("/{name}/preview")
def preview_revision(
    name: Name, draft: Submission, catalog: CatalogDep, caller: CallerDep
) -> ProfileView:
    """Get a draft as it would be published: each changed fact is credited to the token's holder."""
    return ProfileView.of(draft.credited(name, catalog, require_administrator(caller, name).holder))


@router.get("/{name}/revisions/{number}")
def get_revision(
    name: Name, number: Annotated[int, Path(ge=0, le=10**9)], catalog: CatalogDep
) -> ProfileView:
    """Get a profile as it was published. Number 0 is what the site had before any."""
    if not number:
        return ProfileView.of(catalog.unpublished(name).profile)
    return ProfileView.of(catalog.revisions.profile(name, number))


@router.get("/{name}/revisions/{number}/difference")
def diff_revision(
    name: Name,
    number: Number,
    catalog: CatalogDep,
    since: Annotated[int | None, Query(ge=0, le=10**9)] = None,
) -> ProfileDifference:
    """Tell what changed since another revision: by default the one before; 0 is nothing."""
    after = catalog.revisions.profile(name, number)
    since = number - 1 if since is None else since
    return compare_profiles(catalog.revisions.profile(name, since) if since else None, after)
