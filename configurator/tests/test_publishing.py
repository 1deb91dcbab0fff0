"""Revisions and tokens: in the store, and through a real server."""

import itertools
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from tailrace_configurator.errors import ConflictError, UnavailableError
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.store import database
from tailrace_configurator.store.database import Database
from tailrace_configurator.store.revisions import Revisions
from tailrace_configurator.store.strategies import Strategies
from tailrace_configurator.store.tokens import Tokens

DATA = Path(__file__).parent / "data"


def pond(nodes):
    return Profile(tailrace_profile=1, name="pond", nodes={"count": nodes})


def test_of_concurrent_edits_of_one_revision_exactly_one_wins(catalog):
    catalog.revisions.publish(pond(1), base=0, author="a", note="")

    def publish(nodes):
        try:
            return catalog.revisions.publish(pond(nodes), base=1, author="b", note="") and nodes
        except ConflictError:
            return None

    with ThreadPoolExecutor(8) as pool:
        winners = [nodes for nodes in pool.map(publish, range(2, 10)) if nodes]
    assert winners == [catalog.find("pond").profile.nodes.count]
    assert [revision.number for revision in catalog.revisions.history("pond")] == [2, 1]


def test_a_retry_gives_the_same_revision_and_none_can_be_changed(catalog):
    first = catalog.revisions.publish(pond(1), base=0, author="a", note="")
    assert catalog.revisions.publish(pond(1), base=0, author="a", note="") == first
    for statement in ("UPDATE revisions SET note = 'x'", "DELETE FROM revisions"):
        with (
            pytest.raises(UnavailableError, match="immutable"),
            catalog.database.transaction(write=True) as store,
        ):
            store.execute(statement)


def test_a_token_is_stored_hashed(catalog):
    _, secret = Tokens(catalog.database).create("pond", "ops")
    assert secret.encode() not in catalog.database.path.read_bytes()
    assert catalog.database.path.stat().st_mode & 0o077 == 0


@pytest.fixture
def version_1_store(home):
    home.mkdir()
    with closing(sqlite3.connect(home / "store.sqlite")) as connection:
        connection.executescript((DATA / "store-1.sql").read_text())
    return Database(home)


def test_a_version_1_store_opens_and_migrates(version_1_store, monkeypatch):
    later = [*database.MIGRATIONS, ("CREATE TABLE later (x)",)]
    monkeypatch.setattr(database, "MIGRATIONS", later)
    revisions = Revisions(version_1_store)
    profile = revisions.profile("pond", 1)
    assert profile.filesystems[0].osts == 48
    assert profile.content_hash() == revisions.history("pond")[0].content_hash
    assert Strategies(version_1_store).get("0123456789abcdef").job.nodes == 4
    assert Tokens(version_1_store).verify("sample").site == "pond"
    monkeypatch.setattr(database, "MIGRATIONS", later[:-1])
    with pytest.raises(UnavailableError, match="a newer Tailrace"):
        revisions.sites()


def test_publish_and_pull_through_a_server_under_a_prefix(serve, tailrace, tmp_path, monkeypatch):
    _, url = serve("--public", "--prefix=/io")
    tokens = Tokens(Database(tmp_path / "server"))
    token, secret = tokens.create("pond", "ops")
    monkeypatch.setenv("TAILRACE_SERVER", url)
    (tmp_path / "new.yaml").write_text(pond(1).to_yaml())
    assert "administrator's token" in tailrace("site", "publish", "new.yaml").err
    assert tailrace("site", "publish", "new.yaml", "--token", secret, "-m", "[b]first").status == 0

    pulled = tailrace("site", "pull", "pond").out
    assert tailrace("site", "show", "pond").out == pulled
    for name, nodes in (("mine", 2), ("theirs", 3), ("mine", 4)):
        text = (tmp_path / name).read_text() if (tmp_path / name).exists() else pulled
        (tmp_path / name).write_text(text[: text.index("nodes:")] + f"nodes: {{count: {nodes}}}\n")
        ran = tailrace("site", "publish", name, "--token", secret)
        assert ran.status == (name == "theirs")
        assert ("ops has published revision 2" in ran.err) == (name == "theirs")
    assert "+nodes: {count: 4}" in tailrace("site", "diff", "pond@1", "pond@3").out
    assert "[b]first" in tailrace("site", "history", "pond").out.splitlines()[3]

    tokens.revoke(token.id)
    assert tailrace("site", "publish", "theirs", "--base=3", "--token", secret).status == 1


def test_a_killed_server_loses_no_acknowledged_revision(serve, tmp_path):
    process, url = serve()
    assert url.startswith("http://127.0.0.1:") and "/?token=" in url
    store = Database(tmp_path / "server")
    headers = {"Authorization": f"Bearer {Tokens(store).create('pond', 'ops')[1]}"}
    acknowledged, counter, enough = {}, itertools.count(1), threading.Event()

    def keep_publishing():
        with httpx.Client(base_url=url.split("?")[0], headers=headers, timeout=30) as client:
            for nodes in counter:
                profile = pond(nodes).model_dump(mode="json")
                body = {"profile": profile, "base_revision": max(list(acknowledged), default=0)}
                try:
                    response = client.post("api/v1/sites/pond/revisions", json=body)
                except httpx.TransportError:
                    return
                assert response.status_code in (201, 409)
                if response.status_code == 201:
                    acknowledged[response.json()["number"]] = nodes
                if len(acknowledged) >= 10:
                    enough.set()

    with ThreadPoolExecutor(4) as pool:
        publishers = [pool.submit(keep_publishing) for _ in range(4)]
        enough.wait(60)
        process.kill()
    assert [publisher.result() for publisher in publishers] == [None] * 4
    stored = {n: Revisions(store).profile("pond", n).nodes.count for n in acknowledged}
    assert stored == acknowledged
    assert len(stored) >= 10


def test_without_a_server_publishing_goes_to_ones_own_store(tailrace, tmp_path):
    for nodes in (1, 2):
        (tmp_path / "p.yaml").write_text(pond(nodes).to_yaml())
        assert f"revision: {nodes}" in tailrace("site", "publish", "p.yaml").out
    assert "count: 1" in tailrace("site", "show", "pond@1").out
    assert "count: 2" in tailrace("site", "pull", "pond").out
    assert "name: pond, shelf: published" in tailrace("site", "list").out
