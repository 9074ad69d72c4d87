"""However PyTorch spells a model, the passes leave the same few calls."""

import math
import re
from collections import Counter

import pytest
import torch
from torch import nn

import keyrail

VIEWS = {"reshape", "permute", "select", "split", "split_with_sizes"}


class Bottleneck(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.ZeroPad2d(1), nn.Conv2d(4, 8, 3), nn.BatchNorm2d(8), nn.Hardswish(inplace=True)),
            *(nn.Conv2d(8, 4, 1), nn.BatchNorm2d(4)),
        )
        self.head = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(), nn.Linear(4, 2)
        )

    def forward(self, x):
        y = self.layers(x)
        y += x
        return self.head(y.relu_())


class Decoder(nn.Module):
    """With its norm, attention and gelu spelled out."""

    def __init__(self):
        super().__init__()
        self.gain = nn.Parameter(torch.rand(8))
        self.qkv, self.up = nn.Linear(8, 24), nn.Linear(8, 16)

    def forward(self, x):
        batch, length, _ = x.shape
        x = self.gain * (x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-5))
        q, k, v = (t.view(batch, length, 2, 4).transpose(1, 2) for t in self.qkv(x).split(8, 2))
        future = torch.ones(length, length).tril() == 0
        scores = (q @ k.transpose(2, 3) / 2).masked_fill(future, -math.inf)
        y = self.up((scores.softmax(-1) @ v).transpose(1, 2).contiguous().view(batch, length, 8))
        return 0.5 * y * (1 + torch.tanh(math.sqrt(2 / math.pi) * (y + 0.044715 * y**3)))


def check(module, x, kind, folder):
    """Compares the result with PyTorch's, and counts the calls that are left, but for views."""
    module.eval().requires_grad_(False)
    if kind == "trace":
        torch.jit.trace(module, x).save(path := folder / "model.pt")
    else:
        exported = torch.export.export(module, (x,))
        exported = exported.run_decompositions() if kind == "decomposed" else exported
        torch.export.save(exported, path := folder / "model.pt2")
    forward = keyrail.load(path).method("forward")
    torch.testing.assert_close(torch.from_dlpack(forward(x)), module(x))
    names = re.findall(r"= (?:aten::)?([\w:]+)[.\w]*\(", forward.optimized_graph(x))
    return Counter(name for name in names if name not in {*VIEWS, "unpack"})


@pytest.mark.parametrize("kind", ["trace", "export", "decomposed"])
def test_a_convolutional_block_is_its_layers(kind, tmp_path):
    module = Bottleneck()
    module(torch.randn(2, 4, 6, 6) * 3 + 1)  # which moves the running statistics
    calls = check(module, torch.randn(2, 4, 6, 6), kind, tmp_path)
    assert calls == {"fused::convolution": 2, "mean": 1, "fused::linear": 1}


@pytest.mark.parametrize("kind", ["trace", "export", "decomposed"])
def test_a_spelled_out_decoder_is_recognised(kind, tmp_path):
    calls = check(Decoder(), torch.randn(2, 5, 8), kind, tmp_path)
    assert calls == {"rms_norm": 1, "fused::linear": 2, "scaled_dot_product_attention": 1}


def test_the_one_call_of_a_traced_encoder_layer_is_opened(tmp_path):
    layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
    calls = check(layer, torch.randn(2, 5, 8), "trace", tmp_path)
    assert calls == {"fused::linear": 6, "scaled_dot_product_attention": 1, "native_layer_norm": 2}
