"""Optimisation is invisible: each program here runs both ways, and is known to be optimised."""

import threading

import numpy as np
import pytest
from keyrail.nn import functional as F

import keyrail
from keyrail import Tensor
from recording import Functions, Kernels


def numbers(*sizes, seed=0):
    keyrail.manual_seed(seed)
    return keyrail.randn(*sizes)


def both(source):
    """A class stands for an instance."""
    subject = source() if isinstance(source, type) else source
    return keyrail.script(subject), keyrail.script(subject, optimize=False)


def assert_close(actual, expected):
    assert actual.shape == expected.shape
    assert keyrail.allclose(actual, expected, rtol=1e-5, atol=1e-6)


class Layer:
    def __init__(self):
        self.weight = keyrail.arange(12.0).view(3, 4).sin()
        self.bias = keyrail.arange(3.0).cos()
        self.gain = 1.0

    def forward(self, x: Tensor) -> Tensor:
        unused = x.exp()  # noqa: F841
        return F.relu(F.linear(x, self.weight * 2, self.bias)) * self.gain


class Stream:
    def __init__(self):
        self.context = keyrail.zeros(0)
        self.total = keyrail.zeros(2)

    def forward(self, x: Tensor) -> Tensor:
        if len(self.context) == 0:
            self.context = keyrail.zeros(2)
        joined = keyrail.cat([self.context, x])
        self.context = joined[-2:]
        self.total.add_(x[:2])
        return joined.sum() + self.total


def test_calls_are_inlined_loops_unrolled_and_branches_taken():
    def square(x: Tensor) -> Tensor:
        return x @ x

    def f(x: Tensor, times: int) -> Tensor:
        for _ in range(times):
            x = square(x) if x.size(0) == 2 else x.sin()
        return x

    fast, plain = both(f)
    for size, times in [(2, 3), (3, 3), (2, 1), (2, 3)]:
        assert_close(fast(numbers(size, size), times), plain(numbers(size, size), times))
    graph = fast.method("forward").optimized_graph(numbers(2, 2), 3)
    assert graph.count("mm(") + graph.count("matmul(") == 3
    assert "sin" not in graph


def test_a_function_mode_sees_what_was_written_and_a_dispatch_mode_what_runs():
    fast, plain = both(Layer)
    x = numbers(2, 4)
    fast(x)
    with Functions() as written:
        fast(x)
    with Functions() as expected:
        plain(x)
    assert written.seen == expected.seen
    with Kernels() as kernels:
        result = fast(x)
    with Kernels() as plain_kernels:
        assert_close(result, plain(x))
    assert 0 < len(kernels.seen) < len(plain_kernels.seen)


def test_subclasses_and_names_see_what_was_written():
    seen = []

    class Watched(Tensor):
        @classmethod
        def __keyrail_function__(cls, func, types, args, kwargs):
            seen.append(func.__name__)
            return super().__keyrail_function__(func, types, args, kwargs)

    fast = keyrail.script(Layer())
    x = numbers(2, 4)
    fast(x)
    assert type(fast(x.as_subclass(Watched))) is Watched
    assert {"linear.default", "relu.default"} <= set(seen)
    assert fast(x.refine_names("N", "C")).names[0] == "N"


def test_a_weight_that_is_written_or_replaced_takes_effect():
    fast, plain = both(Layer)
    x = numbers(5, 4)
    changes = [
        lambda model: model.weight.mul_(-3),
        lambda model: model.bias.add_(1),
        lambda model: setattr(model, "weight", numbers(3, 4, seed=7)),
        lambda model: model.weight.add_(1),
        lambda model: setattr(model, "gain", 0.5),
    ]
    for change in changes:
        before = fast(x)
        change(fast)
        change(plain)
        assert_close(fast(x), plain(x))
        assert not keyrail.allclose(fast(x), before)


def test_no_write_reaches_a_weight_unseen():
    layer = Layer()
    layer.bias = layer.weight[:, 1]
    fast = keyrail.script(layer)
    layer.weight.zero_()
    assert_close(fast.weight, Layer().weight)
    fast.bias.fill_(3)
    assert fast.weight[:, 1].tolist() == [3] * 3
    for array in [fast.weight.numpy(), np.asarray(fast.bias), np.from_dlpack(fast.bias)]:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1


def test_a_weight_that_was_lent_through_dlpack_counts_as_written():
    fast, plain = both(Layer)
    x = numbers(2, 4)
    for model in (fast, plain):
        model(x)
        keyrail.from_dlpack(model.weight.__dlpack__()).neg_()
    assert_close(fast(x), plain(x))
    assert not keyrail.allclose(fast(x), keyrail.script(Layer())(x))


