"""Published profiles. A revision never changes and is never removed."""

from datetime import datetime

from tailrace_configurator.errors import ConflictError, NotFoundError
from tailrace_configurator.model import Model
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.store.database import Database, now


class Revision(Model):
    site: str
    number: int
    author: str
    note: str
    created: datetime
    content_hash: str


_COLUMNS = "site, number, author, note, created, content_hash"
_NEWEST_FIRST = "FROM revisions WHERE site = ? ORDER BY number DESC"


class Revisions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def sites(self) -> list[str]:
        with self._database.transaction() as store:
            return [row["site"] for row in store.execute("SELECT DISTINCT site FROM revisions")]

    def history(self, site: str) -> list[Revision]:
        """The newest first."""
        with self._database.transaction() as store:
            rows = store.execute(f"SELECT {_COLUMNS} {_NEWEST_FIRST}", (site,))
            return [Revision(**row) for row in rows]

    def newest(self, site: str) -> Profile | None:
        with self._database.transaction() as store:
            row = store.execute(f"SELECT profile {_NEWEST_FIRST} LIMIT 1", (site,)).fetchone()
        return Profile.model_validate_json(row["profile"]) if row else None

    def profile(self, site: str, number: int) -> Profile:
        with self._database.transaction() as store:
            query = "SELECT profile FROM revisions WHERE site = ? AND number = ?"
            row = store.execute(query, (site, number)).fetchone()
        if row is None:
            raise NotFoundError(f"{site} has no revision {number}; its history lists them")
        return Profile.model_validate_json(row["profile"])

    def publish(self, profile: Profile, *, base: int | None, author: str, note: str) -> Revision:
        """`base` is the revision that the edit started from: 0 for none, None for the newest.

        Content equal to the newest revision's gives that revision, so a retry is harmless.
        """
        site, content_hash = profile.name, profile.content_hash()
        with self._database.transaction(write=True) as store:
            row = store.execute(f"SELECT {_COLUMNS} {_NEWEST_FIRST} LIMIT 1", (site,)).fetchone()
            newest = Revision(**row) if row else None
            if newest and newest.content_hash == content_hash:
                return newest
            if newest and base not in (None, newest.number):
                started = f"revision {base}" if base else "no revision"
                raise ConflictError(
                    f"this edit of {site} started from {started}, but {newest.author} has "
                    f"published revision {newest.number}; pull that one and make your change there"
                )
            number = newest.number + 1 if newest else 1
            content = profile.with_revision(number).model_dump_json(exclude_defaults=True)
            values = (site, number, author, note, now(), content_hash, content)
            store.execute("INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?)", values)
            row = store.execute(f"SELECT {_COLUMNS} {_NEWEST_FIRST} LIMIT 1", (site,)).fetchone()
            return Revision(**row)
