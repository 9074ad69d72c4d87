"""keyrail.script without PyTorch: classes, named tuples, enums, interfaces and objects."""

import enum
from dataclasses import dataclass
from typing import NamedTuple

import pytest
from keyrail.jit import export, ignore, interface

import keyrail
from keyrail import Tensor


@keyrail.script
class Span:
    def __init__(self, first: int, last: int = 9):
        self.first = first
        self.last = last

    def __len__(self) -> int:
        return self.last - self.first

    @property
    def middle(self) -> float:
        return (self.first + self.last) / 2

    @staticmethod
    def single(at: int) -> "Span":
        return Span(at, at + 1)

    def grow(self, by: int) -> None:
        self.last += by


class Point(NamedTuple):
    x: int
    y: float = 0.5


class Colour(enum.Enum):
    RED = "r"
    BLUE = "b"


@dataclass
class Box:
    corner: Point
    colour: Colour = Colour.RED


@interface
class Growing:
    def grow(self, by: int) -> None:
        pass


def test_a_class_is_constructed_and_has_fields_methods_and_properties():
    def f(given: Span) -> tuple[Span, int, float]:
        made = Span(given.first)
        made.grow(len(Span.single(4)))
        return made, len(made), made.middle

    made, length, middle = keyrail.script(f)(Span(2, 3))

    assert (type(made), vars(made), length, middle) == (Span, {"first": 2, "last": 10}, 8, 6.0)


def test_super_follows_pythons_order_of_bases():
    class Base:
        def __init__(self, start: int):
            super().__init__()
            self.trail = [start]

        def visit(self) -> list[int]:
            return self.trail

    class Left(Base):
        def visit(self) -> list[int]:
            self.trail.append(1)
            return super().visit()

    class Right(Base):
        def visit(self) -> list[int]:
            self.trail.append(2)
            return super(Right, self).visit()  # noqa: UP008

        def lost(self) -> int:
            return super().lost()

    class Both(Left, Right):
        def __init__(self):
            super().__init__(7)
            self.last = 3

    def f() -> tuple[list[int], list[int], int]:
        return Left(0).visit(), Both().visit(), Both().last

    assert keyrail.script(f)() == f() == ([0, 1], [7, 1, 2], 3)
    with pytest.raises(RuntimeError, match="Right inherits has no attribute 'lost'"):
        keyrail.script(Right)


def test_scripting_a_class_checks_its_methods():
    class Broken:
        def __init__(self):
            self.n = 0

        def read(self) -> int:
            return self.m

    with pytest.raises(RuntimeError, match=r"(?s)\bm\b.*return self\.m"):
        keyrail.script(Broken)


def test_named_tuples_enums_and_data_classes_cross_as_themselves():
    def f(point: Point, colour: Colour) -> tuple[Point, str, Box, bool]:
        x, _ = point
        box = Box(Point(x + 1), Colour.BLUE if colour == Colour.RED else colour)
        return Point(y=point.y, x=point[0]), colour.name + colour.value, box, box == Box(point)

    actual = keyrail.script(f)(Point(1, 2.5), Colour.RED)

    assert actual == (Point(1, 2.5), "REDr", Box(Point(2, 0.5), Colour.BLUE), False)
    assert type(actual[0]) is Point


def test_named_tuples_and_enums_say_what_they_lack():
    class Mixed(enum.Enum):
        A = 1
        B = "b"

    def field(point: Point):
        return point.z

    def argument():
        return Point("one")

    def member():
        return Colour.GREEN

    def mixed():
        return Mixed.A

    expected = {field: r"\bz\b", argument: "str", member: "GREEN", mixed: "all ints, floats"}
    for function, words in expected.items():
        with pytest.raises(RuntimeError, match=words):
            keyrail.script(function)


def test_an_interface_takes_the_classes_that_fit_it():
    def grow(thing: Growing) -> None:
        thing.grow(2)

    def good() -> int:
        span = Span(0, 1)
        grow(span)
        return span.last

    def bad() -> None:
        grow(Box(Point(1)))

    assert keyrail.script(good)() == 3
    with pytest.raises(RuntimeError, match="Growing"):
        keyrail.script(bad)


class Smoother:
    def __init__(self, level: Tensor, rate: float):
        self.level = level
        self.rate = rate

    def forward(self, x: Tensor) -> Tensor:
        self.level = keyrail.lerp(self.level, x, self.rate)
        return self.level

    @export
    def reset(self) -> None:
        self.level = keyrail.zeros_like(self.level)


def test_an_object_keeps_its_state_and_is_saved_with_it(tmp_path):
    smoother = keyrail.script(Smoother(keyrail.zeros(1), 0.5))
    assert smoother(keyrail.tensor([8.0])).item() == 4

    keyrail.save(smoother, tmp_path / "smoother.safetensors")

    loaded = keyrail.load(tmp_path / "smoother.safetensors")
    assert loaded(keyrail.tensor([8.0])).item() == 6
    loaded.reset()
    assert (loaded.level.item(), smoother.level.item()) == (0, 4)


def test_state_that_could_not_be_loaded_is_not_saved(tmp_path):
    class Table:
        rows: list[list[int]]

        def __init__(self):
            self.rows = [[7]]

        def forward(self, n: int) -> None:
            self.rows = [[0] * n] * n

    table = keyrail.script(Table())
    path = tmp_path / "table.safetensors"
    keyrail.save(table, path)
    table(4000)

    with pytest.raises(Exception, match="items in its attributes"):
        keyrail.save(table, path)

    assert keyrail.load(path).rows == [[7]]


def test_an_ignored_method_changes_its_object():
    class Counter:
        def __init__(self):
            self.count = 0

        @ignore
        def step(self) -> None:
            self.count += 10

        def forward(self) -> int:
            self.count += 1
            self.step()
            return self.count

    counter = keyrail.script(Counter())

    assert [counter(), counter()] == [11, 22]
