"""The operators named fft_NAME, as torch.fft has them."""

from ._registry import module_hooks

__getattr__, __dir__ = module_hooks(globals(), "fft_")
