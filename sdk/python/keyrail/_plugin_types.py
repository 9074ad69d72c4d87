"""Classes for the tensor types that plugins define."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from . import _C, _subclasses
from ._tensor import Tensor

_classes: dict[int, type[Tensor]] = {}
# The modules that hold hand-written classes, by the type that those derive from.
_MODULES = {"TVTensor": "keyrail.tv_tensors"}


class PluginTensor(Tensor):
    """The plugin handles the calls on its own types, and keeps their metadata."""

    _type_number = 0
    _plugin_type: ClassVar[str]

    def __init_subclass__(cls, plugin_type: str | None = None, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if plugin_type is not None:
            _adopt(cls, _C.find_type(plugin_type), plugin_type)

    @classmethod
    def __keyrail_function__(
        cls,
        func: Callable[..., Any],
        types: Sequence[type],
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        """For a class that is derived in Python: the plugin is shown its own types."""
        if not all(issubclass(cls, present) for present in types):
            return NotImplemented

        def lowered(value: Any) -> Any:
            return _subclasses.map_tensors(_as_plugins, value)

        kwargs = kwargs or {}
        result = func(*lowered(tuple(args)), **{key: lowered(v) for key, v in kwargs.items()})
        convert = _subclasses.converter(cls, (*args, *kwargs.values()))
        return _subclasses.map_tensors(
            lambda one: convert(one) if type(one) is _plugin_class(cls) else one, result
        )


def _plugin_class(cls: type) -> Any:
    return next((base for base in cls.__mro__ if "_plugin_type" in vars(base)), None)


def _as_plugins(tensor: Tensor) -> Tensor:
    own = _plugin_class(type(tensor))
    return tensor if own is None or own is type(tensor) else tensor.as_subclass(own)


def _adopt(cls: Any, number: int, name: str) -> None:
    cls._type_number, cls._plugin_type = number, name
    _classes[number] = cls
    _C.adopt_type(cls, number)


def make_class(number: int, name: str, base: type[Tensor], overrides: bool) -> None:
    """The extension calls this when it first meets a type, after it has met the type's base."""
    if name in _MODULES:
        importlib.import_module(_MODULES[name])
    if number not in _classes:
        members: dict[str, Any] = {"__module__": __name__}
        if not overrides:
            members["__keyrail_function__"] = None
        _adopt(type(name, (PluginTensor if base is Tensor else base,), members), number, name)
