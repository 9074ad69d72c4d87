"""The rules of modes."""

import gc
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from keyrail.nn import functional

import keyrail
from keyrail import modes
from recording import Boxed, Functions, Kernels

X = keyrail.tensor([1.0, -2.0])
LEVELS = pytest.mark.parametrize(
    ("kind", "level"), [(Functions, "function"), (Kernels, "dispatch")]
)


def function_mode(handler):
    return type("Custom", (keyrail.FunctionMode,), {"__keyrail_function__": handler})()


def dispatch_mode(handler):
    return type("Custom", (keyrail.DispatchMode,), {"__keyrail_dispatch__": handler})()


def in_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


class Marked(keyrail.Tensor):
    pass


def test_in_each_stack_the_last_entered_runs_first():
    seen = []
    with Kernels("a ", seen), Functions("b ", seen), Kernels("c ", seen), Functions("d ", seen):
        X + X
    assert seen == ["d add", "b add", "c add.Tensor", "a add.Tensor"]


def test_a_plugins_mode_takes_its_place_among_pythons(tmp_path):
    def doubling(self, func, types, args, kwargs):
        assert func is keyrail.neg
        return func(*args) * 2

    log = tmp_path / "calls.log"
    for order, calls in ((1, ["neg", "mul"]), (-1, ["neg"])):
        pair = keyrail.mode("logging", level="function", file=log), function_mode(doubling)
        with pair[::order][0], pair[::order][1]:
            result = keyrail.neg(X)
        assert result.tolist() == [-2, 4]
        assert [line.split("::")[1][:3] for line in log.read_text().splitlines()] == calls


@pytest.mark.parametrize("make", [function_mode, dispatch_mode])
def test_a_mode_is_off_the_stack_in_its_handler_and_back_after_an_error(make):
    level = "function" if make is function_mode else "dispatch"
    error = KeyError("mine")

    def failing(self, func, types, args, kwargs):
        assert modes.mode_stack(level) == [below]
        raise error

    with (Functions if make is function_mode else Kernels)() as below, make(failing) as top:
        with pytest.raises(KeyError) as caught:
            X + X
        assert caught.value is error
        assert modes.mode_stack(level) == [top, below]


def test_a_function_mode_sees_factories_but_not_inside_a_composite():
    with Functions() as mode:
        functional.hardswish(keyrail.zeros(2))
        keyrail.tensor([1]).tolist()
    assert mode.seen == ["zeros", "hardswish", "tensor", "tolist"]


def test_a_function_mode_is_shown_the_function_and_objects_as_written():
    echo = function_mode(lambda self, *call: call)
    with echo:
        first, second = keyrail.cat([X, X], dim=0), X + 1
    assert first == (keyrail.cat, (), ([X, X],), {"dim": 0})
    assert second == (keyrail.Tensor.add, (), (X, 1), {})


def test_a_dispatch_mode_is_shown_operators_with_their_schemas_arguments():
    calls = []

    def noting(self, func, types, args, kwargs):
        calls.append((func, args, kwargs))
        return func(*args, **kwargs)

    with dispatch_mode(noting):
        keyrail.add(X, other=X, alpha=2)
    assert calls == [(keyrail.ops.aten.add.Tensor, (X, X), {"alpha": 2})]


def test_a_function_mode_can_run_a_decomposition_with_itself_active():
    seen = []

    def opening(self, func, types, args, kwargs):
        seen.append(func.__name__.partition(".")[0])
        parts = self.decompose(func, args, kwargs) if func in closed else NotImplemented
        return func(*args, **kwargs) if parts is NotImplemented else parts

    closed = (functional.hardswish, keyrail.hardswish, keyrail.neg)
    with function_mode(opening):
        result = keyrail.neg(functional.hardswish(X))
    assert result.tolist() == pytest.approx([-2 / 3, 1 / 3])
    assert seen[:2] == ["hardswish", "hardswish"]
    assert {"add", "mul", "neg"} <= set(seen)


def test_a_function_mode_that_declines_hands_the_call_to_overrides_not_to_the_next_mode():
    class Answering(keyrail.Tensor):
        @classmethod
        def __keyrail_function__(cls, *call):
            return "overridden"

    with Functions() as below, function_mode(lambda *call: NotImplemented):
        assert X.as_subclass(Answering) + 1 == "overridden"
        with pytest.raises(TypeError, match='add: the mode "Custom" declined'):
            X + 1
    assert below.seen == []


