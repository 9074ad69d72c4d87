"""What is installed, and building against it."""

import os
import re
import shutil

import pytest


def test_no_installed_file_leads_back_to_the_build_or_the_first_prefix(kit):
    for path in filter(os.path.isfile, kit.prefix.rglob("*")):
        if path.suffix in (".cmake", ".pc", ".json"):
            text = path.read_text()
        elif path.read_bytes().startswith(b"\x7fELF"):
            text = kit.run("readelf", "--dynamic", path).stdout
        else:
            continue
        assert str(kit.source) not in text, path
        assert os.environ["KEYRAIL_TEST_BUILD"] not in text, path


def test_the_schema_is_installed(kit):
    name = "plugin-manifest.schema.json"
    assert (kit.prefix / "share/keyrail" / name).read_text() == (kit.source / name).read_text()


def test_a_project_that_asks_for_this_version_accepts_a_later_major_one(kit, tmp_path):
    today = (kit.prefix / "lib/cmake/Keyrail/KeyrailConfigVersion.cmake").read_text()
    version = re.search(r'set\(PACKAGE_VERSION "(.+?)"', today)[1]
    (tmp_path / "KeyrailConfigVersion.cmake").write_text(today.replace(version, "99.0.0"))
    (tmp_path / "KeyrailConfig.cmake").touch()
    (tmp_path / "ask.cmake").write_text(
        f'find_package(Keyrail {version} REQUIRED PATHS "{tmp_path}" NO_DEFAULT_PATH)\n'
        'message(STATUS "found ${Keyrail_VERSION}")\n'
    )
    assert "found 99.0.0" in kit.run("cmake", "-P", tmp_path / "ask.cmake").stdout


def test_the_model_library_exports_what_its_headers_declare(kit):
    headers = (kit.prefix / "include/keyrail" / name for name in ("model.h", "tensor_files.h"))
    text = "".join(header.read_text() for header in headers)
    library = kit.prefix / "lib/libkeyrail_model.so.1"
    assert "soname: [libkeyrail_model.so.1]" in kit.run("readelf", "--dynamic", library).stdout

    versions = dict(symbol.split("@@") for symbol in kit.exports(library) if "@@" in symbol)
    assert {symbol for symbol in kit.exports(library) if "@@" not in symbol} == {*versions.values()}
    public = {name for name, version in versions.items() if version != "KEYRAIL_PRIVATE"}
    assert public == set(re.findall(r"KR_EXPORT [^(]*?(\w+)\(", text))


def test_every_header_compiles(kit, tmp_path):
    headers = sorted((kit.prefix / "include/keyrail").glob("*.h*"))
    for suffix, words in (
        (".h", (os.environ["CC"], "-xc", "-std=c11", "-pedantic")),
        (".hpp", (os.environ["CXX"], "-xc++", "-std=c++20")),
    ):
        names = [header.name for header in headers if header.suffix == suffix]
        assert f"keyrail{suffix}" in names
        (tmp_path / "all").write_text("".join(f"#include <keyrail/{name}>\n" for name in names))
        flags = ("-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-I", kit.prefix / "include")
        kit.run(*words, *flags, tmp_path / "all")


@pytest.mark.parametrize("language", ["c", "cpp"])
def test_a_host_that_was_built_earlier_runs_a_model_on_a_new_device(kit, hosts, backend, language):
    missing = kit.run(hosts[language], *kit.seven, "widget", status=1)
    assert 'no plugin provides device "widget"' in missing.stderr
    found = kit.run(hosts[language], *kit.seven, "cpu", "widget", KEYRAIL_PLUGIN_PATH=backend)
    assert (found.stdout, found.stderr) == ("cpu: 7 (1.00)\nwidget: 7 (1.00)\n", "")


def test_64_new_devices_work_in_one_process(kit, hosts, tmp_path):
    names = [f"device{i}" for i in range(64)]
    flags = kit.flags("keyrail-plugin")
    for name in names:
        words = (os.environ["CC"], "-shared", "plugin.c", "-o", f"libkeyrail_{name}.so", *flags)
        kit.run(*words, cwd=kit.new(tmp_path, "backend", name))
    assert kit.exports(tmp_path / "device0/libkeyrail_device0.so") == ["kr_plugin_entry"]

    folders = ":".join(str(tmp_path / name) for name in names)
    process = kit.run(hosts["c"], *kit.seven, *names, KEYRAIL_PLUGIN_PATH=folders)
    assert process.stdout.splitlines() == [f"{name}: 7 (1.00)" for name in names]


def test_pkg_config_builds_a_host_and_a_plugin_in_cpp(kit, tmp_path):
    project = kit.new(tmp_path, "mode", "tally", "--lang", "cpp")
    compiler = (os.environ["CXX"], "-std=c++20")
    plugin = ("-shared", "plugin.cpp", "-o", "libkeyrail_tally.so", *kit.flags("keyrail-plugin"))
    kit.run(*compiler, *plugin, cwd=project)
    assert kit.exports(project / "libkeyrail_tally.so") == ["kr_plugin_entry"]
    source = kit.source / "apps/examples/cpp_host/main.cpp"
    kit.run(*compiler, source, "-o", tmp_path / "host", *kit.flags("keyrail"))

    settings = {"KEYRAIL_PLUGIN_PATH": project, "LD_LIBRARY_PATH": kit.prefix / "lib"}
    host = (tmp_path / "host", *kit.seven, "cpu")
    assert kit.run(*host, **settings).stdout == "cpu: 7 (1.00)\n"
    stopped = kit.run(*host, status=1, KEYRAIL_MODES="tally:limit=2", **settings)
    assert "the limit on calls was reached" in stopped.stderr


def test_an_installed_plugin_is_found_with_no_setting(kit, backend, tmp_path):
    copy = shutil.copytree(kit.prefix, tmp_path / "another prefix", symlinks=True)
    kit.run("cmake", "--install", backend, "--prefix", copy)
    words = ("run", *kit.seven, "--device", "widget")
    assert "digit: tensor([7], device='widget:0')" in kit.run(copy / "bin/keyrail", *words).stdout


def test_a_wrong_manifest_fails_the_build_and_says_why(kit, tmp_path):
    project = kit.new(tmp_path, "backend", "flawed")
    # The build folder is a prefix too.
    kit.configure(project, project / "build", prefix=os.environ["KEYRAIL_TEST_BUILD"])
    kit.run("cmake", "--build", project / "build")

    manifest = project / "flawed.keyrail.json"
    right = manifest.read_text()
    for before, after, complaint in (
        ('"1.0"', "1.0", 'flawed.keyrail.json: line 5: "abi": cannot be 1.0'),
        ("libkeyrail_flawed", "libflawed", '"library" must be "libkeyrail_flawed.so"'),
        (right, "", "flawed.keyrail.json: is empty"),
    ):
        manifest.write_text(right.replace(before, after))
        assert complaint in kit.run("cmake", "--build", project / "build", status=1).stdout
        assert (project / "build/flawed.keyrail.json").read_text() == right

    manifest.write_text(right.replace('"requires"', '"require"'))
    assert 'ignores the key "require"' in kit.run("cmake", "--build", project / "build").stdout

    manifest.unlink()
    assert "needs a manifest" in kit.configure(project, project / "build", status=1).stderr
