"""Keeps exported models between runs. As a script, exports the models named, or all of them.

A model's folder holds default.pt2, decomposed.pt2 and, for each case, CASE.in.safetensors and
CASE.out.safetensors. A model with one input also has that of its first case as first.npy.
A member of the zoo is named GROUP/MEMBER, is defined by zoo/GROUP.py and has only default.pt2.
"""

import fcntl
import hashlib
import importlib.metadata
import os
import shutil
import sys
from pathlib import Path

HERE = Path(__file__).parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "keyrail" / "models"
MODELS = sorted(path.stem for path in (HERE / "models").glob("*.py"))


def exported(name):
    """The model's folder, exported again if anything that shapes it has changed."""
    folder = CACHE / name
    key = cache_key(name)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(f".{folder.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        key_file = folder / "key"
        if not key_file.exists() or key_file.read_text() != key:
            # Imported late: a run that finds everything cached never starts PyTorch.
            from export import export_model
            from zoo.export import export_member

            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            (export_model if name in MODELS else export_member)(name, folder)
            key_file.write_text(key)
    return folder


def cache_key(name):
    digest = hashlib.sha256()
    in_zoo = [f"zoo/{Path(name).parent}.py", "zoo/export.py"]
    own = [f"models/{name}.py"] if name in MODELS else in_zoo
    for source in (*own, "definition.py", "seeding.py", "export.py"):
        digest.update((HERE / source).read_bytes())
    for package in ("torch", "torchvision", "timm", "transformers"):
        digest.update(importlib.metadata.version(package).encode())
    return digest.hexdigest()


if __name__ == "__main__":
    for model in sys.argv[1:] or MODELS:
        print(exported(model), flush=True)
