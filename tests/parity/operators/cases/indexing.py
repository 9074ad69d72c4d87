import torch

from operators.case import Case, aten, bools, floats, integers, strided

DTYPES = (torch.float32, torch.float16, torch.int64, torch.bool)


def distinct(*sizes, dim):
    """Indices that name no place twice, since the order of a scatter's writes is not defined."""
    return torch.rand(sizes).argsort(dim)


def in_dtype(dtype):
    x = (floats(4, 5, 6) * 3).round().abs().to(dtype)
    rows = torch.tensor([3, 0])
    return [
        Case(aten.embedding, x[0], integers(2, 3, high=5)),
        Case(aten.index_select, x, 1, integers(7, high=5)),
        Case(aten.gather, x, 2, integers(3, 5, 8, high=6)),
        Case(aten.scatter.src, x, 1, distinct(3, 4, 6, dim=1), x.flip(0)),
        Case(aten.scatter.value, x, 0, distinct(2, 5, 6, dim=0), 1),
        Case(aten.scatter_add, x, -1, integers(4, 2, 6, high=6), x.flip(0)),
        Case(aten.index.Tensor, x, [None, integers(2, 3, low=-5, high=5)]),
        Case(aten.index_put, x, [rows], x[1]),
        Case(aten.index_put, x, [integers(9, high=4)], x[1], True),
        Case(aten.nonzero, x),
    ]


x, scalar, zero = floats(4, 5, 6), floats(), torch.tensor(0)
i, j, rows = integers(2, 1, high=4), integers(3, low=-5, high=5), torch.tensor([3, 0])
INDICES = [
    [i, j],
    [i, None, j],
    [None, i, j],
    [None, None, strided(i)],
    [zero, None, j.int()],
    [j[:0]],
    [bools(4)],
    [bools(4, 5)],
    [None, bools(5, 6)],
    [torch.tensor([True, False, True, True]), None, j[:1]],
]

CASES = [
    *(case for dtype in DTYPES for case in in_dtype(dtype)),
    Case(aten.embedding, strided(x[0].double()), strided(i.int())),
    Case(aten.embedding, x[0], zero),
    Case(aten.embedding, x[0], integers(2, 0)),
    Case(aten.index_select, strided(x), -1, strided(rows.int())),
    Case(aten.index_select, x, 0, zero),
    Case(aten.index_select, x, 1, rows[:0]),
    Case(aten.index_select, scalar, 0, zero),
    Case(aten.gather, strided(x), 0, strided(integers(7, 2, 3, high=4))),
    Case(aten.gather, x, 1, integers(2, 3, 4, high=5, dtype=torch.int32)),
    Case(aten.gather, x, 1, integers(0)),
    Case(aten.gather, scalar, 0, zero),
    Case(aten.gather, x[0, 0], 0, zero),
    Case(aten.scatter_.src, strided(x), 2, strided(distinct(2, 2, 6, dim=2)), strided(-x)),
    Case(aten.scatter_.value, x, 1, distinct(4, 2, 6, dim=1), 2.5),
    Case(aten.scatter.src, x, 1, integers(0), x),
    Case(aten.scatter.src, scalar, 0, zero, -scalar),
    Case(aten.scatter_add_, x, 0, integers(9, 5, 6, high=4), floats(9, 5, 6)),
    *(Case(aten.index.Tensor, strided(x), indices) for indices in INDICES),
    Case(aten.index_put_, strided(x), [rows, None, rows], floats(2, 1)),
    Case(aten.index_put_, x, [None, rows], floats(1, 2, 6)),
    Case(aten.index_put_, x, [i, j], floats(6), True),
    Case(aten.index_put_, x, [x > 0], scalar),
    Case(aten.index_put, x, [torch.tensor([True, False, False, True])], floats(2, 5, 6)),
    Case(aten.nonzero, strided(bools(3, 4))),
    Case(aten.nonzero, scalar),
    Case(aten.nonzero, x * 0),
    Case(aten.nonzero_numpy, bools(3, 4)),
    Case(aten.where.default, torch.tensor(True)),
    Case(aten.masked_select, x, bools(5, 1)),
    Case(aten.masked_select, scalar, torch.tensor(True)),
    Case(aten.index_copy, x, 1, rows, floats(4, 2, 6)),
    Case(aten.index_copy_, x, 0, zero, floats(1, 5, 6)),
    Case(aten.index_copy, scalar, 0, zero, -scalar),
    Case(aten.index_add, x, -1, integers(9, high=6), floats(4, 5, 9), alpha=0.5),
    Case(aten.index_add_, x, 0, rows.int(), floats(2, 5, 6)),
]
