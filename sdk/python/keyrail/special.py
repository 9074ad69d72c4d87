"""The operators named special_NAME, as torch.special has them."""

from ._registry import module_hooks

__getattr__, __dir__ = module_hooks(globals(), "special_")
