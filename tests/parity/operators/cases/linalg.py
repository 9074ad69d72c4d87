import torch

from operators.case import FLOATS, WIDE_FLOATS, Case, aten, floats, integers, strided

MATMUL_SIZES = [
    ((4,), (4,)),
    ((4,), (4, 3)),
    ((3, 4), (4,)),
    ((3, 4), (4, 5)),
    ((2, 3, 4), (4,)),
    ((2, 3, 4), (4, 5)),
    ((4,), (2, 4, 5)),
    ((3, 4), (2, 4, 5)),
    ((2, 1, 3, 4), (5, 4, 2)),
    ((0, 3, 4), (4, 5)),
    ((2, 3, 0), (2, 0, 5)),
]


def in_every_float(dtype):
    def x(*sizes):
        return floats(*sizes, dtype=dtype)

    return [
        Case(aten.bmm, x(2, 3, 4), x(2, 4, 5)),
        Case(aten.mm, x(3, 4), x(4, 5)),
        Case(aten.addmm, x(5), x(3, 4), x(4, 5)),
        Case(aten.linear, x(3, 4), x(5, 4), x(5)),
        Case(aten.dot, x(7), x(7)),
    ]


def in_wide_floats(dtype):
    def x(*sizes):
        return floats(*sizes, dtype=dtype)

    nans = torch.full((3, 5), torch.nan, dtype=dtype)
    return [
        Case(aten.bmm, strided(x(2, 3, 4)), x(1, 5, 4).mT.expand(2, 4, 5)),
        Case(aten.bmm, x(0, 3, 4), x(0, 4, 5)),
        Case(aten.mm, strided(x(33, 17)), x(19, 17).T),
        Case(aten.mm, x(3, 0), x(0, 5)),
        Case(aten.addmm, x(3, 1), x(3, 4), x(4, 5), beta=0.5, alpha=-2),
        Case(aten.addmm, x(), x(3, 0), x(0, 5), beta=2),
        Case(aten.addmm, nans, x(3, 4), x(4, 5), beta=0, alpha=3),
        Case(aten.baddbmm, x(3, 5), x(2, 3, 4), x(2, 4, 5), beta=2, alpha=0.5),
        Case(aten.baddbmm, nans, x(2, 3, 4), x(2, 4, 5), beta=0),
        Case(aten.linear, x(4), x(5, 4)),
        Case(aten.linear, strided(x(2, 3, 4)), strided(x(5, 4)), strided(x(5))),
        Case(aten.linear, x(2, 0, 4), x(5, 4), x(5)),
        Case(aten.linear, x(3, 0), x(5, 0), x(5)),
        Case(aten.linear, x(3, 4), x(4)),
        Case(aten.linear, x(3, 4), x(5, 4), x(3, 1)),
    ]


CASES = [
    *(case for dtype in FLOATS for case in in_every_float(dtype)),
    *(case for dtype in WIDE_FLOATS for case in in_wide_floats(dtype)),
    *(Case(aten.matmul, floats(*left), floats(*right)) for left, right in MATMUL_SIZES),
    Case(aten.matmul, strided(floats(2, 3, 4, 5)), floats(2, 3, 6, 5).mT),
    Case(aten.mv, floats(3, 4), strided(floats(4))),
    Case(aten.dot, floats(0), floats(0)),
    Case(aten.outer, floats(3), integers(4)),
    Case(aten.mm, integers(3, 4), integers(4, 5)),
    Case(aten.addmm, integers(5), integers(3, 4), integers(4, 5), beta=2, alpha=3),
]
