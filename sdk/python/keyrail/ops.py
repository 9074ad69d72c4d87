"""Every registered operator, with arguments as in its schema: `ops.aten.add.Tensor(a, b)`."""

from __future__ import annotations

from typing import Any

from . import _C, _registry


class OverloadPacket:
    """An operator's overloads, as attributes. Calling it picks one by the arguments."""

    def __init__(self, name: str, operators: list[str]) -> None:
        self._name = name
        self._operators = {full.partition(".")[2] or "default": full for full in operators}
        self._call = _C.Function(name, "schema", operators.copy)

    def overloads(self) -> list[str]:
        return list(self._operators)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._call(*args, **kwargs)

    def __getattr__(self, overload: str) -> _C.Function:
        if _registry.is_special(overload):
            raise AttributeError(overload)
        if overload not in self._operators:
            known = ", ".join(self._operators)
            raise AttributeError(f"{self._name} has no overload {overload!r}; it has {known}")
        operator = self._operators[overload]
        function = _C.Function(operator, "schema", lambda: [operator])
        setattr(self, overload, function)
        return function

    def __dir__(self) -> list[str]:
        return self.overloads()

    def __repr__(self) -> str:
        return f"<keyrail operator {self._name}>"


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
        setattr(self, name, packet)
        return packet

    def __dir__(self) -> list[str]:
        return list(_registry.operators_in(self._name))

    def __repr__(self) -> str:
        return f"<keyrail operators {self._name}>"


def __getattr__(name: str) -> Namespace:
    if _registry.is_special(name):
        raise AttributeError(name)
    namespace = globals()[name] = Namespace(name)
    return namespace
