"""Joining, repeating, padding and shifting."""

import torch

from operators.case import Case, aten, bools, channels_last, floats, integers, strided


def arrangements(make):
    x = make(2, 3, 4)
    return [
        Case(aten.cat, [x, strided(make(2, 1, 4)), make(2, 0, 4)], -2),
        Case(aten.cat, [make(0), x, integers(2, 3, 1, dtype=torch.int8)], 2),
        Case(aten.stack, [x, strided(x)], -1),
        Case(aten.hstack, [make(), make(2)]),
        Case(aten.hstack, [x, x]),
        Case(aten.vstack, [make(3), make(2, 3)]),
        Case(aten.repeat, strided(x), [2, 1, 2, 3]),
        Case(aten.repeat, x, [1, 0, 2]),
        Case(aten.tile, x, [2]),
        Case(aten.repeat_interleave, x, 2, -2),
        Case(aten.repeat_interleave, strided(x), 3),
        Case(aten.slice_scatter, x, make(2, 3, 2), 2, 1, None, 2),
        Case(aten.select_scatter, x, make(2, 4), 1, -1),
        Case(aten.diagonal_scatter, x, make(2, 3), 1, 1, 2),
        Case(aten.constant_pad_nd, x, [1, 2, -1, 1], 1),
        Case(aten.constant_pad_nd, x, [-1, -3]),
        Case(aten.pad, x, [0, 1, 2, 0, 1, 1]),
        Case(aten.tril, x),
        Case(aten.tril, strided(x), -1),
        Case(aten.triu, x, 2),
        Case(aten.triu_, x),
        Case(aten.flip, strided(x), [0, -1]),
        Case(aten.flip, make(), [0]),
        Case(aten.roll, x, [5]),
        Case(aten.roll, x, [-1, 6], [1, 2]),
        Case(aten.diff, x),
        Case(aten.diff, x, 2, 1, make(2, 1, 4), make(2, 2, 4)),
        Case(aten.diff, x, 9, 0),
    ]


CASES = [
    *arrangements(floats),
    *arrangements(lambda *sizes: floats(*sizes, dtype=torch.bfloat16)),
    *arrangements(integers),
    *arrangements(bools),
    Case(aten.cat, [floats(0), integers(0)], 3),
    Case(aten.pad, channels_last(floats(2, 3, 4, 5)), [1, 1, 2, 0], value=-1.5),
    Case(aten.roll, floats(0, 2), [1], [0]),
]
