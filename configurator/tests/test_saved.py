"""Saved strategies: their history, their deletion, and stores that a release wrote."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from tailrace_configurator.errors import UnavailableError
from tailrace_configurator.store import database
from tailrace_configurator.store.revisions import Revisions
from tailrace_configurator.store.strategies import Strategies
from tailrace_configurator.store.tokens import Tokens

ALL = "/api/v1/strategies"
DRAFT = {"name": "heat", "text": "one", "job": {"nodes": 4}}


@pytest.fixture
def url(client):
    return f"{ALL}/{client.post(ALL, json=DRAFT).json()['id']}"


def save(client, url, base, **changes):
    return client.put(url, json=DRAFT | changes | {"base_version": base})


def test_every_save_stays_in_the_history(client, url):
    save(client, url, 1, text="two", name="warm", includes={"a.yaml": "x"}, job={"nodes": 8})
    history = client.get(f"{url}/versions").json()
    assert [(entry["version"], entry["name"]) for entry in history] == [(2, "warm"), (1, "heat")]
    first = client.get(f"{url}/versions/1").json()
    assert (first["text"], first["includes"], first["job"]["nodes"]) == ("one", {}, 4)
    assert client.get(f"{url}/versions/3").status_code == 404
    assert [entry["name"] for entry in client.get(ALL).json()] == ["warm"]


def test_a_repeated_save_adds_no_version(client, url):
    versions = [save(client, url, base, text="two").json()["version"] for base in (1, 1, 2)]
    assert versions == [2, 2, 2]


def test_of_saves_from_one_version_only_one_wins(client, url):
    # Entered, the client has one event loop for all requests, as a server has.
    with client, ThreadPoolExecutor(6) as pool:
        answers = pool.map(lambda n: save(client, url, 1, text=f"by {n}").status_code, range(6))
    assert sorted(answers) == [200] + [409] * 5


def test_a_deleted_strategy_comes_back_with_its_history(client, url):
    save(client, url, 1, text="two")
    client.delete(url)
    assert client.get(ALL).json() == []
    assert [entry["name"] for entry in client.get(ALL, params={"deleted": True}).json()] == ["heat"]
    assert "restore it" in save(client, url, 2, text="three").json()["message"]

    assert client.post(f"{url}/restore").json()["text"] == "two"
    assert client.get(f"{url}/versions/1").json()["text"] == "one"
    assert client.get(ALL, params={"deleted": True}).json() == []
    assert client.post(f"{ALL}/unknown/restore").status_code == 404


@pytest.fixture
def released_store(home):
    home.mkdir()
    with closing(sqlite3.connect(home / "store.sqlite")) as connection:
        connection.executescript((Path(__file__).parent / "data/store-2.sql").read_text())
    return database.Database(home)


def test_a_released_store_migrates_whole(released_store, client):
    heat, unfinished = client.get(ALL).json()
    assert client.get(f"{ALL}/{unfinished['id']}").json()["text"] == "data: ["
    url = f"{ALL}/{heat['id']}"
    saved = client.get(url).json()
    assert (saved["name"], saved["version"], saved["site"]) == ("Ocean's heat", 3, "pond")
    assert saved["text"] == "include: ../data.yaml\n# °C\n"
    assert saved["includes"] == {"../data.yaml": "data: {x: int}\n"}
    assert saved["created"] < saved["updated"]
    job = {"nodes": 512, "ranks_per_node": 8, "partition": "gpu", "directory": "scratch"}
    assert saved["job"].items() >= (job | {"node_mtbf": "5y", "values": {"local": "64,64"}}).items()
    assert Revisions(released_store).profile("pond", 1).nodes.count == 512
    assert Tokens(released_store).verify("sample").site == "pond"

    assert save(client, url, 2).status_code == 409
    assert save(client, url, 3).json()["version"] == 4
    assert [entry["version"] for entry in client.get(f"{url}/versions").json()] == [4, 3]


def test_a_migration_that_fails_leaves_the_store_as_it_was(released_store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, ("not SQL",)])
        with pytest.raises(UnavailableError):
            Strategies(released_store).all()
    with closing(sqlite3.connect(released_store.path)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (2,)
    assert len(Strategies(released_store).all()) == 2
