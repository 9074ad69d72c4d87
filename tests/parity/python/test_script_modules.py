"""keyrail.script on a live module's attributes, methods and hooks, against eager PyTorch."""

import gc
import logging
import weakref
from pathlib import Path
from typing import Final, NamedTuple

import pytest
import torch
import torch.nn.functional as F
from torch import Tensor, nn

import keyrail
from scripting import X, check, holding, layers, refused

pytestmark = pytest.mark.usefixtures("without_pytorchs_compiler")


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
