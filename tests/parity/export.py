"""Exports one model of models/, with its inputs and the outputs that eager PyTorch gives."""

import importlib

import numpy as np
import safetensors.torch
import torch

# Two inputs must give outputs this far apart, as a share of the largest magnitude: 500 times the
# tolerance, so that a runtime that ignores its input cannot pass.
MIN_SEPARATION = 0.05


def export_model(name, folder):
    torch.manual_seed(0)
    definition = importlib.import_module(f"models.{name}").define()
    module = definition.module.eval()
    record_cases(name, module, definition.cases, folder)

    traced_inputs = next(iter(definition.cases.values()))
    if len(traced_inputs) == 1:
        np.save(folder / "first.npy", traced_inputs[0].numpy())
    program = torch.export.export(module, traced_inputs, dynamic_shapes=definition.dynamic_shapes)
    torch.export.save(program, folder / "default.pt2")
    torch.export.save(program.run_decompositions(), folder / "decomposed.pt2")


@torch.no_grad()
def record_cases(name, module, cases, folder):
    outputs = {}
    for case, inputs in cases.items():
        outputs[case] = torch.utils._pytree.tree_leaves(module(*inputs))
        save_numbered(inputs, folder / f"{case}.in.safetensors")
        save_numbered(outputs[case], folder / f"{case}.out.safetensors")

    for first, second in zip(outputs["first"], outputs["second"], strict=True):
        separation = (first - second).abs().max() / first.abs().max()
        assert separation >= MIN_SEPARATION, (
            f"{name} barely depends on its input: two outputs differ by {separation:.1e}"
        )


def save_numbered(tensors, path):
    numbered = {str(index): tensor.contiguous() for index, tensor in enumerate(tensors)}
    safetensors.torch.save_file(numbered, path)
