"""Activations."""

from __future__ import annotations

from typing import Any

from ... import _types
from ..._overrides import overridable
from ..._registry import aten, function
from ..._tensor import Tensor
from ...errors import InvalidValueError

__all__ = [
    "celu",
    "celu_",
    "elu",
    "elu_",
    "gelu",
    "glu",
    "gumbel_softmax",
    "hardshrink",
    "hardsigmoid",
    "hardswish",
    "hardtanh",
    "hardtanh_",
    "leaky_relu",
    "leaky_relu_",
    "log_softmax",
    "logsigmoid",
    "mish",
    "prelu",
    "relu",
    "relu6",
    "relu_",
    "rrelu",
    "rrelu_",
    "selu",
    "selu_",
    "sigmoid",
    "silu",
    "softmax",
    "softmin",
    "softplus",
    "softshrink",
    "softsign",
    "tanh",
    "tanhshrink",
    "threshold",
    "threshold_",
]

celu_ = function("celu_")
elu_ = function("elu_")
gelu = function("gelu")
glu = function("glu")
hardshrink = function("hardshrink")
hardtanh_ = function("hardtanh_")
leaky_relu_ = function("leaky_relu_")
logsigmoid = function("log_sigmoid")
prelu = function("prelu")
relu_ = function("relu_")
rrelu_ = function("rrelu_")
selu_ = function("selu_")
sigmoid = function("sigmoid")
softplus = function("softplus")
softshrink = function("softshrink")
tanh = function("tanh")
threshold_ = function("threshold_")


@overridable
def relu(input: Tensor, inplace: bool = False) -> Tensor:
    return (aten.relu_ if inplace else aten.relu)(input)


@overridable
def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    return (aten.relu6_ if inplace else aten.relu6)(input)


@overridable
def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    return (aten.leaky_relu_ if inplace else aten.leaky_relu)(input, negative_slope)


@overridable
def rrelu(
    input: Tensor,
    lower: float = 1 / 8,
    upper: float = 1 / 3,
    training: bool = False,
    inplace: bool = False,
) -> Tensor:
    return (aten.rrelu_ if inplace else aten.rrelu)(input, lower, upper, training)


@overridable
def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    return (aten.elu_ if inplace else aten.elu)(input, alpha)


@overridable
def celu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    return (aten.celu_ if inplace else aten.celu)(input, alpha)


@overridable
def selu(input: Tensor, inplace: bool = False) -> Tensor:
    return (aten.selu_ if inplace else aten.selu)(input)


@overridable
def silu(input: Tensor, inplace: bool = False) -> Tensor:
    return (aten.silu_ if inplace else aten.silu)(input)


@overridable
def mish(input: Tensor, inplace: bool = False) -> Tensor:
    return (aten.mish_ if inplace else aten.mish)(input)


@overridable
def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    return (aten.hardsigmoid_ if inplace else aten.hardsigmoid)(input)


@overridable
def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    return (aten.hardswish_ if inplace else aten.hardswish)(input)


@overridable
def hardtanh(
    input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False
) -> Tensor:
    if min_val > max_val:
        raise InvalidValueError(f"hardtanh: min_val {min_val} is above max_val {max_val}")
    return (aten.hardtanh_ if inplace else aten.hardtanh)(input, min_val, max_val)


@overridable
def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    return (aten.threshold_ if inplace else aten.threshold)(input, threshold, value)


@overridable
def softsign(input: Tensor) -> Tensor:
    return input / (aten.abs(input) + 1)


@overridable
def tanhshrink(input: Tensor) -> Tensor:
    return input - aten.tanh(input)


def _class_dim(input: Tensor, dim: int | str | None) -> Any:
    """Where none is given, the first dimension that is not a batch of vectors or images."""
    if dim is not None:
        return dim
    return 0 if input.ndim in (0, 1, 3) else 1


@overridable
def softmax(
    input: Tensor, dim: int | str | None = None, *, dtype: _types.dtype | None = None
) -> Tensor:
    return aten.softmax(input, _class_dim(input, dim), dtype=dtype)


@overridable
def softmin(
    input: Tensor, dim: int | str | None = None, *, dtype: _types.dtype | None = None
) -> Tensor:
    return aten.softmax(-input, _class_dim(input, dim), dtype=dtype)


@overridable
def log_softmax(
    input: Tensor, dim: int | str | None = None, *, dtype: _types.dtype | None = None
) -> Tensor:
    return aten.log_softmax(input, _class_dim(input, dim), dtype=dtype)


@overridable
def gumbel_softmax(logits: Tensor, tau: float = 1, hard: bool = False, *, dim: int = -1) -> Tensor:
    waits = aten.exponential_(aten.empty_like(logits))
    scores = (logits - aten.log(waits)) / tau
    if not hard:
        return aten.softmax(scores, dim)
    return aten.scatter(aten.zeros_like(scores), dim, aten.argmax(scores, dim, True), 1)
