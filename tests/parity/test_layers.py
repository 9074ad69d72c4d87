"""What torch.nn offers beyond OpInfo's samples, with each aten call computed by Keyrail."""

import itertools

import pytest


@pytest.fixture(scope="module")
def torch():
    import torch

    return torch


@pytest.fixture
def check(torch):
    """Compares `function(*args, **kwargs)` in Keyrail and in PyTorch."""
    from opinfo.modes import AsCalled

    def compare(function, *args, tolerance=None, **kwargs):
        with torch.inference_mode():
            expected = function(*args, **kwargs)
            with AsCalled() as mode:
                actual = function(*args, **kwargs)
        assert mode.calls
        torch.testing.assert_close(actual, expected, rtol=tolerance, atol=tolerance)

    torch.manual_seed(0)
    return compare


SIZES = [
    {"size": (11, 90)},
    {"size": (37, 7)},
    {"size": (1, 2)},
    {"scale_factor": (2.0, 0.3)},
    {"scale_factor": (1.01, 2.01)},
]
FILTERS = [
    {"mode": "nearest"},
    {"mode": "nearest-exact"},
    *(
        {"mode": mode, "align_corners": align, "antialias": antialias}
        for mode in ("bilinear", "bicubic")
        for align, antialias in itertools.product((False, True), repeat=2)
    ),
    {"mode": "lanczos", "antialias": True},
]


@pytest.mark.parametrize("dtype", ["float32", "float64", "uint8"])
@pytest.mark.parametrize("options", FILTERS, ids=str)
def test_interpolation(torch, check, options, dtype):
    image = torch.rand(2, 3, 37, 29)
    image = (image * 256 if dtype == "uint8" else image).to(getattr(torch, dtype))
    for layout, size in itertools.product((torch.contiguous_format, torch.channels_last), SIZES):
        x = image.contiguous(memory_format=layout)
        check(torch.nn.functional.interpolate, x, **size, **options)


@pytest.mark.parametrize("align", [False, True])
@pytest.mark.parametrize("size", [(2, 3, 4, 5), (1, 1, 1, 3), (2, 1, 3, 4, 2)])
def test_affine_grid(torch, check, size, align):
    theta = torch.randn(size[0], len(size) - 2, len(size) - 1)
    check(torch.affine_grid_generator, theta, size, align)


@pytest.mark.parametrize("batch", [(), (2,)])
def test_fold_adds_patches_that_overlap(torch, check, batch):
    columns = torch.randn(*batch, 12, 12)
    options = {"dilation": (2, 1), "padding": (1, 2), "stride": (2, 3)}
    check(torch.nn.functional.fold, columns, (5, 8), (2, 3), **options)


@pytest.mark.parametrize("mode", ["reflect", "replicate", "circular"])
def test_padding_that_also_crops(torch, check, mode):
    for amounts in ((-1, 2, 3, -2), (2, -3, 0, 0), (-2, -1, 1, 1)):
        check(torch.nn.functional.pad, torch.randn(2, 3, 5, 6), amounts, mode)


def test_power_average_pooling(torch, check):
    check(torch.nn.functional.lp_pool2d, torch.rand(2, 3, 7, 6), 3, 2)
    check(torch.nn.functional.lp_pool3d, torch.rand(2, 3, 7, 6, 5), 2, 2, ceil_mode=True)


@pytest.mark.parametrize("kind", ["LSTM", "GRU", "RNN"])
def test_recurrent_networks_on_packed_sequences(torch, check, kind):
    rnn = torch.nn.utils.rnn
    network = getattr(torch.nn, kind)(4, 5, 2, bidirectional=True).eval()

    def run(padded, lengths):
        output, state = network(rnn.pack_padded_sequence(padded, lengths, True, False))
        return rnn.pad_packed_sequence(output, True, -1.0, 7), state

    check(run, torch.randn(4, 6, 4), torch.tensor([3, 6, 1, 3]))


@pytest.mark.parametrize("mask_type", [None, 1, 2])
def test_fused_transformer_layers(torch, check, mask_type):
    x = torch.randn(2, 5, 8)
    mask = {None: None, 1: torch.rand(2, 5) < 0.4, 2: torch.rand(2, 2, 5, 5) < 0.4}[mask_type]
    if mask is not None:
        mask[..., 0] = False
    heads = 8, 2, torch.randn(24, 8) / 3, torch.randn(24), torch.randn(8, 8) / 3, torch.randn(8)
    rest = *torch.randn(4, 8), torch.randn(6, 8), torch.randn(6), torch.randn(8, 6), torch.randn(8)
    for flag in (False, True):
        check(torch._native_multi_head_attention, x, x, x, *heads, mask, True, flag, mask_type)
        layer = x, *heads, flag, flag, 1e-5, *rest, mask, mask_type
        check(torch._transformer_encoder_layer_fwd, *layer)


def test_what_traces_and_lowered_graphs_call(torch, check):
    aten, randn = torch.ops.aten, torch.randn
    x, weight = randn(2, 4, 5, 6), randn(3, 4, 2, 3)
    flags = [False] * 4
    check(aten._convolution, x, weight, None, [1, 2], [1, 0], [1, 1], False, [0, 0], 1, *flags)
    check(aten._convolution_mode, x, randn(3, 4, 3, 3), None, [1, 1], "same", [1, 1], 1)
    check(aten.conv_tbc, randn(6, 2, 3), randn(2, 3, 4), randn(4), 1)
    check(aten._weight_norm, weight, randn(3, 1, 1, 1), 0)
    check(aten._weight_norm, weight, randn(1, 1, 2, 1), 2)
    check(aten._weight_norm_interface, weight, randn(3, 1, 1, 1), 0)
    check(aten._scaled_dot_product_flash_attention_for_cpu, x, x, x, 0.0, True)
    check(aten.nll_loss_forward, randn(3, 4), torch.tensor([1, 3, 0]), torch.rand(4), 1, 3)
    check(aten.multilabel_margin_loss_forward, randn(3), torch.tensor([2, -1, 0]), 1)
    check(aten.log_sigmoid_forward, x)