def test_a_weight_counts_though_no_operator_gets_it():
    class Ruler:
        def __init__(self):
            self.marks = keyrail.zeros(2, 3)

        def forward(self, x: Tensor) -> Tensor:
            return x * len(self.marks)

        @keyrail.jit.export
        def owns(self, x: Tensor) -> bool:
            return x is self.marks

    fast = keyrail.script(Ruler())
    assert fast(keyrail.ones(1)).item() == 2
    assert [fast.owns(keyrail.zeros(2, 3)), fast.owns(fast.marks)] == [False, True]
    fast.marks.t_()
    assert fast(keyrail.ones(1)).item() == 3


def test_state_that_never_repeats_is_soon_left_as_written():
    class Counter:
        def __init__(self):
            self.calls = 0

        def forward(self, x: Tensor) -> Tensor:
            unused = x.exp()  # noqa: F841
            self.calls += 1
            return x + self.calls

    fast = keyrail.script(Counter())
    x = keyrail.zeros(1)
    with Kernels() as kernels:
        assert [fast(x).item() for _ in range(200)] == list(range(1, 201))
    assert 170 < kernels.seen.count("exp.default") < 200


def test_state_carries_over_and_a_clone_has_its_own():
    fast, plain = both(Stream)
    assert "aten::cat" in fast.method("forward").optimized_graph(numbers(4))
    assert fast.context.shape == (0,)
    for step in range(4):
        assert_close(fast(numbers(4, seed=step)), plain(numbers(4, seed=step)))
    twin, plain_twin = fast.clone(), plain.clone()
    for step in range(3):
        assert_close(twin(numbers(4, seed=step)), plain_twin(numbers(4, seed=step)))
    assert_close(fast(numbers(4)), plain(numbers(4)))
    assert_close(fast.context, plain.context)


