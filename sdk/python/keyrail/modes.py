"""Modes: what stands between every call of a thread and its kernel."""

from ._modes import (
    DispatchMode,
    FunctionMode,
    Mode,
    all_same_mode,
    all_same_mode_scope,
    current_mode,
    enable,
    find_outermost_mode,
    mode_stack,
    push,
    restore,
    snapshot,
)

__all__ = [
    "DispatchMode",
    "FunctionMode",
    "Mode",
    "all_same_mode",
    "all_same_mode_scope",
    "current_mode",
    "enable",
    "find_outermost_mode",
    "mode_stack",
    "push",
    "restore",
    "snapshot",
]
