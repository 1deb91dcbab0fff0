"""gpu_arrays.py HELPER: shares what CuPy and its like would; see test_device_bindings.py."""

import ctypes
import sys

import numpy as np
import pytest
import tailrace
from mpi4py import MPI
from tailrace._library import BUFFER_TEMPORARY, DEVICE, Buffer, lib

GPU = ctypes.CDLL(sys.argv[1])
GPU.gpu_allocate.restype = ctypes.c_void_p
GPU.gpu_upload.argtypes = GPU.gpu_download.argtypes = [ctypes.c_void_p] * 2 + [ctypes.c_size_t]


class OnGpu:
    """A copy of `base` on the GPU, seen as `cut(base)` would be."""

    def __init__(self, base, cut=lambda array: array, **more):
        self.base, self.view = base, cut(base)
        self.address = GPU.gpu_allocate(0, ctypes.c_size_t(base.nbytes))
        GPU.gpu_upload(self.address, base.ctypes.data, base.nbytes)
        self.first = self.address + self.view.ctypes.data - base.ctypes.data
        self.interface = self.view.__array_interface__ | {"data": (self.first, False)} | more

    def get(self):
        copy = np.empty_like(self.base)
        GPU.gpu_download(copy.ctypes.data, self.address, copy.nbytes)
        return copy


class LikeCupy(OnGpu):
    @property
    def __cuda_array_interface__(self):
        return self.interface


class LikeDlpack(OnGpu):
    """NumPy makes the capsule, of an array at the GPU's address that it never reads."""

    def __dlpack_device__(self):
        return 10, 0

    def __dlpack__(self):
        return np.asarray(type("", (), {"__array_interface__": self.interface})()).__dlpack__()


def counting():
    return np.arange(60.0).reshape(6, 10) + 100 * MPI.COMM_WORLD.rank


def cut(array):
    return array[4:0:-1, 1:7:2].T


STRATEGY = """
logging: 'off'
data:
  a: &block {type: array, subtype: double, size: [3, 4], global: concatenate}
  b: *block
  p: {type: array, size: 2, subtype: {type: struct, members: [id: int16, x: double]}}
  link: {type: pointer, subtype: {type: array, subtype: double, size: 3}}
  holder: {type: struct, members: [cells: {type: pointer, subtype: double}]}
  brief: {type: array, subtype: double, size: 3}
streams:
  holder: {write: holder, file: holder.h5}
  brief: {on_event: brief, write: brief, file: brief.h5}
  out: {on_event: save, write: [a, b, p], file: a.h5}
  in: {on_event: load, read: [a, b], file: a.h5}
  one: {write: link, file: link.h5, communicator: self, when: '${tr.rank} = 0'}
"""

GPU.gpu_open(MPI.COMM_WORLD.rank)
with tailrace.init(text=STRATEGY, comm=MPI.COMM_WORLD) as io:
    record = np.dtype([("id", "i2"), ("x", "f8")], align=True)
    with io.transaction("save"):
        io.expose("a", LikeCupy(counting(), cut))
        io.expose("b", LikeDlpack(counting(), cut))
        io.expose("p", LikeCupy(np.array([(1, 0.5), (2, 1.5)], record)))

    targets = {"a": LikeCupy(np.zeros((6, 10)), cut), "b": LikeDlpack(np.zeros((6, 10)), cut)}
    with io.transaction("load"):
        for name, target in targets.items():
            io.import_(name, target)
    wanted = np.zeros((6, 10))
    cut(wanted)[:] = cut(counting())
    assert all(np.array_equal(target.get(), wanted) for target in targets.values())

    with io.shared("a", targets["a"], tailrace.INOUT), io.access("a", tailrace.INOUT) as seen:
        seen *= -1
    assert np.array_equal(targets["a"].get(), -wanted)

    row = LikeCupy(np.float64([7, 8, 9]))
    link = ctypes.byref(ctypes.c_void_p(row.address))  # Only C shares pointers.
    assert lib.tr_expose_as(io.handle, b"link", link, tailrace.OUT, None) == 0
    assert lib.tr_expose_as(io.handle, b"holder", link, tailrace.OUT, None) != 0
    assert b"member 'cells': it holds a pointer to GPU memory" in lib.tr_last_error()

    layout = Buffer(size=ctypes.sizeof(Buffer), rank=-1, flags=BUFFER_TEMPORARY)
    with io.transaction("brief"):
        assert lib.tr_expose_as(io.handle, b"brief", row.address, tailrace.OUT, layout) == 0
        GPU.gpu_upload(row.address, wanted.ctypes.data, 24)
        row.get()
    with io.shared("brief", row):
        assert lib.tr_describe(ctypes.c_void_p(io.handle), b"brief", ctypes.byref(layout)) == 0
        assert layout.space == DEVICE

    on_host = np.zeros((3, 4))
    for value, words in [
        (LikeCupy(np.zeros((3, 4), "f4")), "holds float,"),
        (LikeCupy(np.zeros((4, 3))), r"is \(4, 3\)"),
        (LikeCupy(on_host, mask=row), "mask"),
        (LikeCupy(on_host, data=(on_host.ctypes.data, False)), "no GPU has the address"),
        (LikeCupy(on_host, data=(row.address, True)), "read-only"),
    ]:
        value.get()
        with pytest.raises(tailrace.DataError, match=words):
            io.import_("a", value)

scattered = MPI.DOUBLE.Create_indexed([2, 1, 1], [20, 3, 7]).Commit()
source = OnGpu(counting())
file = MPI.File.Open(MPI.COMM_WORLD, "raw.bin", MPI.MODE_CREATE | MPI.MODE_WRONLY)
memory = MPI.memory.fromaddress(source.address, source.base.nbytes)
file.Write_at_all(32 * MPI.COMM_WORLD.rank, [memory, 1, scattered])
file.Close()
