"""Runs clang-format, ruff, mypy and clang-tidy on the whole tree, or on the paths given."""

import argparse
import fcntl
import hashlib
import os
import subprocess
import sys
from pathlib import Path

import clang_tidy

ROOT = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "keyrail"
SOURCE_FOLDERS = (".ci", "apps", "cmake", "core", "plugins", "sdk", "tests")
C_SUFFIXES = (".c", ".cpp", ".cu", ".cuh", ".h", ".hpp")


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def python_tools() -> Path:
    """The Python of an environment that holds the pinned ruff and mypy."""
    requirements = ROOT / ".ci" / "lint-requirements.txt"
    key = hashlib.sha256(requirements.read_bytes() + sys.version.encode()).hexdigest()[:12]
    folder = CACHE / f"lint-tools-{key}"
    python = folder / "bin" / "python"
    CACHE.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (python.exists() and (folder / "complete").exists()):
            install = ("install", "--quiet", "--disable-pip-version-check", "-r", requirements)
            if not (
                succeeds(sys.executable, "-m", "venv", "--clear", folder)
                and succeeds(python, "-m", "pip", *install)
            ):
                sys.exit(f"error: could not install ruff and mypy in {folder}")
            (folder / "complete").touch()
    return python


def check_format(files: list[Path]) -> bool:
    sources = [file for file in files if file.suffix in C_SUFFIXES]
    return not sources or succeeds("clang-format", "--dry-run", "--Werror", *sources)


def check_ruff(files: list[Path]) -> bool:
    scripts = [file for file in files if file.suffix in (".py", ".pyi")]
    if not scripts:
        return True
    ruff = (python_tools(), "-m", "ruff", "--quiet")
    results = [succeeds(*ruff, "check", *scripts), succeeds(*ruff, "format", "--diff", *scripts)]
    return all(results)


def check_types(files: list[Path]) -> bool:
    """One folder or package at a time, since scripts in two folders may share a module name."""
    folders: dict[Path, list[Path]] = {}
    for file in files:
        if file.suffix == ".py" and not file.is_relative_to(ROOT / "tests"):
            packages = [folder for folder in file.parents if (folder / "__init__.py").exists()]
            folders.setdefault(packages[-1] if packages else file.parent, []).append(file)
    results = [
        succeeds(python_tools(), "-m", "mypy", "--no-error-summary", *scripts)
        for scripts in folders.values()
    ]
    return all(results)


def check_tidy(files: list[Path]) -> bool:
    return clang_tidy.check(files, ROOT, SOURCE_FOLDERS, CACHE / "clang-tidy")


CHECKS = {
    "clang-format": check_format,
    "ruff": check_ruff,
    "mypy": check_types,
    "clang-tidy": check_tidy,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="files or folders")
    parser.add_argument("--only", choices=CHECKS, action="append", help="run just this tool")
    arguments = parser.parse_args()

    everything = sorted(file for name in SOURCE_FOLDERS for file in (ROOT / name).rglob("*.*"))
    files = []
    for path in arguments.paths or [ROOT]:
        inside = [file for file in everything if file.is_relative_to(path.resolve())]
        if not inside:
            parser.error(f"{path} holds none of the project's sources")
        files += inside

    failed = []
    for name in arguments.only or CHECKS:
        print(f"== {name}", flush=True)
        if not CHECKS[name](files):
            failed.append(name)
    if failed:
        sys.exit(f"lint failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
