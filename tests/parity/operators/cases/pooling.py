import torch

from operators.case import FLOATS, WIDE_FLOATS, Case, aten, channels_last, floats, strided


def in_every_float(dtype):
    image = floats(2, 3, 7, 8, dtype=dtype)
    return [
        Case(aten.max_pool2d, image, [3, 3], [2, 2], [1, 1]),
        Case(aten.avg_pool2d, image, [3, 3], [2, 2], [1, 1]),
        Case(aten.adaptive_avg_pool2d, image, [1, 1]),
    ]


def in_wide_floats(dtype):
    image = floats(2, 3, 7, 8, dtype=dtype)
    return [
        Case(aten.max_pool2d, channels_last(image), [2]),
        Case(aten.max_pool2d, image.masked_fill(image > 1.5, torch.nan), [2, 3]),
        Case(aten.max_pool2d, image[:0], [2, 2]),
        Case(aten.max_pool2d, image, [2, 2], [2, 3], [1, 1], [1, 1], True),
        Case(aten.max_pool2d_with_indices, strided(image), [3, 2], [2, 1], [1, 0], [1, 2], True),
        Case(aten.max_pool2d_with_indices, image.round(), [3, 3]),
        Case(aten.avg_pool2d, channels_last(image), [3, 2], [2, 3], [1, 1], True, False),
        Case(aten.avg_pool2d, strided(image), [3, 3], [2, 2], [1, 1], True, True),
        Case(aten.avg_pool2d, image, [2], [], [1], False, True, 3),
        Case(aten._adaptive_avg_pool2d, image, [3, 5]),
    ]


image, signal = floats(2, 3, 6, 8), floats(2, 3, 11)
CASES = [
    *(case for dtype in FLOATS for case in in_every_float(dtype)),
    *(case for dtype in WIDE_FLOATS for case in in_wide_floats(dtype)),
    Case(aten.max_pool2d, image[0], [2, 2]),
    Case(aten.max_pool2d_with_indices, image[0], [2, 2]),
    Case(aten.avg_pool2d, image[0], [2, 2]),
    Case(aten.max_pool1d, signal, [3], [2], [1], [2], True),
    Case(aten.max_pool1d_with_indices, signal[0], [2]),
    Case(aten.avg_pool1d, signal, [4], [3], [2], True, False),
    Case(aten.avg_pool1d, signal[0], [2]),
    Case(aten.adaptive_avg_pool1d, signal, [4]),
    Case(aten.adaptive_avg_pool1d, signal[0], [1]),
    *(Case(aten.adaptive_avg_pool2d, image, size) for size in ([3, 2], [6, 8], [9, 3], [0, 2])),
    Case(aten.adaptive_avg_pool2d, image[0], [4, 4]),
    Case(aten.adaptive_avg_pool2d, image.masked_fill(image > 2, torch.inf), [4, 3]),
]
