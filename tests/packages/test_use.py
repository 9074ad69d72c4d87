"""Each way of installing gives a Keyrail that runs models and builds plugins."""

import json

import pytest

from installations import CHECKOUT, DIGITS, run

READ_SEVEN = f"""
import keyrail, numpy
image = numpy.load({str(DIGITS / "samples/7.npy")!r})
model = keyrail.load({str(DIGITS / "digits.pt2")!r})
print(model(image)["digit"].item())
"""

USE_PYTORCH = """
import torch
print(int((torch.ones(200, 200) @ torch.ones(200, 200)).sum()))
"""


def plugins_of(installation):
    listing = json.loads(run(installation.command, "plugins", "--json"))
    inside = str(installation.folder)
    return {each["name"]: each for each in listing if each["manifest"].startswith(inside)}


def test_the_command_runs_the_demo_with_its_own_plugins(installed):
    output = installed.run_demo("--mode", "logging")
    assert "[cpu] " in output
    assert "digit: tensor([7])" in output
    assert {"aten", "cpu", "logging"} <= plugins_of(installed).keys()


def test_a_plugin_builds_against_the_sdk_and_conforms(installed, tmp_path):
    run(installed.command, "new", "backend", "widget", cwd=tmp_path)
    build = tmp_path / "build"
    run("cmake", "-GNinja", tmp_path / "widget", "-B", build, CMAKE_PREFIX_PATH=installed.prefix)
    assert f"Keyrail_DIR:PATH={installed.prefix}/" in (build / "CMakeCache.txt").read_text()
    run("cmake", "--build", build)

    output = installed.run_demo("--device", "widget", KEYRAIL_PLUGIN_PATH=build)
    assert "digit: tensor([7], device='widget:0')" in output
    run(installed.command, "conform", "--device", "widget", KEYRAIL_PLUGIN_PATH=build)


def test_a_gpu_plugin_is_found_once_its_own_package_is_added(packaged, gpu_plugin):
    assert gpu_plugin not in plugins_of(packaged)
    packaged.add(f"keyrail-{gpu_plugin}")

    assert gpu_plugin in plugins_of(packaged)
    devices = json.loads(run(packaged.command, "devices", "--json"))
    (device, *_) = (each for each in devices if each["name"] == gpu_plugin)
    if device["status"] == "ok":
        assert "digit: tensor([7]" in packaged.run_demo("--device", gpu_plugin)
    else:
        # Only a library that has loaded can tell that.
        assert "driver" in device["reason"]


def test_python_runs_the_demo(environment):
    assert run(environment.python, "-c", READ_SEVEN) == "7\n"


@pytest.mark.parametrize(
    ("program", "expected"),
    [(USE_PYTORCH + READ_SEVEN, "8000000\n7\n"), (READ_SEVEN + USE_PYTORCH, "7\n8000000\n")],
    ids=["before", "after"],
)
def test_python_runs_the_demo_with_pytorch_imported(environment, program, expected, tmp_path):
    oracle = run(CHECKOUT / "cmake/set-up-oracle.sh").splitlines()[-1]
    # The package alone, without the NumPy beside it.
    (tmp_path / "keyrail").symlink_to(environment.prefix)
    program += 'print(model(torch.from_numpy(image))["digit"].item())'
    assert run(oracle, "-c", program, PYTHONPATH=tmp_path) == expected + "7\n"
