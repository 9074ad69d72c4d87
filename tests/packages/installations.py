"""Installs what `make packages` made, as a user would, in folders with a space in their names."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
PACKAGES = CHECKOUT / "build/packages"
DIGITS = CHECKOUT / "apps/examples/digits"

WAYS_TO_THE_CHECKOUT = ("KEYRAIL_PLUGIN_PATH", "LD_LIBRARY_PATH", "PYTHONPATH")


def run(*words, status=0, cwd="/", **settings):
    """Returns all that the command printed."""
    environment = {k: v for k, v in os.environ.items() if k not in WAYS_TO_THE_CHECKOUT}
    process = subprocess.run(
        words,
        cwd=cwd,
        env=environment | settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert process.returncode == status, process.stdout
    return process.stdout


def package(pattern):
    (path,) = PACKAGES.glob(pattern)
    return path


@dataclass
class Installation:
    folder: Path
    command: Path
    prefix: Path

    def run_demo(self, *options, **settings):
        seven = (DIGITS / "digits.pt2", DIGITS / "samples/7.npy")
        return run(self.command, "run", *seven, *options, **settings)


class Archive(Installation):
    def __init__(self, folder):
        self.folder = folder
        self.add("keyrail")
        (self.prefix,) = folder.iterdir()
        self.command = self.prefix / "bin/keyrail"

    def add(self, name):
        run("tar", "-xf", package(f"{name}-[0-9]*.tar.gz"), "-C", self.folder)


class Deb(Installation):
    """Only unpacked. `make check-bare-root` installs them with apt."""

    def __init__(self, folder):
        super().__init__(folder, folder / "usr/bin/keyrail", folder / "usr")
        self.add("keyrail")

    def add(self, name):
        run("dpkg-deb", "--extract", package(f"{name}_*.deb"), self.folder)


class Environment(Installation):
    def __init__(self, folder, requirement):
        self.python = folder / "bin/python"
        run(sys.executable, "-m", "venv", folder)
        self.install(requirement)
        (prefix,) = folder.glob("lib/python*/site-packages/keyrail")
        super().__init__(folder, folder / "bin/keyrail", prefix)

    def install(self, requirement):
        run(self.python, "-m", "pip", "install", "--no-compile", requirement)

    def add(self, name):
        self.install(package(f"{name.replace('-', '_')}-*.whl"))
