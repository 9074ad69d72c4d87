"""The functions of neural networks, and the mark for a weight."""

from . import functional
from ._parameter import Parameter

__all__ = ["Parameter", "functional"]
