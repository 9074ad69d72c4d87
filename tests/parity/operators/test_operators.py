"""Single operators, run by the keyrail command, against eager PyTorch.

PyTorch is imported inside the tests, so that a run which leaves them out does not wait for it.
"""

import json
import subprocess
from pathlib import Path

import pytest

FAMILIES = sorted(path.stem for path in (Path(__file__).parent / "cases").glob("*.py"))


@pytest.mark.filterwarnings("ignore:Using padding='same'", "ignore:Mismatch dtype")
@pytest.mark.parametrize("family", FAMILIES)
def test_operators_match_pytorch(family, keyrail_run, tmp_path):
    from operators.batch import failures, load_cases

    cases = load_cases(family)
    assert cases

    if found := failures(cases, keyrail_run, tmp_path):
        pytest.fail("\n".join([f"{len(found)} failures in {len(cases)} cases:", *found]), False)


def test_every_schema_is_pytorchs(pytestconfig):
    import torch

    command = [pytestconfig.getoption("keyrail").absolute(), "ops", "--json"]
    listed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    ours = {entry["schema"] for entry in listed if entry["schema"].startswith("aten::")}
    theirs = set(map(str, torch._C._jit_get_all_schemas()))

    assert len(ours) > 100
    # Parsing evens out the spelling of defaults, such as 1e-05.
    assert {schema for schema in ours if str(torch._C.parse_schema(schema)) not in theirs} == set()
