"""torch.compile(backend="keyrail") against the same model in plain PyTorch."""

import gc
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch import nn
from torch.testing import assert_close

import keyrail

BUILD = Path(keyrail.__file__).parents[2]
DEVICES = ["cpu", "deferred"]

pytestmark = pytest.mark.filterwarnings("error:.*(runs in PyTorch|on every call)")


@pytest.fixture(scope="module", autouse=True)
def devices():
    keyrail.plugins.add_search_folder(BUILD / "tests/plugins/deferred")
    for device in DEVICES:
        keyrail.ones(1).to(device)


@pytest.fixture(autouse=True)
def fresh_start():
    torch.compiler.reset()
    torch.manual_seed(0)
    with torch.no_grad():
        yield


@pytest.fixture
def uploads(monkeypatch):
    """The device of each weight that has been placed."""
    seen, place = [], keyrail._C.constant_copy

    def record(tensor, device):
        seen.append(device.type)
        return place(tensor, device)

    monkeypatch.setattr(keyrail._C, "constant_copy", record)
    return seen


def compiled(model, device="deferred", dynamic=None, **options):
    options = {"device": device, "fallback": "allow"} | options
    return torch.compile(model, backend="keyrail", dynamic=dynamic, options=options)


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2))
        self.stem[1].running_mean.normal_()
        self.heads = nn.Linear(8, 24)
        self.norm = nn.LayerNorm(8)

    def forward(self, image):
        tokens = self.stem(image).view(len(image), 8, -1).transpose(1, 2)
        tokens = tokens + torch.arange(tokens.shape[1])[:, None] * torch.tensor(0.1)
        mixed = nn.functional.scaled_dot_product_attention(
            *self.heads(tokens)[:, None].chunk(3, -1)
        )
        return self.norm(mixed).flatten(1).softmax(-1)


def test_a_network_runs_in_keyrail_on_several_devices_in_turn():
    class Devices(keyrail.FunctionMode):
        def __init__(self):
            super().__init__()
            self.seen = set()

        def __keyrail_function__(self, function, types, args=(), kwargs=None):
            if "convolution" in str(function):
                self.seen.add(args[0].device.type)
            return function(*args, **kwargs or {})

    model = Network().eval()
    # `deferred` has no kernels.
    policies = {"cpu": "error", "deferred": "allow"}
    runs = {device: compiled(model, device, fallback=policies[device]) for device in DEVICES}
    for device in DEVICES * 2:
        image = torch.randn(2, 3, 10, 10)
        assert_close(runs[device](image), model(image))
        with Devices() as mode:
            runs[device](image)
        assert mode.seen == {device}


def test_a_network_runs_on_opencl_with_no_fallback():
    device = "opencl"
    try:
        keyrail.empty(1, device=device)
    except RuntimeError:
        pytest.skip("no OpenCL device: cmake/install-dependencies.sh opencl")
    model, image = Network().eval(), torch.randn(2, 3, 10, 10)
    fast = torch.compile(model, backend="keyrail", options={"device": device})
    with torch.no_grad():
        result = fast(image)
    assert_close(result, model(image))
    assert_close(compiled(model, device, fallback="error")(image), result)


def test_one_dynamic_graph_serves_every_size():
    def function(x, count):
        return x.view(x.shape[0] * 2, -1).t().exp()[:count] / x.shape[1], x.shape[0] + count

    run = compiled(function, dynamic=True)
    run(torch.randn(3, 8), 2)
    with torch.compiler.set_stance("fail_on_recompile"):
        for x, count in ((torch.randn(5, 10), 3), (torch.randn(7, 12), 4)):
            assert_close(run(x, count), function(x, count), check_stride=True)


def test_a_graph_break_takes_either_branch():
    def function(x):
        y = x.cumsum(0)
        return y.sin() if y[-1] > 0 else y.cos()

    run = compiled(function)
    for x in (torch.rand(4), -torch.rand(4)):
        assert_close(run(x), function(x))


def test_writes_aliases_and_strides_are_pytorchs():
    def function(x, counter):
        counter[1:].add_(1)
        y = x.permute(2, 0, 1) * 2
        return y, y.unbind()[1], x[0]

    x, counter = torch.randn(2, 3, 4), torch.zeros(3)
    y, row, first = results = compiled(function)(x, counter)
    assert_close(results, function(x, torch.zeros(3)), check_stride=True)
    assert counter.tolist() == [0, 1, 1]
    assert row.data_ptr() == y[1].data_ptr() and first.data_ptr() == x.data_ptr()


