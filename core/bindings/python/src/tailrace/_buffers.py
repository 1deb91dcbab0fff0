"""Python's values, described to Tailrace."""

import ctypes
import os
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tailrace import _library
from tailrace._device import DeviceArray, device_array
from tailrace._library import Buffer, Kind, Mode, Type
from tailrace._views import NUMBERS, dtype_of, element_of

Array = np.ndarray[Any, Any]

_KINDS = {dtype: kind for kind, dtype in NUMBERS.items()}
_WIDENING = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}
_VALUES = (int, float, complex, list, tuple, range, np.generic)
_ON_HOST = (np.ndarray, *_VALUES)
_SIZES = (np.int64, _library.MAX_BLOCK_DIMS)
_BLOCK_BUFFER = np.dtype(
    [
        ("data", np.uintp),
        ("element", np.intc),
        ("rank", np.intc),
        ("element_bytes", np.int64),
        ("shape", *_SIZES),
        ("strides", *_SIZES),
    ],
    align=True,
)
_LEAVE_ALONE = _library.Deleter(lambda buffer, context: None)


class Loan(NamedTuple):
    """The memory stays valid for as long as this is kept."""

    address: int | None
    layout: Buffer
    owner: object


def _layout(**fields: object) -> Buffer:
    return Buffer(size=ctypes.sizeof(Buffer), deleter=_LEAVE_ALONE, **fields)


def refusal(reason: str) -> Loan:
    """Sharing this fails, and still takes the rank to where the others wait."""
    return Loan(None, _layout(refusal=reason.encode(errors="replace")), None)


def _converted(value: object, element: Type | None) -> Array:
    """A number, or a list of them, in the declared type."""
    if element and element.kind == Kind.RECORD:
        return np.array(value, dtype_of(element))
    given = np.asarray(value)
    if not element or element.kind not in NUMBERS or given.dtype.kind not in _WIDENING:
        return given
    wanted = NUMBERS[element.kind]
    if given.size and _WIDENING[given.dtype.kind] > _WIDENING[wanted.kind]:
        raise TypeError(f"{given.dtype} is not the strategy's {wanted}; convert it")
    with np.errstate(over="ignore"):
        array = given.astype(wanted)
    exact = wanted.kind in "iu"
    if np.any(array != given if exact else np.isfinite(array) != np.isfinite(given)):
        raise ValueError(f"it does not fit in {wanted}; declare a wider type")
    return array


def _communicator(comm: Any, element: Type | None) -> Array:
    mpi = sys.modules["mpi4py.MPI"]
    if element and element.kind == Kind.OPAQUE:
        handle = ctypes.string_at(mpi._addressof(comm), mpi._sizeof(comm))
        return np.frombuffer(handle, f"V{len(handle)}").reshape(())
    return np.array(comm.py2f(), np.int32)


def _array(value: Any, mode: Mode, element: Type | None) -> Array:
    if isinstance(value, np.ndarray):
        if "numpy.ma" in sys.modules and isinstance(value, np.ma.MaskedArray):
            raise TypeError("its mask would be lost; share its .filled() or its .data")
        return value
    if mode & Mode.IN:
        if isinstance(value, (*_VALUES, str)):
            raise TypeError(f"Tailrace cannot fill this {type(value).__name__}; pass a NumPy array")
        return np.asarray(memoryview(value))
    if isinstance(value, bytes):
        return np.frombuffer(value, np.uint8)
    if isinstance(value, _VALUES):
        return _converted(value, element)
    if "mpi4py.MPI" in sys.modules and isinstance(value, sys.modules["mpi4py.MPI"].Comm):
        return _communicator(value, element)
    return np.asarray(value)


def _leaves(dtype: np.dtype[Any]) -> object:
    """A record's layout, without its names."""
    if dtype.fields:
        return {field[1]: _leaves(field[0]) for field in dtype.fields.values()}
    base = dtype.base
    if base.kind == "S" or base.itemsize == 1:  # Text, however it is declared.
        return dtype.itemsize
    return _leaves(base) if base.fields else base, dtype.shape


