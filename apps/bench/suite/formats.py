"""Writes a model's folder, with the model in the form that each runtime loads.

    model.pt2, model.pt, model.onnx    for Keyrail, libtorch and ONNX Runtime
    model.case                         the inputs, and what eager PyTorch makes of them
    facts.json                         the arithmetic of a call, and the weights that it reads

Keyrail runs model.pt where there is no model.pt2, and ONNX Runtime is given onnx.case where there
is one. A scaling has only model.pt2, with SIZE.case and SIZE.json for each size.
"""

import importlib
import json
import shutil
import warnings
from collections.abc import Sequence
from pathlib import Path

import torch
from torch.utils._pytree import tree_leaves

from suite.catalog import SCALINGS
from suite.counting import count_work
from suite.definitions import DEFINITIONS, SCALABLES, Definition, Scalable

# As `checked_call` in host.hpp. It matters to a model that has state.
CHECKED_CALL = 4
SILERO_RATE, SILERO_CHUNK, SILERO_CONTEXT = 16000, 512, 64


def write_folder(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    with torch.no_grad(), warnings.catch_warnings():
        # Tracing warns that it fixes the sizes, which here do not change.
        warnings.simplefilter("ignore")
        if name == "silero":
            write_silero(folder)
        elif name in SCALINGS:
            write_scaling(SCALABLES[name](), SCALINGS[name].sizes, folder)
        else:
            write_model(DEFINITIONS[name](), folder)


def write_case(path: Path, inputs: Sequence[object], outputs: object) -> None:
    """See case_file.hpp."""
    with path.open("wb") as file:
        for values in (inputs, tree_leaves(outputs)):
            file.write(f"{len(values)}\n".encode())
            for tensor in map(torch.as_tensor, values):
                words = (str(tensor.dtype).removeprefix("torch."), tensor.dim(), *tensor.shape)
                file.write(" ".join(map(str, words)).encode() + b"\n" + tensor.numpy().tobytes())


def write_model(definition: Definition, folder: Path) -> None:
    module, inputs = definition.module.eval(), definition.inputs
    write_case(folder / "model.case", inputs, module(*inputs))
    facts = {"weights": definition.weights, **count_work(module, inputs)}
    (folder / "facts.json").write_text(json.dumps(facts))

    program = torch.export.export(module, inputs)
    torch.export.save(program, folder / "model.pt2")
    torch.jit.freeze(torch.jit.trace(module, inputs, check_trace=False)).save(folder / "model.pt")
    torch.onnx.export(module, inputs, folder / "model.onnx", verbose=False)


def write_silero(folder: Path) -> None:
    silero = importlib.import_module("silero")
    shutil.copyfile(silero.MODEL, folder / "model.pt")
    shutil.copyfile(silero.MODEL.with_suffix(".onnx"), folder / "model.onnx")

    # The script puts the end of the last chunk before each new one; the ONNX file leaves that to
    # its caller. With a chunk that ends in silence, it is silence every time.
    sound = silero.babble(SILERO_RATE)[None, SILERO_RATE:][:, : SILERO_CHUNK - SILERO_CONTEXT]
    chunk = torch.nn.functional.pad(torch.tensor(sound), (0, SILERO_CONTEXT))
    with_context = torch.nn.functional.pad(chunk, (SILERO_CONTEXT, 0))

    module = torch.jit.load(folder / "model.pt")
    with torch.jit.optimized_execution(False):
        *_, speech = (module(chunk, SILERO_RATE) for _ in range(CHECKED_CALL))
        facts = {"weights": "pretrained", **count_work(module, (chunk, SILERO_RATE))}
    write_case(folder / "model.case", (chunk, SILERO_RATE), speech)
    write_case(folder / "onnx.case", (with_context, torch.zeros(2, 1, 128), SILERO_RATE), speech)
    (folder / "facts.json").write_text(json.dumps(facts))


def write_scaling(scalable: Scalable, sizes: Sequence[int], folder: Path) -> None:
    module = scalable.module.eval()
    for size in sizes:
        inputs = scalable.inputs_of_size(size)
        write_case(folder / f"{size}.case", inputs, module(*inputs))
        (folder / f"{size}.json").write_text(json.dumps(count_work(module, inputs)))
    dynamic = {scalable.dimension: torch.export.Dim("size", min=1, max=max(sizes))}
    program = torch.export.export(module, inputs, dynamic_shapes=[dynamic] * len(inputs))
    torch.export.save(program, folder / "model.pt2")
