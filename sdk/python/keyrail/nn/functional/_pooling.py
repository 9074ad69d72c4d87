"""Pooling. Each kind is written once and made for 1, 2 and 3 dimensions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ..._overrides import overridable
from ..._registry import Sizes, aten, function
from ..._tensor import Tensor
from ...errors import InvalidValueError

__all__ = [
    "adaptive_avg_pool1d",
    "adaptive_avg_pool2d",
    "adaptive_avg_pool3d",
    "adaptive_max_pool1d",
    "adaptive_max_pool2d",
    "adaptive_max_pool3d",
    "avg_pool1d",
    "avg_pool2d",
    "avg_pool3d",
    "lp_pool1d",
    "lp_pool2d",
    "lp_pool3d",
    "max_pool1d",
    "max_pool2d",
    "max_pool3d",
    "max_unpool1d",
    "max_unpool2d",
    "max_unpool3d",
]

_Pool = TypeVar("_Pool", bound=Callable[..., Any])
_OutputSize = int | Sequence[int | None]

avg_pool1d = function("avg_pool1d")
avg_pool2d = function("avg_pool2d")
avg_pool3d = function("avg_pool3d")


def _named(name: str, pool: _Pool) -> _Pool:
    pool.__name__ = pool.__qualname__ = name
    return overridable(pool)


def _each(sizes: Sizes, rank: int) -> list[int]:
    listed = list(sizes) if isinstance(sizes, Sequence) else [sizes]
    return listed * rank if len(listed) == 1 else listed


def _output_sizes(input: Tensor, output_size: _OutputSize) -> Sizes:
    """None stands for the input's size."""
    if not isinstance(output_size, Sequence):
        return output_size
    if len(output_size) >= input.ndim:
        raise InvalidValueError(f"cannot pool sizes {list(input.shape)} to {list(output_size)}")
    given = enumerate(output_size, input.ndim - len(output_size))
    return [input.shape[dim] if size is None else size for dim, size in given]


def _max_pool(name: str) -> Callable[..., Any]:
    def pool(
        input: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> Any:
        operator = function(f"{name}_with_indices" if return_indices else name)
        return operator(input, kernel_size, stride, padding, dilation, ceil_mode)

    return _named(name, pool)


def _adaptive_avg_pool(name: str) -> Callable[..., Tensor]:
    def pool(input: Tensor, output_size: _OutputSize) -> Tensor:
        return aten.__getattr__(name)(input, _output_sizes(input, output_size))

    return _named(name, pool)


def _adaptive_max_pool(name: str) -> Callable[..., Any]:
    def pool(input: Tensor, output_size: _OutputSize, return_indices: bool = False) -> Any:
        results = function(name)(input, _output_sizes(input, output_size))
        return results if return_indices else results[0]

    return _named(name, pool)


def _lp_pool(rank: int) -> Callable[..., Tensor]:
    def pool(
        input: Tensor,
        norm_type: float,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        ceil_mode: bool = False,
    ) -> Tensor:
        average = aten.__getattr__(f"avg_pool{rank}d")
        sums = average(input**norm_type, kernel_size, stride, 0, ceil_mode)
        for length in _each(kernel_size, rank):
            sums = sums * length
        return sums ** (1 / norm_type)

    return _named(f"lp_pool{rank}d", pool)


def _max_unpool(rank: int) -> Callable[..., Tensor]:
    def unpool(
        input: Tensor,
        indices: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        output_size: Sequence[int] | None = None,
    ) -> Tensor:
        strides = _each(kernel_size if stride is None else stride, rank)
        paddings = _each(padding, rank)
        if output_size is None:
            dims = zip(
                input.shape[-rank:], _each(kernel_size, rank), strides, paddings, strict=True
            )
            output_size = [(n - 1) * step + kernel - 2 * pad for n, kernel, step, pad in dims]
        sizes = list(output_size[-rank:])
        if rank == 1:
            return aten.max_unpool2d(input[..., None], indices[..., None], [*sizes, 1])[..., 0]
        if rank == 2:
            return aten.max_unpool2d(input, indices, sizes)
        return aten.max_unpool3d(input, indices, sizes, strides, paddings)

    return _named(f"max_unpool{rank}d", unpool)


max_pool1d = _max_pool("max_pool1d")
max_pool2d = _max_pool("max_pool2d")
max_pool3d = _max_pool("max_pool3d")
adaptive_avg_pool1d = _adaptive_avg_pool("adaptive_avg_pool1d")
adaptive_avg_pool2d = _adaptive_avg_pool("adaptive_avg_pool2d")
adaptive_avg_pool3d = _adaptive_avg_pool("adaptive_avg_pool3d")
adaptive_max_pool1d = _adaptive_max_pool("adaptive_max_pool1d")
adaptive_max_pool2d = _adaptive_max_pool("adaptive_max_pool2d")
adaptive_max_pool3d = _adaptive_max_pool("adaptive_max_pool3d")
lp_pool1d, lp_pool2d, lp_pool3d = map(_lp_pool, (1, 2, 3))
max_unpool1d, max_unpool2d, max_unpool3d = map(_max_unpool, (1, 2, 3))
