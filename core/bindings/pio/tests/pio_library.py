"""Either libpioc through ctypes, for programs that run under mpiexec."""

import ctypes
import os

import numpy as np
from mpi4py import MPI

PNETCDF, NETCDF, NETCDF4C, NETCDF4P = 1, 2, 3, 4
INTERNAL_ERROR, BCAST_ERROR, RETURN_ERROR = -51, -52, -53
GLOBAL, WRITE, NOCLOBBER, CDF5, CDF2, FILL, NOFILL = -1, 1, 4, 32, 512, 0, 256
BYTE, CHAR, SHORT, INT, FLOAT, DOUBLE, UBYTE, USHORT, UINT, INT64, UINT64 = range(1, 12)
DTYPES = dict(enumerate(["i1", "S1", "i2", "i4", "f4", "f8", "u1", "u2", "u4", "i8", "u8"], 1))
SUFFIXES = dict(enumerate(["schar", "text", "short", "int", "float", "double"], 1))
WORLD = MPI.COMM_WORLD


class Offset(int):
    pass


def offsets(values):
    return np.array([*values, 0], np.int64)


def ints(values):
    return np.array([*values, 0], np.int32)


def argument(value):
    if isinstance(value, np.ndarray):
        return ctypes.c_void_p(value.ctypes.data)
    if isinstance(value, MPI.Comm):
        return ctypes.c_void_p(MPI._handleof(value))
    if isinstance(value, Offset):
        return ctypes.c_int64(value)
    return value.encode() if isinstance(value, str) else value


class Library:
    """`pio.def_dim(...)` calls PIOc_def_dim and gives its code. `pio.must.def_dim(...)` insists
    on 0, and passes one more argument for the id, which it gives, where `...` stands."""

    def __init__(self, insists=False):
        self.insists = insists
        self.library = ctypes.CDLL(os.environ["LIBPIOC"])
        self.must = self if insists else Library(insists=True)

    def __getattr__(self, name):
        def call(*arguments):
            result = ints([])
            code = getattr(self.library, f"PIOc_{name}")(
                *(argument(result if value is ... else value) for value in arguments)
            )
            assert not (self.insists and code), f"PIOc_{name} gave {code}"
            return int(result[0]) if self.insists else code

        return call

    def system(self, comm=WORLD, rearranger=1, handler=BCAST_ERROR):
        system = self.must.Init_Intracomm(comm, comm.size, 1, 0, rearranger, ...)
        self.must.set_iosystem_error_handling(system, handler, None)
        return system

    def create(self, system, iotype, path, mode=0):
        return self.must.createfile(system, ..., ints([iotype]), path, mode)

    def reopen(self, system, iotype, path, mode=0):
        return self.must.openfile(system, ..., ints([iotype]), path, mode)

    def decompose(self, system, code, shape, indices):
        """The indices count from 1."""
        where = system, code, len(shape), ints(shape), len(indices), offsets(indices)
        return self.must.InitDecomp(*where, ..., None, None, None)

    def define(self, file, name, code, dimids):
        return self.must.def_var(file, name, code, len(dimids), ints(dimids), ...)
