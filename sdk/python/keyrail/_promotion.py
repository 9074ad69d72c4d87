"""Questions about dtypes. The operators answer them, so that the rules stay in one place."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _C, _types
from ._overrides import overridable
from ._registry import aten

if TYPE_CHECKING:
    from ._tensor import Tensor


def promote_types(type1: _types.dtype, type2: _types.dtype) -> _types.dtype:
    return aten.mul(aten.empty(0, dtype=type1), aten.empty(0, dtype=type2)).dtype


def _stand_in(operand: Any) -> Any:
    if not isinstance(operand, _C.TensorBase):
        return operand
    return aten.zeros((1,) if operand.ndim > 0 else (), dtype=operand.dtype)


@overridable
def result_type(tensor: Tensor | complex, other: Tensor | complex) -> _types.dtype:
    return aten.mul(_stand_in(tensor), _stand_in(other)).dtype


def can_cast(from_: _types.dtype, to: _types.dtype) -> bool:
    """Whether a result of one dtype may be written to a tensor of the other."""

    def category(dtype: _types.dtype) -> tuple[bool, bool, bool]:
        return dtype.is_complex, dtype.is_floating_point, dtype is not _types.bool_

    return category(from_) <= category(to)
