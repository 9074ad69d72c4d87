"""Plugins in pip packages, which name their folders in the entry-point group keyrail.plugins."""

import json
import shutil
from pathlib import Path

import pytest

import keyrail

BUILD = Path(keyrail.__file__).parents[2]
USE_THE_DEVICE = "import keyrail; print(keyrail.ones(2).to('deferred').tolist())"
LIST_PLUGINS = """
    import runpy, sys
    sys.argv[1:] = ["plugins", "--json"]
    runpy.run_module("keyrail", run_name="__main__")
"""


@pytest.fixture
def install(tmp_path):
    """Lays out a package as pip does, and gives the environment in which Python sees it."""
    shutil.copytree(BUILD / "tests/plugins/deferred", tmp_path / "vendor/plugins")
    (tmp_path / "vendor/__init__.py").write_text("raise SystemExit('imported')")
    (tmp_path / "vendor-1.0.dist-info").mkdir()

    def with_entries(*entries):
        lines = ["[console_scripts]", "a = b:c", "", "[keyrail.plugins]", *entries, "[x]", "y = z"]
        (tmp_path / "vendor-1.0.dist-info/entry_points.txt").write_text("\r\n".join(lines))
        return {"PYTHONPATH": f"{BUILD / 'python'}:{tmp_path}"}

    return with_entries


def manifests_of(process):
    return [each["manifest"] for each in json.loads(process.stdout) if each["name"] == "deferred"]


def test_a_packages_plugin_is_found_without_running_its_code(install, run_script):
    process = run_script(USE_THE_DEVICE, **install("deferred = vendor.plugins"))
    assert (process.stdout, process.stderr) == ("[1.0, 1.0]\n", "")


def test_the_command_finds_it_after_the_users_own_folders(install, run_script, tmp_path):
    own = BUILD / "tests/plugins/deferred"
    environment = install("deferred = vendor.plugins")
    process = run_script(LIST_PLUGINS, KEYRAIL_PLUGIN_PATH=str(own), **environment)
    folders = (own, tmp_path / "vendor/plugins")
    assert manifests_of(process) == [f"{folder}/deferred.keyrail.json" for folder in folders]


def test_a_broken_entry_is_named_and_hides_no_other(install, run_script):
    environment = install("a = gone", "b = vendor:folder", "c", "d = os", "e = vendor.plugins")
    process = run_script(USE_THE_DEVICE, **environment)
    assert process.stdout == "[1.0, 1.0]\n"
    assert "entry_points.txt: the Keyrail plugins in 'gone' are left out" in process.stderr
    assert "'vendor:folder' are left out: an entry names a package" in process.stderr
