"""What the packages hold, and what they ask of a system."""

import re
import sys
import tarfile
import zipfile

from installations import CHECKOUT, PACKAGES, package, run

# Of the manylinux set, which a bare Debian has too.
EVERYWHERE = {"libc", "libm", "libgcc_s", "libstdc++", "libz"}
DRIVERS = {"libkeyrail_opencl.so": {"libOpenCL"}, "libkeyrail_rocm.so": {"libamdhip64"}}


def binaries_of(installation):
    files = filter(lambda path: path.is_file(), installation.prefix.rglob("*"))
    binaries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    assert binaries
    return binaries


def dependencies_of(name):
    field = run("dpkg-deb", "--field", package(f"{name}_*.deb"), "Depends")
    return {each.split()[0] for each in field.split(",")}


def test_binaries_need_only_each_other_and_what_every_system_has(installed):
    for binary in binaries_of(installed):
        needed = re.findall(r"\(NEEDED\).*\[(lib.+)\.so", run("readelf", "--dynamic", binary))
        allowed = {"libkeyrail", "libkeyrail_model", *EVERYWHERE, *DRIVERS.get(binary.name, ())}
        assert set(needed) <= allowed, binary


def test_the_licences_of_what_is_compiled_in_are_there(installed):
    folder = installed.prefix / "share/doc/keyrail/third-party"
    for name in ("CLI11", "highway", "kissfft", "minizip", "nlohmann_json", "valijson"):
        assert "copyright" in (folder / f"{name}.txt").read_text().lower()
    assert "TERMS AND CONDITIONS" in (folder / "Apache-2.0").read_text()


def test_the_python_package_has_its_stubs_and_its_own_licences(environment):
    assert "def relu(" in (environment.prefix / "__init__.pyi").read_text()
    folder = environment.prefix / "share/doc/keyrail/third-party"
    assert "Wenzel Jakob" in (folder / "nanobind.txt").read_text()
    assert "MIT License" in (folder / "robin_map.txt").read_text()


def test_wheels_are_tagged_manylinux_and_hold_no_file_twice():
    for wheel in (package("keyrail-*.whl"), *PACKAGES.glob("keyrail_*.whl")):
        assert "-manylinux_" in wheel.name
        with zipfile.ZipFile(wheel) as archive:
            large = [each.CRC for each in archive.infolist() if each.file_size > 100_000]
        assert len(large) == len(set(large)), wheel


def test_a_plugins_archive_holds_that_plugin_alone(gpu_plugin):
    with tarfile.open(package(f"keyrail-{gpu_plugin}-*.tar.gz")) as archive:
        names = {each.name.split("/", 1)[1] for each in archive if not each.isdir()}
    licences = {name for name in names if name.startswith(f"share/doc/keyrail-{gpu_plugin}/")}
    assert names - licences == {
        f"lib/keyrail/{gpu_plugin}.keyrail.json",
        f"lib/keyrail/libkeyrail_{gpu_plugin}.so",
    }
    assert licences or gpu_plugin == "opencl"


def test_the_main_deb_depends_on_the_runtimes_and_zlib():
    assert dependencies_of("keyrail") == {"libc6", "libgcc-s1", "libstdc++6", "zlib1g"}


def test_a_plugins_deb_depends_on_the_main_one_and_on_what_it_links(gpu_plugin):
    linked = {"cuda": "libc6", "opencl": "ocl-icd-libopencl1", "rocm": "libamdhip64"}[gpu_plugin]
    dependencies = dependencies_of(f"keyrail-{gpu_plugin}")
    assert "keyrail" in dependencies
    assert any(name.startswith(linked) for name in dependencies)


def test_pip_without_a_compiler_says_what_to_install(tmp_path):
    pip = (sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", CHECKOUT)
    output = run(*pip, status=1, cwd=tmp_path, CC="no-such-compiler", CXX="no-such-compiler")
    advice = re.search(r"sudo apt-get install (.*)", output.replace("\\\n", ""))[1]

    # Where it finds no apt-get, the script prints its list.
    script = CHECKOUT / "cmake/install-dependencies.sh"
    listed = run(script, "build", "python", PATH=tmp_path).partition(":")[2]
    assert advice.split() == listed.split()
