from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tailrace_configurator import units
from tailrace_configurator.documents.edit import (
    add_comments,
    apply_edits,
    remove_at,
    rename_at,
    set_at,
)
from tailrace_configurator.documents.tree import parse
from tailrace_configurator.documents.typed import dump
from tailrace_configurator.errors import InputError, TooLargeError

BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)
LONG_ALIASES = f"a: &a {'x' * 10**6}\nb: [{'*a, ' * 1000}]\n"
DEEP_ALIASES = "a0: &a0 x\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 99))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (BOMB, "1,000,000 values"),
        ("[" * 100_000, "64 levels"),
        (DEEP_ALIASES, "64 levels"),
        (LONG_ALIASES, "1,000,000 values"),
    ],
    ids=["bomb", "brackets", "aliases", "text"],
)
def test_input_past_a_limit_is_refused(text, reason):
    with pytest.raises(TooLargeError, match=reason):
        parse(text, "f")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\na: 2\n", "f:2:1: a is already given on line 1"),
        ("a: &x [*x]\n", r"f:1:8: \*x names no complete anchor"),
        ("a: 1\n---\nb: 2\n", "f:3:1: a second document"),
        ("a:\n\tb: 1\n", "f:2:1: .*spaces, not tabs"),
        ("[a]: 1\n", "f:1:1: a key must be a word"),
        ("a: \x00", "characters that YAML forbids"),
    ],
)
def test_a_mistake_is_named_with_its_place(text, message):
    with pytest.raises(InputError, match=message):
        parse(text, "f")


def test_only_whole_numbers_booleans_and_null_are_told_from_text():
    text = "[1.10, 12, '12', no, TRUE, ~, 010]"
    assert parse(text, "f").value() == ["1.10", 12, "12", "no", True, None, "010"]


@pytest.mark.parametrize(
    ("before", "edits", "after"),
    [
        ("a:   1   # é😀\nb: 2\n", [set_at("b", 3)], "a:   1   # é😀\nb: 3\n"),
        ("a:\n    b: 1 # x\n\n# y\nc: 2", [set_at("ade", 5)],
         "a:\n    b: 1 # x\n    d: {e: 5}\n\n# y\nc: 2\n"),
        ("a: { b: 1,  c: 2 }\n", [remove_at("ab"), set_at("ad", "*:8")], "a: { c: 2, d: '*:8' }\n"),
        ("a: 1\nb: 2 # why\nc: '#'\n", [remove_at("b"), remove_at("c")], "a: 1\n# why\n"),
        ("a: # x\n  b: 1\nc: 2\n", [remove_at("ab")], "# x\na: {}\nc: 2\n"),
        ("\ufeffa: 1\r\nb:\r\n", [set_at("b", 2), set_at("c", 3)],
         "\ufeffa: 1\r\nb: 2\r\nc: 3\r\n"),
        ("a: |\n  text\n\nb: 1\n", [set_at("a", "x"), rename_at("b", "c")], "a: x\n\nc: 1\n"),
        ("a: &s {n: 1}\nb: *s\n", [set_at("an", 2)], "a: &s {n: 2}\nb: {n: 1}\n"),
        ("a: &s {n: 1}\nb: *s\n", [set_at("bn", 2)], "a: &s {n: 1}\nb: {n: 2}\n"),
        ("a: &s {n: 1}\nb: *s\n", [set_at("bn", 1)], "a: &s {n: 1}\nb: *s\n"),
        ("a: &s {n: 1}\nb: {<<: *s, m: 2}\n", [remove_at("bn")], "a: &s {n: 1}\nb: {m: 2}\n"),
        ("a:\n  b: 1 # x\n  c: 2\n", [set_at("a", {"b": 5})], "a:\n  b: 5 # x\n"),
        ("a:\n- b: 1\n  c: 2\n", [remove_at("a0b")], "a:\n-\n  c: 2\n"),
        ("a: 1\rb: 2\r\nc: 3\n", [remove_at("b"), set_at("d", 4)], "a: 1\rc: 3\nd: 4\r"),
        ("a: [x, y]\n", [set_at("a1", "z")], "a: [x, z]\n"),
        ("# nothing yet\n", [set_at("ab", 1)], "# nothing yet\na: {b: 1}\n"),
    ],
)  # fmt: skip
def test_an_edit_leaves_the_rest_of_the_text_alone(before, edits, after):
    assert apply_edits(before, edits) == after


