"""Runs clang-tidy in parallel, and skips each source that has passed before exactly as it is."""

import functools
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import batches
import compile_database
from batches import Batch
from compile_database import Compiler, Unit

PROGRAM = shutil.which("clang-tidy-22") or "clang-tidy"
# The build's warnings are for its own compiler to judge.
EXTRA_FLAGS = ("-w", "-Qunused-arguments", "-ferror-limit=0")
SCRIPTS = [Path(file).resolve() for file in (__file__, batches.__file__, compile_database.__file__)]
# A finding, with the notes and the quoted lines that follow it.
FINDING = re.compile(r"^(\S.*?):(\d+):\d+: error: .*\n(?:(?!\S.*: error: ).*\n)*", re.MULTILINE)


@dataclass
class Checker:
    root: Path
    folders: str
    version: bytes
    passes: Path

    def has_passed(self, unit: Unit) -> bool:
        return bool(unit.inputs) and (self.passes / self.key(unit)).exists()

    def check(self, batch: Batch) -> int:
        """Returns how many of the sources pass."""
        if len(batch) == 1:
            process = self.run(batch[0].source, batch[0].compiler)
            return self.record(batch[0], process.returncode == 0, process.stdout + process.stderr)

        joined = batches.JoinedText(batch)
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "batch.cpp")
            file.write_text(joined.text)
            process = self.run(file, batch[0].compiler)
        findings = list(FINDING.finditer(process.stdout))
        blamed = {joined.unit_at(int(found[2])) for found in findings if found[1] == str(file)}
        in_headers = [found for found in findings if found[1] != str(file)]
        strays = [found for found in in_headers if not readers(found[1], batch)]

        compiles = "[clang-diagnostic-error]" not in process.stdout
        if process.returncode != 0 and (strays or not findings or not compiles):
            return sum(map(self.check, split(batch, blamed)))

        print("".join(found[0] for found in in_headers), end="", flush=True)
        spoiled = {unit for found in in_headers for unit in readers(found[1], batch)}
        # A source with a finding is checked again alone, to report it at its own lines.
        return sum(
            self.check([unit]) if unit in blamed else self.record(unit, unit not in spoiled)
            for unit in batch
        )

    def run(self, source: Path, compiler: Compiler) -> subprocess.CompletedProcess[str]:
        options = (
            "--quiet",
            f"--config-file={self.root / '.clang-tidy'}",
            f"--header-filter=^{re.escape(str(self.root))}/({self.folders})/",
        )
        return subprocess.run(
            [PROGRAM, *options, source, "--", *compiler.flags, *EXTRA_FLAGS],
            cwd=compiler.directory,
            capture_output=True,
            text=True,
            check=False,
        )

    def record(self, unit: Unit, passed: bool, report: str = "") -> bool:
        name = unit.source.relative_to(self.root)
        print(f"ok {name}\n" if passed else f"FAILED {name}\n{report}", end="", flush=True)
        if passed and unit.inputs:
            (self.passes / self.key(unit)).touch()
        return passed

    def key(self, unit: Unit) -> str:
        """A hash of all that decides the verdict, the same wherever the checkout lies.

        It covers the files that are read rather than the preprocessor's output, which drops the
        comments and macro definitions that checks look at.
        """
        files = (*unit.inputs, self.root / ".clang-tidy", *SCRIPTS)
        lines = [f"{file} {file_hash(file)}" for file in files]
        if header := unit.compiler.precompiled_header:
            lines += header.read_text().splitlines()
        text = "\n".join((self.folders, *unit.compiler.flags, *sorted(map(self.portable, lines))))
        return hashlib.sha256(self.version + self.portable(text).encode()).hexdigest()

    def portable(self, text: str) -> str:
        return text.replace(str(self.root), "")


@functools.cache
def file_hash(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def readers(header: str, batch: Batch) -> list[Unit]:
    file = Path(header).resolve()
    return [unit for unit in batch if file in unit.inputs]


def split(batch: Batch, blamed: set[Unit]) -> tuple[Batch, Batch]:
    """Two parts of a batch that does not compile, as when two of its sources define one name."""
    if not 0 < len(blamed) < len(batch):
        blamed = set(batch[len(batch) // 2 :])
    return [unit for unit in batch if unit not in blamed], [u for u in batch if u in blamed]


def check(files: list[Path], root: Path, folders: Sequence[str], passes: Path) -> bool:
    """Checks those of `files` that the build compiles, and the headers in `folders` they use."""
    sources = {file for file in files if file.suffix in (".c", ".cpp")}
    if not sources:
        return True
    database = root / "build" / "compile_commands.json"
    if not database.exists():
        print(f"error: {database} does not exist: `make lint` builds it")
        return False
    units = compile_database.read_units(database, sources)
    for source in sorted(sources - {unit.source for unit in units}):
        print(f"skipped {source.relative_to(root)}: not part of this build")

    passes.mkdir(parents=True, exist_ok=True)
    # Only the line with the version: the others name the processor.
    about = subprocess.check_output([PROGRAM, "--version"]).splitlines()
    version = next(line for line in about if b"version" in line)
    checker = Checker(root, "|".join(folders), version, passes)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        known = list(pool.map(checker.has_passed, units))
        unknown = [unit for unit, passed in zip(units, known, strict=True) if not passed]
        passing = sum(known) + sum(pool.map(checker.check, batches.form(unknown)))
    print(f"{passing} of {len(units)} sources pass")
    return passing == len(units)
