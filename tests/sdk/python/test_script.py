"""keyrail.script without PyTorch: functions, names, marks, errors, devices and saving."""

import functools
import inspect
import math
import threading
from math import pi
from typing import Final

import pytest
from keyrail.jit import annotate, ignore, is_scripting, unused
from keyrail.nn import functional as F

import keyrail
from keyrail import Tensor
from recording import Functions, Kernels

SCALE: Final = 3
SIZES: Final[tuple[int, int]] = (2, 1)
VARIABLE = 3
TABLE = {"a": 1}
X = keyrail.tensor([[1.0, -2.0], [3.0, 4.0]])


@keyrail.script
def clipped(x: Tensor, limit: float = 2.0, *, flip: bool = False) -> Tensor:
    """Its own words."""
    return (-x if flip else x).clamp(max=limit)


def test_a_function_takes_its_arguments_as_in_python():
    assert clipped(X).tolist() == [[1, -2], [2, 2]]
    assert clipped(X, flip=True, limit=0).tolist() == [[-1, 0], [-3, -4]]
    assert (clipped.__name__, clipped.__doc__) == ("clipped", "Its own words.")
    assert "aten::clamp" in clipped.graph()
    with pytest.raises(TypeError, match="limit"):
        clipped(X, "high")


def test_a_script_calls_plain_functions_closures_and_other_scripts():
    def twice(x):
        # type: (Tensor) -> Tensor
        return x * 2

    def f(x: "Tensor", n: int | None = None) -> list[Tensor]:
        results = annotate(list[Tensor], [])
        for _ in range(1 if n is None else n):
            x = twice(clipped(x))
            results.append(x.sum())
        return results

    assert [each.item() for each in keyrail.script(f)(X, 2)] == [6, 4]


def test_names_spaces_give_operators_functions_and_constants():
    def f(x: Tensor) -> tuple[Tensor, Tensor, Tensor, float]:
        rows = F.softmax(F.relu(keyrail.ops.aten.neg(x)), dim=1)
        normal = F.layer_norm(x, [2])
        return rows, normal, keyrail.zeros(SIZES, dtype=keyrail.int32), math.sqrt(pi * math.e)

    actual, expected = keyrail.script(f)(X), f(X)

    assert all(map(keyrail.equal, actual[:3], expected[:3]))
    assert (actual[2].dtype, actual[3]) == (keyrail.int32, expected[3])


def test_a_name_space_says_what_it_lacks():
    def f(x: Tensor):
        return math.no_such_thing(x)

    with pytest.raises(RuntimeError, match="no_such_thing"):
        keyrail.script(f)


def test_a_script_calls_a_plugins_operator(test_plugins):
    def f(x: Tensor):
        return keyrail.ops.probe.distance(x, second=x[3:])

    assert keyrail.script(f)(keyrail.arange(6.0)) == 3


def test_a_slice_object_is_an_index():
    def f(x: Tensor, items: list[int]) -> tuple[Tensor, list[int]]:
        return x[slice(None, 1), slice(1, None, 1)], items[slice(0, 4, 2)]

    def bad(x: Tensor):
        return x[slice("a", None)]

    corner, items = keyrail.script(f)(X, [5, 6, 7, 8, 9])

    assert (corner.tolist(), items) == ([[-2]], [5, 7])
    with pytest.raises(RuntimeError, match="str"):
        keyrail.script(bad)


class OutOfCheeseError(ValueError):
    pass


def test_raise_keeps_the_class_and_the_message():
    def f(n: int) -> int:
        if n < 0:
            raise OutOfCheeseError(f"{n} left")
        if n == 0:
            raise IndexError("none")
        return n

    scripted = keyrail.script(f)

    assert scripted(1) == 1
    with pytest.raises(RuntimeError, match=r"test_script\.OutOfCheeseError: -2 left"):
        scripted(-2)
    with pytest.raises(IndexError, match=r"builtins\.IndexError: none"):
        scripted(0)


def test_only_an_exception_can_be_raised():
    def f(n: int):
        raise n

    with pytest.raises(RuntimeError, match="exception"):
        keyrail.script(f)


def test_pythons_other_built_ins_are_refused_by_name():
    def f(items: list[int]) -> int:
        return next(items)

    def raises() -> None:
        raise PermissionError("locked")

    with pytest.raises(RuntimeError, match="next cannot be called in a script"):
        keyrail.script(f)
    with pytest.raises(RuntimeError, match=r"builtins\.PermissionError: locked"):
        keyrail.script(raises)()


