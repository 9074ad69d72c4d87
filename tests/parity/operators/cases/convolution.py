import torch

from operators.case import FLOATS, WIDE_FLOATS, Case, aten, channels_last, floats, strided


def in_every_float(dtype):
    return Case(aten.conv2d, *(floats(*s, dtype=dtype) for s in [(2, 3, 6, 5), (4, 3, 3, 2), (4,)]))


def in_wide_floats(dtype):
    def x(*sizes):
        return floats(*sizes, dtype=dtype)

    return [
        Case(aten.conv1d, x(2, 4, 9), x(6, 2, 3), x(6), [2], [1], [2], 2),
        Case(aten.conv2d, x(2, 4, 9, 8), x(6, 2, 3, 2), None, [2, 1], [1, 2], [1, 2], 2),
        Case(aten.conv2d, channels_last(x(1, 8, 7, 7)), x(8, 1, 3, 3), x(8), [1], [1], [1], 8),
        Case(aten.conv2d, strided(x(2, 3, 5, 5)), strided(x(4, 3, 1, 1)), strided(x(4))),
        Case(aten.conv2d, x(0, 3, 5, 5), x(4, 3, 3, 3)),
        Case(aten.conv3d, x(1, 2, 5, 6, 4), x(3, 2, 2, 3, 2), x(3), [1, 2, 1], [1, 0, 1]),
        Case(aten.conv_transpose1d, x(2, 4, 5), x(4, 3, 3), x(6), [2], [1], [1], 2),
        Case(aten.conv_transpose2d, x(2, 4, 3, 4), x(4, 3, 3, 2), x(3), [2, 3], [1, 0], [1, 2]),
        Case(aten.conv_transpose2d, x(1, 2, 4, 4), x(2, 1, 3, 3), None, [1], [0], [1], 2, [2]),
        Case(aten.conv_transpose3d, x(1, 2, 3, 2, 3), x(2, 3, 2, 2, 2), None, [2, 1, 2]),
    ]


image, weight = floats(2, 3, 7, 6), floats(4, 3, 3, 2)
CASES = [
    *map(in_every_float, FLOATS),
    *(case for dtype in WIDE_FLOATS for case in in_wide_floats(dtype)),
    Case(aten.convolution, image, weight, None, [2], [1], [1], False, [0], 1),
    Case(aten.conv1d, floats(3, 9), floats(4, 3, 3)),
    Case(aten.conv2d, image[0], weight, floats(4)),
    Case(aten.conv_transpose2d, floats(4, 3, 3), weight),
    Case(torch.conv1d, floats(2, 3, 9), floats(4, 3, 3), padding="same", dilation=2),
    Case(torch.conv2d, image, weight, floats(4), padding="same"),
    Case(torch.conv2d, image[0], weight, padding="same", dilation=(2, 3)),
    Case(torch.conv2d, image, weight, stride=2, padding="valid"),
    Case(torch.conv3d, floats(1, 2, 4, 4, 4), floats(3, 2, 2, 3, 4), padding="same"),
]
