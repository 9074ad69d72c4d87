"""Options and fixtures for running the keyrail command, and the table of measured differences."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def pytest_addoption(parser):
    parser.addoption(
        "--keyrail", type=Path, default=ROOT / "build/bin/keyrail", help="the command to test"
    )
    parser.addoption("--device", default="cpu", help="the device that runs the models")
    parser.addoption(
        "--whole-zoo", action="store_true", help="run the slow models and the old releases too"
    )
    parser.addoption("--graph-seeds", default="0:12", help="FIRST:END, for the random graphs")


@pytest.fixture(scope="session")
def keyrail_run(pytestconfig):
    """Calls `keyrail run` on the chosen device, requires success and returns the process."""
    command = pytestconfig.getoption("keyrail").absolute()
    if not command.exists():
        pytest.fail(f"{command} does not exist: run `make`, or pass --keyrail=PATH", pytrace=False)
    # For `--mode primitives_only`.
    folders = [os.environ.get("KEYRAIL_PLUGIN_PATH"), str(command.parents[1] / "tests/parity")]
    environment = os.environ | {"KEYRAIL_PLUGIN_PATH": os.pathsep.join(filter(None, folders))}

    def run(*arguments, device=None):
        process = subprocess.run(
            [command, "run", *arguments, "--device", device or pytestconfig.getoption("device")],
            capture_output=True,
            text=True,
            env=environment,
            timeout=600,
        )
        assert process.returncode == 0, process.stderr
        return process

    return run


def pytest_terminal_summary(terminalreporter):
    figures = sorted(
        (report.head_line, name, value)
        for outcome in ("passed", "failed")
        for report in terminalreporter.getreports(outcome)
        for name, value in getattr(report, "user_properties", ())
    )
    if figures:
        terminalreporter.section("largest difference / largest expected magnitude")
    for test, case, difference in figures:
        terminalreporter.line(f"{difference:8.1e}  {test} {case}")
