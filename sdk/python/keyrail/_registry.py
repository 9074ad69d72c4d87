"""Makes functions and methods from the operators that are registered, when they are first used."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from . import _C
from .errors import NotFoundError

if TYPE_CHECKING:
    from ._tensor import Tensor

Sizes = int | Sequence[int]
_Made = TypeVar("_Made", _C.Function, _C.Method)


class Argument(NamedTuple):
    name: str
    type: str
    has_default: bool
    is_keyword_only: bool
    is_written: bool


class Schema(NamedTuple):
    text: str
    arguments: list[Argument]
    results: list[Argument]


def schema_of(operator: str) -> Schema:
    text, arguments, results = _C.describe_operator(operator)
    return Schema(text, list(map(Argument._make, arguments)), list(map(Argument._make, results)))


def base_name(operator: str) -> str:
    return operator.partition("::")[2].partition(".")[0]


def operators_in(namespace: str) -> dict[str, list[str]]:
    """The full names of each operator's overloads, by its base name."""
    return _operators_in(namespace, _C.generation())


@lru_cache(maxsize=16)
def _operators_in(namespace: str, generation: int) -> dict[str, list[str]]:
    try:
        names = _C.operator_names(namespace)
    except NotFoundError:
        if namespace == "aten":
            raise
        return {}
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(base_name(name), []).append(name)
    return groups


def forget_operators() -> None:
    _operators_in.cache_clear()


def is_special(name: str) -> bool:
    """Whether it is a name that Python and its tools probe for, which must load no plugin."""
    return name.startswith("__") and name.endswith("__")


def in_order_to_try(operators: list[str]) -> list[str]:
    """Those that take more tensors come first, so that a 0-d tensor stays one where it can."""

    def rank(operator: str) -> tuple[bool, int]:
        arguments = schema_of(operator).arguments
        has_out = any(each.is_written and each.is_keyword_only for each in arguments)
        return has_out, -sum(each.type in ("Tensor", "Tensor?") for each in arguments)

    return sorted(operators, key=rank)


def overloads(name: str) -> list[str]:
    return [] if is_special(name) else operators_in("aten").get(name, [])


def method_overloads(name: str) -> list[str]:
    """Those with a tensor named `self`."""
    return [
        operator
        for operator in overloads(name)
        if any(argument[:2] == ("self", "Tensor") for argument in schema_of(operator).arguments)
    ]


def _required(name: str, find: Callable[[str], list[str]]) -> list[str]:
    operators = find(name)
    if not operators:
        raise NotImplementedError(f"this needs aten::{name}, which no plugin declares")
    return in_order_to_try(operators)


def with_name(made: _Made, name: str) -> _Made:
    made.__name__ = name
    return made


@cache
def function(name: str) -> _C.Function:
    return with_name(_C.Function(name, "function", partial(_required, name, overloads)), name)


@cache
def method(name: str) -> _C.Method:
    find = partial(_required, name, method_overloads)
    return with_name(_C.Method(f"Tensor.{name}", "method", find), name)


def symbol(name: str) -> _C.Method:
    """The method for a Python operator, such as `+`. Handlers are shown `Tensor.add`."""
    find = partial(_required, name, method_overloads)
    return with_name(_C.Method(f"Tensor.{name}", "symbol", find, method(name)), name)


def result_class(operator: str) -> type | None:
    """The named tuple for an operator's results, if its schema names them."""
    names = tuple(result.name for result in schema_of(operator).results)
    return _named_tuple(base_name(operator), names) if all(names) else None


@cache
def _named_tuple(name: str, fields: tuple[str, ...]) -> type:
    def reduce(self: Any) -> tuple[Any, ...]:
        # The class is in no module for pickle to find.
        return named_results, (name, fields, tuple(self))

    make: Any = namedtuple
    return type(name, (make(name, fields, rename=True),), {"__slots__": (), "__reduce__": reduce})


def named_results(name: str, fields: tuple[str, ...], values: Sequence[Any]) -> Any:
    return _named_tuple(name, fields)(*values)


def module_hooks(
    members: dict[str, Any], prefix: str = ""
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """`__getattr__` and `__dir__` for a module that offers the operators named `prefix` + NAME."""

    def find(name: str) -> Any:
        if name == "__all__":
            return [name for name in names() if not name.startswith("_")]
        if is_special(name) or not overloads(prefix + name):
            raise AttributeError(f"module {members['__name__']!r} has no attribute {name!r}")
        return members.setdefault(name, function(prefix + name))

    def names() -> list[str]:
        found = (name[len(prefix) :] for name in operators_in("aten") if name.startswith(prefix))
        return sorted({*members, *(name for name in found if not is_special(name))})

    return find, names


class _Functions:
    """The operators' own functions, for hand-written ones that take their names."""

    def __getattr__(self, name: str) -> Callable[..., Tensor]:
        if is_special(name):
            raise AttributeError(name)
        setattr(self, name, function(name))
        return function(name)


aten = _Functions()
