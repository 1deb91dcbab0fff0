"""What may be shared, and what then reaches the file."""

import array
import gc
import weakref
from pathlib import Path

import h5py
import numpy as np
import pytest


def stored(name="x"):
    with h5py.File("x.h5") as file:
        return file[name][()]


@pytest.fixture
def declare(tailrace):
    """A session that writes `x`, of the given type, when it is exposed, and reads it on import."""
    sessions = []

    def start(declaration):
        streams = "{out: {write: x, file: x.h5}, in: {read: x, file: x.h5}}"
        sessions.append(tailrace.init(text=f"{{data: {{x: {declaration}}}, streams: {streams}}}"))
        return sessions[-1]

    yield start
    for session in sessions:
        session.finalize()


def test_every_dtype(declare):
    io = declare("any")
    for code in "?bhiqBHIQfdFD":
        values = np.arange(6).reshape(2, 3).astype(code)
        io.expose("x", values)
        np.testing.assert_array_equal(stored(), values, strict=True)
    io.expose("x", np.array([b"ab", b"c"]))
    assert stored().tolist() == [b"ab", b"c"]


def test_random_views_are_written_and_filled_in_place(declare):
    io, random = declare("any"), np.random.default_rng(5)
    for _ in range(60):
        shape = random.integers(1, 7, random.integers(1, 5))
        steps = tuple(slice(random.integers(n), None, random.choice([1, 2, -1])) for n in shape)
        order = random.permutation(len(shape))
        whole = random.random(shape)
        io.expose("x", whole[steps].transpose(order))
        np.testing.assert_equal(stored(), whole[steps].transpose(order))
        back, wanted = np.zeros(shape), np.zeros(shape)
        wanted[steps] = whole[steps]
        io.import_("x", back[steps].transpose(order))
        np.testing.assert_equal(back, wanted)


@pytest.mark.parametrize("row", [7.0, [1.0, 2, 3]])
def test_a_broadcast_array_is_not_taken_for_a_dense_one(declare, row):
    values = np.broadcast_to(row, (50, 3))
    declare("any").expose("x", values)
    np.testing.assert_equal(stored(), values)


def test_ghost_cells_of_a_fortran_ordered_array(declare):
    values = np.asfortranarray(np.arange(20.0).reshape(4, 5))
    io = declare("{type: array, subtype: double, size: [4, 5], start: [1, 2], subsize: [2, 3]}")
    io.expose("x", values)
    np.testing.assert_equal(stored(), values[1:3, 2:])


GAUGE = "{type: struct, members: [id: int32, level: double]}"
PAIR = "{type: array, subtype: int16, size: 2}"


@pytest.mark.parametrize(
    ("declaration", "value", "wanted"),
    [
        ("int", 3, np.int32(3)),
        ("uint8", np.int64(255), np.uint8(255)),
        ("float", 1, np.float32(1)),
        ("complex64", 0.5, np.complex64(0.5)),
        ("any", 3, np.int64(3)),
        (PAIR, (4, 5), np.int16([4, 5])),
        (PAIR, array.array("h", [4, 5]), np.int16([4, 5])),
        ("{type: array, subtype: int, size: 0}", [], np.int32([])),
        ("{type: array, subtype: int, size: 0}", None, np.int32([])),
        ("{type: array, subtype: char, size: 3}", "ab", np.uint8([97, 98, 0])),
        ("{type: array, subtype: byte, size: 3}", b"a\0b", np.uint8([97, 0, 98])),
        ("string", Path("é/f"), np.bytes_("é/f".encode())),
        ("string", b"raw", np.bytes_(b"raw")),
    ],
)
def test_plain_values_take_the_declared_type(declare, declaration, value, wanted):
    declare(declaration).expose("x", value)
    np.testing.assert_array_equal(stored(), wanted, strict=True)


def test_records(declare):
    declare(GAUGE).expose("x", (1, 0.5))
    assert stored().tolist() == (1, 0.5)
    io = declare(f"{{type: array, size: 2, subtype: {GAUGE}}}")
    gauges = np.zeros(*io.describe("x"))
    gauges["level"] = 2, 3
    io.expose("x", gauges)
    assert stored().tolist() == [(0, 2), (0, 3)]
    with io.shared("x", gauges), io.access("x") as seen:
        assert seen.level.tolist() == [2, 3]


class OnDevice:
    @property
    def __cuda_array_interface__(self):
        return {"data": (4096, False), "shape": (2,), "typestr": "<f8", "version": 3}


@pytest.mark.parametrize(
    ("declaration", "value", "words"),
    [
        (PAIR, np.int64([1, 2]), "holds int64, but the strategy says int16"),
        (PAIR, np.array([1, 2], ">i2"), "holds >i2, but the strategy says int16"),
        (PAIR, np.int16([1, 2, 3]), r"is \(3\), but the strategy says \(2\)"),
        (PAIR, np.ma.array([1, 2], np.int16), "mask"),
        (PAIR, [1, 40000], "does not fit in int16"),
        (PAIR, [1, [2]], "inhomogeneous"),
        (PAIR, None, "NULL"),
        (PAIR, OnDevice(), "neither CUDA nor HIP"),
        ("uint64", -1, "does not fit"),
        ("int64", 2**63, "does not fit"),
        ("int64", 2**70, "no type like object"),
        ("float", 1e300, "does not fit"),
        ("int", 1.5, "float64 is not the strategy's int32"),
        ("int", "1", "holds string"),
        ("{type: string, size: 2}", "abc", "room for 2"),
        (GAUGE, np.zeros((), "f8,i8"), "but the strategy says"),
        ("any", np.array(["text"]), "encoded text"),
        ("any", np.float16([1]), "type"),
    ],
)
def test_a_contradiction_writes_nothing(tailrace, declare, declaration, value, words):
    with pytest.raises(tailrace.DataError, match=words):
        declare(declaration).expose("x", value)
    assert not Path("x.h5").exists()


def test_only_writable_memory_is_filled(tailrace, declare):
    io = declare(PAIR)
    fixed = np.frombuffer(b"\1\0\2\0", np.int16)
    io.expose("x", fixed)
    for target, words in [(fixed, "read-only"), ([0, 0], "cannot fill this list")]:
        with pytest.raises(tailrace.DataError, match=words):
            io.import_("x", target)
    target = array.array("h", [0, 0])
    io.import_("x", target)
    assert target.tolist() == [1, 2]


def test_the_array_itself_is_lent(tailrace):
    whole = np.zeros((40, 60))
    with tailrace.init(text="data: {x: any}") as io:
        for part in whole, whole.T, whole[::-2, 5::3]:
            with io.transaction("nothing"):
                io.expose("x", part)
                with io.access("x") as seen:
                    assert (seen.ctypes.data, seen.strides) == (part.ctypes.data, part.strides)
                    assert not seen.flags.writeable
        with io.shared("x", whole[3], tailrace.INOUT), io.access("x", tailrace.OUT) as row:
            row[4] = 1
    assert np.argwhere(whole).tolist() == [[3, 4]]


def test_an_array_lives_as_long_as_its_share(tailrace):
    def temporary():
        values = np.arange(1000.0)
        alive.append(weakref.ref(values))
        return values

    alive = []
    with tailrace.init(text="data: {x: any, y: any}") as io:
        io.share("x", temporary())
        with io.transaction("nothing"):
            io.expose("y", temporary())
            gc.collect()
            assert [ref() is None for ref in alive] == [False, False]
        assert [ref() is None for ref in alive] == [False, True]
        io.reclaim("x")
        assert alive[0]() is None
