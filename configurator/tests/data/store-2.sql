-- A store as release 0.1.0 wrote it, in schema version 2. Every later release must open it.
BEGIN TRANSACTION;
CREATE TABLE revisions (
            site TEXT NOT NULL,
            number INTEGER NOT NULL,
            author TEXT NOT NULL,
            note TEXT NOT NULL,
            created TEXT NOT NULL,
            content_hash TEXT NOT NULL,
            profile TEXT NOT NULL,
            PRIMARY KEY (site, number));
INSERT INTO "revisions" VALUES('pond',1,'ops','first','2026-12-30T04:17:53+00:00','5638ae9e0c776e031e5f31459ef1ad6334ac44c1d2bc1bf26c8335431e8ce60f','{"tailrace_profile":1,"name":"pond","revision":1,"nodes":{"count":512}}');
CREATE TABLE strategies (
            id TEXT PRIMARY KEY,
            version INTEGER NOT NULL,
            name TEXT NOT NULL,
            text TEXT NOT NULL,
            site TEXT,
            job TEXT NOT NULL,
            created TEXT NOT NULL,
            updated TEXT NOT NULL, includes TEXT NOT NULL DEFAULT '{}');
INSERT INTO "strategies" VALUES('1f3206f0a9273533',3,'Ocean''s heat','include: ../data.yaml
# °C
','pond','{"nodes":512,"ranks_per_node":8,"partition":"gpu","directory":"scratch","node_mtbf":"5y","values":{"local":"64,64"}}','2026-12-30T04:17:53+00:00','2026-12-30T04:17:54+00:00','{"../data.yaml": "data: {x: int}\n"}');
INSERT INTO "strategies" VALUES('1a11b5b86d6cc18f',1,'Unfinished','data: [',NULL,'{}','2026-12-30T04:17:53+00:00','2026-12-30T04:17:53+00:00','{}');
CREATE TABLE tokens (
            id INTEGER PRIMARY KEY,
            site TEXT NOT NULL,
            holder TEXT NOT NULL,
            secret_hash TEXT NOT NULL UNIQUE,
            created TEXT NOT NULL,
            revoked TEXT);
INSERT INTO "tokens" VALUES(1,'pond','ops','af2bdbe1aa9b6ec1e2ade1d694f41fc71a831d0268e9891562113d8a62add1bf','2026-12-30T04:17:53+00:00',NULL);
CREATE TRIGGER revisions_never_change BEFORE UPDATE ON revisions
            BEGIN SELECT RAISE(ABORT, 'a published revision is immutable'); END;
CREATE TRIGGER revisions_never_go BEFORE DELETE ON revisions
            BEGIN SELECT RAISE(ABORT, 'a published revision is immutable'); END;
COMMIT;
PRAGMA user_version = 2;
