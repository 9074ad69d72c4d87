"""Factories, copies and conversions."""

import itertools

import torch

from operators.case import FLOATS, INTEGERS, Case, aten, floats, integers, positive, strided

DTYPES = (torch.bool, *INTEGERS, *FLOATS)


def factories(dtype):
    x = strided(integers(2, 3, dtype=torch.int16))
    return [
        Case(aten.zeros, [2, 3], dtype=dtype),
        Case(aten.ones, [], dtype=dtype),
        Case(aten.full, [3], 2.5, dtype=dtype),
        Case(aten.scalar_tensor, 3, dtype=dtype),
        Case(aten.eye, 2, 3, dtype=dtype),
        Case(aten.zeros_like, x, dtype=dtype),
        Case(aten.full_like, x, 7.5, dtype=dtype),
        Case(aten.new_ones, x, [4], dtype=dtype),
        Case(aten.new_full, x, [0, 2], 1, dtype=dtype),
    ]


def ranges(dtype):
    return [
        Case(aten.arange, 5, dtype=dtype),
        Case(aten.arange, 2, 2, dtype=dtype),
        Case(aten.arange, 10, -3, -4, dtype=dtype),
        Case(aten.linspace, -3, 9, 7, dtype=dtype),
        Case(aten.linspace, 2, 9, 1, dtype=dtype),
    ]


CASES = [
    *[case for dtype in (None, torch.bool, torch.int8, *FLOATS) for case in factories(dtype)],
    *[case for dtype in (None, torch.int32, *FLOATS) for case in ranges(dtype)],
    *[
        Case(aten.to, strided(positive(2, 3) * 9).to(source), target)
        for source, target in itertools.product(DTYPES, repeat=2)
    ],
    Case(aten.arange, 0.5, 2.1, 0.3),
    Case(aten.arange, 1, 1.3, 0.1, dtype=torch.float64),
    Case(aten.arange, 0.5, 4.2, dtype=torch.int64),
    Case(aten.arange, 0.5, 4.2, dtype=torch.int32),
    Case(aten.linspace, 0.5, 4.7, 6, dtype=torch.int64),
    Case(aten.scalar_tensor, -1e30, dtype=torch.float16),
    Case(aten.full, [2], -1, dtype=torch.uint8),
    Case(aten.type_as, floats(3) * 5, integers(1)),
    Case(aten.clone, floats(2, 3, 4, 5), memory_format=torch.channels_last),
    Case(aten.contiguous, strided(floats(2, 3))),
    Case(aten.copy, strided(floats(2, 3)), integers(3)),
    Case(aten.copy_, strided(floats(2, 3)), integers(2, 1)),
    Case(aten.fill, integers(3), 2.5),
    Case(aten.fill_, strided(floats(2, 3)), torch.tensor(4)),
    Case(aten.zero_, strided(floats(2, 3))),
    Case(lambda: torch.empty_permuted([2, 3, 4], [2, 0, 1]).fill_(1)),
]
