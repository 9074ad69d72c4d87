"""Pointwise operators of one tensor, activations included."""

import torch

from operators.case import FLOATS, WIDE_FLOATS, Case, aten, bools, floats, integers, strided

FLOAT_FUNCTIONS = """
    acos asin atan atanh cos cosh erf exp exp2 expm1 log log10 log1p log2 logit reciprocal rsqrt
    sigmoid sin sinh sqrt tan tanh
"""
ON_NUMBERS = "abs ceil floor neg relu relu6 round sign square trunc"
ON_FLOATS = """
    celu elu frac gelu hardshrink hardsigmoid hardswish hardtanh leaky_relu log_sigmoid mish selu
    silu softplus softshrink
"""
ON_ANYTHING = "isfinite isinf isnan isneginf isposinf logical_not nan_to_num"

SPECIAL = [0.0, -0.0, 0.5, -1.0, 1.0, 2.5, -1.5, torch.inf, -torch.inf, torch.nan]


def operators(*tables):
    return [getattr(aten, name) for table in tables for name in table.split()]


def every_operator():
    for operator in operators(FLOAT_FUNCTIONS, ON_NUMBERS, ON_FLOATS, ON_ANYTHING):
        for dtype in FLOATS:
            yield Case(operator, strided(floats(3, 7, dtype=dtype) * 2))
        yield Case(operator, torch.tensor(SPECIAL, dtype=torch.float64))
    for operator in operators(FLOAT_FUNCTIONS, ON_NUMBERS, ON_ANYTHING):
        yield Case(operator, integers(9, low=-3, high=8, dtype=torch.int16))
    for operator in operators(ON_ANYTHING, "bitwise_not exp sign square"):
        yield Case(operator, bools(6))


def with_parameters(dtype):
    x = floats(4, 6, dtype=dtype) * 4
    return [
        Case(aten.gelu, x, approximate="tanh"),
        Case(aten.hardtanh, x, -0.5, 2),
        Case(aten.leaky_relu, x, 0.2),
        Case(aten.threshold, x, 0.5, -7),
        Case(aten.softplus, x * 10, 2, 5),
        Case(aten.elu, x, 0.5, 2, 1.5),
        Case(aten.celu, x, 0.3),
        Case(aten.hardshrink, x, 2),
        Case(aten.softshrink, x, 2),
        Case(aten.prelu, x, floats(6, dtype=dtype)),
        Case(aten.prelu, x[0], floats(1, dtype=dtype)),
        Case(aten.logit, x / 4, 0.1),
        Case(aten.round, x, decimals=1),
        Case(aten.round, x * 100, decimals=-1),
        Case(aten.nan_to_num, torch.tensor(SPECIAL, dtype=dtype), 1, 2, 3),
        *[Case(operator, x * 200) for operator in operators("sigmoid silu mish log_sigmoid")],
    ]


CASES = [
    *every_operator(),
    *[case for dtype in WIDE_FLOATS for case in with_parameters(dtype)],
    *[Case(operator, strided(floats(3, 4))) for operator in operators("relu_ hardswish_ exp_")],
    Case(aten.hardtanh, integers(9, low=-4, high=5), -1.5, 2.5),
    Case(aten.threshold, integers(9, low=-4, high=5), 1, 9),
    Case(aten.bitwise_not, integers(9, dtype=torch.uint8)),
    Case(aten.sign, integers(9, dtype=torch.uint8)),
    Case(aten.nan_to_num, torch.tensor(SPECIAL, dtype=torch.float16)),
    Case(aten.sigmoid, floats()),
    Case(aten.sigmoid, floats(0, 3)),
]
