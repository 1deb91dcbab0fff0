"""Profiles that are not stored: reading, importing and comparing drafts."""

from typing import Self

from fastapi import APIRouter
from pydantic import model_validator

from tailrace_configurator.fields import Line
from tailrace_configurator.model import Model
from tailrace_configurator.profiles.difference import ProfileDifference, compare_profiles
from tailrace_configurator.profiles.profile import Fact, Profile
from tailrace_configurator.sites.draft import Draft
from tailrace_configurator.sites.importing import Pasted, import_lfs
from tailrace_configurator.sites.survey import lay_over

router = APIRouter(prefix="/profiles", tags=["profiles"])


class ProfileInput(Model):
    """A profile as JSON or as YAML text: one of the two."""

    profile: Profile | None = None
    yaml: str | None = None

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if (self.profile is None) == (self.yaml is None):
            raise ValueError("give either profile or yaml")
        return self

    def read(self) -> Profile:
        return self.profile or Profile.from_yaml(self.yaml or "", "profile")


class ProfileView(Model):
    profile: Profile
    yaml: str
    content_hash: str
    facts: list[Fact]
    warnings: list[str]

    @classmethod
    def of(cls, profile: Profile, warnings: list[str] | None = None) -> Self:
        return cls(
            profile=profile,
            yaml=profile.to_yaml(),
            content_hash=profile.content_hash(),
            facts=profile.facts(),
            warnings=warnings or [],
        )


class LfsImport(Model):
    name: Line
    lfs_df: str
    """The output of `lfs df`, or of `lfs osts`."""
    lfs_getstripe: str | None = None
    filesystem: Line | None = None
    """Of several, the one that jobs run on and that the layout belongs to."""
    known: Profile | None = None
    """A profile to bring up to date, in place of making a new one."""


class Survey(Model):
    known: Profile
    found: Profile
    """What `tailrace site probe` or `tailrace site import` printed."""


class ProfilePair(Model):
    before: Profile | None
    after: Profile


@router.post("/read")
def read_profile(draft: ProfileInput) -> ProfileView:
    """Check a draft, and give it as both JSON and YAML."""
    return ProfileView.of(draft.read())


@router.post("/import-lfs")
def import_lfs_output(pasted: LfsImport) -> ProfileView:
    """Make a draft from the output of `lfs df` and `lfs getstripe`."""
    given = (pasted.lfs_getstripe or "").strip()
    layout = Pasted(given, "lfs getstripe") if given else None
    targets = Pasted(pasted.lfs_df, "lfs df")
    draft = import_lfs(pasted.name, targets, layout, pasted.filesystem, pasted.known)
    return ProfileView.of(draft.profile, draft.warnings)


@router.post("/update")
def update_profile(survey: Survey) -> ProfileView:
    """Lay what a probe found over a known profile. Each fact keeps its own source."""
    draft = lay_over(survey.known, Draft(survey.found, []))
    return ProfileView.of(draft.profile, draft.warnings)


@router.post("/difference")
def diff_profiles(pair: ProfilePair) -> ProfileDifference:
    """Compare two profiles, such as a draft and the revision that it started from."""
    return compare_profiles(pair.before, pair.after)
