"""Freezes today's ABI in the folder of its version: python3 record.py BUILD_FOLDER"""

import shutil
import sys
import tempfile
from pathlib import Path

import c_abi

ROOT = Path(__file__).resolve().parents[3]
FROZEN = ROOT / "tests/compatibility"


def copy_headers(target: Path):
    for folder in (ROOT / "core/include", ROOT / "sdk/model/include"):
        shutil.copytree(folder, target, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.hpp"))
    return target


def version_in(constants):
    return f"{constants['KR_ABI_MAJOR']}.{constants['KR_ABI_MINOR']}"


def symbols_in(build: Path):
    return c_abi.symbols([build / "lib/libkeyrail.so", build / "lib/libkeyrail_model.so"])


def operators_in(build: Path):
    lines = c_abi.output_of(build / "tests/bin/list_operators").splitlines()
    return [line for line in lines if not line.startswith("compiled::")]


def record(build: Path, scratch: Path):
    headers = c_abi.Headers(copy_headers(scratch / "include"), scratch)
    constants = headers.constants()
    folder = FROZEN / version_in(constants)
    if folder.exists():
        sys.exit(f"error: {folder} is frozen already; raise KR_ABI_MINOR first")
    lists = {
        "constants.txt": [" ".join(item) for item in constants.items()],
        "operators.txt": operators_in(build),
        "symbols.txt": symbols_in(build),
        "types.abi": headers.types().splitlines(),
    }
    copy_headers(folder / "include")
    for name, lines in lists.items():
        (folder / name).write_text("".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        record(Path(sys.argv[1]), Path(temporary))
