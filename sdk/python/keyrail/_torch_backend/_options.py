"""What `torch.compile` may pass as `options`."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from .. import _C, _types
from .._functions import choice
from .._model import FALLBACKS


class Options(NamedTuple):
    device: _types.device
    # A value of FALLBACKS.
    fallback: int
    frozen_weights: bool


def read_options(given: Mapping[str, Any]) -> Options:
    if unknown := [name for name in given if name not in Options._fields]:
        known = ", ".join(Options._fields)
        raise ValueError(f'backend="keyrail" has no option {unknown[0]!r}; it has {known}')
    frozen = given.get("frozen_weights", False)
    if not isinstance(frozen, bool):
        raise TypeError(f"frozen_weights must be True or False, got {frozen!r}")
    device = _types.device(str(given.get("device", "cpu")))
    # Fails, with the cause, for a device that cannot be used.
    _C.device_count(device)
    return Options(device, choice("fallback", given.get("fallback", "warn"), FALLBACKS), frozen)
