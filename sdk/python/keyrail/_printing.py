"""Tensors as text."""

from typing import Any

from . import _C

_DEFAULTS = {"precision": 4, "threshold": 1000, "edgeitems": 3, "linewidth": 80, "sci_mode": None}
_MOST = (1 << 31) - 1
_PROFILES: dict[str, dict[str, Any]] = {
    "default": _DEFAULTS,
    "short": _DEFAULTS | {"precision": 2, "edgeitems": 2},
    "full": _DEFAULTS | {"threshold": _MOST},
}
_options: dict[str, Any] = dict(_DEFAULTS)


def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    profile: str | None = None,
    sci_mode: bool | None = None,
) -> None:
    if profile is not None and profile not in _PROFILES:
        raise ValueError(f"profile must be one of {', '.join(_PROFILES)}, got {profile!r}")
    changes = {} if profile is None else dict(_PROFILES[profile])
    for name, number in zip(_DEFAULTS, (precision, threshold, edgeitems, linewidth), strict=False):
        if number is not None:
            if number < 0:
                raise ValueError(f"{name} cannot be negative, got {number}")
            changes[name] = int(min(number, _MOST))
    _options.update(changes, sci_mode=sci_mode)


def to_text(tensor: _C.TensorBase) -> str:
    return _C.to_text(tensor, **_options)
