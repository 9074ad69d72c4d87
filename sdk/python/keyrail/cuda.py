"""The questions that PyTorch code asks before it uses a GPU."""

from . import _C, _types


def device_count() -> int:
    try:
        return _C.device_count("cuda")
    except RuntimeError:
        return 0


def is_available() -> bool:
    return device_count() > 0


def synchronize(device: _types.device | str | int | None = None) -> None:
    """Waits for the work that this thread has queued there."""
    _C.synchronize(_types.device("cuda", device) if isinstance(device, int | None) else device)
