"""Losses.

PyTorch's deprecated `size_average` and `reduce` are gone, so the arguments that came after them are
given by name.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ..._functions import choice
from ..._overrides import overridable
from ..._registry import aten
from ..._tensor import Tensor
from ...errors import InvalidValueError

__all__ = [
    "binary_cross_entropy",
    "binary_cross_entropy_with_logits",
    "cosine_embedding_loss",
    "cross_entropy",
    "ctc_loss",
    "gaussian_nll_loss",
    "hinge_embedding_loss",
    "huber_loss",
    "kl_div",
    "l1_loss",
    "margin_ranking_loss",
    "mse_loss",
    "multi_margin_loss",
    "multilabel_margin_loss",
    "multilabel_soft_margin_loss",
    "nll_loss",
    "poisson_nll_loss",
    "smooth_l1_loss",
    "soft_margin_loss",
    "triplet_margin_loss",
]


def _code(reduction: str) -> Any:
    return choice("reduction", reduction, {"none": 0, "mean": 1, "sum": 2})


def _reduced(losses: Tensor, reduction: str) -> Tensor:
    code = _code(reduction)
    return losses if code == 0 else (aten.mean if code == 1 else aten.sum)(losses)


def _weighted(losses: Tensor, weight: Tensor, reduction: str) -> Tensor:
    """The mean is over the weights, not over the elements."""
    if weight.shape != losses.shape:
        raise InvalidValueError(
            f"the weight has sizes {list(weight.shape)}, but the input has {list(losses.shape)}"
        )
    if reduction == "mean":
        return aten.sum(losses * weight) / aten.sum(weight)
    return _reduced(losses * weight, reduction)


def _require_same_sizes(name: str, input: Tensor, target: Tensor) -> None:
    if input.shape != target.shape:
        raise InvalidValueError(
            f"{name}: the target has sizes {list(target.shape)}, "
            f"but the input has {list(input.shape)}"
        )


@overridable
def l1_loss(
    input: Tensor, target: Tensor, *, reduction: str = "mean", weight: Tensor | None = None
) -> Tensor:
    if weight is None:
        return aten.l1_loss(input, target, _code(reduction))
    return _weighted(aten.l1_loss(input, target, 0), weight, reduction)


@overridable
def mse_loss(
    input: Tensor, target: Tensor, *, reduction: str = "mean", weight: Tensor | None = None
) -> Tensor:
    if weight is None:
        return aten.mse_loss(input, target, _code(reduction))
    return _weighted(aten.mse_loss(input, target, 0), weight, reduction)


@overridable
def smooth_l1_loss(
    input: Tensor, target: Tensor, *, reduction: str = "mean", beta: float = 1.0
) -> Tensor:
    return aten.smooth_l1_loss(input, target, _code(reduction), beta)


@overridable
def huber_loss(
    input: Tensor,
    target: Tensor,
    reduction: str = "mean",
    delta: float = 1.0,
    weight: Tensor | None = None,
) -> Tensor:
    if weight is None:
        return aten.huber_loss(input, target, _code(reduction), delta)
    return _reduced(aten.huber_loss(input, target, 0, delta) * weight, reduction)


@overridable
def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    ignore_index: int = -100,
    reduction: str = "mean",
) -> Tensor:
    return aten.nll_loss_nd(input, target, weight, _code(reduction), ignore_index)


@overridable
def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    code = _code(reduction)
    return aten.cross_entropy_loss(input, target, weight, code, ignore_index, label_smoothing)


@overridable
def binary_cross_entropy(
    input: Tensor, target: Tensor, weight: Tensor | None = None, *, reduction: str = "mean"
) -> Tensor:
    _require_same_sizes("binary_cross_entropy", input, target)
    return aten.binary_cross_entropy(input, target, weight, _code(reduction))


@overridable
def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    _require_same_sizes("binary_cross_entropy_with_logits", input, target)
    code = _code(reduction)
    return aten.binary_cross_entropy_with_logits(input, target, weight, pos_weight, code)


@overridable
def kl_div(
    input: Tensor, target: Tensor, *, reduction: str = "mean", log_target: bool = False
) -> Tensor:
    if reduction != "batchmean":
        return aten.kl_div(input, target, _code(reduction), log_target=log_target)
    total = aten.kl_div(input, target, _code("sum"), log_target=log_target)
    return total / input.shape[0] if input.ndim > 0 else total


@overridable
def poisson_nll_loss(
    input: Tensor,
    target: Tensor,
    log_input: bool = True,
    full: bool = False,
    *,
    eps: float = 1e-8,
    reduction: str = "mean",
) -> Tensor:
    return aten.poisson_nll_loss(input, target, log_input, full, eps, _code(reduction))


@overridable
def gaussian_nll_loss(
    input: Tensor,
    target: Tensor,
    var: Tensor | float,
    full: bool = False,
    eps: float = 1e-6,
    reduction: str = "mean",
) -> Tensor:
    variance = var if isinstance(var, Tensor) else aten.full_like(input, var)
    if aten.any(variance < 0):
        raise InvalidValueError("gaussian_nll_loss: a variance is negative")
    if variance.shape == input.shape[:-1]:
        variance = aten.unsqueeze(variance, -1)
    variance = aten.clamp_min(aten.expand(variance, input.shape), eps)
    doubled = aten.log(variance) + (input - target) ** 2 / variance
    return _reduced((doubled + math.log(math.tau) if full else doubled) / 2, reduction)


@overridable
def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Tensor | Sequence[int],
    target_lengths: Tensor | Sequence[int],
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> Tensor:
    lengths = input_lengths, target_lengths
    return aten.ctc_loss(log_probs, targets, *lengths, blank, _code(reduction), zero_infinity)


@overridable
def soft_margin_loss(input: Tensor, target: Tensor, *, reduction: str = "mean") -> Tensor:
    return aten.soft_margin_loss(input, target, _code(reduction))


@overridable
def hinge_embedding_loss(
    input: Tensor, target: Tensor, margin: float = 1.0, *, reduction: str = "mean"
) -> Tensor:
    return aten.hinge_embedding_loss(input, target, margin, _code(reduction))


@overridable
def margin_ranking_loss(
    input1: Tensor, input2: Tensor, target: Tensor, margin: float = 0, *, reduction: str = "mean"
) -> Tensor:
    return aten.margin_ranking_loss(input1, input2, target, margin, _code(reduction))


@overridable
def cosine_embedding_loss(
    input1: Tensor, input2: Tensor, target: Tensor, margin: float = 0, *, reduction: str = "mean"
) -> Tensor:
    return aten.cosine_embedding_loss(input1, input2, target, margin, _code(reduction))


@overridable
def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    eps: float = 1e-6,
    swap: bool = False,
    *,
    reduction: str = "mean",
) -> Tensor:
    code = _code(reduction)
    return aten.triplet_margin_loss(anchor, positive, negative, margin, p, eps, swap, code)


@overridable
def multi_margin_loss(
    input: Tensor,
    target: Tensor,
    p: int = 1,
    margin: float = 1.0,
    weight: Tensor | None = None,
    *,
    reduction: str = "mean",
) -> Tensor:
    return aten.multi_margin_loss(input, target, p, margin, weight, _code(reduction))


@overridable
def multilabel_margin_loss(input: Tensor, target: Tensor, *, reduction: str = "mean") -> Tensor:
    return aten.multilabel_margin_loss(input, target, _code(reduction))


@overridable
def multilabel_soft_margin_loss(
    input: Tensor, target: Tensor, weight: Tensor | None = None, *, reduction: str = "mean"
) -> Tensor:
    losses = aten.binary_cross_entropy_with_logits(input, target, weight, None, _code("none"))
    return _reduced(aten.mean(losses, -1), reduction)
