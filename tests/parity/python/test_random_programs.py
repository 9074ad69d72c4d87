"""Random programs give what they give in TorchScript, however they reach Keyrail.

KEYRAIL_RANDOM_PROGRAMS=2000 runs more of them. About one in that many is reported wrongly, since
Python stops at a division by zero before the lookup that it is asked about.
"""

import importlib.util
import os

import pytest
import torch

import keyrail
from random_programs import PROLOGUE, program

BATCH = 50
COUNT = int(os.environ.get("KEYRAIL_RANDOM_PROGRAMS", "300"))
INPUTS = [(0, 0.5, ""), (7, -2.25, "a,b ab"), (-13, 1e10, "Key 42"), (2**40 + 1, 1 / 3, "b")]
# TorchScript trips over its own assertions in a few programs with early exits.
NO_ANSWER = "INTERNAL ASSERT FAILED"


def outcome(function, arguments):
    """As text, which tells NaN, -0.0, 1 from 1.0 and the order of a dict."""
    try:
        return repr(tuple(function(*arguments)))
    except (RuntimeError, ValueError, LookupError, AssertionError, torch.jit.Error) as error:
        return NO_ANSWER if NO_ANSWER in str(error) else "an error"


def misses_an_item(function, arguments):
    try:
        function(*arguments)
    except Exception as error:
        return isinstance(error, LookupError)
    return False


def imported(path, source):
    path.write_text(source)
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def archived(function, path):
    """False where PyTorch cannot write an archive that it can read."""
    try:
        function.save(str(path))
        torch.jit.load(path)
    except RuntimeError:
        return False
    return True


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("first", range(0, COUNT, BATCH))
def test_a_program_agrees_as_source_as_an_archive_and_once_saved(first, tmp_path):
    finished = archives = 0
    for seed in range(first, first + BATCH):
        source = program("main", seed)
        function = imported(tmp_path / f"program_{seed}.py", PROLOGUE + source).main
        try:
            theirs = torch.jit.script(function)
        except RuntimeError as error:
            assert NO_ANSWER in str(error)
            continue
        ours = keyrail.script(function)
        keyrail.save(ours, tmp_path / f"{seed}.safetensors")
        ways = {"source": ours, "saved": keyrail.load(tmp_path / f"{seed}.safetensors")}
        if archived(theirs, tmp_path / f"{seed}.pt"):
            ways["archive"] = keyrail.load(tmp_path / f"{seed}.pt")
            archives += 1
        for arguments in INPUTS:
            with torch.jit.optimized_execution(False):
                expected = outcome(theirs, arguments)
            if expected == NO_ANSWER:
                continue
            finished += expected != "an error"
            for way, model in ways.items():
                # TorchScript drops a failing lookup that no result depends on. Python raises.
                assert outcome(model, arguments) == expected or (
                    misses_an_item(model, arguments) and misses_an_item(function, arguments)
                ), f"{way}, {arguments}:\n{source}"
    # Programs that all fail early would agree and show nothing.
    assert finished > 0.6 * BATCH * len(INPUTS)
    assert archives > 0.6 * BATCH
