"""Look-ups in a table of vectors."""

from __future__ import annotations

from typing import Any

from ..._functions import choice
from ..._overrides import overridable
from ..._registry import aten, function
from ..._tensor import Tensor
from ...errors import InvalidValueError, OutOfRangeError

__all__ = ["embedding", "embedding_bag", "one_hot"]

one_hot = function("one_hot")


def _padding_row(weight: Tensor, padding_idx: int | None) -> int:
    """The operators take -1 for none."""
    if padding_idx is None:
        return -1
    rows = weight.shape[0]
    if not -rows <= padding_idx < rows:
        raise OutOfRangeError(f"padding_idx {padding_idx} is out of range for {rows} embeddings")
    return padding_idx % rows


def _limit_rows(weight: Tensor, input: Tensor, max_norm: float | None, norm_type: float) -> None:
    """Scales down, in the table itself, the rows in use that are too long."""
    if max_norm is not None:
        aten.embedding_renorm_(weight, input, max_norm, norm_type)


@overridable
def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    padding = _padding_row(weight, padding_idx)
    _limit_rows(weight, input, max_norm, norm_type)
    return aten.embedding(weight, input, padding, scale_grad_by_freq, sparse)


@overridable
def embedding_bag(
    input: Tensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    max_norm: float | None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Tensor:
    """The bags are the rows of a 2-d `input`, or start at `offsets` in a 1-d one."""
    reduction = choice("mode", mode, {"sum": 0, "mean": 1, "max": 2})
    if input.ndim != (2 if offsets is None else 1):
        raise InvalidValueError(
            "embedding_bag takes a 1-d input with offsets or a 2-d one without, "
            f"got sizes {list(input.shape)}"
        )
    if per_sample_weights is not None:
        if per_sample_weights.shape != input.shape:
            raise InvalidValueError(
                f"embedding_bag: per_sample_weights has sizes {list(per_sample_weights.shape)}, "
                f"but the input has {list(input.shape)}"
            )
        per_sample_weights = aten.flatten(per_sample_weights)
    if offsets is None:
        bags, length = input.shape
        offsets = aten.arange(bags, dtype=input.dtype, device=input.device) * length
        if input.names[0] is not None:
            offsets.rename_(input.names[0])
        input, include_last_offset = aten.flatten(input), False
    _limit_rows(weight, input, max_norm, norm_type)
    results: Any = aten.embedding_bag(
        weight,
        input,
        offsets,
        scale_grad_by_freq,
        reduction,
        sparse,
        per_sample_weights,
        include_last_offset,
        padding_idx,
    )
    pooled: Tensor = results[0]
    return pooled
