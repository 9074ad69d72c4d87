"""What the checks of one entry in one dtype found."""

from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum

DTYPES = ("float32", "float64", "bfloat16", "float16", "int64", "int32", "uint8", "bool")
# Starts the names of the entries that are ours, not PyTorch's.
OWN_PREFIX = "core."


class Kind(IntEnum):
    """From the mildest. A subject is listed by its worst failure."""

    # Beyond the tolerance, but only where Keyrail's is the better answer by PyTorch's float64 one.
    ROUNDING = 1
    LACKING = 2
    WRONG = 3
    CRASH = 4


@dataclass
class Failure:
    kind: Kind
    detail: str
    call: str = ""


@dataclass
class Report:
    entry: str
    dtype: str
    # By subject: the entry's name, or `ENTRY > aten::NAME` for a Core overload that it reaches.
    failures: dict[str, Failure] = field(default_factory=dict)
    lacking: set[str] = field(default_factory=set)
    cases: int = 0
    core_calls: Counter[str] = field(default_factory=Counter)
    core_failures: Counter[str] = field(default_factory=Counter)
    seconds: float = 0.0

    def add(self, failure):
        if failure.kind == Kind.LACKING:
            self.lacking.add(failure.detail)
            failure = Failure(Kind.LACKING, ", ".join(sorted(self.lacking)))
        self.keep_worst(self.entry, failure)

    def add_core_call(self, name, failure):
        self.core_calls[name] += 1
        if failure:
            self.core_failures[name] += 1
            self.keep_worst(f"{self.entry} > {name}", failure)

    def keep_worst(self, subject, failure):
        """Of two alike the first, except that a later list of what is lacking is longer."""
        worst = self.failures.setdefault(subject, failure)
        if failure.kind > worst.kind or failure.kind == worst.kind == Kind.LACKING:
            self.failures[subject] = failure

    def is_whole(self):
        return self.entry not in self.failures
