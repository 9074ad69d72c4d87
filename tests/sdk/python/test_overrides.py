"""The rules of function overrides, and wrapper subclasses."""

import copy
import inspect
import operator
import pickle

import pytest
from keyrail.nn import functional

import keyrail
from keyrail import overrides
from recording import Boxed, Functions, Kernels

X = keyrail.tensor([1.0, -2.0])


class Sub(keyrail.Tensor):
    pass


class SubSub(Sub):
    pass


class Other(keyrail.Tensor):
    pass


def handled_by(handler, base=keyrail.Tensor):
    cls = type("Handled", (base,), {"__keyrail_function__": classmethod(handler)})
    return cls() if base is object else X.as_subclass(cls)


@pytest.fixture
def asked():
    return []


@pytest.fixture
def declining(asked):
    """Tensors of the types A, B, and A's subclasses A1 and A2, which note that they are asked."""

    def decline(cls, func, types, args, kwargs):
        asked.append(cls.__name__)
        return NotImplemented

    a, b = (type(name, (Sub,), {"__keyrail_function__": classmethod(decline)}) for name in "AB")
    classes = a, b, type("A1", (a,), {}), type("A2", (a,), {})
    return {cls.__name__: X.as_subclass(cls) for cls in classes}


@pytest.fixture(params=["in Python", "in the core"])
def either_route(request, tmp_path):
    """Under a plugin's function mode, the core finds the handlers."""
    if request.param == "in Python":
        yield
    else:
        with keyrail.mode("logging", level="function", file=tmp_path / "calls.log"):
            yield


def test_candidates_come_in_signature_order_with_out_included(declining, asked, either_route):
    with pytest.raises(TypeError):
        keyrail.add(out=declining["A2"], other=declining["B"], input=declining["A1"])
    assert asked == ["A1", "B", "A2"]


@pytest.mark.parametrize(("given", "order"), [("A B A A1", "A1 A B"), ("B A A1 A2", "B A1 A2 A")])
def test_a_type_is_asked_once_and_before_its_base(declining, asked, either_route, given, order):
    with Kernels() as mode, pytest.raises(TypeError, match=r"cat.*" + ", ".join(order.split())):
        keyrail.cat([declining[name] for name in given.split()])
    assert (asked, mode.seen) == (order.split(), [])


def test_the_first_handler_that_does_not_decline_gives_the_result(declining, asked, either_route):
    answering = handled_by(lambda *call: keyrail.tensor(7))
    assert keyrail.cat([declining["A"], answering, declining["B"]]).item() == 7
    assert asked == ["A"]


@pytest.mark.parametrize("apply", [operator.add, operator.eq, operator.floordiv, keyrail.mul])
def test_a_handlers_type_error_is_not_taken_for_declining(apply, either_route):
    error = TypeError("mine")

    def failing(*call):
        raise error

    for operands in ((handled_by(failing), 1), (X, handled_by(failing, object))):
        with pytest.raises(TypeError) as caught:
            apply(*operands)
        assert caught.value is error


def test_comparing_with_none_asks_no_handler(declining, asked):
    with Functions() as mode:
        assert operator.ne(declining["A"], None) is True
    assert asked == mode.seen == []


def test_the_default_handler_wraps_results_in_the_most_derived_type(either_route):
    sub, subsub = X.as_subclass(Sub), X.as_subclass(SubSub)
    assert type(X + sub) is type(sub[0]) is type(functional.relu(sub)) is Sub
    assert type(sub + subsub) is SubSub
    assert {type(part) for part in (*sub.split(1), *sub.max(0))} == {Sub}
    assert sub.max(0).values.item() == 1
    with pytest.raises(TypeError, match="Sub, Other"):
        sub + X.as_subclass(Other)


def test_a_subclass_shares_storage_and_passes_its_attributes_on(either_route):
    sub = X.as_subclass(Sub)
    sub.unit = "metre"
    assert sub.data_ptr() == X.data_ptr()
    for made in (sub * 2, copy.deepcopy(sub), pickle.loads(pickle.dumps(sub))):
        assert (type(made), made.unit) == (Sub, "metre")
    assert repr(sub) == "Sub([ 1., -2.])"


def test_a_subclass_comes_out_of_a_model(fixtures):
    model = keyrail.load(fixtures / "pt2/mlp.pt2")
    (x,) = model.forward.sample_inputs()
    assert type(model(x.as_subclass(Sub))) is Sub


def test_a_handler_that_calls_itself_is_stopped_at_a_stated_depth(either_route):
    endless = handled_by(lambda cls, func, types, args, kwargs: func(*args, **kwargs))
    with pytest.raises(RuntimeError, match="200"):
        endless + 1
    assert (X + 1).tolist() == [2, -1]


def answers(value):
    forms = overrides.has_override([X, value]), overrides.has_override_variadic(X, value)
    return {overrides.has_override_unary(value), *forms}


def test_has_override_is_true_only_where_a_handler_would_run():
    sub = X.as_subclass(Sub)
    for value in (X, 1, "text", None, [sub], Sub, keyrail.nn.Parameter(X), Boxed(X)):
        assert answers(value) == {False}
    assert answers(sub) == answers(handled_by(print, object)) == {True}
    with keyrail.no_subclass():
        assert answers(sub) == {False}
    with Functions():
        assert answers(1) == {True}
        with keyrail.no_function():
            assert answers(sub) == {False}


