"""Runs clang-tidy in parallel, and skips each source that has passed before exactly as it is."""

import functools
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

PROGRAM = shutil.which("clang-tidy-22") or "clang-tidy"
# The build's warnings are for its own compiler to judge.
EXTRA_FLAGS = ("-w", "-Qunused-arguments")


@dataclass
class Unit:
    """One source file, and how the build compiles it."""

    source: Path
    directory: str
    compiler: str
    flags: list[str]


@dataclass
class Checker:
    root: Path
    folders: str
    version: bytes
    passes: Path

    def check(self, unit: Unit) -> bool:
        key = self.key(unit)
        if key and (self.passes / key).exists():
            return True
        options = ("--quiet", f"--header-filter=^{re.escape(str(self.root))}/({self.folders})/")
        process = subprocess.run(
            [PROGRAM, *options, unit.source, "--", *unit.flags, *EXTRA_FLAGS],
            cwd=unit.directory,
            capture_output=True,
            text=True,
            check=False,
        )
        name = unit.source.relative_to(self.root)
        if process.returncode != 0:
            print(f"FAILED {name}\n{process.stdout}{process.stderr}", end="", flush=True)
            return False
        print(f"ok {name}\n", end="", flush=True)
        if key:
            (self.passes / key).touch()
        return True

    def key(self, unit: Unit) -> str | None:
        """A hash of all that decides the verdict, the same wherever the checkout lies.

        It covers the files that are read rather than the preprocessor's output, which drops the
        comments and macro definitions that checks look at.
        """
        inputs = included_files(unit)
        if not inputs:
            return None
        configs = (folder / ".clang-tidy" for folder in unit.source.parents)
        inputs += [config for config in configs if config.exists()]
        lines = [self.folders, *unit.flags]
        lines += [f"{file} {file_hash(file)}" for file in (*inputs, Path(__file__).resolve())]
        text = "\n".join(lines).replace(str(self.root), "")
        return hashlib.sha256(self.version + text.encode()).hexdigest()


@functools.cache
def file_hash(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def included_files(unit: Unit) -> list[Path]:
    """The source and all that it includes; nothing if it cannot be preprocessed."""
    process = subprocess.run(
        [unit.compiler, *unit.flags, "-M", "-MT", "target", unit.source],
        cwd=unit.directory,
        capture_output=True,
        text=True,
        check=False,
    )
    if process.returncode != 0:
        return []
    names = re.findall(r"(?:\\.|[^\s\\])+", process.stdout.removeprefix("target:"))
    return [Path(unit.directory, re.sub(r"\\(.)", r"\1", name)) for name in names]


def read_units(database: Path, sources: set[Path]) -> list[Unit]:
    """A source that several targets compile is checked once."""
    units: dict[Path, Unit] = {}
    for entry in json.loads(database.read_text()):
        source = Path(entry["file"]).resolve()
        if source in sources:
            compiler, *words = shlex.split(entry["command"])
            # CMake ends each command with `-o OBJECT -c SOURCE`.
            flags = words[: words.index("-o")]
            if "-Winvalid-pch" in flags:
                # Then come `-include` and the compiler's precompiled header.
                start = flags.index("-Winvalid-pch")
                del flags[start : start + 3]
            units.setdefault(source, Unit(source, entry["directory"], compiler, flags))
    return list(units.values())


def check(files: list[Path], root: Path, folders: Sequence[str], passes: Path) -> bool:
    """Checks those of `files` that the build compiles, and the headers in `folders` they use."""
    sources = {file for file in files if file.suffix in (".c", ".cpp")}
    if not sources:
        return True
    database = root / "build" / "compile_commands.json"
    if not database.exists():
        print(f"error: {database} does not exist: `make lint` builds it")
        return False
    units = read_units(database, sources)
    for source in sorted(sources - {unit.source for unit in units}):
        print(f"skipped {source.relative_to(root)}: not part of this build")

    passes.mkdir(parents=True, exist_ok=True)
    # Only the line with the version: the others name the processor.
    about = subprocess.check_output([PROGRAM, "--version"]).splitlines()
    version = next(line for line in about if b"version" in line)
    checker = Checker(root, "|".join(folders), version, passes)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(checker.check, units))
    print(f"{sum(results)} of {len(results)} sources pass")
    return all(results)
