"""Shares memory with NumPy, PyTorch and whatever else speaks DLPack."""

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


def _import(array: Any, target: _types.device | None, copy: bool | None) -> Tensor:
    if isinstance(array, _C.TensorBase):
        return aten.alias(array)
    if not is_array(array):
        return _C.from_capsule(array, target, False)
    kind, index = array.__dlpack_device__() if hasattr(array, "__dlpack_device__") else HOST
    stream = _C.consumer_stream(int(kind), index, target)
    ordering = {} if stream is None else {"stream": stream}
    # From a device that no plugin shares, only the producer can bring it to the host.
    is_stranded = stream is None and kind != HOST[0] and target == _types.device("cpu")
    moving = {"dl_device": HOST, "copy": copy} if is_stranded else {}
    try:
        capsule = array.__dlpack__(**ordering, **moving, max_version=(1, 0))
    except TypeError:
        capsule = array.__dlpack__(**ordering)
    return _C.from_capsule(capsule, target, stream is not None)


def from_dlpack(
    array: Any, /, *, device: _types.device | str | None = None, copy: bool | None = None
) -> Tensor:
    """A tensor over the memory of an array or a DLPack capsule, read-only if that is.

    It is a copy if `copy` is true, or if `device` is another than the array's.
    """
    target = None if device is None else _types.device(device)
    tensor = _import(array, target, copy)
    if target is None or target == tensor.device:
        return aten.clone(tensor) if copy else tensor
    if copy is False:
        raise BufferError(f"the array is on {tensor.device}, so it takes a copy to be on {target}")
    moved: Tensor = tensor.to(target)
    return moved


def from_numpy(array: Any, /) -> Tensor:
    if not _is_from("numpy", "ndarray", array):
        raise TypeError(f"from_numpy needs a numpy.ndarray, got {type(array).__name__}")
    return from_dlpack(array)


def dlpack_device(tensor: Tensor) -> tuple[int, int]:
    return _C.dlpack_device(tensor)


def to_dlpack(
    tensor: Tensor,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> object:
    """Holds back the consumer's `stream` until the work that this thread has queued is done."""
    target = dlpack_device(tensor) if dl_device is None else tuple(dl_device)
    if target == HOST and stream not in (None, -1):
        raise BufferError(f"host memory has no stream, but {stream!r} was given")
    if stream is not None and (type(stream) is not int or not -1 <= stream < 2**63):
        raise BufferError(f"a stream is None, -1, or a stream's number, not {stream!r}")

    moves = target == HOST and not tensor.is_cpu
    if not moves and target != dlpack_device(tensor):
        raise BufferError(
            f"a tensor on {tensor.device} can be exported there or to the host, not to {dl_device}"
        )
    if moves and copy is False:
        raise BufferError(f"a tensor on {tensor.device} takes a copy to reach the host")
    if moves or copy:
        tensor = tensor.to("cpu" if moves else tensor.device, copy=True)
    versioned = max_version is not None and max_version[0] >= 1
    return _C.to_capsule(tensor, versioned, moves or bool(copy), stream)


class _ArrayOwner:
    """The base of a NumPy array. Unlike DLPack, this gives writable arrays in any NumPy."""

    def __init__(self, tensor: Tensor, typestr: str) -> None:
        self.capsule = _C.to_capsule(tensor, True, False, None)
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
