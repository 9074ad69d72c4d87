"""The objects under `keyrail.ops`: namespaces, operators and their overloads."""

from __future__ import annotations

import copyreg
from functools import partial
from operator import attrgetter
from typing import Any, cast

from . import _C, _registry


def _function(name: str, operator: object) -> _C.Function:
    function = _C.Function(name, "schema", lambda: [operator])
    return _registry.with_name(function, name.partition(".")[2])


class OverloadPacket:
    """An operator's overloads, as attributes. Calling it picks one by the arguments."""

    def __init__(self, name: str, operators: list[str]) -> None:
        self._name = name
        self._operators = {full.partition(".")[2] or "default": full for full in operators}
        self._identity = _C.operator_identity(operators[0])
        self.__name__ = name.partition("::")[2]
        find = partial(_registry.in_order_to_try, operators)
        self._call = _registry.with_name(_C.Function(str(self), "schema", find), self.__name__)

    def overloads(self) -> list[str]:
        return list(self._operators)

    def _is_replaced(self) -> bool:
        return _C.operator_identity(next(iter(self._operators.values()))) != self._identity

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._call(*args, **kwargs)

    def __getattr__(self, overload: str) -> _C.Function:
        if _registry.is_special(overload):
            raise AttributeError(overload)
        if overload not in self._operators:
            known = ", ".join(self._operators)
            raise AttributeError(f"{self._name} has no overload {overload!r}; it has {known}")
        function = _function(f"{self}.{overload}", self._operators[overload])
        function.overloadpacket = self
        return cast(_C.Function, vars(self).setdefault(overload, function))

    def __dir__(self) -> list[str]:
        return self.overloads()

    def __str__(self) -> str:
        return self._name.replace("::", ".")

    def __repr__(self) -> str:
        return f"<keyrail operator {self}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (str(self),)


class Namespace:
    """The operators of one namespace, as attributes. Asking for one loads its plugin."""

    # For `copy`, which asks for attributes before it has set any.
    _name = ""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> OverloadPacket:
        operators = _registry.operators_in(self._name).get(name)
        if operators is None:
            raise AttributeError(f"there is no operator {self._name}::{name}")
        packet = OverloadPacket(f"{self._name}::{name}", operators)
        return cast(OverloadPacket, vars(self).setdefault(name, packet))

    def __dir__(self) -> list[str]:
        return list(_registry.operators_in(self._name))

    def __repr__(self) -> str:
        return f"<keyrail operators {self._name}>"


_namespaces: dict[str, Namespace] = {}


def namespace_named(name: str) -> Namespace:
    return _namespaces.setdefault(name, Namespace(name))


def forget_replaced() -> None:
    """Drops what was made for operators whose plugin has since been replaced or unloaded."""
    for namespace in list(_namespaces.values()):
        for name, member in list(vars(namespace).items()):
            if isinstance(member, OverloadPacket) and member._is_replaced():
                delattr(namespace, name)


def overload(name: str, capsule: object = None) -> _C.Function:
    """The function for "aten::add.Tensor". The capsule serves for one that is listed nowhere."""
    namespace, _, rest = name.partition("::")
    base, _, suffix = rest.partition(".")
    if name not in _registry.operators_in(namespace).get(base, ()):
        return _function(name.replace("::", "."), capsule)
    return cast(
        _C.Function, getattr(getattr(namespace_named(namespace), base), suffix or "default")
    )


def _named(name: str) -> Any:
    """The function "relu", or "aten.relu" or "aten.relu.default". Pickles name this function."""
    namespace, dot, rest = name.partition(".")
    return attrgetter(rest)(namespace_named(namespace)) if dot else _registry.function(name)


copyreg.pickle(_C.Function, lambda function: (_named, (str(function),)))
