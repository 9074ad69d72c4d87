import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import keyrail

BUILD = Path(keyrail.__file__).parents[2]


@pytest.fixture(scope="session")
def fixtures():
    return Path(__file__).parents[2] / "fixtures"


@pytest.fixture(scope="session")
def test_plugins():
    """Makes the operators in `probe` and the device `deferred` available."""
    for name in ("probe", "deferred"):
        keyrail.plugins.add_search_folder(BUILD / "tests/plugins" / name)


@pytest.fixture(autouse=True)
def no_mode_is_left_behind():
    yield
    assert keyrail.modes.mode_stack("function") == keyrail.modes.mode_stack("dispatch") == []


@pytest.fixture
def run_script():
    """Runs source in a new interpreter, requires success and gives the process."""

    def run(source, **environment):
        process = subprocess.run(
            [sys.executable, "-c", textwrap.dedent(source)],
            env=os.environ | {"PYTHONPATH": str(BUILD / "python")} | environment,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert process.returncode == 0, process.stderr
        return process

    return run
