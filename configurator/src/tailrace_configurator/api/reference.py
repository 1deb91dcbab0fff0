"""What strategies and profiles may say, and the rules that check them."""

from typing import Any

from fastapi import APIRouter

from tailrace_configurator.model import Model
from tailrace_configurator.profiles.schema import profile_schema
from tailrace_configurator.rules import TOPICS
from tailrace_configurator.rules.base import RULES
from tailrace_configurator.strategy.compiler import Severity
from tailrace_configurator.strategy.options import OptionTables, option_tables
from tailrace_configurator.strategy.schema import strategy_schema

router = APIRouter(tags=["reference"])


class RuleDescription(Model):
    name: str
    topic: str
    severity: Severity
    reason: str
    source: str


@router.get("/options")
def get_option_tables() -> OptionTables:
    """Get every key of a strategy and of its plugins, with types, defaults and help."""
    return option_tables()


@router.get("/schemas/strategy")
def get_strategy_schema() -> dict[str, Any]:
    """Get the JSON Schema of a strategy."""
    return strategy_schema()


@router.get("/schemas/profile")
def get_profile_schema() -> dict[str, Any]:
    """Get the JSON Schema of a site profile."""
    return profile_schema()


@router.get("/rules")
def list_rules() -> list[RuleDescription]:
    """List the rules. A finding whose rule is not among them is the compiler's."""
    return [
        RuleDescription(
            name=r.name,
            topic=topic.__doc__ or "",
            severity=r.severity,
            reason=r.reason,
            source=r.source,
        )
        for topic in TOPICS
        for r in RULES
        if r.module == topic.__name__
    ]
