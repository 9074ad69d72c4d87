import torch

from operators.case import FLOATS, WIDE_FLOATS, Case, aten, channels_last, floats, positive, strided


def with_statistics(operator, x, weight, bias, mean, variance, *rest):
    return operator(x, weight, bias, mean, variance, *rest), mean.clone(), variance.clone()


def in_every_float(dtype):
    x = floats(2, 4, 3, 5, dtype=dtype)
    channel = [positive(4, dtype=dtype) for _ in range(4)]
    row = [floats(5, dtype=dtype) for _ in range(2)]
    return [
        Case(aten.batch_norm, x, *channel, False, 0.1, 1e-5, False),
        Case(aten.layer_norm, x, [5], *row),
        Case(aten.rms_norm, x, [5], row[0], 1e-6),
        Case(aten.group_norm, x, 2, *channel[:2]),
    ]


def in_wide_floats(dtype):
    x = floats(2, 4, 3, 5, dtype=dtype)
    channel = [strided(positive(4, dtype=dtype)) for _ in range(4)]
    plane = strided(floats(3, 5, dtype=dtype))
    training = (True, 0.2, 1e-3)
    return [
        Case(aten.batch_norm, channels_last(x), None, None, *channel[2:], False, 0.1, 1e-3, False),
        Case(aten.batch_norm, x[..., 0, 0], *channel, False, 0.1, 1e-5, False),
        Case(aten.batch_norm, x[:0], *channel, False, 0.1, 1e-5, False),
        Case(aten.batch_norm, x, channel[0], None, None, None, *training, False),
        Case(with_statistics, aten.batch_norm, x, *channel, *training, False),
        Case(with_statistics, aten.native_batch_norm, x, *channel, *training),
        Case(with_statistics, aten._native_batch_norm_legit, x, *channel, *training),
        Case(aten.native_batch_norm, x, *channel, False, 0.1, 1e-5),
        Case(aten._native_batch_norm_legit.no_stats, x, *channel[:2], *training),
        Case(aten._native_batch_norm_legit_functional, x, *channel, *training),
        Case(aten._native_batch_norm_legit_no_training, x, *channel, 0.1, 1e-5),
        Case(aten.native_layer_norm, strided(x), [3, 5], plane, None, 1e-3),
        Case(aten.native_layer_norm, x[..., :0], [0], None, None, 1e-5),
        Case(aten.native_layer_norm, x + 100, [2, 4, 3, 5], None, None, 1e-5),
        Case(aten.layer_norm, x, [3, 5], None, plane),
        Case(aten.layer_norm, x[:0], [5]),
        Case(aten.rms_norm, strided(x), [3, 5], plane),
        Case(aten.rms_norm, x * 1e-4, [5]),
        # PyTorch's native_group_norm ignores the strides of its parameters.
        Case(aten.native_group_norm, x, channel[0].contiguous(), None, 2, 4, 15, 2, 1e-5),
        Case(aten.group_norm, channels_last(x), 4, *channel[:2]),
        Case(aten.group_norm, x[..., 0, 0], 1, None, channel[1]),
    ]


half = floats(2, 4, 5, dtype=torch.bfloat16)
CASES = [
    *(case for dtype in FLOATS for case in in_every_float(dtype)),
    *(case for dtype in WIDE_FLOATS for case in in_wide_floats(dtype)),
    # Under autocast, 16-bit activations meet float32 parameters.
    Case(aten.batch_norm, half, *(positive(4) for _ in range(4)), False, 0.1, 1e-5, False),
    Case(aten.native_layer_norm, half, [5], floats(5), floats(5), 1e-5),
    Case(aten.rms_norm, half, [5], floats(5)),
    Case(aten.rms_norm, half * 1e-3, [5]),
    Case(aten.group_norm, half, 2, floats(4), floats(4)),
]
