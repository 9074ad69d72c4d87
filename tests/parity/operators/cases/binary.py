"""Pointwise operators of several operands."""

import itertools
import operator as python

import torch

from operators.case import (
    FLOATS,
    INTEGERS,
    WIDE_FLOATS,
    Case,
    aten,
    bools,
    floats,
    integers,
    positive,
    strided,
)

ARITHMETIC = (aten.add, aten.sub, aten.rsub, aten.mul, aten.div, aten.pow)
DIVISIONS = (aten.floor_divide, aten.remainder, aten.fmod)
COMPARISONS = (aten.eq, aten.ne, aten.lt, aten.le, aten.gt, aten.ge)
CHOICES = (aten.maximum, aten.minimum, aten.fmax, aten.fmin)
LOGICAL = (aten.logical_and, aten.logical_or, aten.logical_xor)
BITWISE = (aten.bitwise_and, aten.bitwise_or, aten.bitwise_xor, python.and_, python.or_, python.xor)

SPECIAL = torch.tensor([0.0, -2.0, 1.5, torch.inf, -torch.inf, torch.nan], dtype=torch.float64)


def pairs():
    for operator in (*ARITHMETIC, *DIVISIONS, *COMPARISONS, *CHOICES, *LOGICAL, aten.atan2):
        for dtype in FLOATS:
            yield Case(operator, strided(floats(2, 1, 5, dtype=dtype)), positive(3, 5, dtype=dtype))
        yield Case(operator, integers(4, 5, low=-9), integers(5, low=1, high=4, dtype=torch.int8))
        yield Case(operator, SPECIAL[:, None], SPECIAL)
    for operator in (*ARITHMETIC, *DIVISIONS, *COMPARISONS):
        yield Case(operator, floats(7), 2)
        yield Case(operator, integers(7, low=-9, dtype=torch.int32), 2)
        yield Case(operator, integers(7, low=1), 1.5)
    for operator in (aten.add, aten.mul, aten.maximum, *COMPARISONS, *LOGICAL, *BITWISE):
        yield Case(operator, bools(4, 3), bools(3))
    for operator in BITWISE:
        yield Case(operator, integers(7, low=-99, high=99), integers(7, dtype=torch.uint8))
        yield Case(operator, integers(7, dtype=torch.int16), 6)
    for operator in (aten.logaddexp, aten.xlogy, aten.isclose):
        yield Case(operator, floats(9), positive(9))
        yield Case(operator, SPECIAL[:, None], SPECIAL)


def promotions():
    dtypes = (torch.bool, *INTEGERS, *FLOATS)
    for left, right in itertools.product(dtypes, repeat=2):
        x, y = integers(3, low=1).to(left), integers(3, low=1).to(right)
        yield Case(lambda x, y: (x * y, x * y[0], x[0] * y[0]), x, y)
    for dtype in dtypes:
        x = integers(3, low=1).to(dtype)
        yield Case(lambda x: (x * True, x * 2, x * 0.5, x[0] * 2, x[0] * 0.5, x / 2), x)


def with_three_operands(dtype):
    x, y, z = (floats(3, 4, dtype=dtype) for _ in range(3))
    mask = bools(4)
    return [
        Case(aten.where, mask, x, y[0]),
        Case(aten.where, mask, x, -torch.inf),
        Case(aten.where, mask, 1, y),
        Case(aten.masked_fill, strided(x), mask, -torch.inf),
        Case(aten.masked_fill, x, mask, torch.tensor(3)),
        Case(aten.clamp, x, -0.5, 0.25),
        Case(aten.clamp, x, 1, -1),
        Case(aten.clamp, x, None, y),
        Case(aten.clamp, x[0], y, z),
        Case(aten.clamp_min, x, 0.1),
        Case(aten.clamp_max, x, y),
        Case(aten.lerp, x, y, z),
        Case(aten.lerp, x, y, 0.75),
        Case(aten.addcmul, x, y, z, value=0.3),
        Case(aten.addcdiv, x, y, z.abs() + 1, value=-2),
    ]


def in_place():
    for operator in (aten.add_, aten.sub_, aten.mul_, aten.div_, aten.pow_, aten.lt_):
        yield Case(operator, strided(positive(3, 4)), positive(4, dtype=torch.float64))
        yield Case(operator, positive(3, 4), 3)
    yield Case(python.iand, bools(5), bools(5))
    yield Case(aten.masked_fill_, floats(2, 3), bools(3), 5)
    yield Case(aten.clamp_, floats(9), 0, 1)


CASES = [
    *pairs(),
    *promotions(),
    *in_place(),
    *[case for dtype in FLOATS for case in with_three_operands(dtype)],
    *[
        Case(aten.pow, positive(9, dtype=dtype), exponent)
        for dtype in WIDE_FLOATS
        for exponent in (0, 1, 3, 0.5, -0.5, -1, 2.5)
    ],
    *[
        Case(aten.div, x, y, rounding_mode=mode)
        for x, y in ((floats(9) * 5, positive(9)), (integers(9, low=-20, high=20), -3))
        for mode in (None, "trunc", "floor")
    ],
    Case(aten.pow, 2, integers(5)),
    Case(aten.add, floats(5), floats(5), alpha=-2.5),
    Case(aten.rsub, integers(5), integers(5), alpha=3),
    Case(aten.addcmul, integers(5), integers(5), integers(5), value=2),
    Case(aten.clamp, integers(9), 2.5, 6),
    Case(aten.clamp, SPECIAL, 0, 1),
    Case(aten.clamp, bools(9), bools(9)),
    Case(aten.where, bools(5), 1, 2.5),
    Case(aten.where, bools(5), integers(5), floats(dtype=torch.float64)),
    Case(aten.masked_fill, bools(5), bools(5), 1),
    Case(aten.masked_fill, integers(5), bools(5), 2.5),
    Case(aten.mul, floats(5, dtype=torch.float16) / 1000, torch.tensor(100000.0)),
    Case(aten.eq, torch.tensor([0.1], dtype=torch.bfloat16), 0.1),
    Case(aten.add, floats(0, 3), floats(1, 3)),
]
