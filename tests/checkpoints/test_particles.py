"""Concatenated variables on another number of ranks."""

import numpy as np
import pytest
from harness import Job, Status


def strategy(metadata, size, names, level=""):
    return f"""
metadata: {{{metadata}}}
data: {{x: {{type: array, subtype: double, size: {size}, global: concatenate}}}}
checkpoints:
  state: {{data: [{names}, x], save_on: save, sizes_on: sizes, restore_on: restore, id: run,
          levels: {{local: {{dir: local}}, global: {{dir: shared, {level}}}}}}}
"""


def shares(total, ranks):
    return [total // ranks + (rank < total % ranks) for rank in range(ranks)]


def part(counts, width):
    return lambda rank: np.arange(sum(counts[:rank]) * width, sum(counts[: rank + 1]) * width, 1.0)


def save(directory, text, counts, width=1, **metadata):
    job = Job(directory, len(counts))
    job.init(text)
    job.write("save", **metadata or {"n": lambda rank: counts[rank]}, x=part(counts, width))
    job.finalize()
    job.run()


@pytest.mark.parametrize(
    ("metadata", "size", "width", "counts", "level"),
    [
        ("n: int", "$n", 1, [7, 0, 4], ""),
        ("n: int", "[$n, 3]", 3, [5, 5, 5], "files: 2, compress: deflate"),
        ("n: int", "'2 * $n'", 2, [1, 0, 0], "backend: mpiio"),
        ("n: {type: int, global: per_rank}", "$n", 1, [2, 9, 6], ""),
    ],
)
def test_rows_are_dealt_evenly(tmp_path, metadata, size, width, counts, level):
    text = strategy(metadata, size, "n", level)
    save(tmp_path, text, counts, width)
    for ranks in 2, 3, 4:
        wanted = counts if ranks == 3 else shares(sum(counts), ranks)
        job = Job(tmp_path, ranks)
        job.init(text)
        sizes = job.read("sizes", n=-1)
        got = job.read("restore", x=lambda rank, own=wanted: np.zeros(own[rank] * width))
        job.finalize()
        job.run()
        assert [sizes["n"].arrays[rank] for rank in range(ranks)] == wanted
        for rank in range(ranks):
            assert np.array_equal(got["x"].arrays[rank], part(wanted, width)(rank))


def test_only_the_count_of_rows_is_dealt(tmp_path):
    text = strategy(
        "step: int, fields: int, shape: {type: array, subtype: int64, size: 2}",
        "['$shape[0] * $fields', '$shape[1]']",
        "step, fields, shape",
    )
    counts = [3, 1, 1]
    save(
        tmp_path, text, counts, 8, step=9, fields=2, shape=lambda rank: np.int64([counts[rank], 4])
    )
    job = Job(tmp_path, 2)
    job.init(text)
    sizes = job.read("sizes", step=0, fields=0, shape=np.zeros(2, np.int64))
    got = job.read("restore", x=lambda rank: np.zeros(8 * (3 - rank)))
    job.finalize()
    job.run()
    assert [list(sizes["shape"].arrays[rank]) for rank in range(2)] == [[3, 4], [2, 4]]
    assert (sizes["step"].arrays, sizes["fields"].arrays) == ({0: 9, 1: 9}, {0: 2, 1: 2})
    assert np.array_equal(got["x"].arrays[1], np.arange(24, 40))


def test_an_application_may_choose_its_own_shares_and_is_told_if_they_do_not_add_up(tmp_path):
    text = strategy("n: int", "$n", "n")
    save(tmp_path, text, [4, 4, 4])
    job = Job(tmp_path, 2)
    job.init(text)
    with job.transaction("restore", fails=Status.VALUE, match=["[12]", "`sizes_on`"]):
        job.call("exchange", "n", 4)
        untouched = job.load("x", np.zeros(4))
    refusal = job.steps[-1]
    with job.transaction("restore"):
        n = job.call("exchange", "n", lambda rank: [2, 10][rank])
        x = job.load("x", lambda rank: np.zeros([2, 10][rank]))
    job.finalize()
    job.run()
    assert "size_of" not in refusal.messages[0]
    assert not untouched.arrays[1].any()
    assert (n.arrays, list(x.arrays[1])) == ({0: 2, 1: 10}, list(range(2, 12)))
