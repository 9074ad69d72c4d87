"""Writes the benchmark's models into a folder, in the form that each side loads.

Keyrail gets NAME.pt2 and NAME.safetensors, its inputs. libtorch gets NAME.pt, which is the same
module traced and frozen, and NAME.inputs.pt. Where a script is timed, both get NAME.pt.
tests/parity must be on the module search path.
"""

import importlib
import shutil
import sys
import warnings
from pathlib import Path

import safetensors.torch
import torch

# Each model of the parity suite that is timed, and which of its cases is the input.
PARITY_CASES = {"resnet18": "first", "minilm": "1x64"}


def save_inputs(stem: Path, inputs: tuple[torch.Tensor | int, ...]) -> None:
    numbered = {str(i): torch.as_tensor(value).contiguous() for i, value in enumerate(inputs)}
    safetensors.torch.save_file(numbered, stem.with_suffix(".safetensors"))
    torch.save(inputs, stem.with_suffix(".inputs.pt"))


def save_inputs_and_peer(
    stem: Path, module: torch.nn.Module, inputs: tuple[torch.Tensor, ...]
) -> None:
    save_inputs(stem, inputs)
    with torch.no_grad(), warnings.catch_warnings():
        # Tracing warns that it fixes the sizes, which here do not change.
        warnings.simplefilter("ignore")
        torch.jit.freeze(torch.jit.trace(module.eval(), inputs)).save(stem.with_suffix(".pt"))


def export_parity_model(folder: Path, name: str, case: str) -> None:
    exported = importlib.import_module("model_cache").exported(name)
    shutil.copyfile(exported / "default.pt2", folder / f"{name}.pt2")
    torch.manual_seed(0)
    definition = importlib.import_module(f"models.{name}").define()
    save_inputs_and_peer(folder / name, definition.module, definition.cases[case])


def export_mlp(folder: Path) -> None:
    torch.manual_seed(0)
    linear, relu = torch.nn.Linear, torch.nn.ReLU
    module = torch.nn.Sequential(linear(48, 64), relu(), linear(64, 64), relu(), linear(64, 12))
    inputs = (torch.randn(1, 48),)
    torch.export.save(torch.export.export(module.eval(), inputs), folder / "mlp.pt2")
    save_inputs_and_peer(folder / "mlp", module, inputs)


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
    for name, case in PARITY_CASES.items():
        export_parity_model(folder, name, case)
    export_mlp(folder)
    export_scripts(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
