"""The parity models as TorchScript archives, run by the keyrail command, against eager PyTorch."""

import importlib
import zipfile
from pathlib import Path

import pytest
import torch

import keyrail
from comparison import TOLERANCE, relative_difference
from model_cache import MODELS, exported

pytestmark = pytest.mark.filterwarnings(
    "ignore::torch.jit.TracerWarning", "ignore::DeprecationWarning"
)

# PyTorch cannot script the others, which come from Transformers.
SCRIPTABLE = ["lstm", "mobilenet_v3", "resnet18", "vit"]


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    torch.manual_seed(0)
    return request.param, importlib.import_module(f"models.{request.param}").define()


def test_matches_pytorch(model, keyrail_run, tmp_path, record_property):
    name, definition = model
    module = definition.module.eval()
    with torch.no_grad():
        forms = {"traced": torch.jit.trace(module, definition.cases["first"], check_trace=False)}
    if name in SCRIPTABLE:
        forms["scripted"] = torch.jit.script(module)

    folder, archive, outputs = exported(name), tmp_path / "model.pt", tmp_path / "out.safetensors"
    for form, compiled in forms.items():
        compiled.save(archive)
        # The trace has not seen these inputs.
        keyrail_run(archive, folder / "second.in.safetensors", "-o", outputs)
        archive.unlink()
        difference = relative_difference(outputs, folder / "second.out.safetensors")
        record_property(form, difference)
        assert difference <= TOLERANCE, form


@pytest.mark.parametrize("version", [3, 4, 5, 7, 8, 9, 10])
def test_an_old_archive_means_what_it_does_in_pytorch(version, tmp_path):
    path = tmp_path / "old.pt"
    with (
        zipfile.ZipFile(Path(__file__).parents[2] / "fixtures/pt/changed.pt") as source,
        zipfile.ZipFile(path, "w") as target,
    ):
        for name in source.namelist():
            content = source.read(name)
            if name.endswith("/version"):
                content = f"{version}\n"
            elif name.endswith(".py") and version < 8:
                content = content.replace(b"space(0, 1, 5)", b"space(0, 1)")
            target.writestr(name, content)
    ours, theirs = keyrail.load(path), torch.jit.load(path)
    x, y = torch.tensor([7, -7]), torch.tensor([2, 4])

    for actual, expected in zip(ours(x, y), theirs(x, y), strict=True):
        torch.testing.assert_close(torch.from_dlpack(actual), expected)