@LEVELS
def test_push_records_the_inner_mode_and_the_ancestors(kind, level):
    with modes.push(kind("a")), modes.push(kind("b")), modes.push(kind("c")) as top:
        assert modes.current_mode(level) is top
    gc.collect()
    assert top.inner.label == "b"
    assert [mode.label for mode in top.ancestors] == ["b", "a"]
    assert top.ancestors[1].inner is None


@LEVELS
def test_enable_takes_the_slot_only_when_it_is_free_or_given_up(kind, level):
    first, second = kind(), kind()
    with modes.enable(first):
        with modes.enable(first):
            assert modes.mode_stack(level) == [first]
        with pytest.raises(ValueError, match=f"(?s){kind.__name__}.*push"), modes.enable(second):
            pass
        for options in ({"replace": first}, {"ignore_preexisting": True}):
            with modes.enable(second, **options):
                assert modes.mode_stack(level) == [second]
        with modes.enable(None, replace=first):
            X + X
        assert modes.mode_stack(level) == [first]
    assert first.seen == []


def test_a_subclass_with_a_handler_can_be_enabled_and_nothing_else():
    with modes.enable(Marked):
        assert type(keyrail.zeros(1)) is Marked
    with modes.enable(Boxed):
        assert type(X + X) is Boxed
    for refused in (keyrail.nn.Parameter, keyrail.FunctionMode(), object(), int):
        with pytest.raises(TypeError, match=r"handler|does not define"):
            modes.enable(refused)


@LEVELS
def test_restore_enters_a_mode_again_with_its_ancestors(kind, level):
    with kind() as outer, kind() as inner:
        pass
    with modes.restore(inner):
        assert modes.mode_stack(level) == [inner, outer]
    with outer, modes.restore(inner):
        assert modes.mode_stack(level) == [inner, outer]
    with pytest.raises(ValueError, match="never entered"), modes.restore(kind()):
        pass
    with kind(), pytest.raises(ValueError, match="not one of its ancestors"), modes.restore(inner):
        pass


def test_the_outermost_mode_has_all_the_others_as_ancestors():
    with Kernels() as first, Kernels() as last:
        pass
    with Kernels() as unrelated:
        pass
    assert modes.find_outermost_mode([first, None, last, last]) is last
    assert modes.find_outermost_mode([None]) is None
    for others in ([last, unrelated], [last, Kernels()]):
        with pytest.raises(ValueError, match="Kernels"):
            modes.find_outermost_mode(others)
    assert modes.all_same_mode([first, first])
    assert not modes.all_same_mode([first, last])
    assert modes.all_same_mode_scope([first, last], last)
    assert not modes.all_same_mode_scope([first, last], first)


@pytest.mark.parametrize(
    ("switch", "expected"),
    [
        (keyrail.no_dispatch, (["add"], Marked)),
        (keyrail.no_subclass, (["add", "add.Tensor"], keyrail.Tensor)),
        (keyrail.no_function, (["add.Tensor"], keyrail.Tensor)),
    ],
)
def test_each_switch_turns_off_its_own_steps_even_for_modes_entered_later(switch, expected):
    seen, x = [], X.as_subclass(Marked)
    with switch(), Functions("", seen), Kernels("", seen):
        result = x + x
    assert (seen, type(result)) == expected


def test_no_dispatch_turns_off_wrappers():
    with keyrail.no_dispatch(), pytest.raises(TypeError, match=r"Boxed.*no storage"):
        Boxed(X) + 1


def test_a_weaker_switch_turns_nothing_back_on():
    with Functions() as mode, keyrail.no_function():
        with keyrail.no_subclass():
            X + X
        assert type(X.as_subclass(Marked) + 1) is keyrail.Tensor
    assert mode.seen == []


def test_a_new_thread_starts_clean_and_a_snapshot_carries_modes_and_switches():
    x = X.as_subclass(Marked)
    with Kernels() as mode, keyrail.no_subclass():
        assert type(in_thread(lambda: x + x)) is Marked
        snapshot = modes.snapshot()
    assert mode.seen == []

    def work():
        with snapshot:
            return x + x

    assert type(in_thread(work)) is keyrail.Tensor
    assert mode.seen == ["add.Tensor"]


