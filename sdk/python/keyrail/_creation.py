"""Tensors from Python data."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

from . import _C, _exchange, _names, _types
from ._autograd import refuse_gradients
from ._overrides import overridable
from ._registry import aten
from .errors import InvalidValueError

if TYPE_CHECKING:
    from ._tensor import Tensor

MAX_DIMS = 64
NUMBER_DTYPES: dict[type, _types.dtype] = {
    bool: _types.bool_,
    int: _types.int64,
    float: _types.float32,
    complex: _types.complex64,
}


def _as_builtin(item: Any, dtypes: set[_types.dtype]) -> Any:
    """A number or a list, of the built-in type itself. Notes the dtype that a number asks for."""
    if _exchange.is_array(item) or _exchange.is_numpy_scalar(item):
        array = _exchange.copy_of(item)
        if array.ndim > 0:
            return list(array)
        dtypes.add(array.dtype)
        return array.item()
    for kind, dtype in NUMBER_DTYPES.items():
        if isinstance(item, kind):
            dtypes.add(dtype)
            return kind(item)
    if isinstance(item, Sequence) and not isinstance(item, str | bytes):
        return list(item)
    raise TypeError(f"a tensor holds numbers, and cannot be made of a {type(item).__name__}")


def _flatten(data: Any) -> tuple[list[int], list[Any], set[_types.dtype]]:
    """The sizes, the numbers in row-major order and the dtypes that those ask for."""
    sizes: list[int] = []
    dtypes: set[_types.dtype] = set()
    # A list that holds itself twice would fill the memory long before the last level.
    first, depth = data, 0
    while isinstance(first, list | tuple) and first:
        first, depth = first[0], depth + 1
        if depth > MAX_DIMS:
            raise InvalidValueError(f"the data nests more than {MAX_DIMS} dimensions deep")

    level = [data]
    while len(sizes) <= MAX_DIMS:
        kinds = set(map(type, level))
        if kinds <= {*NUMBER_DTYPES, list, tuple}:
            dtypes.update(NUMBER_DTYPES[kind] for kind in kinds - {list, tuple})
        else:
            level = [_as_builtin(item, dtypes) for item in level]
            kinds = set(map(type, level))
        if kinds.isdisjoint((list, tuple)):
            return sizes, level, dtypes
        if not kinds <= {list, tuple}:
            raise InvalidValueError(f"the data mixes numbers and lists in dimension {len(sizes)}")
        lengths = sorted(set(map(len, level)))
        if len(lengths) > 1:
            raise InvalidValueError(
                f"the data is ragged: dimension {len(sizes)} has lengths {lengths}"
            )
        sizes.append(lengths[0])
        level = list(chain.from_iterable(level))
    raise InvalidValueError(f"the data nests more than {MAX_DIMS} dimensions deep")


def _common_dtype(dtypes: set[_types.dtype]) -> _types.dtype:
    if len(dtypes) <= 1:
        return next(iter(dtypes), _types.float32)
    return aten.cat([aten.empty(1, dtype=dtype) for dtype in dtypes]).dtype


def _check_range(numbers: list[Any], dtype: _types.dtype) -> None:
    if numbers and not (dtype.is_floating_point or dtype.is_complex or dtype is _types.bool_):
        limits = _types.iinfo(dtype)
        # As in PyTorch, a negative number wraps around in uint8.
        lowest = limits.min if dtype.is_signed else -limits.max
        for extreme in (min(numbers), max(numbers)):
            if not lowest - 1 < extreme < limits.max + 1:
                raise InvalidValueError(f"{extreme} cannot be converted to {dtype}")


@overridable
def tensor(
    data: Any,
    *,
    dtype: _types.dtype | None = None,
    device: _types.device | str | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
    names: Sequence[str | None] | None = None,
) -> Tensor:
    """A copy of a number, of nested sequences, or of an array."""
    refuse_gradients(requires_grad)
    dtype = _types.as_dtype(dtype)
    if _exchange.is_array(data):
        made = _exchange.copy_of(data).to(device=device, dtype=dtype)
    else:
        sizes, numbers, dtypes = _flatten(data)
        dtype = dtype or _common_dtype(dtypes)
        _check_range(numbers, dtype)
        made = _C.from_numbers(tuple(numbers), dtype, tuple(sizes))
        made = made if device is None else made.to(device)
    if names is not None:
        _names.name_new_tensor(made, names)
    return made


@overridable
def as_tensor(
    data: Any, dtype: _types.dtype | None = None, device: _types.device | str | None = None
) -> Tensor:
    """As `tensor`, but shares an array's memory unless the dtype or the device differs."""
    if not _exchange.is_array(data):
        return tensor(data, dtype=dtype, device=device)
    is_ours = isinstance(data, _C.TensorBase)
    shared: Tensor = data if is_ours else _exchange.shared_or_copied(data)
    return shared.to(device=device, dtype=dtype)
