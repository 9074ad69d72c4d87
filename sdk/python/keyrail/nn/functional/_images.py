"""Resizing, padding, sampling and rearranging."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ..._functions import choice
from ..._overrides import overridable
from ..._registry import Sizes, aten, function
from ..._tensor import Tensor
from ...errors import InvalidValueError

__all__ = [
    "affine_grid",
    "channel_shuffle",
    "fold",
    "grid_sample",
    "interpolate",
    "pad",
    "pixel_shuffle",
    "pixel_unshuffle",
    "unfold",
]

channel_shuffle = function("channel_shuffle")
pixel_shuffle = function("pixel_shuffle")
pixel_unshuffle = function("pixel_unshuffle")

# For each mode, the operator by the number of spatial dimensions.
_RESIZERS = {
    "nearest": {rank: f"upsample_nearest{rank}d" for rank in (1, 2, 3)},
    "nearest-exact": {rank: f"_upsample_nearest_exact{rank}d" for rank in (1, 2, 3)},
    "area": {rank: f"adaptive_avg_pool{rank}d" for rank in (1, 2, 3)},
    "linear": {1: "upsample_linear1d"},
    "bilinear": {2: "upsample_bilinear2d"},
    "bicubic": {2: "upsample_bicubic2d"},
    "trilinear": {3: "upsample_trilinear3d"},
}


def _for_each_dim(name: str, given: Any, rank: int) -> list[Any]:
    values = list(given) if isinstance(given, Sequence) else [given] * rank
    if len(values) != rank:
        raise InvalidValueError(f"interpolate: {name} {values} does not have {rank} items")
    return values


@overridable
def interpolate(
    input: Tensor,
    size: Sizes | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    rank = input.ndim - 2
    operator = choice("mode", mode, _RESIZERS).get(rank)
    blends = mode.endswith(("linear", "cubic"))
    if operator is None:
        raise InvalidValueError(f"interpolate: {mode} cannot resize sizes {list(input.shape)}")
    if (size is None) == (scale_factor is None):
        raise InvalidValueError("interpolate takes either size or scale_factor")
    if align_corners is not None and not blends:
        raise InvalidValueError(f"interpolate: align_corners does not apply to {mode}")
    if antialias and not (blends and rank == 2):
        raise InvalidValueError(f"interpolate: antialias does not apply to {mode}")
    if recompute_scale_factor and size is not None:
        raise InvalidValueError("interpolate: recompute_scale_factor does not apply to a size")

    sizes = None if size is None else _for_each_dim("size", size, rank)
    scales = None if size is not None else _for_each_dim("scale_factor", scale_factor, rank)
    if scales is not None and (recompute_scale_factor or mode == "area"):
        pairs = zip(input.shape[2:], scales, strict=True)
        sizes, scales = [math.floor(length * scale) for length, scale in pairs], None
    resize = aten.__getattr__(f"_{operator}_aa" if antialias else operator)
    if mode == "area":
        return resize(input, sizes)
    if blends:
        return resize(input, sizes, bool(align_corners), scales)
    return resize(input, sizes, scales)


@overridable
def pad(
    input: Tensor, pad: Sequence[int], mode: str = "constant", value: float | None = None
) -> Tensor:
    return aten.pad(input, pad, mode, value)


@overridable
def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
) -> Tensor:
    blend = choice("mode", mode, {"bilinear": 0, "nearest": 1, "bicubic": 2})
    outside = choice("padding_mode", padding_mode, {"zeros": 0, "border": 1, "reflection": 2})
    return aten.grid_sampler(input, grid, blend, outside, bool(align_corners))


@overridable
def affine_grid(theta: Tensor, size: Sequence[int], align_corners: bool | None = None) -> Tensor:
    return aten.affine_grid_generator(theta, size, bool(align_corners))


@overridable
def unfold(
    input: Tensor, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1
) -> Tensor:
    return aten.im2col(input, kernel_size, dilation, padding, stride)


@overridable
def fold(
    input: Tensor,
    output_size: Sizes,
    kernel_size: Sizes,
    dilation: Sizes = 1,
    padding: Sizes = 0,
    stride: Sizes = 1,
) -> Tensor:
    return aten.col2im(input, output_size, kernel_size, dilation, padding, stride)
