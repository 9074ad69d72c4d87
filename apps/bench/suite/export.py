"""Exports those of the models named, or of all, that the cache lacks. set-up.sh runs it."""

import fcntl
import hashlib
import shutil
import sys
from pathlib import Path

from suite.catalog import MODELS, SCALINGS, folder_of

HERE = Path(__file__).parent
PARITY = HERE.parents[2] / "tests" / "parity"
SOURCES = (
    *(HERE / name for name in ("counting.py", "definitions.py", "formats.py", "requirements.txt")),
    *(PARITY / name for name in ("definition.py", "requirements.txt", "seeding.py", "silero.py")),
    *sorted((PARITY / "models").glob("*.py")),
)


def cache_key(name: str) -> str:
    sizes = repr(SCALINGS[name].sizes if name in SCALINGS else ()).encode()
    return hashlib.sha256(sizes + b"".join(path.read_bytes() for path in SOURCES)).hexdigest()


def export(name: str) -> None:
    folder, key = folder_of(name), cache_key(name)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(f".{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # The key is written last, so an interrupted export is taken up again.
        key_file = folder / "key"
        if key_file.exists() and key_file.read_text() == key:
            return
        # Imported late: a run that finds everything cached never starts PyTorch.
        from suite.formats import write_folder

        print(f"Exporting {folder}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        write_folder(name, folder)
        key_file.write_text(key)


if __name__ == "__main__":
    for model in sys.argv[1:] or [*MODELS, *SCALINGS]:
        export(model)
