"""keyrail.script on live modules: each kind of sugared value, against eager PyTorch."""

import collections
import copy
import gc
import logging
import weakref
from pathlib import Path
from typing import Final, NamedTuple

import pytest
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only
from torchvision.models import ResNet18_Weights

import keyrail

X = torch.linspace(-1, 2, 8).reshape(2, 4)


@pytest.fixture(autouse=True)
def without_pytorchs_compiler(monkeypatch):
    torch.manual_seed(0)
    for name in ("_jit_script_compile", "_jit_script_class_compile", "ConcreteModuleTypeBuilder"):
        monkeypatch.setattr(torch._C, name, None)


def check(module, *arguments, calls=1):
    """Scripts it, and compares each call with that of an eager copy."""
    arguments = arguments or (X,)
    eager = copy.deepcopy(module)
    scripted = keyrail.script(module)
    for _ in range(calls):
        actual = scripted(*tree_map_only(Tensor, keyrail.tensor, arguments))
        with torch.no_grad():
            expected = eager(*arguments)
        actual = tree_map_only(keyrail.Tensor, torch.from_dlpack, actual)
        torch.testing.assert_close(actual, expected)
    return scripted


def holding(forward, **attributes):
    """A module with this `forward` and these attributes."""
    module = type("Holder", (nn.Module,), {"forward": forward})()
    for name, value in attributes.items():
        setattr(module, name, value)
    return module


def refused(subject, words):
    with pytest.raises((RuntimeError, TypeError), match=words):
        keyrail.script(subject)


def layers():
    return [nn.Linear(4, 4), nn.ReLU(), nn.Linear(4, 4, bias=False)]


class Pair(NamedTuple):
    left: int
    right: Tensor


class Settings:
    def __init__(self, gain: float):
        self.gain = gain


class Stateful(nn.Module):
    __constants__ = ["mode"]  # noqa: RUF012
    steps: Final[int]
    previous: Tensor | None

    def __init__(self, mode="add", steps=2):
        super().__init__()
        self.mode, self.steps, self.previous = mode, steps, None
        self.history: list[int] = []
        self.table = {"a": [1.5], "b": [2.0, 3.0]}
        self.pair = Pair(2, torch.ones(4))
        self.settings = Settings(0.5)
        self.labels = torch.jit.Attribute({}, dict[int, str])
        self.dtype = torch.float64
        self.act = F.silu
        self.log = logging.getLogger("stateful")
        self.register_buffer("total", torch.zeros(()))

    def forward(self, x):
        if self.steps > 5:
            x = self.no_such_attribute(x)
        if hasattr(self, "missing") or self.mode == "mul":
            x = x * 2
        previous = self.previous
        self.previous = x if previous is None else x + previous
        self.history.append(len(self.history))
        self.total += x.sum()
        gain = self.table["b"][1] * self.settings.gain * self.pair.left
        return self.act(x * gain + self.pair.right).to(self.dtype), self.total, self.history

    @torch.jit.export
    def label(self, key: int) -> int:
        self.labels[key] = self.mode
        return len(self.labels)


def test_a_module_reads_and_writes_attributes_of_every_type():
    module = Stateful()

    scripted = check(module, calls=3)

    assert (scripted.history, module.history, module.total) == ([0, 1, 2], [], 0)
    assert (scripted.label(7), scripted.labels) == (1, {7: "add"})
    assert {"forward", "label"} <= {*scripted.methods()}


def test_a_module_refuses_what_it_lacks_or_cannot_hold():
    def logs(self, x):
        return self.log.info(x)

    def retypes(self, x):
        self.n = x

    def adds(self, x):
        self.fresh = x

    def resizes(self, x):
        self.linear.in_features = 3

    refused(Stateful(steps=6), "no_such_attribute")
    refused(holding(logs, log=logging.getLogger()), "Logger")
    refused(holding(logs, log=[1, "a"]), "differ in type")
    refused(holding(retypes, n=1), r"(?s)int.*Tensor|Tensor.*int")
    refused(holding(adds), "fresh")
    refused(holding(resizes, linear=nn.Linear(1, 1)), "constant")
    refused(holding(nn.ReLU().forward), "forward of Holder is")
    refused(nn.Linear, "script an instance")
    refused(nn.LazyLinear(3), "call it once first")
    refused(nn.utils.spectral_norm(nn.Linear(1, 1)), "hook that is a SpectralNorm")
    refused(nn.utils.parametrizations.weight_norm(nn.Linear(1, 1)), "remove_parametrizations")


def test_the_original_is_not_kept():
    def script(module):
        return keyrail.script(module), weakref.ref(module[0].weight), module[0](X).detach()

    scripted, weight, expected = script(nn.Sequential(*layers()))
    gc.collect()

    assert weight() is None
    torch.testing.assert_close(torch.from_dlpack(scripted.method("0.forward")(X)), expected)


def test_a_module_runs_on_any_device_and_under_any_mode():
    class Record(keyrail.FunctionMode):
        def __keyrail_function__(self, func, types, args, kwargs):
            seen.append(func.__name__.partition(".")[0])
            return func(*args, **kwargs)

    keyrail.plugins.add_search_folder(Path(keyrail.__file__).parents[2] / "tests/plugins/deferred")
    module, seen = nn.Sequential(*layers()), []
    scripted, x = keyrail.script(module, device="deferred", fallback="allow"), keyrail.tensor(X)
    x = x.to("deferred")

    with Record():
        result = scripted(x)

    assert (seen, result.device.type) == (["linear", "relu", "linear"], "deferred")
    torch.testing.assert_close(torch.from_dlpack(result.cpu()), module(X).detach())


