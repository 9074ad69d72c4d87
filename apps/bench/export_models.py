"""Writes the models of compare.py into a folder, in the form that each side loads.

Keyrail gets mlp.pt2, and libtorch mlp.pt, which is the same module traced and frozen. Both get a
script as NAME.pt, with its inputs in NAME.safetensors for Keyrail and NAME.inputs.pt for libtorch.
tests/parity must be on the module search path.
"""

import importlib
import shutil
import sys
from pathlib import Path

import safetensors.torch
import torch


def save_inputs(stem: Path, inputs: tuple[torch.Tensor | int, ...]) -> None:
    numbered = {str(i): torch.as_tensor(value).contiguous() for i, value in enumerate(inputs)}
    safetensors.torch.save_file(numbered, stem.with_suffix(".safetensors"))
    torch.save(inputs, stem.with_suffix(".inputs.pt"))


def export_mlp(folder: Path) -> None:
    torch.manual_seed(0)
    linear, relu = torch.nn.Linear, torch.nn.ReLU
    module = torch.nn.Sequential(linear(48, 64), relu(), linear(64, 64), relu(), linear(64, 12))
    inputs = (torch.randn(1, 48),)
    torch.export.save(torch.export.export(module.eval(), inputs), folder / "mlp.pt2")
    torch.jit.freeze(torch.jit.trace(module, inputs)).save(folder / "mlp.pt")


def scalar_loop(turns: int) -> torch.Tensor:
    state, total = 1, 0.0
    for turn in range(turns):
        state = (state * 1103 + turn) % 65521
        if state % 3 == 0:
            total += state * 0.5
        else:
            total -= 1.0
    return torch.tensor(total)


def export_scripts(folder: Path) -> None:
    silero = importlib.import_module("silero")
    shutil.copyfile(silero.MODEL, folder / "silero.pt")
    save_inputs(folder / "silero", (torch.tensor(silero.babble(16000)[None, 16000:16512]), 16000))
    torch.jit.script(scalar_loop).save(str(folder / "scalar_loop.pt"))
    save_inputs(folder / "scalar_loop", (100_000,))


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    export_mlp(folder)
    export_scripts(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
