"""The tensor methods that are operators. The build writes this module's type stub."""

from typing import Any

from . import _C, _registry


def _install(name: str) -> bool:
    found = not hasattr(_C.TensorBase, name) and bool(_registry.method_overloads(name))
    if found:
        setattr(OperatorMethods, name, _registry.method(name))
    return found


def _install_all() -> None:
    for name in _registry.operators_in("aten").keys() - vars(OperatorMethods).keys():
        _install(name)


class _FindsMethods(type):
    def __getattr__(cls, name: str) -> Any:
        if not _install(name):
            raise AttributeError(f"type object {cls.__name__!r} has no attribute {name!r}")
        return getattr(cls, name)

    def __dir__(cls) -> list[str]:
        _install_all()
        return list(super().__dir__())


class OperatorMethods(_C.TensorBase, metaclass=_FindsMethods):
    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        # `super().add(...)` never asks `__getattr__`.
        if not cls.__module__.startswith("keyrail."):
            _install_all()

    def __getattr__(self, name: str) -> Any:
        if not _install(name):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return object.__getattribute__(self, name)

    def __dir__(self) -> list[str]:
        _install_all()
        return list(super().__dir__())
