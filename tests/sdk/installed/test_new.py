"""`keyrail new`, and the projects that it writes."""

import json
import resource
import struct
import subprocess

import numpy as np
import pytest


@pytest.mark.parametrize("language", ["c", "cpp"])
@pytest.mark.parametrize("kind", ["backend", "mode", "subclass"])
def test_a_new_project_builds_and_passes_its_own_test(kit, tmp_path, kind, language):
    # It holds the templates' own name, which must not be replaced twice.
    name = "Not_acme2"
    project = kit.new(tmp_path, kind, name, "--lang", language)
    expected = {"CMakeLists.txt", "README.md", f"{name}.keyrail.json"}
    expected |= {f"plugin.{language}", f"test.{language}"}
    assert expected <= {path.name for path in project.iterdir()}

    build = kit.build(project)
    assert (build / f"{name}.keyrail.json").is_file()
    assert kit.exports(build / f"libkeyrail_{name}.so") == ["kr_plugin_entry"]
    kit.run("ctest", "--test-dir", build, "--no-tests=error", "--output-on-failure")


def test_the_backend_is_short_and_needs_only_the_c_library(kit, backend):
    assert len((backend.parent / "plugin.c").read_text().splitlines()) < 150
    dynamic = kit.run("readelf", "--dynamic", backend / "libkeyrail_widget.so").stdout
    assert [line.split()[-1] for line in dynamic.splitlines() if "NEEDED" in line] == [
        "[libc.so.6]"
    ]


def floats_in(path):
    content = path.read_bytes()
    (length,) = struct.unpack_from("<Q", content)
    header, data = json.loads(content[8 : 8 + length]), content[8 + length :]
    return {
        key: np.frombuffer(data[slice(*entry["data_offsets"])], np.float32).reshape(entry["shape"])
        for key, entry in header.items()
        if entry.get("dtype") == "F32"
    }


@pytest.mark.parametrize(
    "model", ["convnet", "transformer", "input_view_mutation", "strides", "while_loop"]
)
def test_the_backend_gives_pytorchs_results_as_it_stands(kit, backend, tmp_path, model):
    stem = kit.source / "tests/fixtures/pt2" / model
    output = tmp_path / "out.safetensors"
    words = (f"{stem}.pt2", f"{stem}.0.in.safetensors", "--device", "widget", "-o", output)
    kit.run(kit.command, "run", *words, KEYRAIL_PLUGIN_PATH=backend)

    actual, expected = floats_in(output), floats_in(stem.with_suffix(".0.out.safetensors"))
    assert expected and actual.keys() == expected.keys()
    for key, values in expected.items():
        np.testing.assert_allclose(actual[key], values, atol=1e-4 * abs(values).max())


@pytest.mark.parametrize(
    ("words", "status", "complaint"),
    [
        (["device", "a"], 2, "backend, mode or subclass"),
        (["backend"], 2, "NAME is required"),
        (["backend", "a", "--lang", "rust"], 2, "c or cpp"),
        *(
            (["backend", name], 2, "letters, digits and _")
            for name in ("", "my-chip", "3d", "../up", "a/b", "a b", 'a"b', "né", "x" * 65)
        ),
        (["backend", "cpu"], 1, 'a plugin named "cpu" is installed'),
        (["subclass", "rng"], 1, 'the plugin "aten" provides something named "rng"'),
    ],
)
def test_wrong_words_write_nothing(kit, tmp_path, words, status, complaint):
    assert complaint in kit.run(kit.command, "new", *words, cwd=tmp_path, status=status).stderr
    assert not any(tmp_path.iterdir())


def test_nothing_is_overwritten(kit, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/plugin.c").write_text("mine")
    (tmp_path / "file").write_text("mine")
    (tmp_path / "link").symlink_to("nowhere")
    before = sorted(tmp_path.rglob("*"))
    for name in ("folder", "file", "link"):
        process = kit.run(kit.command, "new", "backend", name, cwd=tmp_path, status=1)
        assert f"./{name} already exists" in process.stderr
    assert sorted(tmp_path.rglob("*")) == before
    assert (tmp_path / "folder/plugin.c").read_text() == (tmp_path / "file").read_text() == "mine"


def test_a_failed_write_leaves_no_half_of_a_project(kit, tmp_path):
    process = subprocess.run(
        [kit.command, "new", "backend", "large"],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        capture_output=True,
        text=True,
    )
    assert process.returncode == 1 and "File too large" in process.stderr
    assert not any(tmp_path.iterdir())
