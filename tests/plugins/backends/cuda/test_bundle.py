"""The bundle of `make gpu-bundle`, unpacked elsewhere. The flawed device stands in for the GPU."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[4]
ON_EVERY_SYSTEM = {"libc", "libm", "libgcc_s", "libstdc++", "libz"}
STAND_IN = {
    "KEYRAIL_TEST_DEVICE": "flawed",
    "KEYRAIL_PLUGIN_PATH": str(ROOT / "build/tests/plugins/flawed"),
}


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    path = tmp_path_factory.mktemp("bundle") / "bundle.tar.gz"
    subprocess.run([Path(__file__).parent / "check/bundle.sh", path], cwd=ROOT, check=True)
    return path


@pytest.fixture(scope="module")
def bundle(archive):
    subprocess.run(["tar", "xf", archive], cwd=archive.parent, check=True)
    return archive.parent / "keyrail-gpu-check"


def run(*command, **settings):
    environment = os.environ | {"PYTHON": sys.executable} | settings
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def test_it_is_under_60_mb(archive):
    assert archive.stat().st_size < 60e6


def test_it_runs_a_model_with_its_own_libraries(bundle):
    model = bundle / "tests/fixtures/pt2/convnet.pt2"
    settings = {"LD_LIBRARY_PATH": str(bundle / "build/carried"), "LD_DEBUG": "libs"}
    process = run(bundle / "build/bin/keyrail", "run", model, **settings)
    assert process.returncode == 0
    loaded = [Path(path) for path in re.findall(r"calling init: (.+)", process.stderr)]
    own = {path.name for path in loaded if path.is_relative_to(bundle)}
    assert {"libkeyrail.so.1", "libkeyrail_model.so.1", "libkeyrail_cpu.so"} <= own
    others = {path.name.split(".")[0] for path in loaded if path.name not in own}
    assert {name for name in others if not name.startswith("ld-")} <= ON_EVERY_SYSTEM


def test_its_conform_step_passes_a_right_device(bundle):
    process = run(bundle / "gpu-check", "--only=conform", **STAND_IN)
    assert (process.returncode, process.stdout.splitlines()[-1]) == (0, "conform: passed")
    assert "6 kernels passed" in process.stdout


def test_its_conform_step_fails_a_wrong_device(bundle):
    process = run(
        bundle / "gpu-check", "--only=conform", **STAND_IN, KEYRAIL_TEST_FLAW="mishandles NaN"
    )
    assert (process.returncode, process.stdout.splitlines()[-1]) == (1, "conform: FAILED")


def test_a_step_that_lacks_its_tool_is_skipped(bundle, tmp_path):
    script = bundle / "tests/plugins/backends/cuda/check/run.py"
    process = run(sys.executable, script, "--only=sanitizer", **STAND_IN, PATH=str(tmp_path))
    assert process.stdout.endswith("sanitizer: skipped: compute-sanitizer is not on the PATH\n")


def test_with_no_gpu_it_fails_and_says_that_nothing_was_checked(bundle):
    process = run(bundle / "gpu-check", CUDA_VISIBLE_DEVICES="-1")
    assert (process.returncode, process.stdout) == (1, "")
    assert "nothing was checked" in process.stderr
