"""Fixtures for the tests of the Python package."""

import pytest
import torch


@pytest.fixture
def without_pytorchs_compiler(monkeypatch):
    torch.manual_seed(0)
    for name in ("_jit_script_compile", "_jit_script_class_compile", "ConcreteModuleTypeBuilder"):
        monkeypatch.setattr(torch._C, name, None)
