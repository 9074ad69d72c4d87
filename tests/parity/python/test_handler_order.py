"""Random stacks of modes and mixes of subclasses: handlers run in the order that PyTorch's do."""

import contextlib
import random
from types import SimpleNamespace

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import keyrail

OURS = SimpleNamespace(
    package=keyrail,
    function=(keyrail.FunctionMode, "__keyrail_function__"),
    dispatch=(keyrail.DispatchMode, "__keyrail_dispatch__"),
    no_subclass=keyrail.no_subclass,
    no_function=keyrail.no_function,
)
THEIRS = SimpleNamespace(
    package=torch,
    function=(torch.overrides.TorchFunctionMode, "__torch_function__"),
    dispatch=(TorchDispatchMode, "__torch_dispatch__"),
    no_subclass=torch._C.DisableTorchFunctionSubclass,
    no_function=torch._C.DisableTorchFunction,
)
BASES = {"A": None, "B": None, "A1": "A", "A2": "A", "A11": "A1"}
CALLS = [
    lambda package, x: package.add(x[0], x[1]),
    lambda package, x: package.cat(x),
    lambda package, x: package.mul(other=x[0], out=x[1], input=x[2]),
    lambda package, x: x[0].maximum(x[1]),
    lambda package, x: package.nn.functional.relu(x[0]),
]


def history(side, seed):
    """Who was asked about what, then the type of the result."""
    chance, seen = random.Random(seed), []
    declines = {name: chance.random() < 0.4 for name in BASES}

    def note(who, func, types):
        seen.append((who, func.__name__.partition(".")[0], [each.__name__ for each in types]))

    def override(cls, func, types, args=(), kwargs=None):
        note(cls.__name__, func, types)
        if declines[cls.__name__]:
            return NotImplemented
        with side.no_subclass():
            return func(*args, **(kwargs or {}))

    def mode(number, base, handler):
        def pass_on(self, func, types, args=(), kwargs=None):
            # In Keyrail an out= form is its operator's kernel, and then a copy.
            if func is not keyrail.ops.aten.copy_.default:
                note(f"mode {number}", func, ())
            return func(*args, **(kwargs or {}))

        return type("PassOn", (base,), {handler: pass_on})()

    classes = {None: side.package.Tensor}
    for name, base in BASES.items():
        classes[name] = type(name, (classes[base],), {side.function[1]: classmethod(override)})
    operands = [
        side.package.ones(2).as_subclass(classes[n]) for n in chance.choices([*classes], k=4)
    ]
    layers = chance.choices(
        ["function", "dispatch", "no_subclass", "no_function"], [4, 4, 1, 1], k=3
    )
    call = chance.choice(CALLS)
    with contextlib.ExitStack() as stack:
        for number, layer in enumerate(layers[: chance.randrange(4)]):
            maker = getattr(side, layer)
            stack.enter_context(maker() if callable(maker) else mode(number, *maker))
        try:
            outcome = type(call(side.package, operands)).__name__
        except TypeError:
            outcome = "declined"
    return [*seen, outcome]


@pytest.mark.parametrize("seeds", [range(start, start + 100) for start in range(0, 400, 100)])
def test_handlers_run_in_pytorchs_order(seeds):
    for seed in seeds:
        assert history(OURS, seed) == history(THEIRS, seed), f"seed {seed}"
