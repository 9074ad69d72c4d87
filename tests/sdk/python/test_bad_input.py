"""Bad input is an exception that names the operator and the values, and nothing is lost."""

import numpy as np
import pytest

import keyrail

HUGE = 1 << 40


def counted():
    return keyrail.arange(6)


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda x: x[6], IndexError, r"aten::select.* 6 .*\[6\]"),
        (lambda x: x[[0, -7]], IndexError, "aten::index.*-7.* 6"),
        (lambda x: x.__setitem__([9], 1), IndexError, "aten::index_put_.* 9 "),
        (lambda x: x.gather(0, keyrail.tensor([HUGE])), IndexError, f"aten::gather.*{HUGE}"),
        (lambda x: x[1 << 70], IndexError, str(1 << 70)),
        (lambda x: x[0, 0], IndexError, "too many indices"),
        (lambda x: x[0.5], IndexError, "float"),
        (lambda x: x[::-1], ValueError, "-1"),
        (lambda x: x.sum(1), IndexError, "aten::sum.* 1 "),
        (lambda x: x // 0, RuntimeError, "aten::div.*zero"),
        (lambda x: 1 % x, RuntimeError, "aten::remainder.*zero"),
        (lambda x: keyrail.empty(HUGE, HUGE), RuntimeError, f"aten::empty.*{HUGE}"),
        (lambda x: x[:1].expand(HUGE, HUGE), RuntimeError, f"aten::expand.*{HUGE}"),
        (lambda x: keyrail.zeros(1 << 70), RuntimeError, f"aten::zeros.*{1 << 70}"),
        (lambda x: keyrail.zeros(-1), RuntimeError, "(?s)-1.*aten::zeros"),
        (lambda x: x.view(4), RuntimeError, r"aten::view.*\[4\]"),
        (lambda x: x + x[:4], RuntimeError, r"aten::add.*\[6\].*\[4\]"),
        (lambda x: x[1:].add_(x[:-1]), RuntimeError, "aten::add_.*partly overlaps"),
        (lambda x: keyrail.neg(x[1:], out=x[:-1]), RuntimeError, "aten::neg.*partly overlaps"),
        (lambda x: x.expand(2, 6).add_(1), RuntimeError, "aten::add_.*expanded"),
        (lambda x: x.add_(0.5), RuntimeError, "aten::add_.*float32.*int64"),
        (lambda x: keyrail.empty(1 << 48, dtype=bool), MemoryError, f"aten::empty.*{1 << 48}"),
        (lambda x: x.to("nowhere"), RuntimeError, "nowhere"),
        (lambda x: x.item(), RuntimeError, r"item.*\[6\]"),
    ],
)
def test_a_bad_call_names_its_cause_and_changes_nothing(call, kind, words):
    x = counted()
    with pytest.raises(kind, match=words):
        call(x)
    assert x.tolist() == [0, 1, 2, 3, 4, 5]


def test_two_imports_of_one_array_are_seen_to_overlap():
    x = counted()
    array = x.numpy()
    with pytest.raises(RuntimeError, match="partly overlaps"):
        keyrail.from_numpy(array[1:]).add_(keyrail.from_numpy(array[:-1]))
    with pytest.raises(RuntimeError, match="partly overlaps"):
        x[1:].copy_(keyrail.from_numpy(array[:-1]))
    square = np.arange(4).reshape(2, 2)
    keyrail.mm(*map(keyrail.from_numpy, (square, square)), out=keyrail.from_numpy(square))
    assert square.tolist() == [[2, 3], [6, 11]]


@pytest.mark.parametrize(
    "write",
    [
        lambda x: x.add_(1),
        lambda x: x[0].fill_(1),
        lambda x: x.__setitem__([0], 1),
        lambda x: keyrail.exp(x, out=x),
    ],
)
def test_read_only_memory_is_not_written(write):
    memory = bytes(8)
    with pytest.raises(RuntimeError, match=r"aten::.*read-only"):
        write(keyrail.from_numpy(np.frombuffer(memory, np.float32)))
    assert not any(memory)


def test_data_that_is_no_tensor_is_refused():
    endless = []
    endless += [endless, endless]
    for data, words in (([[1], [1, 2]], "ragged"), ([1, [2]], "mixes"), (endless, "64")):
        with pytest.raises(ValueError, match=words):
            keyrail.tensor(data)
    with pytest.raises(TypeError, match="str"):
        keyrail.tensor(["1"])
    with pytest.raises(RuntimeError, match=r"300.*int8"):
        keyrail.tensor([300], dtype=keyrail.int8)


def test_no_object_can_be_made_that_holds_no_tensor():
    for make in (keyrail._C.TensorBase, lambda: object.__new__(keyrail.Tensor)):
        with pytest.raises(TypeError):
            make()
