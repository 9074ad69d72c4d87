"""Archives give what they give in the PyTorch that wrote them. --whole-zoo adds 1.12 and 1.5."""

import functools
import inspect
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import keyrail
from archives import programs
from archives.write import leaves
from comparison import TOLERANCE

PARITY = Path(__file__).parents[1]
PROGRAMS = [name for name, value in inspect.getmembers(programs) if "forward" in dir(value)]
# The others need a Transformers that no old PyTorch can import.
MODELS = ["lstm", "mobilenet_v3", "resnet18", "vit"]


def archives(names, forms, but=()):
    stems = [f"{name}.{form}" for name in names if name not in but for form in forms]
    # A trace cannot return a list of dicts.
    return [stem for stem in stems if stem not in (*but, "Detector.traced")]


# What is left out is what that release cannot compile.
RELEASES = {
    "oracle": archives(PROGRAMS, ["scripted", "traced", "frozen"]),
    "1.12": archives(
        PROGRAMS + MODELS,
        ["scripted", "traced", "frozen"],
        but=["Recurrent.scripted", "Recurrent.frozen"],
    ),
    "1.5": archives(
        PROGRAMS,
        ["scripted", "traced"],
        but=["Indexing.scripted", "Initialising", "SelfAttention", "Spectrum"],
    ),
}


def pytest_generate_tests(metafunc):
    releases = RELEASES if metafunc.config.getoption("whole_zoo") else ["oracle"]
    cases = [(release, stem) for release in releases for stem in RELEASES[release]]
    metafunc.parametrize(("release", "stem"), cases)


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    """Gives the folder that holds a release's archives."""

    @functools.cache
    def write(release):
        python, set_up = sys.executable, PARITY.parents[1] / "cmake/set-up-old-pytorch.sh"
        if release != "oracle":
            python = subprocess.check_output([set_up, release], text=True).strip()
        folder = tmp_path_factory.mktemp("archives")
        command = [python, "-m", "archives.write", folder, *RELEASES[release]]
        return folder, subprocess.run(command, cwd=PARITY, capture_output=True, text=True)

    def checked(release):
        folder, process = write(release)
        assert process.returncode == 0, process.stderr
        return folder

    return checked


def test_matches_its_writer_over_two_calls(release, stem, folder_of, pytestconfig):
    folder = folder_of(release)
    model = keyrail.load(folder / f"{stem}.pt", pytestconfig.getoption("device"), fallback="allow")
    with np.load(folder / f"{stem}.npz") as recorded:
        for call in range(2):
            outputs = leaves(model(recorded[f"in/{call}"]))
            names = [name for name in recorded if name.startswith(f"out/{call}/")]
            for name, output in zip(names, outputs, strict=True):
                expected = recorded[name]
                allowed = TOLERANCE * np.abs(expected).max() if expected.dtype.kind == "f" else 0
                np.testing.assert_allclose(
                    output.cpu().numpy(), expected, rtol=0, atol=allowed, err_msg=name, strict=True
                )
