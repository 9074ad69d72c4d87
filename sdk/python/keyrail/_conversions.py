"""The methods that turn a tensor into another kind of tensor, or into something else."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import _C, _creation, _exchange, _types
from ._overrides import overridable
from ._registry import aten
from .errors import InvalidValueError

if TYPE_CHECKING:
    from ._tensor import Tensor

_CHANNELS_LAST_RANKS = {_types.channels_last: 4, _types.channels_last_3d: 5}


@overridable
def is_contiguous(
    self: Tensor, *, memory_format: _types.memory_format = _types.contiguous_format
) -> bool:
    rank = _CHANNELS_LAST_RANKS.get(memory_format)
    if rank is None or self.ndim != rank:
        return rank is None and self._is_row_major
    step = 1
    for dim in (1, *reversed(range(2, rank)), 0):
        if self.shape[dim] != 1 and self._strides[dim] != step:
            return False
        step *= self.shape[dim]
    return True


@overridable
def to(
    self: Tensor,
    *args: Any,
    device: _types.device | str | None = None,
    dtype: _types.dtype | None = None,
    non_blocking: bool = False,
    copy: bool = False,
    memory_format: _types.memory_format | None = None,
) -> Tensor:
    """`to(dtype)`, `to(device, dtype)` or `to(other)`. Gives itself if nothing changes."""
    rest = list(args)
    if rest and isinstance(rest[0], _C.TensorBase):
        options = {"non_blocking": non_blocking, "copy": copy} if len(rest) == 1 else {}
        return aten.to(self, *rest, **options, memory_format=memory_format)
    if rest and isinstance(rest[0], str | _types.device | None):
        device = rest.pop(0)
    if rest and isinstance(rest[0], _types.dtype | type | None):
        dtype = rest.pop(0)
    if len(rest) > 2 or not all(isinstance(flag, bool) for flag in rest):
        raise TypeError(f"to() takes a device, a dtype or a tensor, got {args}")
    non_blocking = rest.pop(0) if rest else non_blocking
    copy = rest.pop(0) if rest else copy

    keeps_layout = memory_format is _types.preserve_format
    if (
        not copy
        and _types.as_dtype(dtype) in (None, self.dtype)
        and (device is None or _types.device(device) == self.device)
        and (
            memory_format is None or keeps_layout or self.is_contiguous(memory_format=memory_format)
        )
    ):
        return self
    return aten._to_copy(
        self, dtype=dtype, device=device, non_blocking=non_blocking, memory_format=memory_format
    )


def caster(name: str, dtype: _types.dtype) -> Callable[..., Tensor]:
    def cast(self: Tensor, *, memory_format: _types.memory_format | None = None) -> Tensor:
        return self.to(dtype=dtype, memory_format=memory_format)

    cast.__name__ = name
    return overridable(cast)


@overridable
def with_type(self: Tensor, dtype: _types.dtype, non_blocking: bool = False) -> Tensor:
    return self.to(dtype=dtype, non_blocking=non_blocking)


@overridable
def cpu(self: Tensor) -> Tensor:
    return self.to("cpu")


@overridable
def cuda(self: Tensor, device: int | None = None) -> Tensor:
    return self.to(_types.device("cuda", device))


@overridable
def new_tensor(self: Tensor, data: Any, *, dtype: Any = None, device: Any = None) -> Tensor:
    return _creation.tensor(data, dtype=dtype or self.dtype, device=device or self.device)


@overridable
def item(self: Tensor) -> Any:
    if self.shape.numel() != 1:
        raise InvalidValueError(f"item: a tensor of sizes {list(self.shape)} is not one number")
    return _C.to_numbers(self)[0] if self.dtype.is_complex else aten._local_scalar_dense(self)


@overridable
def tolist(self: Tensor) -> Any:
    items, sizes = _C.to_numbers(self), self.shape
    for dim in reversed(range(self.ndim)):
        size = sizes[dim]
        items = [items[i * size : (i + 1) * size] for i in range(math.prod(sizes[:dim]))]
    return items[0]


@overridable
def numpy(self: Tensor, *, force: bool = False) -> Any:
    """An array over the same memory. With `force`, first brings the tensor to the host."""
    return _exchange.to_numpy(self.cpu() if force else self)


def as_array(self: Tensor, dtype: Any = None, copy: bool | None = None) -> Any:
    shared = self.numpy()
    array = shared.astype(shared.dtype if dtype is None else dtype, copy=bool(copy))
    if copy is False and array is not shared:
        raise ValueError(f"converting {self.dtype} to {dtype} needs a copy")
    return array


def as_bool(self: Tensor) -> bool:
    if self.shape.numel() != 1:
        raise InvalidValueError(
            f"the truth of a tensor of sizes {list(self.shape)} is ambiguous; use any() or all()"
        )
    return bool(self.item())


def as_index(self: Tensor) -> int:
    if self.shape.numel() != 1 or self.dtype.is_floating_point or self.dtype.is_complex:
        raise TypeError("only a tensor of one integer can serve as an index")
    return int(self.item())
