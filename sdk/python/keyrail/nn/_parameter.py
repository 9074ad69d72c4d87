"""The mark for a weight."""

from __future__ import annotations

from .._autograd import refuse_gradients
from .._tensor import Tensor


class Parameter(Tensor):
    """Shares the elements of `data`. Operators on it give plain tensors."""

    __keyrail_function__ = None  # type: ignore[assignment]

    def __new__(cls, data: Tensor | None = None, requires_grad: bool = False) -> Parameter:
        refuse_gradients(requires_grad)
        if not isinstance(data, Tensor | None):
            raise TypeError(f"a Parameter is made of a Tensor, not of a {type(data).__name__}")
        return (Tensor() if data is None else data).as_subclass(cls)

    def __repr__(self) -> str:
        return f"Parameter containing:\n{self.as_subclass(Tensor)!r}"