def test_a_plugins_operator_is_called_through_torch_ops():
    def f(x):
        return torch.ops.fused.linear(x, x, None, None, activation="relu")

    def mistyped(x):
        return torch.ops.fused.linear(x, "wide", None, None, "relu")

    def misspelt(x):
        return torch.ops.fused.linaer(x, x)

    torch.testing.assert_close(torch.from_dlpack(keyrail.script(f)(X)), (X @ X.T).relu())
    refused(mistyped, "'weight' must be Tensor, not str")
    refused(misspelt, rf"fused::linaer.*modules\.py, line {misspelt.__code__.co_firstlineno + 1}")


def test_modules_of_one_concrete_type_share_their_code():
    def count(module):
        return keyrail.script(module).graph().count("aten::linear")

    assert count(nn.Sequential(*(nn.Linear(4, 4) for _ in range(5)))) == 1
    assert count(nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4, bias=False))) == 2
    check(nn.Sequential(nn.Flatten(0), nn.Unflatten(0, (4, 2)), nn.Softmax(0), nn.Softmax(1)))


def test_a_shared_module_and_a_tied_weight_stay_one():
    first, second = nn.Linear(4, 4), nn.Linear(4, 4)
    second.weight = first.weight

    scripted = check(nn.Sequential(first, second, first))

    assert len({scripted.attribute(f"{i}.weight").data_ptr() for i in range(3)}) == 1


def test_tensors_that_share_their_elements_still_do(tmp_path):
    def forward(self, x):
        self.whole.add_(1)
        return x + self.part

    whole = torch.arange(8.0)
    scripted = check(holding(forward, whole=whole, part=whole[1::2]), calls=2)
    keyrail.save(scripted, tmp_path / "m.safetensors")

    assert keyrail.load(tmp_path / "m.safetensors")(torch.zeros(4)).tolist() == [4, 6, 8, 10]


@pytest.mark.parametrize(
    ("tensor", "words"),
    [(X.to_sparse(), "sparse"), (X.to("meta"), "no data"), (X.to(torch.float8_e5m2), "float8")],
)
def test_a_tensor_that_keyrail_cannot_hold_is_an_error_only_if_it_is_used(tensor, words):
    def passes(self, x):
        return x

    def reads(self, x):
        return x + self.odd

    check(holding(passes, odd=tensor))
    refused(holding(reads, odd=tensor), rf"(?s){words}.*self\.odd")


def test_a_call_runs_pre_hooks_forward_and_hooks():
    def before(module, inputs: tuple[Tensor]) -> tuple[Tensor]:
        return (inputs[0] + module.in_features,)

    def after(module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
        return output * inputs[0]

    def wrong(module, inputs: tuple[str]) -> None:
        pass

    linear = nn.Linear(4, 4)
    linear.register_forward_pre_hook(before)
    linear.register_forward_hook(after)
    check(linear)
    check(nn.Sequential(nn.Linear(4, 4), linear))

    linear.register_forward_pre_hook(wrong)
    refused(linear, "wrong")


def test_properties_inheritance_and_prepare_scriptable():
    class Base(nn.Module):
        @property
        def gain(self) -> float:
            return 2.0 if self.training else 3.0

        @staticmethod
        def shift(x):
            return x + 1

    class Derived(Base):
        def forward(self, x):
            return self.shift(x) * self.gain

    class Unscriptable(nn.Module):
        def forward(self, *inputs):
            return (inputs[0] + 1) * 3

        def __prepare_scriptable__(self):
            return Derived().eval()

    check(nn.Sequential(Derived(), Unscriptable()))
    wrapped = torch.compile(Derived(), backend="eager")
    assert keyrail.script(wrapped)(X).tolist() == ((X + 1) * 2).tolist()


def test_super_calls_the_forward_of_pytorchs_own_layer(tmp_path):
    class Causal(nn.Conv1d):
        def forward(self, x):
            return super().forward(F.pad(x, [2, 0]))

    class Residual(nn.Sequential):
        def forward(self, x):
            return x + super().forward(x)

    scripted = check(Residual(Causal(2, 2, 3), nn.Tanh()))
    keyrail.save(scripted, tmp_path / "m.safetensors")

    assert keyrail.load(tmp_path / "m.safetensors")(X).tolist() == scripted(X).tolist()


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


class CallsBack(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(*layers())
        self.calls, self.sums, self.unscriptable = 0, [0.0], {1, 2}

    @torch.jit.ignore
    def in_python(self, x: Tensor) -> Tensor:
        self.calls += len(self.unscriptable)
        self.sums.append(float(self.calls))
        return torch.sin(self.layers(x)) + self.layers[0].bias

    @torch.jit.unused
    def only_eager(self, x: Tensor) -> Tensor:
        return eval("x")

    def forward(self, x, eager: bool = False):
        self.calls += 1
        if eager:
            return self.only_eager(x), 0, self.sums
        return self.in_python(x), self.calls, self.sums


def test_an_ignored_method_sees_and_changes_the_scripts_state(tmp_path):
    scripted = check(CallsBack(), calls=2)

    assert scripted.sums == [0, 3, 6]
    with pytest.raises(RuntimeError, match="only_eager"):
        scripted(X, eager=True)
    with pytest.raises(RuntimeError, match="in_python"):
        keyrail.save(scripted, tmp_path / "m.safetensors")


def test_an_error_leads_from_the_root_to_the_fault():
    def forward(self, x):
        return x.no_such_method()

    with pytest.raises(RuntimeError) as caught:
        keyrail.script(nn.Sequential(holding(forward)))

    message = str(caught.value)
    assert message.index("x.no_such_method()") < message.index("container.py")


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
