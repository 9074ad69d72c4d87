"""A program for each feature of the language, through keyrail.script and torch.jit.script."""

import copy
import enum
import math
import warnings
from typing import Any, NamedTuple

import pytest
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.utils._pytree import tree_flatten

import keyrail

pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit.*deprecated")

X = torch.linspace(-1, 2, 24).reshape(2, 3, 4)
PROGRAMS = {}


def program(*calls):
    """Each call is a tuple of arguments."""

    def add(function):
        PROGRAMS[function.__name__] = function, calls or [()]
        return function

    return add


@program((7, -2), (-9, 4))
def ints(a: int, b: int):
    bits = a << 2, a >> 1, a & b, a | b, a ^ b, hex(a), bin(b)
    return a // b, a % b, a / b, a**2, divmod(a, b), abs(b), min(a, b, 0), float(a), bits


@program((7.5, -2.0), (0.5, 3.0))
def floats(a: float, b: float):
    library = math.floor(a), math.sqrt(a), math.atan2(a, b), math.pi, float("inf")
    return a // b, a % b, a**b, int(a), round(a), max(1, b), 0 < a < b, library


@program((True, False), (False, False))
def bools(a: bool, b: bool):
    return a and b, a or b, not a, a != b, a ^ b, int(a), str(a)


@program(("Hello, World",))
def strings(s: str):
    parts = s[1:4], s[-1], s.split(", "), s.partition(","), s.strip("Hd"), list(s[:2])
    return s.upper(), "-".join([s, s]), s.replace("l", "L", 2), s.find("o"), "ell" in s, parts


@program((3, 2.5, "x"))
def formatting(a: int, b: float, s: str):
    old = "%d %s %f" % (a, s, b), "{} and {}".format(a, [b, 1.0])  # noqa: UP031, UP032
    return f"{a}-{b}-{s}", str((a, None)), str({s: a}), old


@program((None, 3), (1, None), (1, 2))
def optionals(a: int | None, b: int | None):
    if a is None and b is not None:
        return b + 1
    if a is None or b is None:
        return None
    return a + torch.jit._unwrap_optional(b)


@program((X, True), (X, False))
def declared_optionals(x, is_scaled: bool):
    once: float | None = None
    if is_scaled:
        once = x.max().item()
    last: float | None = None
    for row in x:
        last = row.max().item()
    return F.interpolate(x, None if is_scaled else 2, once), F.interpolate(x, None, last)


@program((4,), ("abc",), ([1, 2],))
def unions(a: int | str | list[int]):
    if isinstance(a, int):
        return a
    if isinstance(a, str):
        return len(a)
    return a[1]


@program(([1, 2],), (2.5,))
def anything(a: Any):
    if torch.jit.isinstance(a, list[int]):
        return a[0]
    return -1


@program(((1, (2.0, "a")), 1))
def tuples(t: tuple[int, tuple[float, str]], i: int):
    a, (b, c) = t
    first, *rest = 1, 2, 3
    a, first = first, a + 5
    return a, b, c, first, rest, t[-1][0], t[:1], (4, 5, 6)[i], (a, 0) * (i + 1), len(t)


class Reading(NamedTuple):
    value: Tensor
    count: int | None = None
    gain: float = 1.5


@program((X,))
def named_tuples(x):
    reading = Reading(x, gain=2.0)
    _, count, _ = reading
    return reading.value * reading[2], count, x.max(1).indices


@program(([3, 1, 2],))
def lists(items: list[int]):
    items.extend([7, 1])
    items.insert(0, items.pop())
    other = items.copy()
    other.sort(reverse=True)
    del other[0]
    items[1] += 4
    return items[::2], items + other, other * 2, sum(items), sorted(items), 7 in other, any(items)


@program(({"a": 1, "b": 2},))
def dicts(table: dict[str, int]):
    table["a"] += table.setdefault("c", 3)
    other = table.copy()
    del other["b"]
    other.update({"z": table.pop("b")})
    return table, other, other.get("n"), list(other.keys()), {v: k for k, v in other.items()}


class Vector:
    def __init__(self, x: float, y: float):
        self.x = x
        self.y = y

    def __add__(self, other: "Vector"):
        return Vector(self.x + other.x, self.y + other.y)

    def __lt__(self, other: "Vector"):
        return self.x < other.x

    def __getitem__(self, i: int):
        return self.x if i == 0 else self.y

    @property
    def length(self):
        return self.x + self.y

    @staticmethod
    def zero():
        return Vector(0.0, 0.0)

    def area(self, scale: float) -> float:
        return self.x * self.y * scale


@program()
def classes():
    a = Vector(1.0, 0.5) + Vector(2.0, 3.0)
    alias = a
    alias.y = 7.0
    both = [a, Vector.zero()]
    both.sort()
    return a.length, a[1], [each.x for each in both], isinstance(a, Vector)


class Colour(enum.Enum):
    RED = 1
    GREEN = 2


@program((Colour.GREEN,), (Colour.RED,))
def enums(colour: Colour):
    return colour == Colour.RED, colour.name, colour.value, [each.value for each in Colour]


