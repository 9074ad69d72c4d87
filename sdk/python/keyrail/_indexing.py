"""`x[index]` and `x[index] = value`: views for the basic indices, then one call for the rest."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from . import _C, _creation, _exchange, _types
from ._registry import aten
from .errors import InvalidValueError, OutOfRangeError

if TYPE_CHECKING:
    from ._tensor import Tensor

MASKS = (_types.bool_, _types.uint8)
INT64_MAX = (1 << 63) - 1


def _items(index: Any) -> Sequence[Any]:
    if isinstance(index, tuple):
        return index
    # PyTorch reads a short list as a tuple unless it holds only numbers.
    if isinstance(index, list) and len(index) < 32:
        nested = (_C.TensorBase, Sequence, slice, type(None), type(...))
        if any(isinstance(item, nested) for item in index):
            return index
    return (index,)


def _normalized(item: Any) -> Any:
    """As an int, a bool, a slice, None, `...`, or a tensor of one dimension or more."""
    if item is None or item is ... or isinstance(item, int | slice):
        return item
    if _exchange.is_numpy_scalar(item):
        item = _creation.tensor(item)
    elif isinstance(item, Sequence) and not isinstance(item, str | bytes):
        item = _creation.tensor(item)
        item = item if item.numel() > 0 else item.long()
    elif not isinstance(item, _C.TensorBase) and _exchange.is_array(item):
        item = _creation.tensor(item)
    if not isinstance(item, _C.TensorBase):
        if hasattr(item, "__index__"):
            return operator.index(item)
        raise OutOfRangeError(
            f"an index is an int, a slice, ..., None, or integers or bools in a list or a tensor, "
            f"not a {type(item).__name__}"
        )
    if item.dtype.is_floating_point or item.dtype.is_complex:
        raise OutOfRangeError(f"an index holds integers or bools, not {item.dtype}")
    if item.ndim > 0:
        return item
    number = _C.to_numbers(item)[0]
    return bool(number) if item.dtype in MASKS else number


def _dims_taken(item: Any) -> int:
    if item is None or item is ... or isinstance(item, bool):
        return 0
    return item.ndim if isinstance(item, _C.TensorBase) and item.dtype in MASKS else 1


def _bound(bound: Any, default: int) -> int:
    return default if bound is None else max(-INT64_MAX, min(operator.index(bound), INT64_MAX))


def _sliced(view: Any, dim: int, item: slice) -> Any:
    if item.start is None and item.stop is None and item.step is None:
        return view
    step = _bound(item.step, 1)
    if step <= 0:
        raise InvalidValueError(f"a slice's step must be positive, got {step}; flip reverses")
    return aten.slice(view, dim, _bound(item.start, 0), _bound(item.stop, INT64_MAX), step)


def _apply_basic(tensor: Tensor, index: Any) -> tuple[Tensor, list[Any]]:
    """The view that the basic indices select, and the index tensors for it, if any."""
    items = [_normalized(item) for item in _items(index)]
    spare = tensor.ndim - sum(map(_dims_taken, items))
    if spare < 0:
        raise OutOfRangeError(f"too many indices for a tensor of sizes {list(tensor.shape)}")

    view: Any = tensor
    indices: list[Any] = []
    dim = 0
    # The dimensions that `indices` accounts for. A mask takes one entry for all of its own.
    covered = 0
    for item in items:
        if item is ...:
            dim, spare = dim + spare, 0
        elif item is None:
            view = aten.unsqueeze(view, dim)
            dim += 1
        elif isinstance(item, slice):
            view = _sliced(view, dim, item)
            dim += 1
        elif isinstance(item, int) and not isinstance(item, bool):
            view = _selected(view, dim, item)
        else:
            if isinstance(item, bool):
                view = aten.unsqueeze(view, dim)
                item = aten.zeros(int(item), dtype=_types.int64)
            indices += [None] * (dim - covered) + [item]
            dim = covered = dim + _dims_taken(item)
    return view, indices


def _selected(view: Any, dim: int, index: int) -> Tensor:
    if abs(index) > INT64_MAX:
        raise OutOfRangeError(f"index {index} is out of range for dimension {dim}")
    return aten.select(view, dim, index)


def get_item(tensor: Tensor, index: Any) -> Tensor:
    if type(index) is int and tensor.ndim > 0:
        return _selected(tensor, 0, index)
    view, indices = _apply_basic(tensor, index)
    if indices:
        return aten.index(view, indices)
    return aten.alias(view) if view is tensor else view


def set_item(tensor: Tensor, index: Any, value: Any) -> None:
    view, indices = _apply_basic(tensor, index)
    if not isinstance(value, _C.TensorBase):
        if not indices and isinstance(value, int | float):
            aten.fill_(view, value)
            return
        value = _creation.tensor(value, dtype=tensor.dtype)
    # Leading dimensions of size 1 are dropped, which broadcasting alone would not do.
    while value.ndim > 0 and value.shape[0] == 1:
        value = aten.select(value, 0, 0)
    if indices:
        aten.index_put_(view, indices, value.to(tensor.device))
    else:
        aten.copy_(view, value)
