"""A form's edit changes what was edited, and nothing else."""

import pytest
from strategies import checkpoint, content, stream

LISTED = """\
write:
  # The first.
  - a  # of a
  # The second.
  - b  # of b
  - c  # of c
"""


@pytest.fixture
def change(client):
    def run(text, **edit):
        answer = client.post("/api/v1/forms/change", json={"text": text, "edits": [edit]})
        assert answer.is_success, answer.text
        return answer.json()["text"]

    return run


@pytest.mark.parametrize("items", ["bc", "ac", "abcd"])
def test_comments_stay_with_their_items(change, items):
    text = change(LISTED, action="set", path=["write"], value=list(items))
    assert content(text) == {"write": list(items)}
    for item in "abc":
        assert (f"- {item}  # of {item}\n" in text) == (item in items)
        assert text.count(f"of {item}") == (item in items)


@pytest.mark.parametrize("text", [stream(file="'out${n}_$number.h5'"), checkpoint()])
@pytest.mark.parametrize(("section", "old"), [("data", "x"), ("metadata", "n")])
def test_references_follow_a_renamed_variable(change, text, section, old):
    renamed = change(text, action="rename", path=[section, old], value="other")
    expected = text
    for form in ("[{}]", ", {}]", "  {}:", "{{{}:", "${},", "${{{}}}"):
        expected = expected.replace(form.format(old), form.format("other"))
    assert content(renamed) == content(expected)


def test_a_converted_pdi_stream_takes_another_variable(change, tailrace, tmp_path):
    (tmp_path / "pdi.yml").write_text(
        "data: {a: int, b: int}\nplugins:\n  decl_hdf5:\n"
        "    - {file: x.h5, on_event: e, write: [a]}\n"
    )
    text = tailrace("convert", "pdi.yml").out
    ((name, before),) = content(text)["streams"].items()
    path = ["streams", name, "write"]
    if isinstance(before["write"], dict):
        edited = change(text, action="set", path=[*path, "b"], value={})
    else:
        edited = change(text, action="set", path=path, value=["a", "b"])
    assert list(content(edited)["streams"][name]["write"]) == ["a", "b"]
