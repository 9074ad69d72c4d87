"""Loads, replaces and unloads plugins while the program runs, and tells what fell back."""

from __future__ import annotations

import os
from typing import NamedTuple

from . import _C, _types, ops

__all__ = ["Fallback", "Plugin", "clear_fallbacks", "fallbacks", "installed", "load", "unload"]


class Plugin(NamedTuple):
    name: str
    version: str
    status: str
    """One of "ok", "unavailable", "invalid", "shadowed" and "disabled"."""
    reason: str
    manifest: str
    loaded: bool


class Fallback(NamedTuple):
    """The calls of one operator that a device left to the host, for one reason."""

    operator: str
    schema: str
    device: _types.device
    dtypes: list[_types.dtype]
    reason: str
    calls: int
    seconds: float
    bytes: int


def installed() -> list[Plugin]:
    """Every manifest that was found, best first. No library is loaded."""
    found = map(Plugin._make, _C.plugins())
    return [plugin._replace(manifest=os.fsdecode(plugin.manifest)) for plugin in found]


def load(name: str) -> None:
    """Reads the folders again and starts that plugin. A new build takes the old one's place."""
    _C.load_plugin(name)
    ops._forget_replaced()


def unload(name: str) -> None:
    """Takes it out of service. Its tensors, and the models on its devices, still work."""
    _C.unload_plugin(name)
    ops._forget_replaced()


def fallbacks() -> list[Fallback]:
    """What has fallen back on any thread, costliest first: the kernels to write, in order."""
    return list(map(Fallback._make, _C.fallbacks()))


def clear_fallbacks() -> None:
    _C.clear_fallbacks()
