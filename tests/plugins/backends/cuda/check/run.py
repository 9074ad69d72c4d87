"""Checks the cuda plugin on this machine's GPU. It runs in a checkout or in an unpacked bundle."""

import argparse
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

ROOT = Path(__file__).resolve().parents[5]
BUILD = ROOT / "build"
SUITE = BUILD / "tests/bin/test_gpu"
# Another device serves to try this script where there is no GPU.
DEVICE = os.environ.get("KEYRAIL_TEST_DEVICE", "cuda")
CONFORM = [BUILD / "bin/keyrail", "conform", "--device", DEVICE, "--strict"]
# The cases that use libraries, and some for each kernel that has barriers.
LIBRARY_CASES = "--test-case=*matrix products*,*convolutions*,*fixture*"
BARRIER_CASES = "--test-case=attention*,*several dimensions*,transposing*,*norms*,topk*,*fixture*"

sys.path.append(str(ROOT / "tests/parity"))


class SkippedError(Exception):
    """A step cannot run on this machine."""


def set_up_environment():
    """A bundle has its own libraries. Where the system lacks cuBLAS or cuDNN, PyTorch's serve."""
    folders = [BUILD / "carried", *os.environ.get("LD_LIBRARY_PATH", "").split(":")]
    if wheels := importlib.util.find_spec("nvidia"):
        for place in wheels.submodule_search_locations:
            folders += sorted(Path(place).glob("cu*/lib"))
    os.environ["LD_LIBRARY_PATH"] = ":".join(str(folder) for folder in folders if folder)
    os.environ["KEYRAIL_TEST_DEVICE"] = DEVICE
    os.environ["KEYRAIL_TEST_FIXTURES"] = str(ROOT / "tests/fixtures")


def run_together(runs):
    """`runs` maps a name to a command and what to add to its environment."""

    def run(name):
        command, settings = runs[name]
        start = time.monotonic()
        process = subprocess.run(
            command,
            env=os.environ | {"OMP_NUM_THREADS": "1"} | settings,
            capture_output=True,
            text=True,
            check=False,
        )
        print(f"-- {name}, {time.monotonic() - start:.0f} s\n{process.stdout}{process.stderr}")
        return process.returncode == 0

    with ThreadPoolExecutor(len(runs)) as pool:
        return all(list(pool.map(run, runs)))


def require(*modules):
    if missing := [name for name in modules if importlib.util.find_spec(name) is None]:
        raise SkippedError(f"this Python lacks {', '.join(missing)}")


def check_conformance(_folder):
    products = [f"--filter={name}" for name in ("mm/", "linear/", "convolution/")]
    return run_together(
        {
            "keyrail conform": (CONFORM, {}),
            "without cuBLAS and cuDNN": ([*CONFORM, *products], {"KEYRAIL_CUDA_LIBRARIES": "none"}),
        }
    )


def check_kernels(_folder):
    tf32 = [SUITE, "--no-skip", "--test-case=*TF32*"]
    return run_together(
        {
            "all kernels": ([SUITE], {}),
            "without cuBLAS and cuDNN": (
                [SUITE, LIBRARY_CASES],
                {"KEYRAIL_CUDA_LIBRARIES": "none"},
            ),
            "with TF32": (tf32, {"KEYRAIL_CUDA_TF32": "1"}),
        }
    )


def check_with_sanitizer(_folder):
    """Only our own kernels are judged."""
    sanitizer = shutil.which("compute-sanitizer")
    if sanitizer is None:
        raise SkippedError("compute-sanitizer is not on the PATH")
    # The backend's cases depend on timing, and fail allocations on purpose.
    runs = {
        "memcheck": ("memcheck", [SUITE, "--test-suite-exclude=large,backend"]),
        "memcheck of keyrail conform": ("memcheck", [*CONFORM, "--filter=::", "--sample=3"]),
        "racecheck": ("racecheck", [SUITE, BARRIER_CASES]),
        "synccheck": ("synccheck", [SUITE, BARRIER_CASES]),
    }
    options = ["--error-exitcode=1", "--target-processes=all"]
    settings = {"KEYRAIL_CUDA_LIBRARIES": "none", "KEYRAIL_GPU_EXACT_SIZES": "1"}
    return run_together(
        {
            name: ([sanitizer, f"--tool={tool}", *options, *command], settings)
            for name, (tool, command) in runs.items()
        }
    )


def check_models(folder):
    require("torch", "torchvision", "transformers", "safetensors")
    return importlib.import_module("parity").check(BUILD, DEVICE, folder)


def require_torch_on_gpu():
    require("torch")
    if not importlib.import_module("torch").cuda.is_available():
        raise SkippedError("this PyTorch cannot use the GPU")


def check_exchange(_folder):
    require_torch_on_gpu()
    if not any((BUILD / f"python/keyrail/_C{suffix}").exists() for suffix in EXTENSION_SUFFIXES):
        raise SkippedError("the keyrail package was not built for this version of Python")
    command = [sys.executable, Path(__file__).with_name("exchange.py")]
    return run_together({"DLPack with PyTorch": (command, {"PYTHONPATH": str(BUILD / "python")})})


def run_benchmark(folder):
    require_torch_on_gpu()
    return importlib.import_module("benchmark").run(BUILD, DEVICE, folder)


STEPS = {
    "conform": check_conformance,
    "kernels": check_kernels,
    "models": check_models,
    "exchange": check_exchange,
    "sanitizer": check_with_sanitizer,
    "benchmark": run_benchmark,
}


def outcome_of(step, folder):
    try:
        return "passed" if step(folder) else "FAILED"
    except SkippedError as reason:
        return f"skipped: {reason}"
    except Exception:
        traceback.print_exc()
        return "FAILED"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=STEPS, action="append", help="run just this step")
    parser.add_argument("--folder", type=Path, help="keep the exported models here")
    arguments = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    set_up_environment()
    # This one case says why, if the device is unavailable.
    probe = [*CONFORM, "--case=memory/table"]
    if subprocess.run(probe, stdout=subprocess.DEVNULL, check=False).returncode:
        sys.exit(f"error: nothing was checked, since the {DEVICE} device is not usable here")

    outcomes = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.only or STEPS:
            print(f"\n== {name}")
            outcomes[name] = outcome_of(STEPS[name], arguments.folder or Path(folder))
    print("", *(f"{name}: {outcome}" for name, outcome in outcomes.items()), sep="\n")
    sys.exit("FAILED" in outcomes.values())


if __name__ == "__main__":
    main()
