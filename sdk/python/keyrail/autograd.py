"""Keyrail computes no gradients. Code that switches them off runs as it is."""

from collections.abc import Callable
from contextlib import ContextDecorator
from typing import Any, TypeVar, overload

_Function = TypeVar("_Function", bound=Callable[..., Any])


def refuse_gradients(requires_grad: bool) -> None:
    if requires_grad:
        raise NotImplementedError(
            "requires_grad=True is not supported: Keyrail runs inference only and has no autograd"
        )


class _Unchanged(ContextDecorator):
    def __enter__(self) -> None:
        return None

    def __exit__(self, *exception: object) -> None:
        return None


@overload
def no_grad(mode: bool = True) -> _Unchanged: ...
@overload
def no_grad(mode: _Function) -> _Function: ...
def no_grad(mode: Any = True) -> Any:
    """A context manager and a decorator that changes nothing."""
    return mode if callable(mode) else _Unchanged()


inference_mode = no_grad


def set_grad_enabled(mode: bool) -> _Unchanged:
    refuse_gradients(mode)
    return _Unchanged()


def is_grad_enabled() -> bool:
    return False
