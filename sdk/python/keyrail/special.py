"""The operators named special_NAME, as torch.special has them."""

from . import _registry

__getattr__, __dir__ = _registry.module_hooks(globals(), "special_")