def test_weights_are_placed_once_for_each_device_and_freed_with_the_model(uploads):
    from keyrail._torch_backend import _weights

    model, x = nn.Sequential(nn.Linear(4, 4)), torch.randn(2, 4)
    for device in DEVICES * 2:
        assert_close(compiled(model, device)(x), model(x))
    assert sorted(uploads) == sorted(DEVICES * 2)

    torch.compiler.reset()
    gc.collect()
    held = len(_weights._by_storage)
    model[0] = nn.Identity()
    gc.collect()
    assert len(_weights._by_storage) == held - 2


def test_no_update_leaves_a_stale_weight():
    model, x = nn.Sequential(nn.Linear(4, 4)), torch.randn(2, 4)
    layer = model[0]
    runs = [compiled(model, device) for device in DEVICES]
    for update in (
        lambda: None,
        lambda: layer.weight.mul_(2),
        lambda: layer.weight.data[1].add_(1),
        lambda: setattr(layer.weight, "data", torch.randn(4, 4)),
        lambda: setattr(layer, "bias", nn.Parameter(torch.randn(4))),
        lambda: layer.load_state_dict(nn.Linear(4, 4).state_dict()),
    ):
        update()
        for run in runs:
            assert_close(run(x), model(x))


def test_a_buffer_that_the_model_writes_stays_current():
    model, twin = nn.Sequential(nn.BatchNorm1d(3)), nn.BatchNorm1d(3)
    run = compiled(model)
    for x in torch.randn(3, 5, 3):
        assert_close(run(x), twin(x))
    assert_close(model[0].state_dict(), twin.state_dict())


def test_weights_that_numpy_can_write_are_copied_each_time_unless_frozen(uploads):
    model, x = nn.Sequential(nn.Linear(4, 4, bias=False)), torch.randn(2, 4)
    array = model[0].weight.detach().numpy()
    with pytest.warns(UserWarning, match="copied to deferred on every call"):
        for _ in range(2):
            array += 1
            assert_close(compiled(model)(x), model(x))
    for _ in range(2):
        assert_close(compiled(model, frozen_weights=True)(x), model(x))
    assert uploads == ["deferred"]


def test_what_keyrail_lacks_runs_in_pytorch_as_the_policy_says():
    def function(x):
        return torch.linalg.det(x @ x.T) + (x * 2).t().as_strided((2,), (4,), 1)

    x = torch.randn(3, 3)
    with pytest.warns(UserWarning, match="runs in PyTorch") as caught:
        assert_close(compiled(function, "cpu", fallback="warn")(x), function(x))
    assert any("_linalg_det" in str(each.message) for each in caught)
    with pytest.raises(RuntimeError, match=r"_linalg_det.* cannot run on cpu"):
        compiled(function, "cpu", fallback="error")(x)
    with pytest.raises(RuntimeError, match="deferred"):
        compiled(lambda x: x.exp(), fallback="error")(x)


def test_random_numbers_follow_pytorchs_seed():
    def function(x):
        return x + torch.rand_like(x)

    results = []
    for run in (function, compiled(function)):
        torch.manual_seed(1)
        results.append(run(torch.ones(5)))
    assert_close(*results)


def test_asking_for_gradients_is_an_error():
    model, x = nn.Sequential(nn.Linear(4, 4), nn.Tanh()), torch.randn(2, 4)
    with torch.enable_grad():
        y = compiled(model)(x)
        assert_close(y, model(x))
        with pytest.raises(RuntimeError, match="is for inference, and cannot compute gradients"):
            y.sum().backward()


@pytest.mark.parametrize(
    ("options", "device", "complaint"),
    [
        ({"device": "abacus"}, "cpu", 'no plugin provides device "abacus"'),
        ({"devise": "cpu"}, "cpu", "no option 'devise'; it has device, fallback, frozen_weights"),
        ({"fallback": "never"}, "cpu", "never"),
        ({}, "meta", "takes tensors on the CPU, but one is on meta"),
    ],
)
def test_wrong_options_and_devices_are_named(options, device, complaint):
    run = torch.compile(lambda x: x + 1, backend="keyrail", options=options)
    with pytest.raises(RuntimeError, match=complaint):
        run(torch.ones(2, device=device))


def test_keyrail_alone_does_not_import_torch():
    script = "import sys, keyrail; keyrail.ones(2) + 1; sys.exit('torch' in sys.modules)"
    environment = os.environ | {"PYTHONPATH": str(BUILD / "python")}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
