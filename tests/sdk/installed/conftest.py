"""CTest names the installation in KEYRAIL_TEST_PREFIX, and the other compiler in CC and CXX."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

WARNINGS = "-Wall -Wextra -Werror"


class Kit:
    """An installed Keyrail, and the commands that its user types."""

    def __init__(self, prefix):
        self.prefix = prefix
        self.command = prefix / "bin/keyrail"
        self.source = Path(__file__).parents[3]
        digits = self.source / "apps/examples/digits"
        self.seven = (digits / "digits.pt2", digits / "samples/7.npy")

    def run(self, *words, status=0, cwd=None, **environment):
        process = subprocess.run(
            words,
            cwd=cwd,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert process.returncode == status, process.stdout + process.stderr
        return process

    def new(self, parent, kind, name, *options):
        self.run(self.command, "new", kind, name, *options, cwd=parent)
        return parent / name

    def configure(self, source, build, *, prefix=None, status=0):
        options = (f"-DCMAKE_PREFIX_PATH={prefix or self.prefix}", "-DCMAKE_BUILD_TYPE=None")
        flags = {"CFLAGS": f"{WARNINGS} -pedantic", "CXXFLAGS": WARNINGS}
        words = ("cmake", "-GNinja", "-S", source, "-B", build, *options)
        return self.run(*words, status=status, **flags)

    def build(self, source, build=None):
        build = build or source / "build"
        self.configure(source, build)
        self.run("cmake", "--build", build)
        return build

    def flags(self, module):
        folder = self.prefix / "lib/pkgconfig"
        process = self.run("pkg-config", "--cflags", "--libs", module, PKG_CONFIG_PATH=folder)
        return shlex.split(process.stdout)

    def exports(self, library):
        lines = self.run("nm", "--dynamic", "--defined-only", library).stdout.splitlines()
        return [line.split()[-1] for line in lines]


@pytest.fixture(scope="session")
def kit():
    return Kit(Path(os.environ["KEYRAIL_TEST_PREFIX"]))


@pytest.fixture(scope="session")
def hosts(kit, tmp_path_factory):
    """The example hosts, by language."""
    folder = tmp_path_factory.mktemp("hosts")
    names = {"c": "c_host", "cpp": "cpp_host"}
    return {
        language: kit.build(kit.source / "apps/examples" / name, folder / name) / name
        for language, name in names.items()
    }


@pytest.fixture(scope="session")
def backend(kit, hosts, tmp_path_factory):
    """The build folder of a new backend, `widget`, which is younger than the hosts."""
    return kit.build(kit.new(tmp_path_factory.mktemp("a vendor's folder"), "backend", "widget"))
