"""CTest names the device, and hides any GPU that this machine has."""

import json
import os
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ["KEYRAIL_TEST_BUILD"])
DEVICE = os.environ["KEYRAIL_TEST_DEVICE"]
DRIVER = {"cuda": "NVIDIA driver", "rocm": "AMD driver", "emulated32": "emulated driver"}[DEVICE]
KEYRAIL = BUILD / "bin/keyrail"
MODEL = Path(__file__).parents[4] / "fixtures/pt2/mlp.pt2"


def run(*command, **settings):
    environment = os.environ | settings
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("listing", ["plugins", "devices"])
def test_it_is_listed_as_unavailable_with_the_cause(listing):
    entries = {entry["name"]: entry for entry in json.loads(run(KEYRAIL, listing, "--json").stdout)}
    assert entries[DEVICE]["status"] == "unavailable"
    assert DRIVER in entries[DEVICE]["reason"]
    assert entries["cpu"]["status"] == "ok"


@pytest.mark.parametrize("words", [("run", MODEL), ("conform",)])
def test_asking_for_it_fails_with_the_cause(words):
    process = run(KEYRAIL, *words, "--device", DEVICE)
    assert (process.returncode, process.stdout) == (1, "")
    assert f'device "{DEVICE}" is unavailable' in process.stderr
    assert DRIVER in process.stderr


def test_a_run_on_the_cpu_does_not_load_it():
    process = run(KEYRAIL, "run", MODEL, LD_DEBUG="files")
    assert process.returncode == 0
    assert "libkeyrail_cpu.so" in process.stderr
    assert f"libkeyrail_{DEVICE}.so" not in process.stderr


def test_its_suite_ends_with_the_status_that_ctest_shows_as_skipped():
    process = run(BUILD / "tests/bin/test_gpu")
    assert process.returncode == 77
    assert "skipped: " in process.stdout
    assert DRIVER in process.stdout
