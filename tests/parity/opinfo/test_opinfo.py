"""PyTorch's OpInfo database, and the page that reports on it.

Both run in a process of their own, since importing the database changes PyTorch's settings.
"""

import subprocess
import sys
from pathlib import Path

import pytest

RUN = Path(__file__).with_name("run.py")
PAGE = Path(__file__).parents[3] / "docs/operators.md"


@pytest.fixture
def run(pytestconfig):
    build = pytestconfig.getoption("keyrail").absolute().parents[1]

    def run_with(*arguments):
        command = [sys.executable, RUN, "--build", build, *arguments]
        process = subprocess.run(command, stdout=subprocess.PIPE, text=True)
        if process.returncode != 0:
            pytest.fail(process.stdout, pytrace=False)

    return run_with


def test_every_entry_passes_or_fails_as_listed(run):
    run()


def test_every_core_overload_has_its_inplace_and_out_forms():
    from opinfo.bridge import keyrail_operator
    from opinfo.core import CORE, CORE_AND_FORMS

    assert len(CORE) == 186
    assert sorted(form.name() for form in CORE_AND_FORMS if not keyrail_operator(form)) == []


def test_the_page_of_operators_is_current(run, tmp_path):
    run("--page", tmp_path / "page.md")
    is_current = (tmp_path / "page.md").read_text() == PAGE.read_text()
    assert is_current, f"{PAGE} is out of date: run {RUN} --page"
