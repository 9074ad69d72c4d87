"""The OpInfo checks notice each kind of fault.

PyTorch is imported inside the tests, so that a run which leaves them out does not wait for it.
"""

import os
import signal

import pytest

from opinfo import workers
from opinfo.expectations import Expectations
from opinfo.report import Failure, Kind, Report


@pytest.fixture
def serve(monkeypatch):
    """Has Keyrail's operator of that name answer every call."""
    import keyrail
    from opinfo import bridge

    def by(name):
        monkeypatch.setattr(bridge, "keyrail_operator", lambda _: getattr(keyrail.ops.aten, name))

    return by


def core_failures(function):
    import torch

    from opinfo.judging import Tolerance
    from opinfo.modes import LoweredToCore

    report = Report("entry", "float32")
    with torch.inference_mode():
        x = torch.linspace(-2, 2, 9)
        LoweredToCore(report, Tolerance()).around(function)(x)
    return report.failures


def test_right_results_pass():
    assert core_failures(lambda x: x.sin().reshape(3, 3)) == {}


@pytest.mark.parametrize(
    ("method", "impostor", "words"),
    [
        ("sin", "tanh", "result 0 differs in 8 of 9"),
        ("sin", "sin_", "should not share"),
        ("sin", "isnan", "is bool[9], not float32[9]"),
        ("sin", "mm", "raised"),
    ],
)
def test_a_wrong_result_is_noticed(serve, method, impostor, words):
    serve(impostor)
    assert words in core_failures(lambda x: getattr(x, method)())[f"entry > aten::{method}"].detail


@pytest.mark.parametrize(("name", "is_right"), [("rand", True), ("randn", False), ("ones", False)])
def test_random_numbers_must_have_the_right_distribution(serve, name, is_right):
    import torch

    import keyrail
    from opinfo.randomness import difference_of_distributions

    serve(name)
    torch.manual_seed(0)
    keyrail.manual_seed(0)
    failure = difference_of_distributions(torch.ops.aten.rand.default, ([5, 5],), {})
    assert (failure is None) == is_right


def misbehave(name, dtype):
    if name == "crashes":
        os.kill(os.getpid(), signal.SIGKILL)
    while name == "hangs":
        pass
    return Report(name, dtype)


def test_a_crash_or_a_hang_fails_that_entry_alone(monkeypatch):
    monkeypatch.setattr(workers, "CPU_SECONDS_PER_JOB", 0.2)
    jobs = [(name, "bool") for name in ("crashes", "passes", "hangs", "passes too")]
    reports = workers.run_jobs(misbehave, jobs, 1)
    assert [[failure.detail for failure in report.failures.values()] for report in reports] == [
        ["the process died of SIGKILL"],
        [],
        ["the process ran out of time"],
        [],
    ]


@pytest.mark.parametrize(
    ("reason", "failure", "is_expected"),
    [
        ("lacks aten::a", Failure(Kind.LACKING, "aten::a"), True),
        ("lacks aten::a", Failure(Kind.LACKING, "aten::b"), False),
        ("lacks aten::a", Failure(Kind.WRONG, "differs"), False),
        ("lacks aten::a", None, False),
        ("a reason of ours", Failure(Kind.WRONG, "differs"), True),
        ("a reason of ours", Failure(Kind.CRASH, "died"), False),
        ("a reason of ours", None, False),
    ],
)
def test_only_the_listed_failure_is_expected(tmp_path, reason, failure, is_expected):
    (tmp_path / "list").write_text(f"entry | float32 bool | {reason}\n")
    report = Report("entry", "bool")
    if failure:
        report.add(failure)
    surprises = list(Expectations(tmp_path / "list").surprises(report))
    assert (surprises == []) == is_expected
