"""Makes the methods behind Python's binary operators."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import _C, _exchange
from ._registry import function, symbol

if TYPE_CHECKING:
    from ._tensor import Tensor


def operator(name: str) -> Callable[[Any, Any], Tensor]:
    """For an operator that takes the two operands as they are."""
    return symbol(name)


def _is_operand(value: object) -> bool:
    is_known = isinstance(value, int | float | complex | _C.TensorBase)
    return is_known or _exchange.is_numpy_scalar(value)


def _method(name: str, apply: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Tensor]:
    def method(self: Tensor, other: Any) -> Any:
        if not _is_operand(other) and getattr(other, "__keyrail_function__", None) is None:
            return NotImplemented
        return apply(self, other)

    method.__name__ = name
    return method


def derived(name: str, operator: str, **options: Any) -> Callable[[Any, Any], Tensor]:
    return _method(name, lambda self, other: function(operator)(self, other, **options))


def reflected(name: str, operator: str, **options: Any) -> Callable[[Any, Any], Tensor]:
    return _method(name, lambda self, other: function(operator)(other, self, **options))