def twice(x, *, plus=0):
    if overrides.has_override_unary(x):
        return overrides.handle_override(twice, (x,), x, plus=plus)
    return x + x + plus


def test_handle_override_lets_a_function_join(either_route):
    assert twice(handled_by(lambda cls, func, types, args, kwargs: (func, kwargs)), plus=1) == (
        twice,
        {"plus": 1},
    )
    assert twice(handled_by(lambda *call: "duck", object)) == "duck"
    with Functions() as mode:
        result = twice(X.as_subclass(Sub))
    assert (mode.seen, type(result), result.tolist()) == (["twice"], Sub, [2, -4])


def test_handle_override_fails_if_nothing_overrides():
    with pytest.raises(TypeError, match="twice: no function mode"):
        overrides.handle_override(twice, (X,), X)


def test_every_operator_and_method_is_listed_and_can_be_overridden():
    listed = overrides.overridable_functions()
    echo = handled_by(lambda cls, func, *rest: func)
    for function in (function for group in listed.values() for function in group):
        assert function(echo) is function

    def unlisted(holder):
        members = {name: getattr(holder, name) for name in dir(holder) if name[0] != "_"}
        known = set(listed[holder])
        return {n for n, m in members.items() if inspect.isroutine(m) and m not in known}

    assert unlisted(keyrail.Tensor) == {"as_subclass"}
    assert unlisted(functional) == set()
    # None of these computes on a tensor.
    assert unlisted(keyrail) == {
        *("broadcast_shapes", "from_dlpack", "from_numpy", "is_tensor"),
        *("get_default_dtype", "get_num_threads", "set_num_threads", "set_printoptions"),
        *("inference_mode", "is_grad_enabled", "no_grad", "set_grad_enabled", "manual_seed"),
        *("load", "mode", "no_dispatch", "no_function", "no_names", "no_subclass"),
        *("can_cast", "promote_types", "save", "script"),
    }
    assert keyrail.ops.aten.add.Tensor in listed[keyrail.ops]


def test_an_object_that_is_no_tensor_can_take_part(either_route):
    class Duck:
        def __keyrail_function__(self, func, types, args, kwargs):
            return self, func, types

    duck = Duck()
    assert keyrail.mean(duck) == (duck, keyrail.mean, (Duck,))
    assert keyrail.cat([X.as_subclass(Sub), duck]) == (duck, keyrail.cat, (Sub, Duck))
    assert X + duck == duck + X == (duck, keyrail.Tensor.add, (Duck,))
    assert functional.relu(input=duck) == (duck, functional.relu, (Duck,))


def test_a_wrapper_serves_kernels_after_the_dispatch_modes():
    boxed = Boxed(X)
    with Kernels() as mode:
        result = functional.softsign(boxed * 3)
    assert (type(result), result.shape) == (Boxed, (2,))
    assert result.inner.tolist() == pytest.approx([3 / 4, -6 / 7])
    assert [name.split(".")[0] for name in mode.seen] == ["mul", "abs", "add", "div"]


@pytest.mark.parametrize(
    "listed", ["aten::tensor_split.sections", keyrail.ops.aten.tensor_split.sections]
)
def test_a_wrapper_can_ask_for_a_composite_whole(listed):
    class Whole(Boxed):
        __keyrail_operators__ = (listed, "aten::matmul.default", keyrail.ops.aten.linear.default)

        @classmethod
        def __keyrail_dispatch__(cls, func, types, args, kwargs):
            assert func is keyrail.ops.aten.tensor_split.sections
            return [X]

    assert Whole(X).tensor_split(2)[0].tolist() == [1, -2]


@pytest.mark.parametrize(
    ("listed", "error", "words"),
    [
        ("aten::matmul", TypeError, "must be a list"),
        ([keyrail.ops.aten.matmul], TypeError, "must hold overloads"),
        (["matmul"], ValueError, "'matmul', which is no operator"),
        (["aten::nope"], ValueError, "no operator"),
        (["aten::add.Nope"], ValueError, "no operator"),
        (["nope::add"], ValueError, "no operator"),
        ([keyrail.matmul], ValueError, "no operator"),
    ],
)
def test_a_wrapper_that_lists_what_is_no_operator_is_refused(listed, error, words):
    class Whole(Boxed):
        __keyrail_operators__ = listed

    with pytest.raises(error, match=words):
        Whole(X)


def test_a_wrapper_is_copied_by_its_attributes_and_has_no_memory_to_read():
    boxed = Boxed(X)
    for made in (copy.deepcopy(boxed), pickle.loads(pickle.dumps(boxed))):
        assert (type(made), made.inner.tolist()) == (Boxed, [1, -2])
        assert made.inner.data_ptr() != X.data_ptr()
    assert repr(boxed).startswith("Boxed(")
    for read in (boxed.numpy, boxed.tolist, lambda: boxed.as_subclass(Sub)):
        with pytest.raises(TypeError):
            read()