@LEVELS
def test_leaving_out_of_order_or_from_another_thread_changes_nothing(kind, level):
    scope = modes.enable(kind())
    with scope as first, kind() as second, kind() as third:
        for leave in (second.__exit__, scope.__exit__, lambda: in_thread(third.__exit__)):
            with pytest.raises(ValueError, match="cannot leave"):
                leave()
            assert modes.mode_stack(level) == [third, second, first]


def test_modes_from_the_environment_lie_under_every_stack_unseen(run_script):
    source = """
        import threading, keyrail
        class PassOn(keyrail.FunctionMode):
            def __keyrail_function__(self, func, types, args, kwargs):
                return func(*args, **kwargs)
        def work():
            with keyrail.modes.enable(PassOn()) as mode:
                assert keyrail.modes.mode_stack("function") == [mode] and mode.inner is None
                keyrail.ones(3)
        work()
        threading.Thread(target=work).start()
    """
    log = run_script(source, KEYRAIL_MODES="logging:level=function").stderr
    assert [line.split("(")[0].split()[-1] for line in log.splitlines()] == ["aten::ones"] * 2


@pytest.mark.parametrize("make", [function_mode, dispatch_mode])
def test_threads_take_turns_in_a_shared_mode_unless_it_is_thread_safe(make):
    inside, crowds = [], []

    def lingering(self, func, types, args, kwargs):
        inside.append(self)
        meet()
        crowds.append(len(inside))
        meet()
        inside.pop()
        return func(*args, **kwargs)

    def work(mode):
        with mode:
            X + X

    for thread_safe, most in ((False, 1), (True, 3)):
        mode = make(lingering)
        mode.thread_safe = thread_safe
        meet = threading.Barrier(3, timeout=60).wait if thread_safe else lambda: time.sleep(0.005)
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(work, [mode] * 3))
        assert max(crowds) == most


@LEVELS
def test_a_mode_sees_the_calls_inside_a_model(kind, level, fixtures):
    model = keyrail.load(fixtures / "pt2/mlp.pt2")
    inputs = model.forward.sample_inputs()
    with kind() as mode:
        result = model(*inputs)
    assert sum(name.startswith(("linear", "addmm")) for name in mode.seen) == 3
    assert (result - model(*inputs)).abs().max() < 1e-5


def test_a_handlers_error_comes_out_of_a_model_unchanged(fixtures):
    model = keyrail.load(fixtures / "pt2/mlp.pt2")
    inputs = model.forward.sample_inputs()
    with dispatch_mode(lambda *call: 1 / 0), pytest.raises(ZeroDivisionError):
        model(*inputs)


@pytest.mark.parametrize("result", ["text", None, 1.0, (X, X)])
def test_a_result_that_does_not_fit_the_schema_names_the_mode(result):
    with dispatch_mode(lambda *call: result), pytest.raises(TypeError, match=r"(?s)add.*Custom"):
        X + X


def test_a_mode_lives_while_it_is_entered_and_no_longer():
    reference = weakref.ref(Kernels().__enter__())
    X + X
    assert reference().seen == ["add.Tensor"]
    reference().__exit__()
    assert reference() is None


def test_an_option_that_is_none_is_left_out(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    with keyrail.mode("logging", file=None):
        X + X
    assert "aten::add" in capfd.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_plugins_wrapper_type_is_enabled_as_a_dispatch_mode():
    wrapper = type(keyrail.ops.int8_weight.wrap(keyrail.ones(1, 1)))
    with modes.enable(wrapper) as entered:
        assert modes.mode_stack("dispatch") == [entered]


def test_bad_options_are_errors(tmp_path):
    with pytest.raises(TypeError, match="filter"):
        keyrail.mode("logging", filter=["add", "mul"])
    with pytest.raises(ValueError, match=r"(?s)colour.*filter"):
        keyrail.mode("logging", colour="red")
    with pytest.raises(LookupError, match="nope"):
        keyrail.mode("nope")
    with pytest.raises(OSError, match="absent"):
        keyrail.mode("logging", file=tmp_path / "absent/calls.log")
    with pytest.raises(OSError, match="/dev/full"), keyrail.mode("logging", file="/dev/full"):
        X + X


def test_mode_of_a_tensor_is_the_operator_of_that_name():
    values, indices = keyrail.mode(keyrail.tensor([[1, 7, 7], [2, 2, 5]]), dim=1)
    assert (values.tolist(), indices.shape) == ([7, 2], (2,))
    with pytest.raises(TypeError, match="given by name"):
        keyrail.mode("logging", "dispatch")
