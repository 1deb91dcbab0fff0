"""The store's schema. Add a step at the end; never change one that was released."""

MIGRATIONS: list[tuple[str, ...]] = [
    (
        """CREATE TABLE revisions (
            site TEXT NOT NULL,
            number INTEGER NOT NULL,
            author TEXT NOT NULL,
            note TEXT NOT NULL,
            created TEXT NOT NULL,
            content_hash TEXT NOT NULL,
            profile TEXT NOT NULL,
            PRIMARY KEY (site, number))""",
        """CREATE TRIGGER revisions_never_change BEFORE UPDATE ON revisions
            BEGIN SELECT RAISE(ABORT, 'a published revision is immutable'); END""",
        """CREATE TRIGGER revisions_never_go BEFORE DELETE ON revisions
            BEGIN SELECT RAISE(ABORT, 'a published revision is immutable'); END""",
        """CREATE TABLE tokens (
            id INTEGER PRIMARY KEY,
            site TEXT NOT NULL,
            holder TEXT NOT NULL,
            secret_hash TEXT NOT NULL UNIQUE,
            created TEXT NOT NULL,
            revoked TEXT)""",
        """CREATE TABLE strategies (
            id TEXT PRIMARY KEY,
            version INTEGER NOT NULL,
            name TEXT NOT NULL,
            text TEXT NOT NULL,
            site TEXT,
            job TEXT NOT NULL,
            created TEXT NOT NULL,
            updated TEXT NOT NULL)""",
    ),
    ("ALTER TABLE strategies ADD COLUMN includes TEXT NOT NULL DEFAULT '{}'",),
    (
        """CREATE TABLE strategy_versions (
            position INTEGER PRIMARY KEY,
            id TEXT NOT NULL,
            version INTEGER NOT NULL,
            name TEXT NOT NULL,
            site TEXT,
            updated TEXT NOT NULL,
            job TEXT NOT NULL,
            text TEXT NOT NULL,
            includes TEXT NOT NULL,
            UNIQUE (id, version))""",
        """INSERT INTO strategy_versions (id, version, name, site, updated, job, text, includes)
            SELECT id, version, name, site, updated, job, text, includes FROM strategies
            ORDER BY updated, rowid""",
        # The table is copied, since SQLite drops a column only from version 3.35 on.
        "ALTER TABLE strategies RENAME TO old_strategies",
        """CREATE TABLE strategies (
            id TEXT PRIMARY KEY,
            newest INTEGER NOT NULL,
            created TEXT NOT NULL,
            deleted TEXT)""",
        """INSERT INTO strategies (id, newest, created)
            SELECT id, version, created FROM old_strategies""",
        "DROP TABLE old_strategies",
    ),
]
