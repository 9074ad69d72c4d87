"""How Python's arguments reach operators. The expected values are NumPy's."""

import copy
import operator
import pickle

import numpy as np
import pytest
from keyrail.nn import functional

import keyrail

A, B = np.array([[5, 7], [2, 9]]), np.array([[1, 2], [3, 4]])
SYMBOLS = "add sub mul truediv floordiv mod pow and_ or_ xor eq ne lt le gt ge"


@pytest.mark.parametrize("name", SYMBOLS.split())
def test_python_operators_take_tensors_and_numbers_on_either_side(name):
    apply = getattr(operator, name)
    a, b = keyrail.tensor(A), keyrail.tensor(B)
    for ours, theirs in (((a, b), (A, B)), ((a, 3), (A, 3)), ((3, b), (3, B))):
        np.testing.assert_allclose(apply(*ours).numpy(), apply(*theirs), rtol=1e-6)


def test_in_place_operators_keep_the_object():
    x = same = keyrail.tensor([7.0])
    x += 1
    x //= 3
    x *= np.float32(2)
    assert x is same
    assert x.add_(1) is x
    assert x.tolist() == [5]


def test_other_operands_are_left_to_python():
    x = keyrail.ones(2)
    assert (x == None) is False  # noqa: E711
    with pytest.raises(TypeError, match="unsupported operand"):
        x + "text"


def test_functions_and_methods_take_pytorchs_keywords():
    x = keyrail.tensor(A)
    assert x.sum(1, keepdim=True).tolist() == A.sum(1, keepdims=True).tolist()
    assert keyrail.sum(input=x, axis=0).tolist() == A.sum(0).tolist()
    assert (x @ x).tolist() == (A @ A).tolist()
    assert x.where(x > 5, 0).tolist() == np.where(A > 5, A, 0).tolist()
    assert x.clamp(keyrail.tensor(3), 7).tolist() == A.clip(3, 7).tolist()


def test_several_results_come_as_a_named_tuple():
    found = keyrail.tensor(A).max(0)
    assert (found.values.tolist(), found.indices.tolist()) == ([5, 9], [0, 1])
    assert isinstance(keyrail.ones(4).split(2), tuple)


def test_out_receives_the_result():
    out = keyrail.empty(2, 2, dtype=keyrail.int64)
    assert keyrail.add(keyrail.tensor(A), 1, out=out) is out
    assert out.tolist() == (A + 1).tolist()


def test_ops_takes_arguments_as_in_the_schema():
    a, b = keyrail.tensor(A), keyrail.tensor(B)
    add = keyrail.ops.aten.add
    assert add.Tensor(a, b, alpha=2).tolist() == add(a, b, alpha=2).tolist() == (A + 2 * B).tolist()
    assert (str(add.Tensor), add.Tensor.overloadpacket) == ("aten.add.Tensor", add)
    with pytest.raises(TypeError, match="at most 2 positional"):
        add.Tensor(a, b, 2)
    with pytest.raises(AttributeError, match=r"no overload 'nope'; it has .*Tensor"):
        _ = add.nope


def test_ops_reaches_a_third_partys_operator(test_plugins):
    x = keyrail.arange(4.0)
    assert keyrail.ops.probe.distance(x, second=x[3:]) == 3
    assert keyrail.ops.probe.double_each_.default([x[:1], x[2:]]) is None
    assert x.tolist() == [0, 1, 4, 6]


def test_a_call_that_fits_no_overload_says_why_for_each():
    with pytest.raises(
        TypeError, match=r"(?s)Tensor.sum\(\).*'keepdim' must be bool, not this str"
    ):
        keyrail.ones(2).sum(0, keepdim="yes")


def test_the_runtimes_warnings_are_pythons():
    with pytest.warns(UserWarning, match=r"resized|new storage"):
        keyrail.add(keyrail.ones(3), 1, out=keyrail.empty(2))


def test_functional_has_pytorchs_defaults():
    x = keyrail.tensor([[[[1.0, -2.0], [3.0, 4.0]]]])
    assert functional.relu(x).flatten().tolist() == [1, 0, 3, 4]
    assert functional.max_pool2d(x, 2).item() == 4
    assert functional.avg_pool2d(x, 2, stride=None).item() == 1.5
    assert functional.dropout(x, training=False).tolist() == x.tolist()
    assert functional.relu(x, inplace=True) is x


def test_what_holds_a_function_can_be_copied_and_pickled():
    relu = keyrail.ops.aten.relu
    held = [keyrail.relu, keyrail.fft.rfft, functional.conv2d, functional.relu, relu, relu.default]
    assert copy.deepcopy(held) == held
    assert pickle.loads(pickle.dumps(held)) == held


def test_questions_about_promotion_have_the_answers_in_the_pytorch_manual():
    integers = keyrail.ones(2, dtype=keyrail.int32)
    assert keyrail.promote_types(keyrail.int32, keyrail.float32) is keyrail.float32
    assert keyrail.promote_types(keyrail.uint8, keyrail.int8) is keyrail.int16
    assert keyrail.result_type(integers, 1.0) is keyrail.float32
    assert keyrail.result_type(integers.byte(), keyrail.tensor(1)) is keyrail.uint8
    assert keyrail.can_cast(keyrail.float64, keyrail.float32)
    assert not keyrail.can_cast(keyrail.float32, keyrail.int32)
    assert not keyrail.can_cast(keyrail.uint8, keyrail.bool)
