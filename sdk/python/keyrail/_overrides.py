"""How functions that are written in Python join the override protocol."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable, Iterable
from types import MethodDescriptorType
from typing import Any, TypeVar, cast

from . import _C, _ops, _registry, ops

_Function = TypeVar("_Function", bound=Callable[..., Any])
_MODULES = ("keyrail", "keyrail.nn.functional", "keyrail.linalg", "keyrail.fft", "keyrail.special")


def handle_override(
    function: Callable[..., Any], relevant: Iterable[Any], /, *args: Any, **kwargs: Any
) -> Any:
    """Hands `function(*args, **kwargs)` to the function mode, or to the `relevant` arguments."""
    return _C.handle_override(function, tuple(relevant), args, kwargs)


def overridable(function: _Function) -> _Function:
    """Shows the calls of `function` to the handlers that are written in Python.

    Those of plugins see the operators that it calls.
    """

    @functools.wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Any:
        if _C.is_interposed(*args, *kwargs.values()) if kwargs else _C.is_interposed(*args):
            return _C.interpose(checked, args, kwargs)
        return function(*args, **kwargs)

    vars(checked)["_body"] = function
    return cast(_Function, checked)


def _is_overridable(member: object) -> bool:
    if isinstance(member, MethodDescriptorType):
        return member.__objclass__ is _C.TensorBase
    if isinstance(member, _C.Method):
        # That of a Python operator is shown as the method of its name.
        return member is _registry.method(member.__name__)
    return isinstance(member, _C.Function) or "_body" in getattr(member, "__dict__", ())


def overridable_functions() -> dict[Any, list[Callable[..., Any]]]:
    """What a handler may be shown, by the module or class that holds it."""
    modules = [importlib.import_module(name) for name in _MODULES]
    tensor = modules[0].Tensor
    found: dict[Any, list[Callable[..., Any]]] = {}
    for holder in (*modules, tensor):
        members = (getattr(holder, name) for name in dir(holder))
        found[holder] = list(dict.fromkeys(filter(_is_overridable, members)))
    found[ops] = [
        _ops.overload(name)
        for namespace in _C.namespaces()
        for names in _loadable(namespace).values()
        for name in names
    ]
    return found


def _loadable(namespace: str) -> dict[str, list[str]]:
    try:
        return _registry.operators_in(namespace)
    except RuntimeError:
        return {}


def in_signature_order(function: Any, kwargs: dict[str, Any]) -> list[Any]:
    """The keywords' values. The extension asks when several of them have handlers."""
    signatures: list[list[str]] = []
    if isinstance(function, _C.Function | _C.Method):
        for schema in (function.__doc__ or "").splitlines():
            names = (each.name for each in _registry.schema_of(schema.partition("(")[0]).arguments)
            signatures.append([alias for name in names for alias in _keywords_for(name)])
    elif hasattr(function, "_body"):
        signatures.append(list(function._body.__code__.co_varnames))
    for names_in_order in signatures:
        if kwargs.keys() <= {*names_in_order, "out"}:
            return [kwargs[name] for name in (*names_in_order, "out") if name in kwargs]
    return list(kwargs.values())


def _keywords_for(name: str) -> tuple[str, ...]:
    return ("self", "input") if name == "self" else (name,)
