"""Loads, replaces and unloads plugins while the program runs, and tells what fell back."""

from ._plugins import (
    FallbackInfo,
    PluginInfo,
    add_search_folder,
    clear_fallbacks,
    fallbacks,
    installed,
    load,
    unload,
)

__all__ = [
    "FallbackInfo",
    "PluginInfo",
    "add_search_folder",
    "clear_fallbacks",
    "fallbacks",
    "installed",
    "load",
    "unload",
]
