"""Seeded random models give the same with and without optimisation. `--graph-seeds` runs more."""

import importlib.util
import itertools

import pytest
import torch

import keyrail
from random_graphs import Program


def pytest_generate_tests(metafunc):
    first, _, end = metafunc.config.getoption("graph_seeds").partition(":")
    metafunc.parametrize("seed", range(int(first), int(end)))


def import_module(program, folder):
    path = folder / "program.py"
    path.write_text(program.source)
    spec = importlib.util.spec_from_file_location("program", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.Module().eval()


def save(program, kind, folder):
    module = import_module(program, folder)
    if kind == "trace":
        torch.jit.trace(module, program.inputs(), check_trace=False).save(folder / "model.pt")
        return folder / "model.pt"
    if kind == "script":
        keyrail.script(module).save(folder / "model.safetensors")
        return folder / "model.safetensors"
    try:
        exported = torch.export.export(module, program.inputs())
        if kind == "decomposed":
            exported = exported.run_decompositions()
    except (RuntimeError, ValueError):
        # PyTorch refuses a few programs, such as those that write through as_strided.
        return None
    torch.export.save(exported, folder / "model.pt2")
    return folder / "model.pt2"


def draw(kind, seed, folder):
    for attempt in range(3):
        program = Program(f"{kind} {seed} {attempt}", length=10 + seed % 5 * 4)
        if path := save(program, kind, folder):
            return program, path
    pytest.fail("PyTorch exported none of three programs")


def observe(model, program):
    """All that a caller can see of three runs: the results, and the inputs afterwards."""
    seen = []
    for run in range(3):
        inputs = program.inputs(run)
        tensors = [*map(torch.from_dlpack, model(*inputs)), *inputs]
        seen.append(([tensor.clone() for tensor in tensors], shared_memory(tensors)))
        # A later run must not depend on what the caller does with a result.
        tensors[3].zero_()
    return seen


def shared_memory(tensors):
    def places(tensor):
        count = 1 + sum(
            (n - 1) * step for n, step in zip(tensor.shape, tensor.stride(), strict=True)
        )
        offsets = torch.arange(count).as_strided(tensor.shape, tensor.stride())
        return set((tensor.data_ptr() + tensor.element_size() * offsets).flatten().tolist())

    return [bool(left & right) for left, right in itertools.combinations(map(places, tensors), 2)]


@pytest.mark.parametrize("kind", ["trace", "script", "export", "decomposed"])
def test_optimisation_is_invisible(kind, seed, tmp_path):
    program, path = draw(kind, seed, tmp_path)
    print(program.source)
    optimised = keyrail.load(path)
    # This fails unless the method is really optimised.
    print(optimised.method("forward").optimized_graph(*program.inputs()))
    expected = observe(keyrail.load(path, optimize=False), program)
    for (values, sharing), (wanted, wanted_sharing) in zip(
        observe(optimised, program), expected, strict=True
    ):
        for value, reference in zip(values, wanted, strict=True):
            limit = 1e-4 * max(reference.abs().max().item(), 1)
            torch.testing.assert_close(value, reference, rtol=0, atol=limit)
        assert sharing == wanted_sharing
