"""A profile that a program has worked out."""

from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from tailrace_configurator.documents.typed import describe_mistake
from tailrace_configurator.errors import InputError
from tailrace_configurator.profiles.profile import PROFILE_VERSION, Profile


@dataclass(frozen=True)
class Draft:
    profile: Profile
    warnings: list[str]
    """What its maker should know."""


def draft_profile(facts: dict[str, Any], warnings: list[str]) -> Draft:
    try:
        content = facts | {"tailrace_profile": PROFILE_VERSION}
        return Draft(Profile.model_validate(content), warnings)
    except ValidationError as error:
        raise InputError(describe_mistake(error.errors()[0])) from error
