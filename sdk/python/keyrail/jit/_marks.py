"""What code says to the compiler. PyTorch's marks of the same names mean the same."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeVar

_Marked = TypeVar("_Marked")
_Value = TypeVar("_Value")


def _mark(target: _Marked, mark: str) -> _Marked:
    parts: list[Any] = [target.fget, target.fset] if isinstance(target, property) else [target]
    for part in filter(None, parts):
        getattr(part, "__func__", part)._keyrail_mark = mark
    return target


def export(method: _Marked) -> _Marked:
    """Has a method compiled with its object and saved with it, though nothing calls it."""
    return _mark(method, "export")


def ignore(function: _Marked) -> _Marked:
    """Leaves a function in Python, where scripts call it back. They can then not be saved."""
    return _mark(function, "ignore")


def unused(function: _Marked) -> _Marked:
    """Leaves a function out. A script that reaches a call of it raises an error."""
    return _mark(function, "unused")


def interface(cls: _Marked) -> _Marked:
    """Makes a class stand for any class or module that has methods of the same signatures."""
    return _mark(cls, "interface")


def is_scripting() -> bool:
    """True in a script, where the branch that it rules out is not compiled."""
    return False


def annotate(annotation: object, value: _Value) -> _Value:
    """Gives a type to an expression, such as an empty list."""
    return value


class Attribute(NamedTuple):
    """Gives a type to a module's attribute, in place of the one that its value suggests."""

    value: Any
    type: Any
