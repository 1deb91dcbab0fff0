"""`type: blocks` takes a list of arrays, or one array whose first axis counts the blocks."""

import h5py
import numpy as np
import pytest

STRATEGY = """
metadata:
  n: int
  lo: {type: array, subtype: int, size: [$n, 2]}
  extent: {type: array, subtype: int, size: [$n, 2]}
data:
  u: {type: blocks, subtype: double, count: $n, starts: lo, sizes: extent, ghost: 1,
      global: {size: [4, 6]}}
streams:
  out: {on_event: save, file: out.h5, write: u, exists: replace}
  back: {on_event: load, file: out.h5, read: u}
"""
WHOLE = np.arange(1.0, 25).reshape(4, 6)


def place(io, starts, sizes):
    io.expose("n", len(starts))
    io.expose("lo", np.int32(starts).reshape(-1, 2))
    io.expose("extent", np.int32(sizes).reshape(-1, 2))
    return [
        np.pad(WHOLE[y : y + height, x : x + width], 1)
        for (y, x), (height, width) in zip(starts, sizes, strict=True)
    ]


def save(io, blocks):
    with io.transaction("save"):
        io.expose("u", blocks)
    with h5py.File("out.h5") as file:
        return file["u"][()]


def test_a_list_of_any_layout_is_written_and_a_stack_is_read(tailrace):
    with tailrace.init(text=STRATEGY) as io:
        left, right = place(io, [[0, 0], [0, 2]], [[4, 2], [4, 4]])
        blocks = [np.asfortranarray(left), np.repeat(right, 2, 1)[:, ::2]]
        np.testing.assert_array_equal(save(io, blocks), WHOLE)
        wanted = np.stack(place(io, [[2, 3], [0, 0], [1, 1]], [[2, 3]] * 3))
        for target in [np.zeros_like(wanted), list(np.zeros_like(wanted))]:
            with io.transaction("load"):
                io.import_("u", target)
            np.testing.assert_array_equal(target, wanted)
        np.testing.assert_array_equal(save(io, place(io, [], [])), 0 * WHOLE)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda a, b: [a], "it has 1 blocks, but `count` is 2"),
        (lambda a, b: [a, b[1:]], "block 1 of rank 0: it has 5 elements in dimension 0"),
        (lambda a, b: [a, b.astype("f4")], "block 1"),
        (lambda a, b: [a, np.ma.array(b)], "block 1: its mask would be lost"),
        (lambda a, b: [a, None], "block 1 is not an array"),
    ],
)
def test_a_wrong_block_is_named(tailrace, spoil, message):
    with tailrace.init(text=STRATEGY) as io:
        blocks = spoil(*place(io, [[0, 0], [0, 2]], [[4, 2], [4, 4]]))
        with pytest.raises(tailrace.Error, match=message):
            save(io, blocks)
