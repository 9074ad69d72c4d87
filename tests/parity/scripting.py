"""Scripts live modules, and compares them with eager PyTorch."""

import copy

import pytest
import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only

import keyrail

X = torch.linspace(-1, 2, 8).reshape(2, 4)


def check(module, *arguments, calls=1):
    """Scripts it, and compares each call with that of an eager copy."""
    arguments = arguments or (X,)
    eager = copy.deepcopy(module)
    scripted = keyrail.script(module)
    for _ in range(calls):
        actual = scripted(*tree_map_only(Tensor, keyrail.tensor, arguments))
        with torch.no_grad():
            expected = eager(*arguments)
        actual = tree_map_only(keyrail.Tensor, torch.from_dlpack, actual)
        torch.testing.assert_close(actual, expected)
    return scripted


def holding(forward, **attributes):
    """A module with this `forward` and these attributes."""
    module = type("Holder", (nn.Module,), {"forward": forward})()
    for name, value in attributes.items():
        setattr(module, name, value)
    return module


def refused(subject, words):
    with pytest.raises((RuntimeError, TypeError), match=words):
        keyrail.script(subject)


def layers():
    return [nn.Linear(4, 4), nn.ReLU(), nn.Linear(4, 4, bias=False)]
