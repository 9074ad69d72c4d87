"""The functions and records of `keyrail.plugins`."""

from __future__ import annotations

import os
from types import SimpleNamespace
from typing import Any, TypeVar

from . import _C, _ops, _registry, _types

_Kind = TypeVar("_Kind", bound="_Record")


class _Record(SimpleNamespace):
    """Not a tuple, so that a later release can add fields."""

    @classmethod
    def _of(cls: type[_Kind], values: tuple[Any, ...]) -> _Kind:
        return cls(**dict(zip(cls.__annotations__, values, strict=True)))


class PluginInfo(_Record):
    """A manifest that was found."""

    name: str
    version: str
    status: str
    """One of "ok", "unavailable", "invalid", "shadowed" and "disabled"."""
    reason: str
    manifest: str
    loaded: bool


class FallbackInfo(_Record):
    """The calls of one operator that a device left to the host, for one reason."""

    operator: str
    schema: str
    device: _types.device
    dtypes: list[_types.dtype]
    reason: str
    calls: int
    seconds: float
    bytes: int


def add_search_folder(path: str | os.PathLike[str]) -> None:
    """Searches it for plugins before the standard folders."""
    _C.add_search_folder(os.fspath(path))
    _registry.forget_operators()


def installed() -> list[PluginInfo]:
    """Every manifest that was found, best first. No library is loaded."""
    found = list(map(PluginInfo._of, _C.plugins()))
    for plugin in found:
        plugin.manifest = os.fsdecode(plugin.manifest)
    return found


def load(name: str) -> None:
    """Reads the folders again and starts that plugin. A new build takes the old one's place."""
    _C.load_plugin(name)
    _ops.forget_replaced()


def unload(name: str) -> None:
    """Takes it out of service. Its tensors, and the models on its devices, still work."""
    _C.unload_plugin(name)
    _ops.forget_replaced()


def fallbacks() -> list[FallbackInfo]:
    """What has fallen back on any thread, costliest first: the kernels to write, in order."""
    return list(map(FallbackInfo._of, _C.fallbacks()))


def clear_fallbacks() -> None:
    _C.clear_fallbacks()
