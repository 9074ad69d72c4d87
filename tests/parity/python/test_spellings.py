"""One expression, evaluated with `torch` standing for each package in turn."""

import inspect

import pytest
import torch

import keyrail

FUNCTIONS = """
    torch.tensor([[1, 2.5]]) // 2
    2 ** torch.arange(1, 7, 2) % 5
    (1 << labels) >> 1
    torch.full((2,), True) ^ torch.tensor([True, False])
    x.mT.sum((0, -1), keepdim=True)
    x.std(1) + x.var(dim=1, correction=0)
    x.max(1)
    x.flatten(1).unflatten(1, (-1, 2))
    x.split([1, 3], 1)
    x.norm() + x.norm(1, dim=1)
    x[1, :, [0, 2]]
    x[0, [1, 2], 1:, 3]
    x[x > 0]
    x[None, ..., torch.tensor(1), True]
    x.new_tensor([1]).to(labels)
    (x > 0).nonzero(as_tuple=True)
    labels.unique(return_counts=True)
    torch.einsum("ij,kj->ik", rows, rows)
    torch.einsum(rows, [0, 1], rows, [2, 1], [2, 0])
    torch.tensordot(x, x, ([1, 2], [1, 2]))
    torch.cdist(rows, rows * 2, p=1)
    torch.meshgrid(labels, labels[:2], indexing="xy")
    torch.broadcast_tensors(rows, rows[0])
    torch.block_diag(rows, rows), torch.cartesian_prod(labels, labels), torch.atleast_3d(rows)
    torch.linalg.vector_norm(rows, dim=1)
    torch.fft.rfft(rows).real, (rows * 2j).imag, (rows + 1j).mH
    torch.stft(x.flatten(), 16, window=torch.hann_window(16), return_complex=True)
"""
FUNCTIONAL = """
    relu6(x * 9), leaky_relu(x), elu(x), celu(x, 2), selu(x), silu(x), mish(x), rrelu(x)
    hardsigmoid(x), hardswish(x), hardtanh(x), threshold(x, 0.1, 5), softsign(x), tanhshrink(x)
    gelu(x, approximate="tanh"), glu(x), logsigmoid(x), softplus(x), softshrink(x), hardshrink(x)
    prelu(x, x[0, :, 0, 0]), elu(x.clone(), inplace=True), relu6(x * 9, True), mish(x * 1, True)
    softmax(x), softmin(x, -1), log_softmax(x[0], dtype=torch.float64)
    gumbel_softmax(rows).sum(1), gumbel_softmax(rows, hard=True).sum(1)
    dropout(x, 1.0), dropout1d(rows, 1.0), dropout2d(x, 0.0), dropout3d(x * 1, 1.0, inplace=True)
    alpha_dropout(x), feature_alpha_dropout(x)
    linear(rows, rows, rows[:, 0]), bilinear(rows, rows, x[0, :2, :5, :5])
    conv1d(x[0], x[1, ..., :3], padding=1), conv2d(x, x[..., :3, :3], padding="same")
    conv3d(x[None], x[None, ..., :2]), conv_transpose2d(x, x.transpose(0, 1), stride=2)
    scaled_dot_product_attention(x, x, x, is_causal=True)
    cosine_similarity(x, x.flip(0)), pairwise_distance(rows, rows * 2), pdist(rows), normalize(x)
    batch_norm(x, None, None, training=True), batch_norm(x, x[0, :, 0, 0], x[0, :, 0, 1] ** 2)
    instance_norm(x), layer_norm(x, [6]), rms_norm(x, [6, 6]), group_norm(x, 2)
    local_response_norm(x, 2, alpha=1), local_response_norm(x[0], 3, alpha=1)
    max_pool1d(x[0], 2), max_pool2d(x, 3, 2, 1, return_indices=True), max_pool3d(x, (1, 2, 2))
    avg_pool1d(x[0], 2), avg_pool2d(x, 4, ceil_mode=True), avg_pool3d(x, 2)
    adaptive_avg_pool1d(x[0], 4), adaptive_avg_pool2d(x, (None, 4)), adaptive_avg_pool3d(x, 2)
    adaptive_max_pool1d(x[0], 4), adaptive_max_pool2d(x, 4, True), adaptive_max_pool3d(x, 2)
    lp_pool1d(x[0], 2, 3), lp_pool2d(x, 2, (2, 3)), lp_pool3d(x, 2, 2)
    max_unpool1d(*F.max_pool1d(x[0], 2, return_indices=True), 2)
    max_unpool2d(*F.max_pool2d(x, 4, return_indices=True), 4, output_size=x.shape)
    max_unpool3d(*F.max_pool3d(x, 2, return_indices=True), 2)
    interpolate(x, scale_factor=1.7), interpolate(x[0], 4, mode="nearest-exact")
    interpolate(x, (4, 9), mode="bilinear"), interpolate(x, 4, mode="bicubic", antialias=True)
    interpolate(x[0], 9, mode="linear", align_corners=True), interpolate(x, 4, mode="area")
    interpolate(x[None], scale_factor=0.7, mode="trilinear", recompute_scale_factor=True)
    pad(x, (1, 2)), pad(x, (1, 0, 0, 2), "reflect"), pad(x, (1, 1), value=3)
    grid_sample(x, x[..., :2], padding_mode="border", align_corners=False)
    affine_grid(x[:, 0, :2, :3], x.shape, True)
    unfold(x, 2, stride=2), fold(F.unfold(x, 3), (6, 6), 3)
    pixel_shuffle(x, 2), pixel_unshuffle(x, 2), channel_shuffle(x, 2)
    one_hot(labels), embedding(labels, x[0, 0]), embedding(labels, x[0, 0] * 1, -1, max_norm=2)
    embedding_bag(labels[None], x[0, 0]), embedding_bag(labels, x[0, 0], labels[:1] * 0, mode="max")
    l1_loss(x, x * 2), mse_loss(x, x * 2, reduction="sum"), smooth_l1_loss(x, -x, beta=2)
    l1_loss(x, -x, weight=x * x), mse_loss(x, -x, weight=x * x), huber_loss(x, -x, weight=x * x)
    nll_loss(rows, labels), cross_entropy(rows, labels, ignore_index=4, label_smoothing=0.1)
    binary_cross_entropy(x.sigmoid(), (-x).sigmoid())
    binary_cross_entropy_with_logits(rows, rows.sigmoid(), pos_weight=rows[0] ** 2)
    kl_div(rows, rows.softmax(1), reduction="batchmean"), poisson_nll_loss(x, x * x)
    gaussian_nll_loss(rows, -rows, rows[:, 0] ** 2, full=True), gaussian_nll_loss(x, -x, 2.0)
    ctc_loss(x[0].log_softmax(2), labels.expand(6, 3)[:, :2] % 3 + 1, [4] * 6, [2] * 6)
    soft_margin_loss(x, x.sign()), hinge_embedding_loss(x, x.sign())
    margin_ranking_loss(x, x * 2, -x.sign()), cosine_embedding_loss(rows, -rows, labels * 0 + 1)
    triplet_margin_loss(rows, -rows, rows * 2), multi_margin_loss(rows, labels)
    multilabel_margin_loss(rows[:, :3], labels.expand(3, 3) % 3 - 1)
    multilabel_soft_margin_loss(rows, rows.sigmoid())
"""
# PyTorch has deprecated these, or keeps them private.
DROPPED = {"size_average", "reduce", "_stacklevel"}


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


