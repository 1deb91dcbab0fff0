"""Strategies saved from the web UI, valid or not, each with the job that it was written for.

Every save is kept as a version, and a deletion only hides a strategy, so neither loses anything.
"""

import json
import secrets
import sqlite3
from datetime import datetime

from tailrace_configurator.errors import ConflictError, NotFoundError
from tailrace_configurator.fields import Line, SiteName
from tailrace_configurator.model import Model
from tailrace_configurator.store.database import Database, now
from tailrace_configurator.strategy.job import Job


class StrategyDraft(Model):
    name: Line
    text: str
    site: SiteName | None = None
    job: Job = Job()
    includes: dict[Line, str] = {}
    """The files that `include` names, by path."""


class StrategySummary(Model):
    id: str
    version: int
    """Rises with each save."""
    name: str
    site: str | None
    created: datetime
    updated: datetime
    """When this version was saved."""


class SavedStrategy(StrategySummary):
    text: str
    job: Job
    includes: dict[str, str]


_SUMMARY = "id, version, name, site, created, updated"
_VERSIONS = "FROM strategies JOIN strategy_versions USING (id)"


def _newest(store: sqlite3.Connection, strategy_id: str) -> int:
    query = f"SELECT name, newest, deleted {_VERSIONS} WHERE id = ? AND version = newest"
    row = store.execute(query, (strategy_id,)).fetchone()
    if row is None:
        raise NotFoundError("there is no saved strategy with that id; save yours as a new strategy")
    if row["deleted"]:
        raise NotFoundError(
            f"{row['name']} has been deleted; restore it, or save yours as a new strategy"
        )
    return int(row["newest"])


def _read(store: sqlite3.Connection, strategy_id: str, version: int) -> SavedStrategy:
    query = f"SELECT {_SUMMARY}, text, job, includes {_VERSIONS} WHERE id = ? AND version = ?"
    row = store.execute(query, (strategy_id, version)).fetchone()
    if row is None:
        raise NotFoundError(f"that strategy has no version {version}; its history lists them")
    return SavedStrategy(**dict(row) | {key: json.loads(row[key]) for key in ("job", "includes")})


def _add_version(
    store: sqlite3.Connection, strategy_id: str, version: int, draft: StrategyDraft
) -> SavedStrategy:
    insert = """INSERT INTO strategy_versions
                (id, version, name, site, updated, job, text, includes)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?)"""
    job = draft.job.model_dump_json(exclude_defaults=True)
    content = (job, draft.text, json.dumps(draft.includes))
    store.execute(insert, (strategy_id, version, draft.name, draft.site, now(), *content))
    store.execute("UPDATE strategies SET newest = ? WHERE id = ?", (version, strategy_id))
    return _read(store, strategy_id, version)


class Strategies:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self, *, deleted: bool = False) -> list[StrategySummary]:
        """The last saved first; or the deleted ones, the last deleted first."""
        query = f"""SELECT {_SUMMARY} {_VERSIONS}
                    WHERE version = newest AND (deleted IS NOT NULL) = ?
                    ORDER BY deleted DESC, position DESC"""
        with self._database.transaction() as store:
            return [StrategySummary(**row) for row in store.execute(query, (deleted,))]

    def get(self, strategy_id: str, version: int | None = None) -> SavedStrategy:
        """By default, the newest version."""
        with self._database.transaction() as store:
            newest = _newest(store, strategy_id)
            return _read(store, strategy_id, version or newest)

    def history(self, strategy_id: str) -> list[StrategySummary]:
        """The newest first."""
        query = f"SELECT {_SUMMARY} {_VERSIONS} WHERE id = ? ORDER BY version DESC"
        with self._database.transaction() as store:
            _newest(store, strategy_id)
            return [StrategySummary(**row) for row in store.execute(query, (strategy_id,))]

    def create(self, draft: StrategyDraft) -> SavedStrategy:
        strategy_id = secrets.token_hex(8)
        with self._database.transaction(write=True) as store:
            insert = "INSERT INTO strategies (id, newest, created) VALUES (?, 1, ?)"
            store.execute(insert, (strategy_id, now()))
            return _add_version(store, strategy_id, 1, draft)

    def update(self, strategy_id: str, draft: StrategyDraft, base_version: int) -> SavedStrategy:
        """Content equal to the newest version's gives that version, so a retry is harmless."""
        with self._database.transaction(write=True) as store:
            saved = _read(store, strategy_id, _newest(store, strategy_id))
            if all(getattr(saved, k) == getattr(draft, k) for k in StrategyDraft.model_fields):
                return saved
            if saved.version != base_version:
                raise ConflictError(
                    f"{saved.name} was saved elsewhere since version {base_version}; reopen it, "
                    "or save yours as a new strategy"
                )
            return _add_version(store, strategy_id, saved.version + 1, draft)

    def delete(self, strategy_id: str) -> None:
        with self._database.transaction(write=True) as store:
            _newest(store, strategy_id)
            store.execute("UPDATE strategies SET deleted = ? WHERE id = ?", (now(), strategy_id))

    def restore(self, strategy_id: str) -> SavedStrategy:
        with self._database.transaction(write=True) as store:
            store.execute("UPDATE strategies SET deleted = NULL WHERE id = ?", (strategy_id,))
            return _read(store, strategy_id, _newest(store, strategy_id))
