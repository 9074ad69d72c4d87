"""The operators named linalg_NAME, as torch.linalg has them."""

from ._registry import module_hooks

__getattr__, __dir__ = module_hooks(globals(), "linalg_")