def evaluated(expression, package, convert):
    generator = torch.Generator().manual_seed(0)
    inputs = {
        "x": torch.randn(2, 4, 6, 6, generator=generator),
        "rows": torch.randn(3, 5, generator=generator),
        "labels": torch.tensor([4, 0, 4]),
    }
    names = vars(package.nn.functional) | {"torch": package, "F": package.nn.functional}
    return eval(expression, names | {name: convert(value) for name, value in inputs.items()})


def in_pytorch(result):
    if isinstance(result, tuple):
        return tuple(map(in_pytorch, result))
    return torch.from_dlpack(result)


@pytest.mark.filterwarnings("ignore:Implicit dimension")
@pytest.mark.parametrize("expression", lines(FUNCTIONS) + lines(FUNCTIONAL))
def test_an_expression_gives_what_pytorch_gives(expression):
    expected = evaluated(expression, torch, torch.clone)
    found = evaluated(expression, keyrail, keyrail.from_dlpack)
    torch.testing.assert_close(in_pytorch(found), expected)


def test_functional_has_pytorchs_parameters_and_defaults():
    def parameters(function):
        listed = inspect.signature(function).parameters.items()
        return [(name, each.default) for name, each in listed if name not in DROPPED]

    compared = 0
    for ours in keyrail.overrides.overridable_functions()[keyrail.nn.functional]:
        theirs = getattr(torch.nn.functional, ours.__name__, None)
        if inspect.isfunction(ours) and inspect.isfunction(theirs):
            expected = parameters(theirs)
            if ours.__name__ == "gumbel_softmax":
                expected.remove(("eps", 1e-10))
            # Some of PyTorch's choose between two functions, and show no parameters.
            if expected[0][0] != "args":
                assert parameters(ours) == expected, ours.__name__
                compared += 1
    assert compared > 60
