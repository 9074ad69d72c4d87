"""Keyrail's spellings of PyTorch's operators and constants."""

from collections.abc import Callable
from typing import Any

import torch

from .. import _ops, _registry, _types

CONSTANTS: dict[object, object] = {
    **{getattr(torch, dtype._name.removesuffix("_")): dtype for dtype in _types.DTYPES},
    torch.strided: _types.strided,
    torch.contiguous_format: _types.contiguous_format,
    torch.preserve_format: _types.preserve_format,
    torch.channels_last: _types.channels_last,
    torch.channels_last_3d: _types.channels_last_3d,
}

# Keyrail's results need not have PyTorch's strides. Where nothing is written, a copy is as good as
# a view, but an operator that depends on the strides has to see PyTorch's.
_RENAMED = {"aten::view": "aten::reshape", "aten::_unsafe_view": "aten::reshape"}
_READ_STRIDES = {
    "as_strided",
    "as_strided_copy",
    "as_strided_scatter",
    "sym_storage_offset",
    "sym_stride",
}


def counterpart(operator: object) -> Callable[..., Any] | None:
    """The Keyrail operator that can stand for one in a graph with no writes."""
    if not isinstance(operator, torch._ops.OpOverload):
        return None
    name = _RENAMED.get(operator.name(), operator.name())
    base = _registry.base_name(name)
    if base in _READ_STRIDES or name not in _registry.operators_in(operator.namespace).get(
        base, ()
    ):
        return None
    return _ops.overload(name)


def is_random(operator: object) -> bool:
    # Attention has the tag for its dropout, but reaches a graph as one operator only without that.
    tags = getattr(operator, "tags", ())
    return torch.Tag.nondeterministic_seeded in tags and "attention" not in str(operator)
