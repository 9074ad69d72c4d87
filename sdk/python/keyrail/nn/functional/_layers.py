"""Products, convolutions, attention, distances and normalisation."""

from __future__ import annotations

from collections.abc import Sequence

from ..._overrides import overridable
from ..._registry import Sizes, aten, function
from ..._tensor import Tensor
from ...errors import InvalidValueError

__all__ = [
    "batch_norm",
    "bilinear",
    "conv1d",
    "conv2d",
    "conv3d",
    "conv_transpose1d",
    "conv_transpose2d",
    "conv_transpose3d",
    "cosine_similarity",
    "group_norm",
    "instance_norm",
    "layer_norm",
    "linear",
    "local_response_norm",
    "normalize",
    "pairwise_distance",
    "pdist",
    "rms_norm",
    "scaled_dot_product_attention",
]

linear = function("linear")
bilinear = function("bilinear")
conv1d = function("conv1d")
conv2d = function("conv2d")
conv3d = function("conv3d")
conv_transpose1d = function("conv_transpose1d")
conv_transpose2d = function("conv_transpose2d")
conv_transpose3d = function("conv_transpose3d")
scaled_dot_product_attention = function("scaled_dot_product_attention")
cosine_similarity = function("cosine_similarity")
pairwise_distance = function("pairwise_distance")
pdist = function("pdist")


@overridable
def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    if training and input.ndim >= 2 and input.numel() == input.shape[1]:
        raise InvalidValueError(
            f"batch_norm needs several values in each channel to train, got {list(input.shape)}"
        )
    return aten.batch_norm(
        input, weight, bias, running_mean, running_var, training, momentum, eps, False
    )


@overridable
def instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    return aten.instance_norm(
        input, weight, bias, running_mean, running_var, use_input_stats, momentum, eps, False
    )


@overridable
def layer_norm(
    input: Tensor,
    normalized_shape: Sizes,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    return aten.layer_norm(input, normalized_shape, weight, bias, eps)


@overridable
def rms_norm(
    input: Tensor, normalized_shape: Sizes, weight: Tensor | None = None, eps: float | None = None
) -> Tensor:
    return aten.rms_norm(input, normalized_shape, weight, eps)


@overridable
def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    return aten.group_norm(input, num_groups, weight, bias, eps)


@overridable
def local_response_norm(
    input: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0
) -> Tensor:
    if input.ndim < 3 or size < 1:
        raise InvalidValueError(
            "local_response_norm needs 3 dimensions or more and a positive size, "
            f"got {list(input.shape)} and {size}"
        )
    if input.numel() == 0:
        return input
    squares = aten.pad(aten.transpose(input * input, 1, -1), (size // 2, (size - 1) // 2))
    nearby = aten.mean(aten.unfold(squares, -1, size, 1), -1)
    return input / (aten.transpose(nearby, 1, -1) * alpha + k) ** beta


@overridable
def normalize(
    input: Tensor,
    p: float = 2.0,
    dim: int | Sequence[int] = 1,
    eps: float = 1e-12,
    out: Tensor | None = None,
) -> Tensor:
    lengths = aten.linalg_vector_norm(input, p, dim, True)
    return aten.div(input, aten.clamp_min(lengths, eps), out=out)