def test_an_edit_that_would_break_the_file_is_refused():
    with pytest.raises(InputError, match="make it by hand"):
        apply_edits("a: 1\nb: 2\n", [rename_at("a", "b")])


def test_a_comment_goes_above_the_nearest_key_that_starts_a_line():
    comments = {("a", "b", "c"): ["one\nline"], (): ["top"]}
    expected = "# top\na:\n  # one line\n  b: {c: 1}\n"
    assert add_comments("a:\n  b: {c: 1}\n", comments) == expected


KEYS = st.sampled_from("abc")
SCALARS = st.integers(-9, 9) | st.booleans() | st.sampled_from(["x", "$n + 1", "a: #b", "1", ""])
MAPS = st.recursive(SCALARS, lambda inner: st.dictionaries(KEYS, inner), max_leaves=8)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.dictionaries(KEYS, MAPS, min_size=1),
    st.lists(
        st.tuples(st.lists(KEYS, min_size=1, max_size=3), st.none() | MAPS | st.text()), max_size=4
    ),
)
def test_editing_the_text_equals_editing_the_data(data, changes):
    changes.sort(key=lambda change: change[1] is not None)
    edits = [remove_at(path) if value is None else set_at(path, value) for path, value in changes]
    edited = apply_edits(dump(data), edits)
    for path, value in changes:
        holder = data
        for key in path[:-1]:
            if value is not None and not isinstance(holder.get(key), dict):
                holder[key] = {}
            holder = holder[key] if isinstance(holder.get(key), dict) else {}
        if value is None:
            holder.pop(path[-1], None)
        else:
            holder[path[-1]] = value
    assert parse(edited, "f").value() == data


@pytest.mark.parametrize(
    ("written", "size", "spelt"),
    [("256GiB", 256 << 30, "256GiB"), ("1.6 tb", 16 * 10**11, "1.6TB"), (1048576, 1 << 20, "1MiB"),
     ("1000001", 1000001, "1000001B"), (0, 0, "0B")],
)  # fmt: skip
def test_sizes_read_and_print_exactly(written, size, spelt):
    assert units.parse_bytes(written) == size
    assert units.spell_bytes(size) == spelt


@pytest.mark.parametrize("written", ["4M", "-1", "1,5GB", True, None, "1e999"])
def test_an_ambiguous_size_is_refused(written):
    with pytest.raises(ValueError, match="write it like"):
        units.parse_bytes(written)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("order", list(permutations("abcd")))
def test_a_moved_item_takes_its_comments_along(order, newline):
    lines = {name: f"  # above {name}\n  - {name}  # beside {name}\n" for name in "bcd"}
    lines["a"] = "  - 'a'  # beside a\n"

    def document(names):
        return f"write:\n{''.join(lines[name] for name in names)}next: 1\n".replace("\n", newline)

    assert apply_edits(document("abcd"), [set_at(("write",), list(order))], "f") == document(order)


def test_a_renamed_variable_is_renamed_in_included_files(client):
    includes = {
        "streams.yaml": "streams:\n  out: {write: [n, u], file: '${n}.h5'}  # kept\n",
        "more.yaml": "metadata: {n: int}\n",
        "empty.yaml": "# nothing yet\n",
        "other.yaml": "logging:   error\n",
    }
    rename = {"action": "rename", "path": ["metadata", "n"], "value": "size"}
    request = {"text": "metadata: {n: int}\n", "edits": [rename], "includes": includes}
    assert client.post("/api/v1/forms/change", json=request).json()["includes"] == includes | {
        "streams.yaml": "streams:\n  out: {write: [size, u], file: '${size}.h5'}  # kept\n",
        "more.yaml": "metadata: {size: int}\n",
    }
