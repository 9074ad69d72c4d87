"""The opencl plugin is the proof that the installed SDK is enough for a real backend."""

import json
import shutil

import pytest


def test_opencl_builds_from_its_folder_alone_and_runs_a_model(kit, tmp_path):
    devices = json.loads(kit.run(kit.command, "devices", "--json").stdout)
    if not any(device["name"] == "opencl" and device["status"] == "ok" for device in devices):
        pytest.skip("no OpenCL device: cmake/install-dependencies.sh opencl")

    build = kit.build(shutil.copytree(kit.source / "plugins/backends/opencl", tmp_path / "opencl"))

    settings = {"KEYRAIL_PLUGIN_PATH": str(build), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    plugins = json.loads(kit.run(kit.command, "plugins", "--json", **settings).stdout)
    statuses = {plugin["manifest"]: plugin["status"] for plugin in plugins}
    assert statuses[str(build / "opencl.keyrail.json")] == "ok"
    options = ("--device", "opencl", "--fallback", "error")
    process = kit.run(kit.command, "run", *kit.seven, *options, **settings)
    assert "digit: tensor([7]" in process.stdout
    assert process.stderr == ""
    assert kit.exports(build / "libkeyrail_opencl.so") == ["kr_plugin_entry"]
