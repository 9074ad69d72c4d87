"""The examples of docs/python.md and docs/python-interposers.md."""

import collections

import numpy as np
import pytest
from keyrail.nn import functional as F

import keyrail
from keyrail import overrides, tv_tensors


def test_tensors():
    x = keyrail.tensor([[1.0, -2.0], [3.0, 4.0]])
    y = F.relu(x @ x.T).sum(1, keepdim=True)
    x[x < 0] = 0
    assert y.tolist() == [[5], [25]]
    assert keyrail.ops.aten.add.Tensor(x, x, alpha=2)[0].tolist() == [3, 0]


def test_models(fixtures):
    path = fixtures / "pt2/mlp.pt2"
    model = keyrail.load(path, device="cpu", threads=2)
    action = model(np.zeros((1, 48), np.float32))
    assert action.shape == (1, 12)


def test_sharing():
    array = np.zeros((2, 3), np.float32)
    column = keyrail.from_dlpack(array[:, 1])
    column += 1
    assert array.sum() == column.numpy().sum() == 2


def test_a_mode():
    class CountCalls(keyrail.DispatchMode):
        def __init__(self):
            self.counts = collections.Counter()

        def __keyrail_dispatch__(self, func, types, args, kwargs):
            self.counts[str(func)] += 1
            return func(*args, **kwargs)

    x = keyrail.ones(2)
    with keyrail.mode("logging", level="dispatch"), CountCalls() as mode:
        x + x + x
    assert mode.counts == {"aten.add.Tensor": 2}


def test_a_subclass():
    class Angle(keyrail.Tensor):
        @classmethod
        def __keyrail_function__(cls, func, types, args, kwargs):
            if func is keyrail.sin:
                return keyrail.sin(args[0].as_subclass(keyrail.Tensor) * keyrail.pi / 180)
            return super().__keyrail_function__(func, types, args, kwargs)

    right = Angle([45.0]) * 2
    assert type(right) is Angle
    assert keyrail.sin(right).item() == pytest.approx(1)

    def halve(x):
        if overrides.has_override_unary(x):
            return overrides.handle_override(halve, (x,), x)
        return x / 2

    assert type(halve(right)) is Angle


def test_a_wrapper():
    class Constant(keyrail.Tensor):
        def __new__(cls, size, value):
            made = keyrail.Tensor._make_wrapper_subclass(cls, size, dtype=keyrail.float32)
            made.value = value
            return made

        @classmethod
        def __keyrail_dispatch__(cls, func, types, args, kwargs):
            filled = [keyrail.full(a.shape, a.value) if isinstance(a, cls) else a for a in args]
            return func(*filled, **kwargs)

    assert (Constant((2,), 3.0) + 1).tolist() == [4, 4]


def test_names():
    images = keyrail.zeros(8, 3, 4, 4, names=("N", "C", "H", "W"))
    assert images.mean(["H", "W"]).names == ("N", "C")
    assert images.align_to(..., "C").flatten(["H", "W"], "P").names == ("N", "P", "C")


def test_vision_tensors():
    boxes = tv_tensors.BoundingBoxes([[0, 0, 4, 2]], format="XYXY", canvas_size=(8, 8))
    moved = tv_tensors.wrap(boxes + 1, like=boxes)
    assert moved.canvas_size == (8, 8)
