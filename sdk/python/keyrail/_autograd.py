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
def no_grad() -> _Unchanged: ...
@overload
def no_grad(function: _Function, /) -> _Function: ...
def no_grad(function: Any = None, /) -> Any:
    """A context manager and a decorator that changes nothing."""
    if not (function is None or callable(function)):
        raise TypeError(f"no_grad takes only a function to decorate, not {function!r}")
    return _Unchanged() if function is None else function


@overload
def inference_mode(mode: bool = True) -> _Unchanged: ...
@overload
def inference_mode(mode: _Function) -> _Function: ...
def inference_mode(mode: Any = True) -> Any:
    """The same as `no_grad`, whether it is switched on or off."""
    return mode if callable(mode) else _Unchanged()


def set_grad_enabled(mode: bool) -> _Unchanged:
    refuse_gradients(mode)
    return _Unchanged()


def is_grad_enabled() -> bool:
    return False