def test_results_are_the_callers_own():
    def f(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return x + 1, keyrail.ones(2), keyrail.tensor([5.0, 6.0])

    fast = keyrail.script(f)
    first = fast(keyrail.zeros(2))
    for result in first[1:]:
        result.zero_()
    second = fast(keyrail.ones(2))
    assert [result.tolist() for result in second] == [[2, 2], [1, 1], [5, 6]]
    assert first[0].tolist() == [1, 1]


def test_results_share_memory_as_they_do_when_written():
    def f(x: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        y = x * 2
        return x, x[1:], y, y[:1]

    fast = keyrail.script(f)
    for start in range(3):
        whole = keyrail.arange(6.0)
        same, view, doubled, head = fast(whole[start : start + 3])
        view.fill_(-1)
        head.fill_(-2)
        assert same.tolist() == whole[start : start + 3].tolist() == [start, -1, -1]
        assert doubled.tolist() == [-2, 2 * start + 2, 2 * start + 4]


def test_inputs_that_share_memory_see_each_others_writes():
    def f(a: Tensor, b: Tensor) -> Tensor:
        before = b * 2
        a.add_(1)
        return b * 2 - before

    fast = keyrail.script(f)
    x = keyrail.zeros(2)
    assert fast(keyrail.zeros(2), keyrail.zeros(2)).tolist() == [0, 0]
    assert fast(x, x).tolist() == [2, 2]
    assert fast(x, x[:]).tolist() == [2, 2]
    assert fast(x, keyrail.zeros(2)).tolist() == [0, 0]
    assert x.tolist() == [3, 3]


def test_an_array_given_twice_sees_its_own_writes():
    def f(a: Tensor, b: Tensor) -> Tensor:
        before = b * 2
        a.add_(1)
        return b * 2 - before

    fast = keyrail.script(f)
    x = np.zeros(3, np.float32)
    assert fast(x[:2], x[:2].copy()).tolist() == [0, 0]
    assert fast(x[:2], x[:2]).tolist() == [2, 2]
    assert fast(x[:2], x[1:]).tolist() == [2, 0]


def test_one_tensor_given_twice_is_told_from_two():
    def f(a: Tensor, b: Tensor) -> Tensor:
        return a + 1 if a is b else a - 1

    fast = keyrail.script(f)
    x = keyrail.zeros(1)
    results = [fast(x, x), fast(x, x.clone()), fast(x, x)]
    assert [result.item() for result in results] == [1, -1, 1]


def test_strides_and_offsets_are_each_calls_own():
    def f(x: Tensor) -> tuple[Tensor, Tensor]:
        return x.reshape(-1) + 1, x.as_strided([2], [1], 0).clone()

    fast, plain = both(f)
    grid = keyrail.arange(12.0).view(3, 4)
    for x in [grid[:2, :2].clone(), grid[:2, :2], grid[1:, 2:], grid[:2, :2].t()] * 2:
        assert [part.tolist() for part in fast(x)] == [part.tolist() for part in plain(x)]


def test_what_depends_on_elements_runs_as_written():
    def branch(x: Tensor) -> Tensor:
        return x + 1 if x.sum() > 0 else x - 1

    def listed(x: Tensor) -> Tensor:
        values: list[float] = x.tolist()
        return x * values[0]

    def worded(x: Tensor) -> str:
        return f"{x}"

    for source in [branch, listed, worded]:
        fast, plain = both(source)
        for value in [3.0, -3.0]:
            x = keyrail.full([1], value)
            assert str(fast(x)) == str(plain(x))
    with pytest.raises(NotImplementedError, match="depends on the elements"):
        keyrail.script(branch).method("forward").optimized_graph(keyrail.ones(1))


def test_a_decomposition_reads_each_calls_own_elements(test_plugins):
    def loss(scores: Tensor, lengths: Tensor) -> Tensor:
        one = keyrail.tensor([1])
        return keyrail.ops.aten.ctc_loss(scores, one, lengths, one)

    def share(x: Tensor, q: Tensor) -> Tensor:
        return keyrail.quantile(x, q)

    def foreign(x: Tensor) -> Tensor:
        return keyrail.ops.probe.times_first(x)

    fast, plain = both(loss)
    for length in [4, 2]:
        arguments = numbers(4, 1, 3).log_softmax(2), keyrail.tensor([length])
        assert_close(fast(*arguments), plain(*arguments))

    fast = keyrail.script(share)
    assert fast(keyrail.ones(1), keyrail.tensor([0.5])).tolist() == [1]
    with pytest.raises(ValueError, match="q must be from 0 to 1"):
        fast(keyrail.ones(1), keyrail.tensor([2.0]))

    fast = keyrail.script(foreign)
    assert [fast(keyrail.tensor([first, 1.0])).tolist() for first in (2, 3)] == [[4, 2], [9, 3]]


def test_a_view_with_wider_elements_checks_each_calls_offset():
    def f(x: Tensor) -> Tensor:
        return keyrail.view_as_complex(x)

    fast = keyrail.script(f)
    row = keyrail.arange(4.0)
    assert [fast(row[:2]).item(), fast(row[2:]).item()] == [1j, 2 + 3j]
    with pytest.raises(ValueError, match="view_as_complex"):
        fast(row[1:3])


def test_a_script_prints_in_every_call(capfd):
    def f(x: Tensor) -> Tensor:
        print("here", x.device.type)
        return x

    fast = keyrail.script(f)
    for _ in range(3):
        fast(keyrail.ones(1))
    assert capfd.readouterr().out == "here cpu\n" * 3


def test_a_script_is_told_the_true_device():
    def f(x: Tensor) -> tuple[str, bool, Tensor]:
        y = x + 1
        return y.device.type, y.is_cpu, keyrail.zeros(1, device=y.device)

    fast = keyrail.script(f)
    fast.method("forward").optimized_graph(keyrail.ones(1))
    name, is_cpu, made = fast(keyrail.ones(1))
    assert (name, is_cpu, made.tolist()) == ("cpu", True, [0])


def test_random_numbers_are_those_of_a_plain_run():
    def f(x: Tensor) -> Tensor:
        return x + keyrail.rand(3) + keyrail.rand(3)

    x = keyrail.zeros(3)
    draws = []
    for script in both(f):
        keyrail.manual_seed(5)
        draws.append([script(x).tolist() for _ in range(3)])
    assert draws[0] == draws[1]
    assert draws[0][0] != draws[0][1]


def test_an_error_is_the_one_that_a_plain_run_gives():
    def f(table: Tensor, rows: Tensor) -> Tensor:
        return F.embedding(rows, table) + 1

    errors = []
    for script in both(f):
        assert script(keyrail.ones(2, 1), keyrail.tensor([1])).tolist() == [[2]]
        with pytest.raises(IndexError) as caught:
            script(keyrail.ones(2, 1), keyrail.tensor([2]))
        errors.append(str(caught.value))
        assert script(keyrail.ones(2, 1), keyrail.tensor([0])).tolist() == [[2]]
    assert errors[0] == errors[1]


def test_threads_share_a_model_over_more_shapes_than_it_keeps():
    fast, plain = both(Layer)
    inputs = [numbers(rows, 4, seed=rows) for rows in range(1, 50)]
    expected = [plain(x) for x in inputs]
    wrong = []

    def work():
        for x, right in zip(inputs, expected, strict=True):
            if not all(keyrail.allclose(fast(x), right, atol=1e-5) for _ in range(3)):
                wrong.append(len(x))

    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert wrong == []


def test_a_call_does_not_fail_for_memory_that_only_the_next_one_needs():
    class Greedy:
        def __init__(self):
            self.has_run = False

        def forward(self, x: Tensor) -> Tensor:
            if self.has_run:
                return x.expand(1 << 46).exp().sum()
            self.has_run = True
            return x + 1

    greedy = keyrail.script(Greedy())

    assert greedy(keyrail.ones(1)).item() == 2
    with pytest.raises(MemoryError):
        greedy(keyrail.ones(1))
