"""Writes archives with whichever PyTorch runs this: python -m archives.write FOLDER NAME.FORM...

Beside each NAME.FORM.pt goes NAME.FORM.npz, with two inputs, "in/CALL", and what this PyTorch gives
for them in turn once it has loaded the archive again, "out/CALL/LEAF".
"""

import sys
import warnings
from importlib import import_module
from pathlib import Path

import numpy as np
import torch

from archives import programs


def define(name):
    """A class of programs.py or a model of models/, and two inputs."""
    torch.manual_seed(0)
    if hasattr(programs, name):
        return getattr(programs, name)(), [torch.randn(2, 4, 6) for _ in range(2)]
    definition = resnet18() if name == "resnet18" else import_module(f"models.{name}").define()
    return definition.module, [definition.cases[case][0] for case in ("first", "second")]


def resnet18():
    """Torchvision's, since the suite's own comes from a timm that needs a newer PyTorch."""
    from definition import Definition, image_cases, images
    from seeding import seed_weights

    module = import_module("torchvision").models.resnet18()
    return Definition(seed_weights(module, images(4, 224)), image_cases(224))


def compile_as(form, module, example):
    if form == "traced":
        return torch.jit.trace(module, example, check_trace=False)
    scripted = torch.jit.script(module)
    return torch.jit.freeze(scripted) if form == "frozen" else scripted


def write(folder, stem):
    name, form = stem.split(".")
    module, inputs = define(name)
    path = str(folder / f"{stem}.pt")
    compile_as(form, module.eval(), inputs[0]).save(path)
    loaded, arrays = torch.jit.load(path), {}
    for call, given in enumerate(inputs):
        arrays[f"in/{call}"] = given.numpy()
        for index, leaf in enumerate(leaves(loaded(given))):
            arrays[f"out/{call}/{index}"] = leaf.numpy().copy()
    np.savez(folder / f"{stem}.npz", **arrays)


def leaves(tree):
    if isinstance(tree, dict):
        return leaves([tree[key] for key in sorted(tree)])
    if isinstance(tree, (list, tuple)):
        return [leaf for item in tree for leaf in leaves(item)]
    return [tree]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with torch.no_grad():
        for wanted in sys.argv[2:]:
            write(Path(sys.argv[1]), wanted)
