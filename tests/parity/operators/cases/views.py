from operators.case import Case, aten, floats, integers, strided


def views_of(x):
    return [
        Case(aten.reshape, x, [4, -1]),
        Case(aten.reshape_as, x, floats(6, 4)),
        Case(aten.ravel, x),
        Case(aten.flatten, x, 1, 2),
        Case(aten.unflatten, x, -1, [2, -1]),
        Case(aten.permute, x, [3, -4, 2, 1]),
        Case(aten.transpose, x, 0, -1),
        Case(aten.mT, x),
        Case(aten.numpy_T, x),
        Case(aten.movedim, x, 0, 2),
        Case(aten.movedim, x, [3, 0], [1, -1]),
        Case(aten.squeeze, x),
        Case(aten.squeeze, x, 0),
        Case(aten.squeeze, x, [0, 1]),
        Case(aten.unsqueeze, x, -1),
        Case(aten.expand, x, [2, -1, 5, 3, -1]),
        Case(aten.broadcast_tensors, [x, floats(2, 1, 1)]),
        Case(aten.select, x, 2, -2),
        Case(aten.slice, x, 3, 1, None, 2),
        Case(aten.slice, x, 2, -1, -3),
        Case(aten.narrow, x, -1, -3, 2),
        Case(aten.diagonal, x, 1, 2, 3),
        Case(aten.diagonal, x, -1, -1, 0),
        Case(aten.diagonal, x, 7, 0, 2),
        Case(aten.unfold, x, 3, 2, 1),
        Case(aten.split, x, 3, -1),
        Case(aten.split_with_sizes, x, [1, 0, 2], 2),
        Case(aten.chunk, x, 3, 3),
        Case(aten.tensor_split, x, 3, 3),
        Case(aten.tensor_split, x, [1, 9], 3),
        Case(aten.unbind, x, 2),
        Case(aten.permute_copy, x, [1, 0, 3, 2]),
        Case(aten.split_with_sizes_copy, x, [1, 1]),
    ]


CASES = [
    *views_of(floats(2, 1, 3, 4)),
    *views_of(strided(integers(2, 1, 3, 4, high=99))),
    *[Case(operator, floats()) for operator in (aten.flatten, aten.t, aten.squeeze, aten.alias)],
    Case(aten._unsafe_view, floats(2, 3), [3, 2]),
    Case(aten.as_strided, floats(12), [3, 2], [2, 3], 1),
    Case(aten.expand, floats(), [2, 0]),
    Case(aten.chunk, floats(0, 2), 3),
    Case(aten.unfold, floats(), 0, 1, 1),
    Case(lambda x: (x + 1).t_().unsqueeze_(1).squeeze_(), floats(2, 3)),
]
