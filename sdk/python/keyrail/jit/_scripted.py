"""`script`, what it gives, and `save`."""

from __future__ import annotations

import os
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar, overload

from .. import _C, _types
from .._model import Model, options_for

_Class = TypeVar("_Class", bound=type)


class ScriptModule(Model):
    """A compiled module or object, with state of its own."""


class ScriptFunction(ScriptModule):
    """A compiled function. Other scripts can call it, and so can hosts, as `forward`."""

    __wrapped__: Callable[..., Any]


@overload
def script(  # type: ignore[overload-overlap]
    source: _Class,
    /,
    *,
    device: _types.device | str | None = None,
    threads: int | None = None,
    fallback: str = "warn",
    optimize: bool = True,
) -> _Class: ...
@overload
def script(
    source: object,
    /,
    *,
    device: _types.device | str | None = None,
    threads: int | None = None,
    fallback: str = "warn",
    optimize: bool = True,
) -> ScriptModule: ...
def script(
    source: Any,
    /,
    *,
    device: _types.device | str | None = None,
    threads: int | None = None,
    fallback: str = "warn",
    optimize: bool = True,
) -> Any:
    """Compiles a function, a torch.nn.Module or an instance of a plain class, from its source.

    The options are those of `load`. A class has all its methods checked, and is given back.
    """
    # It needs `inspect` and `ast`, which would slow the package's import.
    from ._host import Host

    if isinstance(source, Model):
        if device is not None and _types.device(device) != source.device:
            raise ValueError(f"this is compiled for {source.device}: script its source again")
        return source
    host = Host(source)
    compiled = _C.compile_script(host, *options_for(device, threads, fallback), optimize)
    subject = host.subject
    host.forget_values()
    if isinstance(subject, type):
        return source
    if not isinstance(subject, FunctionType):
        return ScriptModule(compiled, host.classes)
    function = ScriptFunction(compiled, host.classes)
    names = ("__module__", "__name__", "__qualname__", "__doc__")
    vars(function).update({name: getattr(subject, name) for name in names})
    vars(function).update(__wrapped__=subject)
    return function


def save(model: Model, path: str | os.PathLike[str]) -> None:
    """Writes a script's program and its present state as one safetensors file, atomically."""
    if not isinstance(model, Model):
        raise TypeError(
            f"save takes what keyrail.script or keyrail.load gave, not a {type(model).__name__}"
        )
    model.save(path)
