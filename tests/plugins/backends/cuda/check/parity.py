"""Exports models with seeded weights, and compares the device's outputs with the CPU PyTorch's."""

import subprocess
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from comparison import TOLERANCE, relative_difference

# Those of tests/parity that need no download, and stand-ins for two that do.
MODELS = ("seeded_resnet18", "seeded_minilm", "mobilenet_v3", "vit", "llama", "lstm")


def check(build, device, folder):
    """Leaves each model in its own folder under `folder`."""
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        jobs = [pool.submit(compare, name, build, device, folder / name) for name in MODELS]
        results = [job.result() for job in jobs]

    print("\n| Model | Form | Largest difference / largest magnitude |\n|---|---|---|")
    for name, figures in zip(MODELS, results, strict=True):
        for form, figure in figures.items():
            print(f"| {name} | {form} | {figure:.1e}{'' if figure <= TOLERANCE else ' FAILED'} |")
    return all(figure <= TOLERANCE for figures in results for figure in figures.values())


def compare(name, build, device, folder):
    import torch

    from export import export_model

    # PyTorch's export warns at length of its own internals.
    warnings.simplefilter("ignore")
    torch.set_num_threads(2)
    folder.mkdir(parents=True, exist_ok=True)
    export_model(name, folder)
    forms = ("default", "decomposed")
    return {form: worst_difference(build, device, folder / f"{form}.pt2") for form in forms}


def worst_difference(build, device, model):
    """Infinite if a run fails or gives NaN."""
    figures = []
    for inputs in model.parent.glob("*.in.safetensors"):
        outputs = model.with_suffix(".safetensors")
        options = ("-o", outputs, "--device", device, "--fallback", "error")
        run = subprocess.run([build / "bin/keyrail", "run", model, inputs, *options], check=False)
        expected = inputs.with_name(inputs.name.replace(".in.", ".out."))
        figures.append(relative_difference(outputs, expected) if run.returncode == 0 else None)
    return max(figure if figure is not None and figure >= 0 else float("inf") for figure in figures)
