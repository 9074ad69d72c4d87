"""Packs a finished build into its folder packages/, as wheels, archives and .deb files."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# These come with a GPU's driver and must match it, so no wheel carries them.
DRIVER_LIBRARIES = ("libOpenCL.so.*", "libamdhip64.so.*")

PLUGIN_PROJECT = """\
[build-system]
requires = ["scikit-build-core"]
build-backend = "scikit_build_core.build"

[project]
name = "keyrail-{plugin}"
version = "{version}"
description = "Keyrail's {plugin} plugin"
entry-points."keyrail.plugins".{plugin} = "keyrail_{plugin}.lib.keyrail"

[tool.scikit-build]
wheel.packages = ["keyrail_{plugin}"]
wheel.py-api = "py3"
"""


def run(*command: str | Path) -> None:
    """Shows what it printed only if it fails. auditwheel finds patchelf beside this Python."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    process = subprocess.run(
        command, env=os.environ | {"PATH": path}, capture_output=True, text=True, check=False
    )
    if process.returncode != 0:
        words = " ".join(map(str, command))
        sys.exit(f"{process.stdout}{process.stderr}error: this failed: {words}")


def install(build: Path, component: str, prefix: Path) -> None:
    run("cmake", "--install", build, "--component", component, "--prefix", prefix, "--strip")


def lay_out_main_project(build: Path, project: Path) -> None:
    """The checkout's own project, with what its build would add already in the package."""
    package = project / "sdk/python/keyrail"
    shutil.copytree(ROOT / "sdk/python/keyrail", package)
    for name in ("pyproject.toml", "README.md", "CMakeLists.txt"):
        shutil.copy(ROOT / name, project)
    install(build, "keyrail", package)
    install(build / "sdk/python", "keyrail", package)


def lay_out_plugin_project(build: Path, project: Path, component: str, version: str) -> None:
    plugin = component.removeprefix("keyrail-")
    install(build, component, project / f"keyrail_{plugin}")
    (project / "pyproject.toml").write_text(PLUGIN_PROJECT.format(plugin=plugin, version=version))


def make_wheel(project: Path, output: Path) -> None:
    """auditwheel gives it its platform tag, and any library that such a platform may lack."""
    untagged = project / "dist"
    pip = (sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation")
    settings = [f"--config-settings=wheel.{each}" for each in ("cmake=false", "platlib=true")]
    run(*pip, *settings, "--wheel-dir", untagged, project)
    repair = (sys.executable, "-m", "auditwheel", "repair", "--wheel-dir", output)
    run(*repair, *(f"--exclude={name}" for name in DRIVER_LIBRARIES), *untagged.glob("*.whl"))


def make_archives_and_debs(build: Path, scratch: Path, output: Path) -> None:
    generators = "TGZ;DEB"
    if not shutil.which("dpkg-shlibdeps"):
        print("Skipping the .deb files: there is no dpkg-shlibdeps", file=sys.stderr)
        generators = "TGZ"
    run("cpack", "--config", build / "CPackConfig.cmake", "-G", generators, "-B", scratch)
    for package in (*scratch.glob("*.tar.gz"), *scratch.glob("*.deb")):
        shutil.move(package, output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder with the Python package")
    build = parser.parse_args().build.resolve()

    contents = json.loads((build / "cmake/packing/contents.json").read_text())
    if missing := contents["missing_licences"]:
        options = " ".join(f"-DKEYRAIL_LICENCE_{name}=FILE" for name in missing.split(";"))
        sys.exit(
            "error: the licences of some compiled-in libraries were not found\n"
            f"  Name their files: cmake --preset release {options}"
        )

    os.umask(0o022)
    output = build / "packages"
    shutil.rmtree(output, ignore_errors=True)
    output.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        for component in contents["components"].split(";"):
            project = Path(scratch, component)
            if component == "keyrail":
                lay_out_main_project(build, project)
            else:
                lay_out_plugin_project(build, project, component, contents["version"])
            make_wheel(project, output)
        make_archives_and_debs(build, Path(scratch, "cpack"), output)

    for package in sorted(output.iterdir()):
        print(f"{package.stat().st_size / 1e6:5.1f} MB  {os.path.relpath(package)}")


if __name__ == "__main__":
    main()
