"""libtailrace, and the structs of its public headers."""

import ctypes
import enum
import os
from contextlib import suppress
from ctypes import POINTER, c_bool, c_char, c_char_p, c_int, c_int64, c_size_t, c_uint, c_void_p
from pathlib import Path

VERSION = "0.1.0"
MAX_DIMS, MAX_BLOCK_DIMS = 32, 7


class Mode(enum.IntFlag):
    """What Tailrace may do with a buffer. OUT: the program's data goes out. IN: it is filled."""

    NONE = 0
    IN = 1
    OUT = 2
    INOUT = 3


class Kind(enum.IntEnum):
    OPAQUE = 0
    BYTE = 1
    CHAR = 2
    BOOL = 3
    INT8 = 4
    INT16 = 5
    INT32 = 6
    INT64 = 7
    UINT8 = 8
    UINT16 = 9
    UINT32 = 10
    UINT64 = 11
    FLOAT32 = 12
    FLOAT64 = 13
    COMPLEX64 = 14
    COMPLEX128 = 15
    STRING = 16
    ARRAY = 17
    RECORD = 18
    POINTER = 19


BUFFER_STRIDED, BUFFER_TEMPORARY, BUFFER_OWN_TYPE = 1, 2, 16
DEVICE = 1
Deleter = ctypes.CFUNCTYPE(None, c_void_p, c_void_p)


class Failure(ctypes.Structure):
    _fields_ = (("status", c_int), ("message", c_char * 1020))


class Options(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("strategy_path", c_char_p),
        ("strategy_text", c_char_p),
        ("world", c_void_p),
        ("on_error", c_void_p),
        ("context", c_void_p),
    )


class Buffer(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("element", c_int),
        ("rank", c_int),
        ("element_bytes", c_int64),
        ("shape", c_int64 * MAX_DIMS),
        ("strides", c_int64 * MAX_DIMS),
        ("deleter", Deleter),
        ("context", c_void_p),
        ("space", c_int),
        ("flags", c_uint),
        ("refusal", c_char_p),
    )


class Axis(ctypes.Structure):
    _fields_ = (("size", c_int64), ("start", c_int64), ("subsize", c_int64), ("stride", c_int64))


class Type(ctypes.Structure):
    pass


class Member(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("offset", c_int64), ("type", POINTER(Type)))


Type._fields_ = (
    ("kind", c_int),
    ("count", c_int),
    ("bytes", c_int64),
    ("alignment", c_int64),
    ("element", POINTER(Type)),
    ("axes", POINTER(Axis)),
    ("members", POINTER(Member)),
)


class Value(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("type", POINTER(Type)), ("writable", c_bool))


def load(soname: str) -> ctypes.CDLL:
    """One of the installation's libraries. A hook must use the copy that its program has."""
    with suppress(OSError):
        return ctypes.CDLL(soname, os.RTLD_NOLOAD)
    note = Path(__file__).resolve().with_name("library_dir.txt")
    path = (note.parent / note.read_text().strip() / soname).resolve() if note.exists() else soname
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        remedy = (
            "load the modules that Tailrace was built with, or install it again on this machine"
            if note.exists()
            else "install Tailrace's C library, and add its directory to LD_LIBRARY_PATH"
        )
        raise ImportError(f"{error}; {remedy}") from None


lib = load("libtailrace.so.0")
lib.tr_version.restype = lib.tr_last_error.restype = c_char_p
if (found := lib.tr_version().decode()).split(".")[:2] != VERSION.split(".")[:2]:
    raise ImportError(f"this package is {VERSION}, but libtailrace is {found}; install both anew")

lib.tr_init_with.argtypes = [POINTER(c_void_p), POINTER(Options)]
lib.tr_finalize.argtypes = lib.tr_end.argtypes = lib.tr_flush.argtypes = [c_void_p]
lib.tr_event.argtypes = lib.tr_begin.argtypes = [c_void_p, c_char_p]
lib.tr_reclaim.argtypes = lib.tr_release.argtypes = [c_void_p, c_char_p]
lib.tr_share_as.argtypes = [c_void_p, c_char_p, c_void_p, c_int, POINTER(Buffer)]
lib.tr_expose_as.argtypes = lib.tr_share_as.argtypes
lib.tr_access.argtypes = [c_void_p, c_char_p, POINTER(c_void_p), c_int]
lib.tr_await_finalize.argtypes = [c_void_p, ctypes.c_double]
lib.tr_await_finalize.restype = c_bool
lib.tr_raise.argtypes = [c_void_p, POINTER(Failure)]
lib.tr_value_of.argtypes = [c_void_p, c_char_p, POINTER(Value), POINTER(Failure)]
lib.tr_type_of.argtypes = [c_void_p, c_char_p, POINTER(POINTER(Type)), POINTER(Failure)]
