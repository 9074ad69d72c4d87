"""The operators named linalg_NAME, as torch.linalg has them."""

from . import _registry

__getattr__, __dir__ = _registry.module_hooks(globals(), "linalg_")