with warnings.catch_warnings():
    warnings.simplefilter("ignore")

    @torch.jit.interface
    class Shape:
        def area(self, scale: float) -> float:
            pass


class Disc:
    def __init__(self, radius: int):
        self.radius = radius

    def area(self, scale: float) -> float:
        return math.pi * self.radius**2 * scale


@program()
def interfaces():
    shapes: list[Shape] = [Vector(2.0, 3.0), Disc(2)]
    return [shape.area(2.0) for shape in shapes]


@program((30,), (12,))
def loops(n: int):
    roots: list[int] = []
    for i in range(n, 0, -3):
        if i % 2:
            continue
        j = 0
        while True:
            j += 1
            if j * j > i:
                break
            if j == 4 and i == 18:
                return roots
        roots.append(j)
    return roots


@program(([1, 2, 3], "ab", X))
def comprehensions(numbers: list[int], letters: str, x):
    pairs = [(i, n, c) for i, (n, c) in enumerate(zip(numbers, letters))]  # noqa: B905
    return pairs, [[0] * n for n in numbers], [row.sum() for row in x]


class Logged:
    def __init__(self, log: list[str]):
        self.log = log

    def __enter__(self):
        self.log.append("in")
        return len(self.log)

    def __exit__(self, kind: Any, value: Any, trace: Any):
        self.log.append("out")


@program()
def with_statements():
    log: list[str] = []
    for i in range(3):
        with Logged(log) as depth, torch.no_grad():
            if i == 1:
                continue
            log.append(str(depth))
    return log


@program((X, torch.tensor([2, 0, 1])))
def slicing(x, i):
    read = x[..., 1:3] * 1, x[None, :, i] * 1, x[1, i, i], x[x > 0], x[-1, ::2, -1] * 1
    x[0, 1] = 1
    x[x > 1.5] = -3.0
    x[:, i, 0] *= 2
    x[1, :, 1:3] = x[0, :, :2]
    return read, x


@program((X, torch.int32, torch.device("cpu")))
def tensors(x, dtype: torch.dtype, device: torch.device):
    signs = 1 - x, 2 / (x + 5), x**2, x // 2, x % 2, x @ x.mT, (x > 0) & ~(x > 1)
    facts = x.shape[1:], x.ndim, len(x), x.dtype == torch.float32, x.device.type, x[0, 0, 0].item()
    row: list[float] = x[0, 0].tolist()
    return signs, facts, row, x.to(device, dtype), x.view(-1, 4), torch.tensor([row])


@program()
def dtype_numbers():
    return torch.uint8, torch.bfloat16, torch.float8_e5m2, torch.uint16, torch.uint64


def scaled(x, by=2.0, shift=None):
    # type: (Tensor, float, Optional[int]) -> Tensor
    return x * by if shift is None else x * by + shift


@program((X,))
def keywords_defaults_and_type_comments(x):
    return scaled(x), scaled(shift=1, x=x), scaled(*(x, 3.0)), x.sum(dim=(0, 1), keepdim=True)


@torch.jit._overload
def following(a: int) -> int:
    pass


@torch.jit._overload
def following(a: str) -> str:  # noqa: F811
    pass


def following(a):  # noqa: F811
    if isinstance(a, int):
        return a + 1
    else:
        return a + "!"


@program((X,))
def overloads(x):
    library = F.interpolate(x, 6), F.interpolate(x, scale_factor=[2.0]), torch.norm(x, 1, [1])
    return following(1), following("a"), library, torch.unique(x.round(), return_counts=True)


@program((X,))
def forks(x):
    return torch.jit.wait(torch.jit.fork(scaled, x, 3.0))


# PyTorch goes first, since it forgets a function's overloads once it has compiled them.
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_saved_program_gives_torchscripts_results(name, tmp_path):
    function, calls = PROGRAMS[name]
    theirs = torch.jit.script(function)
    keyrail.save(keyrail.script(function), tmp_path / "program.safetensors")
    ours = keyrail.load(tmp_path / "program.safetensors")

    for arguments in calls:
        expected, expected_structure = tree_flatten(theirs(*copy.deepcopy(arguments)))
        actual, structure = tree_flatten(ours(*copy.deepcopy(arguments)))

        assert structure == expected_structure
        for got, wanted in zip(actual, expected, strict=True):
            if isinstance(wanted, Tensor):
                torch.testing.assert_close(torch.from_dlpack(got), wanted)
            else:
                assert (type(got), got) == (type(wanted), wanted)


def test_print_assert_and_raise_say_what_torchscripts_do(capfd):
    def f(n: int):
        print("n is", n, [0.5, 2.0], None)
        assert n != 0, f"{n} is too few"
        if n < 0:
            raise ValueError("negative", n)

    for script in (torch.jit.script, keyrail.script):
        scripted = script(f)
        scripted(1)
        assert capfd.readouterr().out == "n is 1 [0.5, 2.] None\n"
        with pytest.raises(Exception, match="AssertionError: 0 is too few"):
            scripted(0)
        with pytest.raises(Exception, match=r"builtins\.ValueError: \(negative, -1\)"):
            scripted(-1)
        capfd.readouterr()
