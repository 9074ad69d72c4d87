"""The functions of neural networks, and the mark for a weight."""

from . import functional
from .parameter import Parameter

__all__ = ["Parameter", "functional"]
