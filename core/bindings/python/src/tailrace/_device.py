"""Arrays in GPU memory, as the CUDA Array Interface or DLPack describes them.

Both can name a stream to wait for. That is left out, since the library waits for the whole GPU.
"""

import ctypes
import math
from collections.abc import Mapping
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any, NamedTuple

import numpy as np

_DLPACK_GPUS = (2, 10, 13)  # kDLCUDA, kDLROCM and kDLCUDAManaged.
_DLPACK_KINDS = {0: "int", 1: "uint", 2: "float", 5: "complex"}
_DLPACK_BOOL = 6
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class DeviceArray(NamedTuple):
    address: int | None
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    writable: bool
    owner: object


class _DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


def _dense_strides(shape: tuple[int, ...], itemsize: int) -> tuple[int, ...]:
    return tuple(itemsize * math.prod(shape[d + 1 :]) for d in range(len(shape)))


def _record(descr: list[Any]) -> np.dtype[Any]:
    """`descr` lists a record's padding as members without names."""
    return np.lib.format.descr_to_dtype(descr)


def _from_interface(interface: Mapping[str, Any], owner: object) -> DeviceArray:
    if missing := {"data", "shape", "typestr"} - interface.keys():
        raise TypeError(f"its __cuda_array_interface__ lacks '{min(missing)}'; copy it to the host")
    if interface.get("mask") is not None:
        raise TypeError("its mask would be lost; share an array that holds the fill value")
    dtype = np.dtype(interface["typestr"])
    if dtype.kind == "V" and any(member[0] for member in interface.get("descr", ())):
        dtype = _record(interface["descr"])
    address, read_only = interface["data"]
    shape = tuple(interface["shape"])
    strides = tuple(interface.get("strides") or _dense_strides(shape, dtype.itemsize))
    return DeviceArray(address, dtype, shape, strides, not read_only, owner)


def _from_dlpack(capsule: object) -> DeviceArray:
    """The capsule is not consumed, so it keeps the memory alive and frees it in the end."""
    tensor = _DLTensor.from_address(_capsule_pointer(capsule, b"dltensor"))
    if tensor.lanes != 1 or tensor.code not in (*_DLPACK_KINDS, _DLPACK_BOOL):
        raise TypeError(f"Tailrace has no type like DLPack's code {tensor.code}; convert the array")
    is_bool = tensor.code == _DLPACK_BOOL
    dtype = np.dtype("bool" if is_bool else f"{_DLPACK_KINDS[tensor.code]}{tensor.bits}")
    shape = tuple(tensor.shape[d] for d in range(tensor.ndim))
    strides = _dense_strides(shape, dtype.itemsize)
    if tensor.strides:
        strides = tuple(tensor.strides[d] * dtype.itemsize for d in range(tensor.ndim))
    address = tensor.data and tensor.data + tensor.byte_offset
    return DeviceArray(address, dtype, shape, strides, True, capsule)


def device_array(value: Any) -> DeviceArray | None:
    """None unless `value` is in GPU memory."""
    if (interface := getattr(value, "__cuda_array_interface__", None)) is not None:
        return _from_interface(interface, value)
    if hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] in _DLPACK_GPUS:
        return _from_dlpack(value.__dlpack__())
    return None
