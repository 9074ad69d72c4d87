"""The operators named fft_NAME, as torch.fft has them."""

from . import _registry

__getattr__, __dir__ = _registry.module_hooks(globals(), "fft_")
