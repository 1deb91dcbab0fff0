"""What the server does for the web UI. The pages themselves are tested in web/."""

import io
import tarfile

import pytest
import yaml
from fastapi.testclient import TestClient

from tailrace_configurator.api.app import create_app
from tailrace_configurator.documents.unfold import unfold


def test_a_form_adds_an_entry_on_lines_of_its_own(client):
    edit = {"action": "set", "path": ["streams", "out"], "value": {"file": "a.h5", "write": ["x"]}}
    change = {"text": "# mine\ntailrace: 1\n", "edits": [edit], "unfold": edit["path"]}
    assert client.post("/api/v1/forms/change", json=change).json() == {
        "text": "# mine\ntailrace: 1\nstreams:\n  out:\n    file: a.h5\n    write: [x]\n",
        "value": {"tailrace": 1, "streams": {"out": edit["value"]}},
        "includes": {},
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a: {b: {c: 1}, d: {e: 2}} # x\r\n", "a:\r\n  b:\r\n    c: 1\r\n  d: {e: 2} # x\r\n"),
        ('a: {"b":1, c}\n', 'a:\n  "b": 1\n  c: \n'),
        ("a: &n {b: 1}\nz: *n\n", None),
        ("a: {b: 1, # why\n  c: 2}\n", None),
        ("{\n a: {b: 1}\n}\n", None),
        ("a: {}\n", None),
        ("a: [b]\n", None),
        ("", None),
    ],
)
def test_unfolding_keeps_the_content_and_the_comments(text, expected):
    unfolded = unfold(text, ["a", "b"])
    assert unfolded == (expected or text)
    assert yaml.safe_load(unfolded) == yaml.safe_load(text)


def test_a_saved_strategy_keeps_the_files_that_it_includes(client):
    draft = {"name": "a", "text": "include: data.yaml", "includes": {"data.yaml": "data: {}"}}
    url = "/api/v1/strategies/" + client.post("/api/v1/strategies", json=draft).json()["id"]
    assert client.get(url).json()["includes"] == {"data.yaml": "data: {}"}
    client.put(url, json=draft | {"base_version": 1, "includes": {"b.yaml": ""}})
    assert client.get(url).json()["includes"] == {"b.yaml": ""}


def test_assets_are_cached_and_the_page_is_not(catalog, tmp_path):
    (tmp_path / "assets").mkdir()
    (tmp_path / "index.html").write_text("<p>page")
    (tmp_path / "assets/a.js").write_text("1")
    client = TestClient(create_app(catalog, owner_token=None, web_folder=tmp_path))
    assert "immutable" in client.get("/assets/a.js").headers["Cache-Control"]
    assert "no-cache" in client.get("/").headers["Cache-Control"]
    assert "no-cache" in client.get("/assets/gone.js").headers["Cache-Control"]


def test_without_the_web_ui_a_page_says_how_to_get_it(catalog, tmp_path):
    page = TestClient(create_app(catalog, owner_token=None, web_folder=tmp_path)).get("/")
    assert page.headers["Content-Type"].startswith("text/html")
    assert "make serve" in page.text


def test_a_kit_packs_the_strategy_beside_its_script(client):
    files = {"strategy.yaml": "include: io/data.yaml", "./io/data.yaml": "data: {}"}
    packed = client.post("/api/v1/kit/archive", json={"site": "lumi", "strategies": files})
    with tarfile.open(fileobj=io.BytesIO(packed.content)) as tar:
        assert tar.extractfile("tailrace-lumi/io/data.yaml").read() == b"data: {}"
        assert {"tailrace-lumi/strategy.yaml", "tailrace-lumi/job.sh"} < set(tar.getnames())


def test_a_file_above_the_strategy_goes_into_the_kit(client):
    files = {"io.yaml": "include: ../data.yaml", "../data.yaml": "data: {}"}
    request = {"site": "lumi", "strategies": files, "job": {"strategy": "io.yaml"}}
    packed = client.post("/api/v1/kit/archive", json=request)
    with tarfile.open(fileobj=io.BytesIO(packed.content)) as tar:
        (main,) = (name for name in tar.getnames() if name.endswith("/io.yaml"))
        assert tar.extractfile(f"{main.rsplit('/', 2)[0]}/data.yaml").read() == b"data: {}"
        assert all(name.startswith("tailrace-lumi") and ".." not in name for name in tar.getnames())


@pytest.mark.parametrize("name", ["/data.yaml", "./job.sh", "job.sh/a", "."])
def test_a_packed_file_stays_in_the_folder_and_replaces_nothing(client, name):
    refused = client.post("/api/v1/kit/archive", json={"site": "lumi", "strategies": {name: ""}})
    assert "rename the file" in refused.json()["message"]