def test_a_global_is_a_constant_only_if_it_is_final():
    def final() -> int:
        return SCALE * SIZES[0]

    def variable() -> int:
        return VARIABLE

    def table() -> int:
        return TABLE["a"]

    assert keyrail.script(final)() == 6
    for function in (variable, table):
        with pytest.raises(RuntimeError, match=r"(?is)a Python (int|dict).*pass it.*constant"):
            keyrail.script(function)


def test_an_ignored_function_runs_in_python(tmp_path):
    seen = []

    @ignore
    def note(x: Tensor, *, label: str = "x") -> dict[str, float]:
        seen.append(x.tolist())
        return {label: len({*x.flatten().tolist()})}

    def f(x: Tensor) -> float:
        return note(x * 0)["x"] + note(x, label="y")["y"]

    scripted = keyrail.script(f)

    assert scripted(X) == 5.0
    assert seen == [[[0, 0], [0, 0]], X.tolist()]
    with pytest.raises(RuntimeError, match="note"):
        keyrail.save(scripted, tmp_path / "f.safetensors")
    assert not list(tmp_path.iterdir())


def test_an_ignored_function_is_held_to_its_annotations_and_its_exception_arrives():
    @ignore
    def answer(n: int) -> int:
        return "many" if 1 / n else 0

    def f(n: int) -> int:
        return answer(n)

    with pytest.raises(TypeError, match=r"answer.*int"):
        keyrail.script(f)(1)
    with pytest.raises(ZeroDivisionError):
        keyrail.script(f)(0)


def test_what_is_unused_or_ruled_out_is_not_compiled():
    @unused
    def debug(n: int) -> int:
        return len({n})

    def f(n: int) -> int:
        if not is_scripting():
            import os

            return (lambda: os.getpid())()
        return debug(n) if n < 0 else n

    assert keyrail.script(f)(1) == 1
    with pytest.raises(RuntimeError, match=r"debug.*unused"):
        keyrail.script(f)(-1)


def test_an_error_shows_the_file_the_line_a_caret_and_the_calls():
    def inner(n: int) -> int:
        return n + missing  # noqa: F821

    def outer(n: int) -> int:
        return 1 + inner(n)

    with pytest.raises(RuntimeError) as caught:
        keyrail.script(outer)

    line = inspect.getsourcelines(inner)[1] + 1
    lines = str(caught.value).splitlines()
    assert "missing" in lines[0]
    assert lines[1:4] == [
        f'  File "{__file__}", line {line}',
        "    return n + missing  # noqa: F821",
        "               ^^^^^^^",
    ]
    assert lines[5:] == [
        f'  File "{__file__}", line {line + 3}',
        "    return 1 + inner(n)",
        "               ^^^^^^^^",
    ]


def test_a_decorator_that_is_passed_over_gives_a_warning():
    def plain(n: int) -> int:
        return n

    @functools.wraps(plain)
    def decorated(n):
        return plain(n) + 1

    with pytest.warns(UserWarning, match="plain is compiled without what its decorator adds"):
        assert keyrail.script(decorated)(1) == 1


def test_what_has_no_source_is_refused():
    made = {}
    exec("def f(x): return x", made)

    with pytest.raises(RuntimeError, match="define it in a file"):
        keyrail.script(made["f"])
    with pytest.raises(TypeError, match="not a lambda"):
        keyrail.script(lambda x: x)
    with pytest.raises(TypeError, match="partial has no forward"):
        keyrail.script(functools.partial(clipped, X))
    with pytest.raises(TypeError, match="not 3"):
        keyrail.script(3)
    with pytest.raises(TypeError, match="not a function"):
        keyrail.save(made["f"], "unwritten")


def test_a_script_runs_on_any_device_and_under_any_mode(test_plugins):
    def f(x: Tensor) -> Tensor:
        return keyrail.relu(x)

    on_device = keyrail.script(f, device="deferred", fallback="allow")(X)
    with Functions() as functions, Kernels() as kernels:
        keyrail.script(f)(X)

    assert (on_device.device.type, on_device.tolist()) == ("deferred", [[1, 0], [3, 4]])
    assert keyrail.script(f, device="meta")(X.to("meta")).shape == (2, 2)
    assert [name.partition(".")[0] for name in functions.seen + kernels.seen] == ["relu", "relu"]


def test_threads_share_a_script_that_calls_back():
    @ignore
    def add(a: int, b: int) -> int:
        return a + b

    @keyrail.script
    def total(n: int) -> int:
        result = 0
        for i in range(n):
            result = add(result, i)
        return result

    results = []
    threads = [threading.Thread(target=lambda: results.append(total(200))) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert results == [19900] * 4


def test_a_saved_function_loads(tmp_path):
    keyrail.save(clipped, tmp_path / "clipped.safetensors")

    assert keyrail.load(tmp_path / "clipped.safetensors")(X, 3.5).tolist() == [[1, -2], [3, 3.5]]
