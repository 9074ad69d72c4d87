"""Dropout of elements and of whole channels."""

from __future__ import annotations

from ..._overrides import overridable
from ..._registry import aten
from ..._tensor import Tensor
from ...errors import InvalidValueError

__all__ = [
    "alpha_dropout",
    "dropout",
    "dropout1d",
    "dropout2d",
    "dropout3d",
    "feature_alpha_dropout",
]


@overridable
def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    return (aten.dropout_ if inplace else aten.dropout)(input, p, training)


@overridable
def alpha_dropout(
    input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False
) -> Tensor:
    return (aten.alpha_dropout_ if inplace else aten.alpha_dropout)(input, p, training)


@overridable
def feature_alpha_dropout(
    input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False
) -> Tensor:
    drop = aten.feature_alpha_dropout_ if inplace else aten.feature_alpha_dropout
    return drop(input, p, training)


def _drop_channels(input: Tensor, p: float, training: bool, inplace: bool, batched: bool) -> Tensor:
    batch = input if batched else aten.unsqueeze(input, 0)
    if inplace:
        aten.feature_dropout_(batch, p, training)
        return input
    dropped = aten.feature_dropout(batch, p, training)
    return dropped if batched else aten.squeeze(dropped, 0)


@overridable
def dropout1d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    if input.ndim not in (2, 3):
        raise InvalidValueError(f"dropout1d takes 2 or 3 dimensions, got {list(input.shape)}")
    return _drop_channels(input, p, training, inplace, batched=input.ndim == 3)


@overridable
def dropout2d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """As in PyTorch, three dimensions are a batch of signals, not one image."""
    return _drop_channels(input, p, training, inplace, batched=True)


@overridable
def dropout3d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    return _drop_channels(input, p, training, inplace, batched=input.ndim == 5)
