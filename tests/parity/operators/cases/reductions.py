import torch

from operators.case import FLOATS, Case, aten, bools, floats, integers, strided


def on_anything(x):
    for operator in (aten.sum, aten.amax, aten.amin, aten.any, aten.all):
        yield Case(operator, x)
        yield Case(operator, x, [0, -1], True)
        yield Case(operator, x, [])
    for operator in (aten.prod, aten.max, aten.min, aten.any, aten.all, aten.count_nonzero):
        yield Case(operator, x[:, :2, :2])
        yield Case(operator, x, 1)
    yield Case(aten.aminmax, x, dim=-1, keepdim=True)
    yield Case(aten.cumsum, x, 1)
    yield Case(aten.sum, x, [1], dtype=torch.float64)
    yield Case(aten.logsumexp, x, [0, 2])
    yield Case(aten.sort, x, stable=True, dim=1, descending=True)
    yield Case(aten.argsort, x, stable=True)


def on_numbers(x):
    for operator in (aten.argmax, aten.argmin):
        yield Case(operator, x)
        yield Case(operator, x, None, True)
        yield Case(operator, x, -2)
    yield Case(lambda x: x.topk(2, 1).values, x)


def on_floats(x):
    yield Case(aten.mean, x)
    yield Case(aten.mean, x, [-1, 1], True)
    for operator in (aten.var, aten.std, aten.var_mean, aten.std_mean):
        yield Case(operator, x)
        yield Case(operator, x, [1], False, True)
        yield Case(operator, x, [0, 2], correction=2.5)
    for order in (2, 1, 0, 3, -1.5, torch.inf, -torch.inf):
        yield Case(aten.linalg_vector_norm, x, order, [-1], True)
    yield Case(aten.linalg_vector_norm, x, dtype=torch.float64)
    yield Case(aten.norm, x, 1, [0])


def edges():
    for operator in (aten.sum, aten.mean, aten.var, aten.logsumexp, aten.any, aten.all):
        yield Case(operator, floats(2, 0), [1])
        yield Case(operator, floats(), [0])
    for operator in (aten.cumsum, aten.prod, aten.max, aten.argmin, aten.sort):
        yield Case(operator, floats(), 0)
        yield Case(operator, torch.tensor([[1, torch.nan, 3], [-torch.inf, 0, torch.inf]]), 1)
    yield Case(aten.logsumexp, torch.tensor([[-torch.inf] * 2, [torch.inf, 0], [900, 901]]), [1])
    yield Case(aten.topk, floats(3, 9), 4)
    yield Case(aten.topk, floats(3, 9), 2, 0, False)
    yield Case(aten.topk, floats(), 1)
    yield Case(aten.mean, integers(5), dtype=torch.float32)
    yield Case(aten.mean, torch.full([4000], 30.0, dtype=torch.float16))
    yield Case(aten.var, floats(100, dtype=torch.float64) + 1e4)


REAL = [strided(floats(3, 4, 5, dtype=dtype)) for dtype in FLOATS]
WHOLE = [integers(3, 4, 5, high=4, dtype=dtype) for dtype in (torch.uint8, torch.int32)]

CASES = [
    *[case for x in (*REAL, *WHOLE, bools(3, 4, 5)) for case in on_anything(x)],
    *[case for x in (*REAL, *WHOLE) for case in on_numbers(x)],
    *[case for x in REAL for case in on_floats(x)],
    *edges(),
]
