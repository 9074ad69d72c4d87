"""keyrail.script on PyTorch's own functions and layers, against eager PyTorch."""

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torchvision.models import ResNet18_Weights

import keyrail
from scripting import X, check, holding, refused

pytestmark = pytest.mark.usefixtures("without_pytorchs_compiler")


def test_a_plugins_operator_is_called_through_torch_ops():
    def f(x):
        return torch.ops.fused.linear(x, x, None, None, activation="relu")

    def mistyped(x):
        return torch.ops.fused.linear(x, "wide", None, None, "relu")

    def misspelt(x):
        return torch.ops.fused.linaer(x, x)

    torch.testing.assert_close(torch.from_dlpack(keyrail.script(f)(X)), (X @ X.T).relu())
    refused(mistyped, "'weight' must be Tensor, not str")
    refused(misspelt, rf"fused::linaer.*library\.py, line {misspelt.__code__.co_firstlineno + 1}")


def test_boolean_dispatch_picks_a_function_by_a_constant():
    def forward(self, x):
        pooled, indices = F.max_pool1d(x, 2, return_indices=True)
        return F.max_pool1d(pooled, 2), indices, F.adaptive_max_pool1d(x, 2, False)

    def undecided(x, indices: bool):
        return F.max_pool1d(x, 2, return_indices=indices)

    check(holding(forward))
    refused(undecided, r"return_indices.*constant")


def test_torch_functions_operators_and_pythons_own_source():
    def forward(self, x):
        with torch.no_grad():
            image = F.interpolate(x[None, None], scale_factor=2.0, mode="bilinear")
        left, right = torch.split(F.pad(image, [1, 1, 0, 0], "reflect"), 5, dim=3)
        product = torch.einsum("abij,abkj->ik", left, right) + torch.norm(x, p=1)
        other = torch.ops.aten.add(torch.linalg.vector_norm(x), torch.special.expit(x))
        return product, x.to(torch.float64), other, F.normalize(x), torch.unique(x.round())

    check(holding(forward))


def test_torch_cuda_calls_are_served_by_the_backend_in_use():
    def f(x):
        stream = torch.cuda.Stream()
        with torch.cuda.stream(stream):
            x = x + 1
        event = torch.cuda.Event()
        stream.record_event(event)
        event.synchronize()
        torch.cuda.synchronize()
        return x, torch.cuda.device_count(), event.query()

    def unknown():
        return torch.cuda.memory_summary()

    x, count, is_done = keyrail.script(f)(X)

    assert (x.tolist(), count, is_done) == ((X + 1).tolist(), 0, True)
    refused(unknown, "memory_summary")


def test_labels_for_the_profiler_and_turning_autocast_off_do_nothing():
    def forward(self, x):
        with torch.profiler.record_function("half"), torch.autocast("cpu", enabled=False):
            return x / 2

    def casts(x):
        with torch.autocast("cpu"):
            return x @ x.T

    check(holding(forward))
    refused(casts, "only turn autocast off")


def test_a_misspelt_method_is_a_compile_error_and_a_lacking_one_waits_to_be_reached():
    def misspelt(x, rare: bool):
        return x.summ() if rare else x

    def lacking(x, rare: bool):
        return x.to_mkldnn() if rare else x

    refused(misspelt, "no attribute 'summ'")
    assert keyrail.script(lacking)(X, False).tolist() == X.tolist()
    with pytest.raises(RuntimeError, match="aten::to_mkldnn"):
        keyrail.script(lacking)(X, True)


IMAGES = torch.linspace(-2, 2, 2 * 4 * 6 * 6).cos().reshape(2, 4, 6, 6)
PHOTO = (IMAGES[0, :3] + 1) / 2
TOKENS = torch.tensor([[1, 2, 0], [3, 0, 4]])
LAYERS = {
    "Conv2d": lambda: (nn.Conv2d(4, 2, 3, padding=1, padding_mode="circular"), IMAGES),
    "ConvTranspose2d": lambda: (nn.ConvTranspose2d(4, 2, 3, stride=2), IMAGES),
    "Conv1d": lambda: (nn.Conv1d(4, 2, 3, padding="same"), IMAGES[:, :, 0]),
    "BatchNorm2d": lambda: (nn.BatchNorm2d(4), IMAGES),
    "InstanceNorm2d": lambda: (nn.InstanceNorm2d(4, affine=True), IMAGES),
    "GroupNorm": lambda: (nn.GroupNorm(2, 4), IMAGES),
    "RMSNorm": lambda: (nn.RMSNorm(6), IMAGES),
    "AvgPool2d": lambda: (nn.AvgPool2d(2), IMAGES),
    "MaxPool2d": lambda: (nn.MaxPool2d((2, 3), return_indices=True), IMAGES),
    "Upsample": lambda: (nn.Upsample(size=(3, 9)), IMAGES),
    "PixelShuffle": lambda: (nn.PixelShuffle(2), IMAGES),
    "Unfold": lambda: (nn.Unfold(2), IMAGES),
    "PReLU": lambda: (nn.PReLU(4), IMAGES),
    "Dropout2d": lambda: (nn.Dropout2d().eval(), IMAGES),
    "Embedding": lambda: (nn.Embedding(5, 3, padding_idx=0), TOKENS),
    "GRU": lambda: (nn.GRU(6, 3, bidirectional=True), IMAGES[0]),
    "RNN": lambda: (nn.RNN(6, 3, nonlinearity="relu"), IMAGES[0]),
    "LSTMCell": lambda: (nn.LSTMCell(4, 3), X),
    "MultiheadAttention": lambda: (nn.MultiheadAttention(6, 2).eval(), *[IMAGES[0]] * 3),
    "Transformer": lambda: (nn.Transformer(6, 2, 1, 1, 8, batch_first=True).eval(), *IMAGES),
    "CrossEntropyLoss": lambda: (nn.CrossEntropyLoss(), X, torch.tensor([3, 0])),
    "torchvision's preset": lambda: (ResNet18_Weights.DEFAULT.transforms(), PHOTO),
    "MSELoss": lambda: (nn.MSELoss(), X, X.flip(1)),
}


@pytest.mark.parametrize("name", LAYERS)
def test_pytorchs_own_layers_compile(name):
    check(*LAYERS[name]())
