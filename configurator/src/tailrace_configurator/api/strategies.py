"""Saved strategies."""

from typing import Annotated

from fastapi import APIRouter, Depends

from tailrace_configurator.api.access import CatalogDep
from tailrace_configurator.fields import Count
from tailrace_configurator.store.strategies import (
    SavedStrategy,
    Strategies,
    StrategyDraft,
    StrategySummary,
)

router = APIRouter(prefix="/strategies", tags=["strategies"])


async def _strategies(catalog: CatalogDep) -> Strategies:
    return Strategies(catalog.database)


StrategiesDep = Annotated[Strategies, Depends(_strategies)]


class StrategyUpdate(StrategyDraft):
    base_version: Count
    """The version that the edit started from."""


@router.get("")
def list_strategies(strategies: StrategiesDep, deleted: bool = False) -> list[StrategySummary]:
    """List saved strategies, the last saved first; or those that were deleted."""
    return strategies.all(deleted=deleted)


@router.post("", status_code=201)
def create_strategy(draft: StrategyDraft, strategies: StrategiesDep) -> SavedStrategy:
    """Save a new strategy. It need not be valid."""
    return strategies.create(draft)


@router.get("/{strategy_id}")
def get_strategy(strategy_id: str, strategies: StrategiesDep) -> SavedStrategy:
    """Get a saved strategy."""
    return strategies.get(strategy_id)


@router.put("/{strategy_id}")
def update_strategy(
    strategy_id: str, update: StrategyUpdate, strategies: StrategiesDep
) -> SavedStrategy:
    """Save the next version. A stale `base_version` gets 409."""
    return strategies.update(strategy_id, update, update.base_version)


@router.delete("/{strategy_id}", status_code=204)
def delete_strategy(strategy_id: str, strategies: StrategiesDep) -> None:
    """Delete a saved strategy. It can be restored."""
    strategies.delete(strategy_id)


@router.post("/{strategy_id}/restore")
def restore_strategy(strategy_id: str, strategies: StrategiesDep) -> SavedStrategy:
    """Undo a deletion. The strategy comes back with its history."""
    return strategies.restore(strategy_id)


@router.get("/{strategy_id}/versions")
def list_strategy_versions(strategy_id: str, strategies: StrategiesDep) -> list[StrategySummary]:
    """List every save of a strategy, the newest first."""
    return strategies.history(strategy_id)


@router.get("/{strategy_id}/versions/{version}")
def get_strategy_version(
    strategy_id: str, version: Count, strategies: StrategiesDep
) -> SavedStrategy:
    """Get a strategy as it was at one save."""
    return strategies.get(strategy_id, version)
