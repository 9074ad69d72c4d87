"""Shares host memory with NumPy, PyTorch and whatever else speaks DLPack."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from . import _C, _types
from ._registry import aten

if TYPE_CHECKING:
    from ._tensor import Tensor

HOST = (1, 0)


def is_array(value: object) -> bool:
    return hasattr(value, "__dlpack__")


def _is_from(module: str, name: str, value: object) -> bool:
    """`isinstance`, for a library that may never have been imported."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def from_dlpack(array: Any, /) -> Tensor:
    """A tensor over the memory of an array or a DLPack capsule, read-only if that is."""
    if isinstance(array, _C.TensorBase):
        return aten.alias(array)
    if not is_array(array):
        return _C.from_capsule(array)
    try:
        capsule = array.__dlpack__(max_version=(1, 0))
    except TypeError:
        capsule = array.__dlpack__()
    return _C.from_capsule(capsule)


def from_numpy(array: Any, /) -> Tensor:
    if not _is_from("numpy", "ndarray", array):
        raise TypeError(f"from_numpy needs a numpy.ndarray, got {type(array).__name__}")
    return from_dlpack(array)


def dlpack_device(tensor: Tensor) -> tuple[int, int]:
    if not tensor.is_cpu:
        raise BufferError(f"a tensor on {tensor.device} cannot be shared; call .cpu() first")
    return HOST


def to_dlpack(
    tensor: Tensor,
    *,
    stream: object = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> object:
    if stream not in (None, -1):
        raise BufferError(f"host memory has no stream, but {stream!r} was given")
    if dl_device is not None and tuple(dl_device) != HOST:
        raise BufferError(f"a tensor can be exported to the host only, not to {dl_device}")
    if copy or (dl_device is not None and copy is None):
        tensor = tensor.to("cpu", copy=bool(copy))
    return _C.to_capsule(tensor, max_version is not None and max_version[0] >= 1)


class _ArrayOwner:
    """The base of a NumPy array. Unlike DLPack, this gives writable arrays in any NumPy."""

    def __init__(self, tensor: Tensor, typestr: str) -> None:
        self.capsule = _C.to_capsule(tensor, True)
        self.__array_interface__ = {
            "version": 3,
            "typestr": typestr,
            "shape": tuple(tensor.shape),
            "strides": tuple(stride * tensor.itemsize for stride in tensor._strides),
            "data": (tensor.data_ptr(), tensor._is_read_only),
        }


def to_numpy(tensor: Tensor) -> Any:
    import numpy

    if tensor._is_wrapper:
        raise TypeError(f"a {type(tensor).__name__} has no memory of its own to share")
    if not tensor.is_cpu:
        raise TypeError(f"NumPy cannot read a tensor on {tensor.device}; call .cpu() first")
    if tensor.dtype is _types.bfloat16:
        raise TypeError("NumPy has no bfloat16; call .float() first")
    dtype = numpy.dtype(tensor.dtype._name)
    if 0 in tensor.shape:
        return numpy.empty(tensor.shape, dtype)
    return numpy.asarray(_ArrayOwner(tensor, dtype.str))


def copy_of(array: Any) -> Tensor:
    """Also for the NumPy arrays and scalars that cannot be shared."""
    if _is_from("numpy", "ndarray", array) or is_numpy_scalar(array):
        native = array.dtype.newbyteorder("=")
        return from_dlpack(sys.modules["numpy"].array(array, native, order="C"))
    return aten.clone(from_dlpack(array))


def shared_or_copied(array: Any) -> Tensor:
    is_numpy = _is_from("numpy", "ndarray", array)
    if is_numpy and not (array.dtype.isnative and min(array.strides, default=0) >= 0):
        return copy_of(array)
    return from_dlpack(array)


def is_numpy_scalar(value: object) -> bool:
    return _is_from("numpy", "generic", value)
