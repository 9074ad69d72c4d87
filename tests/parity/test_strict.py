"""After `prepare`, `run_into` gives PyTorch's results, and neither allocates nor locks."""

import json
import subprocess

import numpy as np
import pytest
import torch
from torch import nn

from comparison import TOLERANCE
from silero import CHUNK, MODEL, babble

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
CALLS = 40


class Policy(nn.Module):
    def __init__(self):
        super().__init__()
        self.memory = nn.LSTM(48, 128)
        self.actor = nn.Sequential(nn.Linear(128, 64), nn.ELU(), nn.Linear(64, 12))

    def forward(self, observation, hidden, cell):
        features, (hidden, cell) = self.memory(observation.unsqueeze(0), (hidden, cell))
        return self.actor(features.squeeze(0)), hidden, cell


class PolicyWithMemory(nn.Module):
    """Keeps its state as a tuple that each call replaces."""

    def __init__(self):
        super().__init__()
        self.policy = Policy()
        self.state = (torch.zeros(1, 1, 128), torch.zeros(1, 1, 128))

    def forward(self, observation):
        action, hidden, cell = self.policy(observation, self.state[0], self.state[1])
        self.state = (hidden, cell)
        return action


def mlp():
    layers = [nn.Linear(48, 64), nn.ReLU(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 12)]
    return nn.Sequential(*layers)


@pytest.fixture
def strict_run(pytestconfig, tmp_path):
    program = pytestconfig.getoption("keyrail").absolute().parents[1] / "tests/bin/strict_run"

    def run(model, arguments):
        words = []
        for argument in arguments:
            if isinstance(argument, torch.Tensor):
                np.save(path := tmp_path / f"{len(words)}.npy", argument.numpy())
            words.append(path if isinstance(argument, torch.Tensor) else str(argument))
        command = [program, model, tmp_path / "out.npy", *words]
        return subprocess.run(command, capture_output=True, text=True, timeout=60)

    return run


@pytest.fixture
def check(strict_run, tmp_path):
    def check(path, reference, *arguments):
        process = strict_run(path, arguments)
        assert (process.returncode, process.stderr) == (0, "")
        stalls = json.loads(process.stdout)
        assert min(stalls["usual"]) > 0, "the counters see an ordinary call"
        assert stalls["strict"] == [0, 0]

        expected = []
        for call in range(len(arguments[0])):
            given = [x[call] if isinstance(x, torch.Tensor) else x for x in arguments]
            with torch.no_grad():
                results = reference(*given)
            expected += [results] if isinstance(results, torch.Tensor) else results
        flat = torch.cat([result.flatten() for result in expected]).numpy()
        assert np.abs(np.load(tmp_path / "out.npy") - flat).max() <= TOLERANCE * np.abs(flat).max()

    return check


def saved(module, inputs, form, folder):
    if form == "exported":
        torch.export.save(torch.export.export(module.eval(), inputs), path := folder / "model.pt2")
    else:
        torch.jit.script(module.eval()).save(path := folder / "model.pt")
    return path


@pytest.mark.parametrize("form", ["exported", "scripted"])
@pytest.mark.parametrize(
    ("make", "shapes"), [(mlp, [(1, 48)]), (Policy, [(1, 48), (1, 1, 128), (1, 1, 128)])]
)
def test_a_policy_never_stalls(check, tmp_path, make, shapes, form):
    torch.manual_seed(0)
    module, inputs = make(), [torch.randn(CALLS, *shape) for shape in shapes]
    check(saved(module, tuple(x[0] for x in inputs), form, tmp_path), module, *inputs)


def test_a_policy_that_keeps_its_own_state_never_stalls(check, tmp_path):
    torch.manual_seed(0)
    module = PolicyWithMemory()
    check(saved(module, None, "scripted", tmp_path), module, torch.randn(CALLS, 1, 48))


@pytest.mark.parametrize("rate", [16000, 8000])
def test_silero_never_stalls(check, rate):
    chunks = torch.tensor(babble(rate)[: 100 * CHUNK[rate]]).view(100, 1, -1)
    check(MODEL, torch.jit.load(MODEL), chunks, rate)


class Spectrum(nn.Module):
    def forward(self, x):
        return torch.fft.rfft(x).abs()


def test_prepare_names_the_node_that_would_allocate(strict_run, tmp_path):
    module = nn.Sequential(nn.Linear(4, 6), Spectrum())
    path = saved(module, (torch.ones(1, 4),), "exported", tmp_path)
    process = strict_run(path, [torch.ones(2, 1, 4)])
    assert process.returncode == 1
    assert "cannot prepare forward: the kernel for aten::_fft_r2c" in process.stderr
    assert "may allocate or lock\n  at 1 (" in process.stderr


class SharedState(nn.Module):
    def __init__(self):
        super().__init__()
        self.whole = torch.zeros(2)
        self.head = torch.zeros(1)

    def forward(self, x):
        self.head.add_(1)
        self.whole = self.whole + x
        self.head = self.whole[:1]
        return self.whole


def test_prepare_refuses_to_part_attributes_that_share_their_writes(strict_run, tmp_path):
    process = strict_run(saved(SharedState(), None, "scripted", tmp_path), [torch.ones(2, 2)])
    assert process.returncode == 1
    assert "stores a tensor that shares memory with another attribute" in process.stderr
