"""keyrail.script on lists and dicts of modules and of parameters, against eager PyTorch."""

import collections

import pytest
import torch
from torch import Tensor, nn

import keyrail
from scripting import X, check, holding, layers, refused

pytestmark = pytest.mark.usefixtures("without_pytorchs_compiler")


def test_loops_over_module_lists_and_dicts_are_unrolled():
    def forward(self, x):
        names = ""
        for i, layer in enumerate(self.stack):
            x = layer(x) + i
        for first, second in zip(self.stack[:2], self.stack[1:]):  # noqa: B905
            x = first(second(x))
        for name, layer in self.heads.items():
            x, names = layer(x), names + name
        if "b" in self.heads:
            x = self.heads["b"](self.stack[-1](x))
        return x, len(names) + len(self.stack) + len(self.heads)

    heads = nn.ModuleDict({"b": nn.Tanh(), "aa": nn.Linear(4, 4)})
    check(holding(forward, stack=nn.ModuleList(layers()), heads=heads))


@keyrail.jit.interface
class Layer(nn.Module):
    def forward(self, input: Tensor) -> Tensor:
        pass


def test_a_run_time_index_needs_an_interface_that_every_member_fits(tmp_path):
    def forward(self, x, i: int, key: str):
        layer: Layer = self.stack[i]
        head: Layer = self.heads[key]
        return head.forward(layer.forward(x))

    def undeclared(self, x, i: int):
        return self.stack[i](x)

    def beyond(self, x):
        return self.stack[3](x)

    stack, heads = nn.ModuleList(layers()), nn.ModuleDict({"a": nn.Tanh(), "b": nn.Sigmoid()})
    scripted = check(holding(forward, stack=stack, heads=heads), X, 2, "b")
    keyrail.save(scripted, tmp_path / "m.safetensors")
    loaded = keyrail.load(tmp_path / "m.safetensors")
    torch.testing.assert_close(torch.from_dlpack(loaded(X, 1, "a")), X.relu().tanh())
    with pytest.raises(IndexError):
        scripted(X, 3, "a")

    refused(holding(undeclared, stack=stack), "interface")
    refused(holding(beyond, stack=stack), "range")
    refused(holding(forward, stack=stack.append(nn.Bilinear(1, 1, 1)), heads=heads), "Bilinear")


def test_a_submodule_can_be_declared_as_an_interface():
    class Proxy(nn.Module):
        inner: Layer

        def __init__(self):
            super().__init__()
            self.inner = nn.Linear(4, 2)

        def forward(self, x):
            return self.inner.forward(x)

    check(Proxy())


def test_module_views():
    def forward(self, x):
        names: list[str] = []
        for name in self.heads.keys():  # noqa: SIM118
            names.append(name)
        for layer in self.heads.values():
            x = layer(x)
        for layer in self.stack.children():
            x = layer(x)
        for layer in self.heads.modules():
            names.append("weighted" if hasattr(layer, "weight") else "bare")
        for name, _ in self.named_modules():
            names.append(name)
        for name, parameter in self.norm.named_parameters():
            names.append(name)
            x = x + parameter
        for name, buffer in self.norm.named_buffers():
            names.append(name)
            x = x + buffer
        return names, x

    heads = nn.ModuleDict({"b": nn.Tanh(), "a": nn.Linear(4, 4)})
    module = holding(forward, heads=heads, stack=nn.Sequential(*layers()), norm=nn.BatchNorm1d(4))

    (names, x), (expected_names, expected) = keyrail.script(module)(X), module(X)

    assert names == expected_names
    torch.testing.assert_close(torch.from_dlpack(x), expected)


def test_a_view_takes_no_arguments():
    def forward(self, x):
        for _, each in self.named_parameters(recurse=False):
            x = x + each
        return x

    refused(holding(forward), "argument")


def test_parameter_lists_and_dicts():
    def forward(self, x):
        for each in self.biases:
            x = x + each
        for key, each in self.gains.items():
            x = x * each + len(key)
        everything = list(self.parameters())
        return x * self.biases[-1] + self.gains["a"], len(everything), everything[0]

    def missing(self, x):
        return self.gains["c"]

    biases = nn.ParameterList([torch.randn(4), torch.randn(4)])
    gains = nn.ParameterDict(collections.OrderedDict(bb=torch.randn(4), a=torch.randn(4)))
    check(holding(forward, biases=biases, gains=gains))
    refused(holding(missing, gains=gains), r"\bc\b")
