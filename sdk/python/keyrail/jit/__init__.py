"""Compiles Python source to a program that runs without Python. See docs/scripting.md."""

from ._marks import (
    Attribute,
    annotate,
    export,
    ignore,
    interface,
    is_scripting,
    unused,
)
from ._scripted import ScriptFunction, ScriptModule, save, script

__all__ = [
    "Attribute",
    "ScriptFunction",
    "ScriptModule",
    "annotate",
    "export",
    "ignore",
    "interface",
    "is_scripting",
    "save",
    "script",
    "unused",
]
