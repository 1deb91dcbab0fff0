"""scenarios.py NAME IOTYPE: the programs of test_pio_scenarios.py."""

import ctypes
import os
import signal
import sys

import numpy as np
import pio_library as p
from pio_library import WORLD, Offset, ints, offsets

pio, IOTYPE = p.Library(), int(sys.argv[2])
SHAPE = 40, 64
SIZE = SHAPE[0] * SHAPE[1]


class History:
    """A file with `time`, a fixed `area`, and `t(time, y, x)`, whose last element no rank has."""

    def __init__(self, path="h.nc", comm=WORLD, stored=p.DOUBLE, prepare=None, **system):
        self.system = pio.system(comm, **system)
        self.file = file = pio.create(self.system, IOTYPE, path, p.CDF2)
        sizes = zip(["time", "y", "x"], [0, *SHAPE], strict=True)
        self.dims = [pio.must.def_dim(file, name, Offset(size), ...) for name, size in sizes]
        self.time = pio.define(file, "time", p.DOUBLE, self.dims[:1])
        self.area = pio.define(file, "area", p.DOUBLE, self.dims[1:])
        self.t = pio.define(file, "t", stored, self.dims)
        if prepare:
            prepare(self)
        pio.must.enddef(file)
        self.own = np.random.default_rng(0).permutation(SIZE - 1)[comm.rank :: comm.size]
        self.decomposition = pio.decompose(self.system, p.DOUBLE, SHAPE, self.own + 1)
        self.write(self.area, self.own / 7)

    def write(self, varid, values):
        pio.must.write_darray(
            self.file, varid, self.decomposition, Offset(len(values)), values, None
        )

    def add(self, frame):
        pio.must.put_var1_double(self.file, self.time, offsets([frame]), np.array([frame + 0.5]))
        pio.must.setframe(self.file, self.t, frame)
        self.write(self.t, self.own / 7 + frame)

    def end(self, frames=3):
        for frame in range(frames):
            self.add(frame)
        pio.must.closefile(self.file)
        pio.must.finalize(self.system)


def read(system, path, name, frame, code=p.DOUBLE):
    """Every rank reads all of it, backwards."""
    file, values = pio.reopen(system, IOTYPE, path), np.zeros(SIZE, p.DTYPES[code])
    varid = pio.must.inq_varid(file, name, ...)
    pio.must.setframe(file, varid, frame)
    decomposition = pio.decompose(system, code, SHAPE, range(SIZE, 0, -1))
    pio.must.read_darray(file, varid, decomposition, Offset(SIZE), values)
    pio.must.closefile(file)
    return values[::-1]


def die():
    WORLD.Barrier()
    os.kill(os.getpid(), signal.SIGKILL)


def plain():
    History("case.h0.0001.nc").end()
    History("case.h0.0002.nc").end()
    History("case.r.nc").end()
    values = read(pio.system(), "case.h0.0002.nc", "t", 2)
    np.testing.assert_allclose(values[:-1], np.arange(SIZE - 1) / 7 + 2, 1e-3)


def stored_as_floats():
    history = History(stored=p.FLOAT)
    history.write(history.t, np.where(history.own == 5, 1e300, history.own / 7))
    history.end(0)


def killed():
    history = History()
    pio.library.PIOc_set_buffer_size_limit(ctypes.c_int64(1))
    history.add(0)
    history.add(1)
    pio.must.sync(history.file)
    history.add(2)
    pio.must.redef(history.file)
    pio.define(history.file, "later", p.INT, history.dims)
    die()


def grows_its_header():
    history = History()
    history.add(0)
    history.add(1)
    pio.must.sync(history.file)
    pio.must.redef(history.file)
    pio.must.put_att_text(history.file, p.GLOBAL, "long", Offset(9000), "x" * 9000)
    pio.must.enddef(history.file)
    history.end(0)


def never_closes():
    History().add(0)


def two_owners():
    history = History()
    # As many entries as the array has elements, so no count can tell that some have no owner.
    history.own = np.arange(SIZE // 2)[:: 1 if WORLD.rank else -1].copy()
    history.own[0] = history.own[1]
    history.decomposition = pio.decompose(history.system, p.DOUBLE, SHAPE, history.own + 1)
    history.end(1)


def own_chunks():
    def prepare(h):
        pio.must.def_var_chunking(h.file, h.t, 0, offsets([2, 7, 9]))
        pio.must.def_var_chunking(h.file, h.area, 0, offsets([7, 9]))
        pio.must.def_var_deflate(h.file, h.area, 1, 1, 3)
        pio.must.def_var_quantize(h.file, h.area, 3, 20)

    History(prepare=prepare).end()
    np.testing.assert_array_equal(
        read(pio.system(), "h.nc", "t", 1)[:-1], np.arange(SIZE - 1) / 7 + 1
    )


def halves():
    half = WORLD.Split(WORLD.rank % 2)
    History(f"half{WORLD.rank % 2}.nc", half).end()
    History("whole.nc").end()


def foreign():
    system = pio.system()
    np.testing.assert_array_equal(read(system, "other.nc", "t", 1), np.arange(SIZE) + SIZE + 0.5)
    np.testing.assert_array_equal(read(system, "other.nc", "t", 0, p.INT), np.arange(SIZE))


def map_files():
    system, own = pio.system(), [3 + 2 * WORLD.rank, 0, 1 + WORLD.rank, 9][: 4 - WORLD.rank]
    first = pio.decompose(system, p.INT, [2, 5], own)
    pio.must.write_nc_decomp(system, "map.nc", 0, first, "a title", None, 1)
    title, order, second = np.zeros(257, "S1"), ints([]), ints([])
    pio.must.read_nc_decomp(system, "map.nc", second, WORLD, p.INT, title, None, order)
    assert (b"".join(title), order[0]) == (b"a title", 1)
    pio.must.write_decomp("map.txt", system, int(second[0]), WORLD)


def reads_map():
    count, shape, length, own = ints([]), offsets([]), offsets([]), offsets([])
    pio.must.readmap("map.txt", count, shape, length, own, WORLD)
    got = [
        list((kind * int(many[0])).from_address(int(address[0])))
        for kind, many, address in [(ctypes.c_int, count, shape), (ctypes.c_int64, length, own)]
    ]
    assert got == [[2, 5], [[3, 0, 1, 9], [5, 0, 2]][WORLD.rank]]


def fails_by_default():
    history = History(handler=p.INTERNAL_ERROR)
    pio.inq_varid(history.file, "missing", None)


def fails_on_one_rank():
    history = History(handler=p.RETURN_ERROR)
    length = Offset(len(history.own) - WORLD.rank)
    assert (
        pio.write_darray(history.file, history.t, history.decomposition, length, history.own, None)
        == -36
    )
    where = history.system, p.INT, 1, ints([4]), 1, offsets([4 + WORLD.rank])
    assert pio.InitDecomp(*where, ints([]), None, None, None) == -36
    history.end()


def asynchronous():
    pio.init_async(WORLD, 1, None, 1, None, None, None, None, 1, ints([]))


globals()[sys.argv[1]]()
