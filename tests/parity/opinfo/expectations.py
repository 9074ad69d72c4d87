"""Reads and rewrites expected-failures.txt, and holds a run against it."""

from collections import defaultdict
from pathlib import Path

from opinfo.report import DTYPES, Kind

PATH = Path(__file__).with_name("expected-failures.txt")
ROUNDING = "rounding: Keyrail's result is the nearer to PyTorch's in float64"


def generated_reason(failure):
    return {Kind.LACKING: f"lacks {failure.detail}", Kind.ROUNDING: ROUNDING}.get(failure.kind)


def is_generated(reason):
    return reason.startswith("lacks ") or reason == ROUNDING


def explains(reason, failure):
    """Nothing explains a crash, and a reason that was written by hand any other failure."""
    if reason is None or failure.kind == Kind.CRASH:
        return False
    return not is_generated(reason) or reason == generated_reason(failure)


class Expectations:
    def __init__(self, path=PATH):
        self.path = path
        lines = path.read_text().splitlines()
        self.head = [line for line in lines if line.startswith("#")]
        # For each entry and dtype, the reasons by subject.
        self.listed = defaultdict(dict)
        for line in lines:
            if line and not line.startswith("#"):
                subject, dtypes, reason = line.split(" | ", 2)
                for dtype in dtypes.split():
                    self.listed[subject.partition(" > ")[0], dtype][subject] = reason

    def surprises(self, report):
        """Yields each subject that did not fail as listed, with its Failure or None if it passed.

        Whether two roundings differ by more than the tolerance depends on the processor, and the
        run itself has shown Keyrail's to be the better one. So that kind may come and go.
        """
        listed = self.listed[report.entry, report.dtype]
        for subject in sorted(listed.keys() | report.failures.keys()):
            failure, reason = report.failures.get(subject), listed.get(subject, ROUNDING)
            if not (explains(reason, failure) if failure else reason == ROUNDING):
                yield subject, failure

    def update(self, reports):
        for report in reports:
            before = self.listed[report.entry, report.dtype]
            after = self.listed[report.entry, report.dtype] = {}
            for subject, failure in report.failures.items():
                reason = before.get(subject)
                if reason := reason if explains(reason, failure) else generated_reason(failure):
                    after[subject] = reason

        rows = defaultdict(list)
        for (_, dtype), reasons in self.listed.items():
            for subject, reason in reasons.items():
                rows[subject, reason].append(dtype)
        lines = [
            f"{subject} | {' '.join(sorted(dtypes, key=DTYPES.index))} | {reason}"
            for (subject, reason), dtypes in rows.items()
        ]
        self.path.write_text("\n".join([*self.head, *sorted(lines), ""]))
