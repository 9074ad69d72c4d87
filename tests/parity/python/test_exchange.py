"""Sharing memory with PyTorch."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import keyrail

DTYPES = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128"


@pytest.mark.parametrize("dtype", DTYPES.split())
def test_a_strided_view_is_shared_there_and_back(dtype):
    whole = torch.zeros(4, 6, dtype=getattr(torch, dtype))
    view = whole[1:, ::2].T
    ours = keyrail.from_dlpack(view)
    assert (ours.dtype, ours.shape, ours.stride()) == (getattr(keyrail, dtype), (3, 3), (2, 6))
    ours[2, 0] = 1
    torch.from_dlpack(ours[1:])[0, 2] = 1
    assert whole.nonzero().tolist() == [[1, 4], [3, 2]]


@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3)])
def test_a_tensor_with_one_element_or_none_crosses(shape):
    assert keyrail.from_dlpack(torch.ones(shape)).tolist() == torch.ones(shape).tolist()
    assert torch.from_dlpack(keyrail.ones(shape)).tolist() == torch.ones(shape).tolist()


def test_an_expanded_view_stays_one():
    ours = keyrail.from_dlpack(torch.ones(1).expand(3))
    with pytest.raises(RuntimeError, match="expanded"):
        ours.add_(1)


def test_pytorch_can_be_imported_after_keyrail_has_computed():
    source = """
import keyrail
ours = keyrail.ones(300, 300) @ keyrail.ones(300, 300)
import torch
assert torch.equal(torch.from_dlpack(ours), torch.ones(300, 300) @ torch.ones(300, 300))
"""
    environment = os.environ | {"PYTHONPATH": str(Path(keyrail.__file__).parents[1])}
    subprocess.run([sys.executable, "-c", source], env=environment, check=True, timeout=300)