def _kind(dtype: np.dtype[Any], element: Type | None) -> int:
    if dtype in _KINDS:
        return _KINDS[dtype]
    if dtype.kind == "S":
        return Kind.STRING
    if dtype.hasobject or dtype.kind == "U":
        raise TypeError(f"Tailrace has no type like {dtype}; share numbers, or encoded text")
    if not element or element.kind in (Kind.BYTE, Kind.OPAQUE):
        return Kind.RECORD  # Just bytes.
    if element.kind == Kind.RECORD and _leaves(dtype) == _leaves(dtype_of(element)):
        return Kind.RECORD
    raise TypeError(
        f"the array holds {dtype}, but the strategy says {dtype_of(element)}; change one of them"
    )


def _text(value: object, element: Type | None) -> bytes | None:
    if isinstance(value, str | os.PathLike):
        return os.fsencode(value)
    is_text = isinstance(value, bytes) and element and element.kind == Kind.STRING
    return bytes(value) if is_text and isinstance(value, bytes) else None


def _strided(
    array: Array | DeviceArray, writable: bool, mode: Mode, element: Type | None
) -> Buffer:
    if mode & Mode.IN and not writable:
        raise ValueError("the array is read-only, so it cannot be filled; pass a writable one")
    if len(array.shape) > _library.MAX_DIMS:
        raise ValueError(f"it has more than {_library.MAX_DIMS} dimensions; reshape it")
    return _layout(
        element=_kind(array.dtype, element),
        element_bytes=array.dtype.itemsize,
        rank=len(array.shape),
        shape=array.shape,
        strides=array.strides,
        flags=_library.BUFFER_STRIDED,
    )


def _describe(value: object, mode: Mode, element: Type | None) -> Loan:
    if not isinstance(value, _ON_HOST) and (on_device := device_array(value)):
        layout = _strided(on_device, on_device.writable, mode, element)
        layout.space = _library.DEVICE
        return Loan(on_device.address, layout, on_device)
    if value is None:  # An empty rank's, or a name that stands for no data.
        return Loan(None, _layout(rank=-1), None)
    if not mode & Mode.IN and (text := _text(value, element)) is not None:
        owner = np.frombuffer(text + b"\0", np.uint8)
        flags = _library.BUFFER_TEMPORARY
        layout = _layout(element=Kind.STRING, element_bytes=len(text), flags=flags)
        return Loan(owner.ctypes.data, layout, owner)
    array = _array(value, mode, element)
    layout = _strided(array, array.flags.writeable, mode, element)
    # A view, so that NumPy refuses to resize the array in place meanwhile.
    return Loan(array.ctypes.data, layout, array.view())


def _describe_blocks(blocks: Sequence[object], mode: Mode, element: Type) -> Loan:
    """As a row of tr_block_buffer."""
    loans, table = [], np.zeros(len(blocks), _BLOCK_BUFFER)
    for number, block in enumerate(blocks):
        try:
            loans.append(loan := _describe(block, mode, element))
        except (TypeError, ValueError) as error:
            raise TypeError(f"block {number}: {error}") from error
        own = loan.layout
        sizes = own.shape[: _library.MAX_BLOCK_DIMS], own.strides[: _library.MAX_BLOCK_DIMS]
        table[number] = (loan.address or 0, own.element, own.rank, own.element_bytes, *sizes)
    owners = table, [loan.owner for loan in loans]
    return _describe(table, mode, None)._replace(owner=owners)


def _describe_any(value: object, mode: Mode, declared: Type | None) -> Loan:
    element = element_of(declared) if declared else None
    if not declared or not element or (declared.kind, element.kind) != (Kind.ARRAY, Kind.POINTER):
        return _describe(value, mode, element)
    if isinstance(value, list | tuple) and not (value and isinstance(value[0], int)):
        return _describe_blocks(value, mode, element.element[0])
    return _describe(value, mode, element.element[0] if getattr(value, "ndim", 0) > 1 else element)


def lend(value: object, mode: Mode, declared: Type | None) -> Loan:
    """Arrays are described as they are. Other values, which can only go out, are converted."""
    try:
        return _describe_any(value, mode, declared)
    # PyTorch raises the last two for a tensor that it will not hand out.
    except (TypeError, ValueError, OverflowError, BufferError, RuntimeError) as error:
        return refusal(str(error))
